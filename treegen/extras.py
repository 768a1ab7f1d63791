"""Importing the libraries that only some users need."""

import importlib
from types import ModuleType

from treegen.errors import TreegenError


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise TreegenError(
            f"{purpose} needs {module.partition('.')[0]}. In your clone of treegen, "
            f'run: pip install ".[{extra}]"'
        ) from error
