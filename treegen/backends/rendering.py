"""The Jinja templates, which lay out the text that the backends give them."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

_PACKAGE = Path(__file__).parent.parent


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    # The wheel holds the templates inside the package, and a clone beside it.
    installed = _PACKAGE / "templates"
    folder = installed if installed.is_dir() else _PACKAGE.parent / "templates"
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters["apply"] = lambda value, function: function(value)
    environment.filters["reindent"] = _reindent
    return environment


def _reindent(code: str, step: str, levels: int = 0) -> str:
    """Replace each four spaces of indent with `step`, and add `levels` steps more."""
    return re.sub(
        r"^(?=.)( {4})*",
        lambda indent: step * (len(indent[0]) // 4 + levels),
        code,
        flags=re.MULTILINE,
    )
