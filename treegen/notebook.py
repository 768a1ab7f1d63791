"""How a tree or scorecard gets its picture in a notebook, without the views."""

from collections.abc import Callable
from typing import Any

# The package's `__init__` sets this.
draw: Callable[[Any], str]
