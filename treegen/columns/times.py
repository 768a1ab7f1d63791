"""Times of day as the tree holds them: whole seconds since midnight."""

import math
import re

TIME_PATTERN = (
    r"([0-9]{1,2}):([0-5][0-9])(?::([0-5][0-9])(?:\.[0-9]+)?)? ?([AaPp][Mm])?"
)
TIME = re.compile(TIME_PATTERN)
# Durations may run past midnight, up to 99:59:59.
LAST_TIME = 100 * 3600 - 1


def time_seconds(time: re.Match[str]) -> int:
    hours, half = int(time[1]), time[4]
    if half:
        hours = hours % 12 + 12 * (half.lower() == "pm")
    return hours * 3600 + int(time[2]) * 60 + int(time[3] or 0)


def spell_time(seconds: int) -> str:
    """As 08:30 or 08:30:15. Texts of this form sort as the times do."""
    minutes, second = divmod(seconds, 60)
    return f"{minutes // 60:02}:{minutes % 60:02}" + f":{second:02}" * bool(second)


def time_boundary(threshold: float) -> str:
    """The time `b` for which `x <= threshold` means `x < b`."""
    return spell_time(math.floor(threshold) + 1)
