"""Object files, kept for each version of the kernels and each processor.

Numba's own cache is not used: loading Numba to read it takes ten times as long.
"""

import hashlib
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

from treegen.errors import TreegenError
from treegen.files import cache_folder, replacing


def has_code(module: str) -> bool:
    """For some processor. Asking which one this is would load LLVM."""
    with suppress(OSError):
        return any(folder_of(module).glob("*.o.z"))
    return False


def read(module: str) -> bytes | None:
    """None if the file is absent or damaged."""
    with suppress(OSError, zlib.error):
        return zlib.decompress(_path(module).read_bytes())
    return None


def keep(module: str, code: bytes) -> None:
    with suppress(OSError, TreegenError):
        folder_of(module).mkdir(parents=True, exist_ok=True)
        with replacing(_path(module)) as stream:
            stream.write(zlib.compress(code))


def folder_of(module: str) -> Path:
    return cache_folder() / _version(module)


def _path(module: str) -> Path:
    from treegen.learn.kernels.native.linking import processor

    return folder_of(module) / f"{_digest(repr(processor()).encode())}.o.z"


@cache
def _version(module: str) -> str:
    """It changes with any source that the module's kernels could call."""
    own = Path(str(sys.modules[module].__file__))
    sources = {own, *own.parent.glob("*.py"), *Path(__file__).parents[1].rglob("*.py")}
    return f"{own.stem}-{_digest(b''.join(map(Path.read_bytes, sorted(sources))))}"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
