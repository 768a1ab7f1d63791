"""The TypeScript target: the JavaScript module, with its types in the code."""

from treegen.backends.braces.javascript import JavaScript, Parameters


class TypeScript(JavaScript):
    typed = True

    def head(
        self, opening: str, parameters: Parameters, returns: str = "", summary: str = ""
    ) -> str:
        listed = ", ".join(
            name + f": {kind}" * bool(kind) + f" = {default}" * bool(default)
            for name, kind, default in parameters
        )
        comment = f"/** {summary} */\n" if summary else ""
        return f"{comment}{opening}({listed}){returns and f': {returns}'} {{"


emit = TypeScript.emit
