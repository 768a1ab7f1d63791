"""Starts the command, in a process that is tuned for one short job."""

import gc
import os
import sys


def start() -> None:
    # Nothing here does linear algebra, so its threads would only be started, and
    # Numba would load SciPy's only to see that it is there.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]
    # Imports make many objects and little garbage.
    gc.set_threshold(500_000)

    from treegen.cli.main import main

    try:
        main(prog_name="treegen")
    finally:
        # Or the interpreter searches every object for cycles on its way out.
        gc.freeze()


if __name__ == "__main__":
    start()
