"""A timeline as an SVG picture: one row a state, one bar a segment."""

from __future__ import annotations

import html
import math
from typing import TYPE_CHECKING

from eigenphrase.media.clock import clock
from eigenphrase.report.terminal import printable

if TYPE_CHECKING:
    from eigenphrase.results.timeline import Timeline

_WIDTH, _ROW, _BAR, _MARGIN, _AXIS = 900, 30, 18, 16, 26
_LETTER, _LONGEST_LABEL = 7.5, 28
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
_GREY = "#999999"
_CLOCK_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200)
_MOST_TICKS = 9
_DAY = 86400


def timeline_svg(timeline: Timeline) -> str:
    """One `<svg>` element with no script, style sheet or link: a file, or part of a page."""
    segments = timeline.segments
    rows = list(dict.fromkeys([*timeline.states, *(segment.state for segment in segments)]))
    start = segments[0].start if segments else 0.0
    span = max(timeline.duration - start, 0.1)
    left = 2 * _MARGIN + _LETTER * min(max(map(len, rows), default=0), _LONGEST_LABEL)
    scale = (_WIDTH - left - 2 * _MARGIN) / span
    bottom = _MARGIN + _ROW * len(rows)
    when = clock if timeline.timed else "frame {:.0f}".format

    shapes = []
    step = _tick_step(span, timeline.timed)
    for tick in range(math.ceil(start / step), math.floor((start + span) / step) + 1):
        x = left + (tick * step - start) * scale
        label = when(tick * step).removesuffix(" 00:00" if step >= _DAY else ".0" if step >= 1 else "")
        shapes.append(f'<path d="M{x:.1f} {_MARGIN}V{bottom + 4}" stroke="#dddddd"/>')
        shapes.append(f'<text x="{x:.1f}" y="{bottom + 19}" text-anchor="middle">{label}</text>')
    for row, state in enumerate(rows):
        label = state if len(state) <= _LONGEST_LABEL else state[: _LONGEST_LABEL - 1] + "…"
        y = _MARGIN + _ROW * (row + 0.5) + 4
        shapes.append(f'<text x="{left - 10}" y="{y}" text-anchor="end">{_text(label)}</text>')
    for segment in segments:
        row = rows.index(segment.state)
        colour = _GREY if segment.state == "unknown" else _COLOURS[row % len(_COLOURS)]
        shapes.append(
            f'<rect x="{left + (segment.start - start) * scale:.1f}" '
            f'y="{_MARGIN + _ROW * row + (_ROW - _BAR) / 2}" '
            f'width="{max(segment.duration * scale, 1):.1f}" height="{_BAR}" rx="2" fill="{colour}">'
            f"<title>{_text(segment.state)}: {when(segment.start)} to {when(segment.end)}</title></rect>"
        )
    height = bottom + _AXIS + _MARGIN / 2
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height:g}" role="img" '
        'font-family="system-ui, sans-serif" font-size="13" fill="#333333">'
        f"<title>States of {_text(timeline.source)} over time</title>"
        f'<rect width="100%" height="100%" fill="#ffffff"/>{"".join(shapes)}</svg>'
    )


def _tick_step(span: float, timed: bool) -> float:
    round_numbers = [digit * 10**power for power in range(12) for digit in (1, 2, 5)]
    steps = [*_CLOCK_STEPS, *(_DAY * days for days in round_numbers)] if timed else round_numbers
    return next((step for step in steps if span / step <= _MOST_TICKS), span)


def _text(text: str) -> str:
    return html.escape(printable(text))
