"""Times and durations as people type and read them."""

import math
import re

from eigenphrase.errors import InputError

_NUMBER = r"(\d+(?:\.\d*)?|\.\d+)"
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]?\d(?:\.\d*)?)")
_UNITS = re.compile(rf"(?:{_NUMBER}d)?(?:{_NUMBER}h)?(?:{_NUMBER}m(?:in)?)?(?:{_NUMBER}s?)?")


def parse_seconds(text: str) -> float:
    """ "90", "1:30", "0:01:30.5", "90s" or "1m30s" in seconds; "h" and "d" are known too."""
    compact = re.sub(r"(?<!\d)\s+|\s+(?!\d)", "", text.lower())
    for pattern, sizes in ((_CLOCK, (3600, 60, 1)), (_UNITS, (86400, 3600, 60, 1))):
        if compact and (match := pattern.fullmatch(compact)):
            seconds = sum(float(part or 0) * size for part, size in zip(match.groups(), sizes, strict=True))
            if math.isfinite(seconds):
                return seconds
    raise InputError(f"cannot read {text!r} as a time: write it like 12.5, 1:30, 1:02:30 or 10m")


def clock(seconds: float) -> str:
    """ "0:04.5" within an hour, "1:02:30" within a day, and then "3d 01:02"."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d {hours:02}:{minutes:02}"
    return f"{hours}:{minutes:02}:{tenths // 10:02}" if hours else f"{minutes}:{tenths / 10:04.1f}"
