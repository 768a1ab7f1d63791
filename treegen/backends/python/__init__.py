"""The Python target: a module that reads raw rows."""

from treegen.backends.python.module import emit as emit
