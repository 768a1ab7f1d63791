"""How a tree gets its picture in a notebook, without depending on the views."""

from collections.abc import Callable
from typing import Any

# The package's `__init__` sets this.
draw: Callable[[Any], str]
