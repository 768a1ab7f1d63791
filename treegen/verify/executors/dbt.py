"""A generated dbt macro: rendered by Jinja, then run as SQL."""

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from treegen.backends.dbt import macro_name
from treegen.verify.executors.base import CodeFailed
from treegen.verify.executors.sql import TABLE, SqlExecutor


class DbtExecutor(SqlExecutor):
    def query_for(self, code: str) -> str:
        name, options = macro_name(self.program), self.program.options
        label = _call(code, name)
        added = ["proba"] * options.proba + ["explain"] * options.explain
        if added and options.select_from is None:
            items = [_call(code, f"{name}_{suffix}") for suffix in added]
            return self.select_list([label, *items])
        return super().query_for(label)


def _table(*_: str) -> str:
    return TABLE


def _call(macros: str, name: str) -> str:
    try:
        return (
            SandboxedEnvironment()
            .from_string(f"{macros}{{{{ {name}() }}}}")
            .render(ref=_table, source=_table)
        )
    except jinja2.TemplateError as error:
        raise CodeFailed(f"Jinja says: {error}") from None


EXECUTOR = DbtExecutor
