"""The part of Universal Binary JSON that XGBoost writes."""

from typing import Any

import numpy as np

_NUMBERS = {
    marker: np.dtype(f">{code}")
    for marker, code in zip(
        "iUIlLdD", ("i1", "u1", "i2", "i4", "i8", "f4", "f8"), strict=True
    )
}
_CONSTANTS = {"Z": None, "T": True, "F": False}


def loads(data: bytes) -> Any:
    """Raises ValueError where the data is damaged, and RecursionError if too deep."""
    return _Reader(data).value()


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def value(self) -> Any:
        marker = chr(self._take(1)[0])
        if marker in _NUMBERS:
            return self._numbers(marker, 1)[0]
        if marker in _CONSTANTS:
            return _CONSTANTS[marker]
        if marker == "S":
            return self._text()
        if marker == "[":
            return self._array()
        if marker != "{":
            raise ValueError(f"byte {self.at:,} starts no value")
        fields = {}
        while not self._skips(b"}"):
            name = self._text()
            fields[name] = self.value()
        return fields

    def _array(self) -> list[Any]:
        """XGBoost gives each array a length, and an array of numbers also a type."""
        marker = chr(self._take(1)[0]) if self._skips(b"$") else None
        if not self._skips(b"#") or (marker and marker not in _NUMBERS):
            raise ValueError(f"the array at byte {self.at:,} has no type or length")
        length = self._length()
        if marker:
            return self._numbers(marker, length)
        return [self.value() for _ in range(length)]

    def _numbers(self, marker: str, count: int) -> list[Any]:
        dtype = _NUMBERS[marker]
        return list(np.frombuffer(self._take(count * dtype.itemsize), dtype).tolist())

    def _text(self) -> str:
        return self._take(self._length()).decode()

    def _length(self) -> int:
        length = self.value()
        if type(length) is not int or length < 0:
            raise ValueError(f"there is no length at byte {self.at:,}")
        return length

    def _skips(self, marker: bytes) -> bool:
        found = self.data.startswith(marker, self.at)
        self.at += found
        return found

    def _take(self, count: int) -> bytes:
        self.at += count
        if self.at > len(self.data):
            raise ValueError("it is cut short")
        return self.data[self.at - count : self.at]
