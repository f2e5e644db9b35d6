"""A timeline's page: the plot, the time spent in each state, and each change with its pictures."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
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
    extents = defaultdict[tuple[str | None, str], float](float)
    totals = defaultdict[str | None, float](float)
    for segment in timeline.segments:
        extents[segment.zone, segment.label] += _extent(timeline, segment)
        totals[segment.zone] += _extent(timeline, segment)
    longest = sorted(extents.items(), key=lambda spent: -spent[1])[:_MOST_STATES]
    changes = _latest(timeline, MOST_LISTED, album)
    body = render(
        "timeline.html",
        timeline=timeline,
        plot=Markup(timeline_svg(replace(timeline, events=timeline.events[-MOST_PLOTTED:]))),
        plotted=min(len(timeline.events), MOST_PLOTTED),
        spent=[
            (label, _length(timeline, time), time / (totals[zone] or 1))
            for (zone, label), time in sorted(longest, key=lambda spent: spent[0][0] or "")
        ],
        state_count=len(extents),
        changes=changes,
        without_pictures=sum(not change.photos and not change.event.lost for change in changes),
    )
    return Page(_heading(timeline), body)


def summary(timeline: Timeline, album: Album) -> Summary:
    rows = [
        Row(
            ": ".join(filter(None, [change.event.zone, change.event.change])),
            f"{change.when} · for {change.lasts}",
            photos=change.photos,
        )
        for change in _latest(timeline, MOST_ROWS, album)
    ]
    return Summary(_heading(timeline), rows, len(timeline.events), "the latest")


def moment_text(time: float, taken: datetime | None, frame: int, timed: bool) -> str:
    """The date and time of day if they are known, or else the time since the start, or else the frame."""
    return f"{taken:%Y-%m-%d %H:%M:%S}" if taken else clock(time) if timed else f"frame {frame:,}"


def _latest(timeline: Timeline, count: int, album: Album) -> list[_Change]:
    recent = replace(timeline, events=timeline.events[-count:])
    changes = []
    for event, segment in zip(recent.events, recent.segments, strict=True):
        when = moment_text(event.time, event.taken, event.frame, timeline.timed)
        pictures = (
            ("before", event.before, event.from_state),
            ("after", event.after, segment.state),
            ("heat map at", event.heat_map, "red where it differs"),
        )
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
    changes = timeline.changes
    facts = [timeline.source, counted(timeline.frames, "frame")]
    if timeline.zones:
        facts.append(counted(len(timeline.zones), "zone"))
    if timeline.timed:
        facts.append(f"{clock(timeline.duration)} long")
    notice = timeline.broken and f"The source broke off: {timeline.broken}"
    return Heading("watch", counted(changes, "change") if changes else "No change", facts, notice)
