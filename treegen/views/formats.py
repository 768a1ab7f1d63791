"""The formats in which a model can be shown."""

from pathlib import Path

from treegen.advice import option
from treegen.errors import TreegenError
from treegen.files import FilePath

FORMATS = ("text", "rules", "csv", "xlsx", "mermaid", "dot", "svg", "png", "html")

_BY_SUFFIX = {
    **{".txt": "text", ".mmd": "mermaid", ".mermaid": "mermaid"},
    **{".dot": "dot", ".gv": "dot", ".svg": "svg", ".png": "png"},
    **{".html": "html", ".htm": "html", ".csv": "csv", ".xlsx": "xlsx"},
}


def choose_format(format: str | None, output: FilePath | None) -> str:
    """The format that was asked for, else the one that the file's name implies."""
    if format is not None:
        if format not in FORMATS:
            raise TreegenError(
                f"{option('format')} is one of {', '.join(FORMATS)}, not {format!r}."
            )
        return format
    suffix = Path(output or "").suffix.lower()
    if suffix and suffix not in _BY_SUFFIX:
        raise TreegenError(
            f"A model cannot be shown as {suffix}. Name the file .svg, .png, .html, "
            f".csv, .xlsx, .txt, .mmd or .dot, or give {option('format')}."
        )
    return _BY_SUFFIX.get(suffix, "text")
