"""Object files, built once for each version of the kernels and each processor.

Numba's own cache is not used: loading Numba to read it takes ten times as long.
"""

import hashlib
import logging
import os
import subprocess
import sys
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

from treegen.errors import TreegenError
from treegen.files import cache_folder, replacing


@cache
def is_built(module: str) -> bool:
    """For some processor. Asking which one this is would load LLVM."""
    with suppress(OSError):
        return any(_folder(module).iterdir())
    return False


def object_files(modules: Sequence[str]) -> list[bytes]:
    """One for each module. Those that are absent or damaged are built side by side."""
    from treegen.learn.kernels.native.linking import processor

    name = _digest(repr(processor()).encode())
    paths = {module: _folder(module) / name for module in modules}
    codes = {}
    for module, path in paths.items():
        with suppress(OSError, zlib.error):
            codes[module] = zlib.decompress(path.read_bytes())
    if absent := [module for module in modules if module not in codes]:
        logging.getLogger("treegen").warning(
            "Compiling the learner for this machine. It takes several seconds, once."
        )
        with ThreadPoolExecutor(len(absent)) as pool:
            codes |= zip(absent, pool.map(_built, absent), strict=True)
    for module in absent:
        try:
            paths[module].parent.mkdir(parents=True, exist_ok=True)
            with replacing(paths[module]) as stream:
                stream.write(zlib.compress(codes[module]))
        except (OSError, TreegenError):
            logging.getLogger("treegen").warning(
                "Cannot keep the result in %s. Set NUMBA_CACHE_DIR to another folder.",
                cache_folder(),
            )
            break
    return [codes[module] for module in modules]


def _built(module: str) -> bytes:
    """Numba compiles one function at a time, so each module gets its own process."""
    command = [sys.executable, "-P", "-m", f"{__package__}.building", module]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
        # Optimising each function by itself would be wasted, as the whole is optimised.
        "NUMBA_OPT": "0",
        "NUMBA_DISABLE_JIT": "0",
        "OPENBLAS_NUM_THREADS": "1",
    }
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, env=environment
    )
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip()
        raise TreegenError(f"Cannot compile the learner with {command[0]}:\n{reason}")
    return done.stdout


@cache
def _folder(module: str) -> Path:
    """Its name changes with any source that the module's kernels could call."""
    own = Path(str(sys.modules[module].__file__))
    sources = {own, *own.parent.glob("*.py"), *Path(__file__).parents[1].rglob("*.py")}
    version = _digest(b"".join(path.read_bytes() for path in sorted(sources)))
    return cache_folder() / f"{own.stem}-{version}"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
