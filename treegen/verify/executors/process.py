"""Executors that build a small driver around the code, and pipe rows through it.

A driver reads a line per row and writes a line per answer: the label, then any
probabilities, then any `|`, segment and rule, or any `=` and raw scores.
Cells are separated by spaces, and each starts with its type:

    -   missing, or no answer     s   text, as UTF-8 in hex     b   0 or 1
    n   a number                  d   seconds since 1970        i   an integer label
"""

import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path

from treegen.columns.dates import to_seconds
from treegen.columns.schema import Kind
from treegen.tree.predictor import Prediction
from treegen.verify.executors.base import CodeFailed, Executor, Unavailable
from treegen.verify.rows import Reply, Rows, Value

_LINES_SHOWN = 12


class ProcessExecutor(Executor):
    # What starts the driver. `prepare` sets it.
    command: Sequence[str]

    def run(self, rows: Rows) -> list[Reply]:
        columns = [map(encode, rows.typed(c)) for c in self.program.original.columns]
        lines = list(map(" ".join, zip(*columns, strict=True))) or [""] * rows.count
        output = self.call(self.command, "\n".join([*lines, ""]).encode())
        try:
            return list(map(_answer, output.decode().splitlines()))
        except (ValueError, KeyError):
            raise CodeFailed("It printed something besides its answers.") from None

    @cached_property
    def folder(self) -> Path:
        scratch = tempfile.TemporaryDirectory(prefix="treegen-")
        return Path(self.resources.enter_context(scratch))

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_bytes(text.encode())

    def cells(self, fields: Mapping[str, str]) -> list[tuple[str, Kind, int]]:
        """For each column that has a field: that, its kind and its place in a line."""
        columns = enumerate(self.program.original.columns)
        return [(fields[c.name], c.kind, at) for at, c in columns if c.name in fields]

    def tool(self, *names: str) -> str:
        """The path of the first of these programs that is installed."""
        for path in filter(None, map(shutil.which, names)):
            return path
        raise Unavailable(f"Running this code needs {names[0]} on the PATH.")

    def call(self, command: Sequence[str], given: bytes = b"") -> bytes:
        done = subprocess.run(
            command, input=given, capture_output=True, cwd=self.folder, check=False
        )
        if done.returncode:
            # Some compilers complain on standard output.
            complaint = done.stderr or done.stdout
            lines = complaint.decode(errors="replace").strip().splitlines()
            said = "\n".join(lines[:_LINES_SHOWN]) or f"status {done.returncode}"
            raise CodeFailed(f"{Path(command[0]).name} says:\n{said}")
        return done.stdout


@lru_cache(maxsize=1 << 16, typed=True)
def encode(value: Value | int) -> str:
    if type(value) is int:
        return f"i{value}"
    if isinstance(value, float):
        # The spellings that every language reads.
        return f"n{value!r}".replace("inf", "Infinity").replace("nan", "NaN")
    if isinstance(value, str):
        return "s" + value.encode().hex()
    if isinstance(value, datetime):
        return f"d{to_seconds(value):.0f}"
    return "-" if value is None else f"b{value:d}"


@lru_cache(maxsize=4096)
def _answer(line: str) -> Reply:
    line, _, raw = line.partition(" = ")
    line, _, explained = line.partition(" | ")
    segment, _, rule = explained.partition(" s")
    explanation = (int(segment), bytes.fromhex(rule).decode()) if explained else ()
    cell, *shares = line.split(" ")
    kind, text = cell[:1], cell[1:]
    label: Prediction | None = None
    if kind == "s":
        label = bytes.fromhex(text).decode()
    elif kind != "-":
        label = float(text) if kind == "n" else {"i": int, "b": bool}[kind](int(text))
    return Reply(label, (*map(float, shares), *explanation, *map(float, raw.split())))
