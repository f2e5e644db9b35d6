"""Examples of states, taken from a video by time."""

import re
from collections.abc import Sequence
from contextlib import closing

from PIL import Image

from eigenphrase.collection.tables import state_key
from eigenphrase.errors import InputError
from eigenphrase.files import StrPath
from eigenphrase.media.clock import parse_seconds
from eigenphrase.media.video import Video

_FEWEST_IN_A_SPAN, _MOST_IN_A_SPAN = 3, 10


def examples_from_video(source: StrPath, at: Sequence[str]) -> dict[str, list[Image.Image]]:
    """Upright frames by state, for items of `at` such as "open=0:03,0:10-0:14".

    A time gives one frame. A span gives one a second, evenly spread: three at least and ten at most.
    """
    times: dict[str, list[float]] = {}
    spellings: dict[str, str] = {}
    for item in [at] if isinstance(at, str) else at:
        state, _, listed = (part.strip() for part in item.rpartition("="))
        moments = [moment for moment in re.split("[,;]", listed) if moment.strip()]
        if not state or not moments:
            raise InputError(f'cannot read {item!r} as a state and its times: write "open=0:03,0:10-0:14"')
        state = spellings.setdefault(state_key(state), state)
        times.setdefault(state, []).extend(time for moment in moments for time in _times(moment))
    with closing(Video.open(source)) as video:
        return {state: list(video.frames_at(dict.fromkeys(chosen))) for state, chosen in times.items()}


def _times(moment: str) -> list[float]:
    ends = re.split(r"(?<=\S)\s*[-–]", moment.strip(), maxsplit=1)
    start, end = parse_seconds(ends[0]), parse_seconds(ends[-1])
    if end < start:
        raise InputError(f"the span {moment.strip()} ends before it starts")
    count = min(max(round(end - start), _FEWEST_IN_A_SPAN), _MOST_IN_A_SPAN)
    return [start + (end - start) * (step + 0.5) / count for step in range(count)]
