"""Events and timelines for the terminal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from eigenphrase.media.clock import clock
from eigenphrase.report.terminal import counted, printable
from eigenphrase.watching.events import Event

if TYPE_CHECKING:
    from eigenphrase.results.timeline import Timeline


def event_line(event: Event, timed: bool, zones: Sequence[str] = ()) -> str:
    frame = f"frame {event.frame}"
    when = f"{event.taken:%Y-%m-%d %H:%M:%S}" if event.taken else clock(event.time) if timed else ""
    zone = (event.zone or "").ljust(max(map(len, zones), default=0))
    columns = [f"{when:>8}" if when else "", f"{frame:<11}", zone, f"{event.confidence:4.0%}", event.change]
    notes = [f"({note})" for note in ("unsure" * event.unsure, event.path) if note]
    return printable("  ".join(filter(None, columns + notes)))


def timeline_text(timeline: Timeline) -> str:
    """A table of the segments, and a line that sums up."""
    rows = [["state", "frames", *(["from", "to", "lasts"] if timeline.timed else [])]]
    order = {zone: place for place, zone in enumerate(timeline.zones)}
    for one in sorted(timeline.segments, key=lambda segment: order.get(segment.zone or "", 0)):
        times = map(clock, (one.start, one.end, one.duration)) if timeline.timed else ()
        frames = f"{one.first_frame}–{one.last_frame}" if one.last_frame >= one.first_frame else "none"
        rows.append([printable(one.label), frames, *times])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = [
        "  ".join([state.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for state, *cells in rows
    ]
    changes = counted(timeline.changes, "change")
    length = f" in {clock(timeline.duration)}" if timeline.timed else ""
    summary = f"{changes}{length} · {counted(timeline.frames, 'frame')} · {timeline.encoded:,} encoded"
    return "\n".join(["", *table, "", summary] if timeline.events else [summary])
