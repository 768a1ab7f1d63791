"""Writing a file whole or not at all."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from treegen.errors import TreegenError

FilePath = str | os.PathLike[str]

_MOST_LINKS = 40


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """Yield a stream whose bytes replace `path` only if the block succeeds."""
    target = Path(path)
    try:
        check_writable(target)
        if (descriptor := _descriptor(target)) is not None:
            # Opening it again by name would erase what `>>` appends to.
            with os.fdopen(descriptor, "wb", closefd=False) as stream:
                yield stream
            return
        if target.exists() and not target.is_file():
            # A device or a pipe cannot be renamed over.
            with target.open("wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(target))
        draft = target.with_name(f".treegen-{os.urandom(6).hex()}")
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        message = f"Cannot write {path}: {str(error.strerror).rstrip('.')}."
        if sys.platform == "win32" and isinstance(error, PermissionError):
            message += " If a program such as Excel has it open, close it there."
        raise TreegenError(message) from error


def check_writable(path: Path) -> None:
    """Renaming over a file ignores its permissions, and so does the root user."""
    if not path.is_file() or _descriptor(path) is not None:
        return
    if not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise TreegenError(f"Cannot write {path}: it is read-only.")


def write_text(path: FilePath, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode())


def printable_name(path: FilePath) -> str:
    """A file's name as valid text. On Linux a name may hold any bytes."""
    return os.fsencode(Path(path).name).decode(errors="replace")


def _descriptor(path: Path) -> int | None:
    """The open file that a path such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None
