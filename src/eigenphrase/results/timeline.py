"""What `watch` saw: changes of state, and the stretches between them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from eigenphrase.files import StrPath
from eigenphrase.outputs import write_output
from eigenphrase.report import timeline_page
from eigenphrase.report.layout import Views
from eigenphrase.report.timeline_plot import timeline_svg
from eigenphrase.results.base import Result
from eigenphrase.watching.events import Event


@dataclass(frozen=True)
class Segment:
    """A stretch of time in one state."""

    state: str
    start: float
    end: float
    first_frame: int
    last_frame: int
    confidence: float
    zone: str | None = None

    @property
    def label(self) -> str:
        """The state, after its zone if it has one."""
        return f"{self.zone}: {self.state}" if self.zone else self.state

    @property
    def duration(self) -> float:
        return self.end - self.start


@dataclass(frozen=True)
class Timeline(Result):
    _views = Views(timeline_page.page, timeline_page.summary)

    source: str
    """Its name, without any password."""
    events: tuple[Event, ...]
    duration: float
    """Seconds from the first frame to the last."""
    frames: int
    encoded: int
    """How many pictures went through the model."""
    hold: float
    states: tuple[str, ...] = ()
    """Those that were looked for, in their order if they have one; none in open-ended watching."""
    timed: bool = True
    """False where frames came without times, so that each counts as one second."""
    broken: str | None = None
    """Where and why the source broke off, if it did."""
    forgotten: int = 0
    """How many of a live source's oldest events were let go."""
    ends: Mapping[str, tuple[float, int]] = field(default_factory=dict)
    """For each zone, the duration of its source and the number of its frames."""

    @property
    def zones(self) -> tuple[str, ...]:
        """Their names; none where the source was watched without zones."""
        return tuple(self.ends)

    @property
    def changes(self) -> int:
        """The events, less those that give the state in which a zone starts."""
        return max(len(self.events) + self.forgotten - max(len(self.ends), 1), 0)

    @property
    def segments(self) -> tuple[Segment, ...]:
        """One for each event, in the same order. It lasts until the next event of its zone."""
        segments, following = [], dict[str | None, Event]()
        for event in reversed(self.events):
            state, (end, frames) = (
                event.to_state,
                self.ends.get(event.zone or "", (self.duration, self.frames)),
            )
            if later := following.get(event.zone):
                end, frames = later.time, later.frame
                if event.from_state is None:  # open-ended, only the first change gives the first scene a name
                    state = later.from_state or state
            segments.append(
                Segment(state, event.time, end, event.frame, frames - 1, event.confidence, event.zone)
            )
            following[event.zone] = event
        return tuple(reversed(segments))

    def to_dict(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "duration": round(self.duration, 3),
            "frames": self.frames,
            "encoded": self.encoded,
            "hold": self.hold,
            "broken": self.broken,
            "events": [event.to_dict() for event in self.events],
            "segments": [{name: _rounded(cell) for name, cell in vars(one).items()} for one in self.segments],
        }

    def columns(self) -> Mapping[str, Any]:
        names: tuple[str, ...] = (
            "state",
            "start",
            "end",
            "duration",
            "first_frame",
            "last_frame",
            "confidence",
        )
        names = ("zone", *names) if self.zones else names
        segments = self.segments
        return {name: [_rounded(getattr(segment, name)) for segment in segments] for name in names}

    def plot(self, path: StrPath) -> None:
        """Write the timeline as an SVG picture."""
        with write_output(path, "plot") as temporary:
            temporary.write_text(timeline_svg(self), encoding="utf-8")


def _rounded(cell: object) -> object:
    return round(cell, 3) if isinstance(cell, float) else cell
