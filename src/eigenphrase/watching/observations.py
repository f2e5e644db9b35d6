"""What change detection takes in and gives out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from eigenphrase.arrays import Pixels, Vector
from eigenphrase.media.frames import Frame

UNKNOWN, OFFLINE = "unknown", "offline"
SURE = 0.8
"""The probability below which a state is in doubt."""
PATIENCE = 2
"""How many holds a doubtful change must last: to `unknown`, or backwards through ordered states."""
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Observation:
    """A frame that was looked at."""

    frame: Frame
    thumbnail: Pixels
    vector: Vector
    covered: bool = False
    passed_over: tuple[Frame, ...] = ()
    """Frames between the previous observation and this one, in which to date a change."""
    previous: Pixels | None = None
    """The previous observation's thumbnail."""

    @property
    def time(self) -> float:
        return self.frame.time

    def alone(self) -> "Observation":
        """Without the frames passed over, for keeping."""
        return replace(self, passed_over=())


@dataclass(frozen=True, eq=False)
class Change:
    """A new state that has held."""

    old: str | None
    new: str
    confidence: float
    onset: Observation
    """The first observation in the new state."""
    is_new: Callable[[Observation], bool]
    """Whether a frame from just before `onset` shows the new state already."""
    before: Observation | None
    after: Observation
    words: str | None = None


class Tracker(Protocol):
    def see(self, observation: Observation) -> Change | None:
        """Take the next observation. The first change that comes back is the state at the start."""

    def interrupt(self) -> None:
        """Frames were lost. The next change that comes back is the state after that, changed or not."""

    def finish(self) -> Change | None:
        """What is left to tell at the end, such as a first state that had no time to hold."""


def worth(gap: float, hold: float) -> float:
    """The share of a hold that an observation `gap` seconds after the last stands for.

    At most half: in a time-lapse, one odd frame is no change however long the interval.
    """
    return min(gap / hold, 0.5) if hold else float(PATIENCE)


def has_held(evidence: float, seconds: float, hold: float, holds: float = 1) -> bool:
    return evidence >= holds - _ROUNDING and seconds >= holds * hold - _ROUNDING
