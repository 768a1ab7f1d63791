"""The Jinja templates, which lay out the text that the backends give them."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2.bccache import Bucket

from treegen.files import cache_folder

_PACKAGE = Path(__file__).parent.parent


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Compiling the templates takes a tenth of a small job. A cache is optional."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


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
        bytecode_cache=_Compiled(str(cache_folder() / "templates")),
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
