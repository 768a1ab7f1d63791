"""Executors that run the code in another process, in a scratch folder."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from treegen.verify.executors.base import CodeFailed, Executor, Unavailable

_LINES_SHOWN = 12


class ProcessExecutor(Executor):
    # What starts the other process. `prepare` sets it.
    command: Sequence[str]

    @cached_property
    def folder(self) -> Path:
        scratch = tempfile.TemporaryDirectory(prefix="treegen-")
        return Path(self.resources.enter_context(scratch))

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_bytes(text.encode())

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
