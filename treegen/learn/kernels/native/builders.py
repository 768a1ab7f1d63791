"""The processes that build machine code, one for each module, while learning goes on.

A builder that outlasts its job still fills the cache, for the next one.
"""

import functools
import logging
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from treegen.files import cache_folder
from treegen.learn.kernels.native import cache

# For so long, a job relies on a builder that another job started.
_SECONDS_TO_BUILD = 60


class _Builder(NamedTuple):
    process: "subprocess.Popen[bytes]"
    # A file, as nobody may be left to read a pipe.
    output: IO[bytes]


# None where no process could be started.
_builders: dict[str, _Builder | None] = {}
if hasattr(os, "register_at_fork"):
    # A fork cannot wait for them.
    os.register_at_fork(after_in_child=_builders.clear)


def start(module: str) -> None:
    """Unless this job or another has done so."""
    _announce()
    mark = cache.folder_of(module) / "building"
    with suppress(OSError):
        if 0 <= time.time() - mark.stat().st_mtime < _SECONDS_TO_BUILD:
            return
    _builder(module)


def has_finished(module: str) -> bool:
    if module not in _builders:
        return False
    builder = _builders[module]
    return builder is None or builder.process.poll() is not None


def wait_for(module: str) -> bytes:
    _announce()
    if builder := _builder(module):
        with builder.output as output:
            failed = builder.process.wait()
            del _builders[module]
            output.seek(0)
            if not failed and (code := cache.read(module) or output.read()):
                return code
    # This takes longer, but works inside any program, and shows any error.
    from treegen.learn.kernels.native.building import build

    return build(module)


def _builder(module: str) -> _Builder | None:
    if module not in _builders:
        try:
            cache.folder_of(module).mkdir(parents=True, exist_ok=True)
            (cache.folder_of(module) / "building").touch()
        except OSError:
            _say(f"Cannot keep it in {cache_folder()}. Set NUMBA_CACHE_DIR.")
        _builders[module] = None
        # Where Python is embedded, `sys.executable` may be the program around it.
        if Path(sys.executable or "").name.lower().startswith("python"):
            with suppress(OSError):
                _builders[module] = _launch(module)
    return _builders[module]


def _launch(module: str) -> _Builder:
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
        # The whole is optimised at the end, so each function need not be.
        "NUMBA_OPT": "0",
        "NUMBA_DISABLE_JIT": "0",
        "OPENBLAS_NUM_THREADS": "1",
    }
    output = tempfile.TemporaryFile()  # noqa: SIM115
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.building", module],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.DEVNULL,
        env=environment,
    )
    return _Builder(process, output)


def _announce() -> None:
    _say(
        "Compiling the learner for this machine, once. Until then, learning is slower."
    )


@functools.cache
def _say(text: str) -> None:
    logging.getLogger("treegen").warning(text)
