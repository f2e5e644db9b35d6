"""Examples of states, taken from a video by time."""

import itertools
import os
import re
from collections.abc import Sequence
from contextlib import closing

from eigenphrase.collection.parts import VideoFrame, frame_id
from eigenphrase.collection.tables import state_key
from eigenphrase.errors import InputError
from eigenphrase.files import StrPath
from eigenphrase.media.clock import clock, parse_seconds
from eigenphrase.media.decoding import Source
from eigenphrase.media.video import Video

_FEWEST_IN_A_SPAN, _MOST_IN_A_SPAN = 3, 10

Span = tuple[float, float]


def examples_from_video(source: StrPath, at: Sequence[str]) -> dict[str, list[Source]]:
    """Frames by state, for items of `at` such as "open=0:03,0:10-0:14".

    A time gives one frame. A span gives one a second, evenly spread: three at least and ten at most.
    """
    spans = _spans_by_state(at)
    for (state, own), (other, others) in itertools.combinations(spans.items(), 2):
        for first, second in itertools.product(own, others):
            if (shared := _shared_time(first, second)) is not None:
                raise InputError(f"{clock(shared)} is given for both {state!r} and {other!r}: keep one")
    times = {
        state: list(dict.fromkeys(t for span in own for t in _times(span))) for state, own in spans.items()
    }
    path = os.path.expanduser(source)
    with closing(Video.open(source)) as video:
        if not os.path.isfile(path):  # a frame on a server cannot be found again by its id
            return {state: list(video.frames_at(own)) for state, own in times.items()}
        next(video.frames_at([max(map(max, times.values()))]))  # refuses a time past the end
    return {state: [VideoFrame(frame_id(path, t), path, t) for t in own] for state, own in times.items()}


def _spans_by_state(at: Sequence[str]) -> dict[str, list[Span]]:
    spans: dict[str, list[Span]] = {}
    spellings: dict[str, str] = {}
    for item in [at] if isinstance(at, str) else at:
        state, _, listed = (part.strip() for part in item.rpartition("="))
        moments = [moment for moment in re.split("[,;]", listed) if moment.strip()]
        if not state or not moments:
            raise InputError(f'cannot read {item!r} as a state and its times: write "open=0:03,0:10-0:14"')
        spans.setdefault(spellings.setdefault(state_key(state), state), []).extend(map(_span, moments))
    return spans


def _span(moment: str) -> Span:
    ends = re.split(r"(?<=\S)\s*[-–]", moment.strip(), maxsplit=1)
    start, end = parse_seconds(ends[0]), parse_seconds(ends[-1])
    if end < start:
        raise InputError(f"the span {moment.strip()} ends before it starts")
    return start, end


def _shared_time(first: Span, second: Span) -> float | None:
    """One state may start at the moment at which another ends."""
    overlaps = first == second or (first[0] < second[1] and second[0] < first[1])
    return max(first[0], second[0]) if overlaps else None


def _times(span: Span) -> list[float]:
    start, end = span
    count = min(max(round(end - start), _FEWEST_IN_A_SPAN), _MOST_IN_A_SPAN)
    return [round(start + (end - start) * (step + 0.5) / count, 3) for step in range(count)]
