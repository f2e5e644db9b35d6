"""A timeline's page: the plot, the time spent in each state, and each change with its pictures."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from markupsafe import Markup

from eigenphrase.media.clock import clock
from eigenphrase.report.album import MOST_PHOTOS, Album, Photo
from eigenphrase.report.layout import MOST_ROWS, Heading, Page, Row, Summary
from eigenphrase.report.templating import render
from eigenphrase.report.terminal import counted
from eigenphrase.report.timeline_plot import timeline_svg
from eigenphrase.watching.events import Event

if TYPE_CHECKING:
    from eigenphrase.results.timeline import Segment, Timeline

MOST_LISTED, MOST_PLOTTED = MOST_PHOTOS // 2, 5000
_MOST_STATES = 20


@dataclass(frozen=True)
class _Change:
    event: Event
    when: str
    lasts: str
    photos: list[Photo]


def page(timeline: Timeline, album: Album) -> Page:
    extents = defaultdict[str, float](float)
    for segment in timeline.segments:
        extents[segment.state] += _extent(timeline, segment)
    longest = sorted(extents.items(), key=lambda spent: -spent[1])[:_MOST_STATES]
    total = sum(extents.values()) or 1
    body = render(
        "timeline.html",
        timeline=timeline,
        plot=Markup(timeline_svg(replace(timeline, events=timeline.events[-MOST_PLOTTED:]))),
        plotted=min(len(timeline.events), MOST_PLOTTED),
        spent=[(state, _length(timeline, time), time / total) for state, time in longest],
        state_count=len(extents),
        changes=_latest(timeline, MOST_LISTED, album),
    )
    return Page(_heading(timeline), body)


def summary(timeline: Timeline, album: Album) -> Summary:
    rows = [
        Row(change.event.change, f"{change.when} · for {change.lasts}", photos=change.photos)
        for change in _latest(timeline, MOST_ROWS, album)
    ]
    return Summary(_heading(timeline), rows, len(timeline.events), "the latest")


def _latest(timeline: Timeline, count: int, album: Album) -> list[_Change]:
    recent = replace(timeline, events=timeline.events[-count:])
    changes = []
    for event, segment in zip(recent.events, recent.segments, strict=True):
        when = clock(event.time) if timeline.timed else f"frame {event.frame:,}"
        pictures = (("before", event.before, event.from_state), ("after", event.after, segment.state))
        photos = [
            replace(album.picture(file, f"{moment} {when}", state or ""), badge=state or "")
            for moment, file, state in pictures
            if file
        ]
        changes.append(_Change(event, when, _length(timeline, _extent(timeline, segment)), photos))
    return changes


def _extent(timeline: Timeline, segment: Segment) -> float:
    """In seconds, or in frames if they came without times."""
    return segment.duration if timeline.timed else segment.last_frame - segment.first_frame + 1


def _length(timeline: Timeline, extent: float) -> str:
    return clock(extent) if timeline.timed else counted(round(extent), "frame")


def _heading(timeline: Timeline) -> Heading:
    changes = max(len(timeline.events) + timeline.forgotten - 1, 0)
    facts = [timeline.source, counted(timeline.frames, "frame")]
    if timeline.timed:
        facts.append(f"{clock(timeline.duration)} long")
    notice = timeline.broken and f"The source broke off: {timeline.broken}"
    return Heading("watch", counted(changes, "change") if changes else "No change", facts, notice)
