"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from treegen.errors import TreegenError

FilePath = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """Yield a stream whose bytes replace `path` only if the block succeeds."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            # A device or a pipe cannot be renamed over.
            with target.open("wb") as stream:
                yield stream
            return
        target = target.resolve()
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
        raise TreegenError(f"Cannot write {path}: {error.strerror}.") from error


def write_text(path: FilePath, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode())
