"""What `watch` saw: changes of state, and the stretches between them."""

from collections.abc import Mapping
from dataclasses import dataclass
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

    @property
    def segments(self) -> tuple[Segment, ...]:
        ends = [(event.time, event.frame - 1) for event in self.events[1:]]
        ends.append((self.duration, self.frames - 1))
        names = [event.to_state for event in self.events]
        if len(names) > 1 and self.events[0].from_state is None:
            # In open-ended watching, only the first change gives the first scene a name.
            names[0] = self.events[1].from_state or names[0]
        return tuple(
            Segment(name, event.time, end, event.frame, last_frame, event.confidence)
            for name, event, (end, last_frame) in zip(names, self.events, ends, strict=False)
        )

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
        names = ("state", "start", "end", "duration", "first_frame", "last_frame", "confidence")
        segments = self.segments
        return {name: [_rounded(getattr(segment, name)) for segment in segments] for name in names}

    def plot(self, path: StrPath) -> None:
        """Write the timeline as an SVG picture."""
        with write_output(path, "plot") as temporary:
            temporary.write_text(timeline_svg(self), encoding="utf-8")


def _rounded(cell: object) -> object:
    return round(cell, 3) if isinstance(cell, float) else cell
