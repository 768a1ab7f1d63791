"""The dbt target: the SQL target's text, inside a macro."""

import re
from collections import defaultdict

from treegen.backends.lowering.names import checked_name
from treegen.backends.program import Program
from treegen.backends.rendering import render
from treegen.backends.sql.emit import statement_for
from treegen.backends.sql.limits import check_query
from treegen.backends.sql.syntax import laid_out

# Jinja's words, and the parts of dbt's context that a macro could hide.
_RESERVED = frozenset(
    {"true", "false", "none", "True", "False", "None", "adapter", "builtins", "config"}
    | {"dbt", "env_var", "execute", "graph", "log", "model", "ref", "return", "schema"}
    | {"source", "target", "this", "var"}
)
# Stand for the table's alias and for the table. No text that can be saved holds them.
_ALIAS, _TABLE = "\ud800", "\ud801"
_CALL = re.compile(r"""(ref|source)\((['"])\w+\2(, *(['"])\w+\4)?\)""", re.ASCII)


def macro_name(program: Program) -> str:
    return checked_name(program.options.name or "predict", "a dbt macro", _RESERVED)


def emit(program: Program) -> str:
    name, options = macro_name(program), program.options
    statement = statement_for(program, _ALIAS)
    relation = _relation(options.select_from or "")
    macros = {name: statement.body(relation and _TABLE)}
    if options.select_from is None:
        items = defaultdict(list)
        for output, column in zip(statement.outputs, statement.names(), strict=True):
            if output.kind != "prediction":
                suffix = "proba" if output.kind == "probability" else "explain"
                expression = laid_out(statement.expression(output))
                items[f"{name}_{suffix}"].append(f"{expression} AS {column}")
        macros |= {macro: ",\n".join(own) for macro, own in items.items()}
    text = re.sub(f"[{_ALIAS}{_TABLE}]", "", "".join(macros.values()))
    check_query(statement.dialect, program.model, text)
    return render(
        "dbt.sql.j2",
        header=statement.header(text),
        takes_alias=options.select_from is None,
        macros={
            name: _escape(sql).replace(_ALIAS, "{{ t }}").replace(_TABLE, relation)
            for name, sql in macros.items()
        },
    )


def _relation(table: str) -> str:
    """`orders` is a model, and `shop.orders` a source. Any other name stays a table."""
    if _CALL.fullmatch(table):
        return f"{{{{ {table} }}}}"
    if not re.fullmatch(r"\w+(\.\w+)?", table, re.ASCII):
        return ""
    call = "source" if "." in table else "ref"
    return f"{{{{ {call}({', '.join(map(repr, table.split('.')))}) }}}}"


def _escape(sql: str) -> str:
    """Jinja would read a brace as a tag, and turn a carriage return into a newline."""
    return re.sub(r"[{\r]", lambda match: f"{{{{ {match[0]!r} }}}}", sql)
