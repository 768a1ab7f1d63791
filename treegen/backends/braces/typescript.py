"""The TypeScript target: the JavaScript module, with its types in the code."""

from treegen.backends.braces.javascript import Declaration, emit_module
from treegen.backends.program import Program


def emit(program: Program) -> str:
    return emit_module(program, _declare, typed=True)


def _declare(function: Declaration) -> list[str]:
    listed = ", ".join(
        f"{name} = {default}"
        if name.startswith("{")
        else f"{name}: {kind}" + f" = {default}" * bool(default)
        for name, kind, default in function.parameters
    )
    returns = f": {function.returns}" if function.returns else ""
    summary = [f"/** {function.summary} */"] if function.summary else []
    return [*summary, f"{function.opening}({listed}){returns} {{"]
