"""Filling in the Jinja2 templates."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2

# A wheel holds the templates inside the package, and a clone beside it.
_PACKAGE = Path(__file__).parent
_FOLDERS = (_PACKAGE / "templates", _PACKAGE.parent / "templates")


def render(template: str, /, **values: Any) -> str:
    """`template` is a path under templates/. HTML and SVG are escaped; code is not."""
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDERS),
        autoescape=jinja2.select_autoescape(("html.j2", "svg.j2")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters["apply"] = lambda value, function: function(value)
    return environment
