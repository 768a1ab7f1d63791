"""Starts the command, in a process that is tuned for one short job."""

import gc
import io
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn


class _Terminated(BaseException):
    """Unwinds the stack, so that drafts and temporary files are removed."""


def start() -> None:
    # Nothing here does linear algebra, so starting its threads would waste time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and little garbage.
    gc.set_threshold(500_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A report may quote a file name that is not valid text.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        for number in signal.Signals:
            # Windows has no SIGHUP. Under nohup it is ignored, and must stay so.
            is_stop = number.name in ("SIGTERM", "SIGHUP", "SIGBREAK")
            if is_stop and signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, _terminate)

        from treegen.cli.main import main

        # On Windows, Click would expand *, ?, ~ and $ in every argument.
        main(prog_name="treegen", windows_expand_args=False)
    except _Terminated as stop:
        _fail(f"Stopped by {stop}.")
    except OSError as error:
        # Files report their own errors, so this is nearly always standard output.
        place = f"{error.filename}: " if error.filename else "Cannot write the output: "
        _fail(f"Error: {place}{error.strerror or error}.")
    finally:
        # Spares the interpreter a search of every object for cycles at exit.
        gc.freeze()


def _terminate(number: int, frame: object) -> NoReturn:
    raise _Terminated(signal.Signals(number).name)


def _fail(message: str) -> NoReturn:
    with suppress(OSError):
        print(message, file=sys.stderr, flush=True)
    # A normal exit would wait for worker threads, and flush standard output again.
    os._exit(2)


if __name__ == "__main__":
    start()
