"""A generated dbt macro: rendered by Jinja, then run as SQL."""

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from treegen.backends.dbt import macro_name
from treegen.verify.executors.base import CodeFailed
from treegen.verify.executors.sql import SqlExecutor, select_list


class DbtExecutor(SqlExecutor):
    def select_from(self) -> str:
        name, options = macro_name(self.program), self.program.options
        macros, self.code = self.code, self._call(self.code, name)
        if options.proba and options.select_from is None:
            shares = self._call(macros, f"{name}_proba")
            return select_list([f"{self.code}\nAS treegen_label", shares])
        return super().select_from()

    def _call(self, macros: str, name: str) -> str:
        try:
            template = SandboxedEnvironment().from_string(f"{macros}{{{{ {name}() }}}}")
            return template.render()
        except jinja2.TemplateError as error:
            raise CodeFailed(f"Jinja says: {error}") from None


EXECUTOR = DbtExecutor
