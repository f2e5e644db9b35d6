"""A timeline as an SVG picture: one row a state, one bar a segment.

It is drawn without a plotting library, for the reasons in docs/figures/reports.md. Its positions across are
percentages, so that it fits a phone's width with its text at full size.
"""

from __future__ import annotations

import math
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from eigenphrase.media.clock import clock
from eigenphrase.report.templating import render
from eigenphrase.watching.observations import OFFLINE, UNKNOWN

if TYPE_CHECKING:
    from eigenphrase.results.timeline import Timeline

MARGIN = 1.5
"""On each side, in percent of the width."""
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
_GREY = "#999999"
_CLOCK_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200)
_MOST_TICKS = 8
_DAY = 86400


def timeline_svg(timeline: Timeline) -> str:
    """One `<svg>` element with no script, style sheet or link: a file, or part of a page."""
    segments = timeline.segments
    # Each zone has states of its own, so with zones only those that were seen get a row.
    rows = {state: state for state in (() if timeline.zones else timeline.states)}
    for segment in sorted(segments, key=lambda one: timeline.zones.index(one.zone) if one.zone else 0):
        rows[segment.label] = segment.state
    places = {label: place for place, label in enumerate(rows)}
    start = min((segment.start for segment in segments), default=0.0)
    span = max(timeline.duration - start, 0.1)
    scale, origin = (100 - 2 * MARGIN) / span, _origin(timeline)

    def when(seconds: float) -> str:
        if origin:
            return f"{origin + timedelta(seconds=seconds):%Y-%m-%d %H:%M:%S}"
        return clock(seconds) if timeline.timed else f"frame {seconds:.0f}"

    bars = [
        {
            "row": places[one.label],
            "x": MARGIN + (one.start - start) * scale,
            "width": max(one.duration * scale, 0.2),
            "colour": state_colour(one.state, places[one.label]),
            "title": f"{one.label}: {when(one.start)} to {when(one.end)}",
        }
        for one in segments
    ]
    ticks = [
        (MARGIN + (time - start) * scale, label) for time, label in _ticks(timeline, start, span, origin)
    ]
    return str(render("timeline.svg", source=timeline.source, rows=list(rows), bars=bars, ticks=ticks))


def state_colour(state: str, place: int) -> str:
    return _GREY if state in (UNKNOWN, OFFLINE) else _COLOURS[place % len(_COLOURS)]


def _origin(timeline: Timeline) -> datetime | None:
    """The time of day at second zero, if the events have times of day that agree on one."""
    origins = [e.taken.replace(tzinfo=None) - timedelta(seconds=e.time) for e in timeline.events if e.taken]
    return origins[0] if origins and max(origins) - min(origins) < timedelta(minutes=1) else None


def _ticks(timeline: Timeline, start: float, span: float, origin: datetime | None) -> list[tuple[float, str]]:
    """Round times, with their labels."""
    round_numbers = [digit * 10**power for power in range(12) for digit in (1, 2, 5)]
    steps = [*_CLOCK_STEPS, *(_DAY * days for days in round_numbers)] if timeline.timed else round_numbers
    step = next((step for step in steps if span / step <= _MOST_TICKS and (step >= 1 or not origin)), span)
    midnight = origin and origin.replace(hour=0, minute=0, second=0, microsecond=0)
    offset = (origin - midnight).total_seconds() if origin and midnight else 0

    def label(seconds: float) -> str:
        if midnight:
            moment = midnight + timedelta(seconds=seconds)
            return format(moment, "%d %b" if seconds % _DAY == 0 else "%H:%M" if step >= 60 else "%H:%M:%S")
        if not timeline.timed:
            return f"frame {seconds:.0f}"
        return clock(seconds).removesuffix(" 00:00" if step >= _DAY else ".0" if step >= 1 else "")

    counts = range(math.ceil((start + offset) / step), math.floor((start + offset + span) / step) + 1)
    return [(count * step - offset, label(count * step)) for count in counts]
