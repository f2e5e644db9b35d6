"""Pictures with their places in time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from datetime import datetime

from PIL import Image


@dataclass(frozen=True, eq=False)
class Frame:
    number: int
    """Its place in the source, from 0."""
    time: float
    """Seconds since the first frame."""
    image: Callable[[], Image.Image] = field(repr=False)
    """Makes the upright RGB picture, or raises `UnreadablePhoto`. Most frames are never asked for it."""
    taken: datetime | None = None
    path: str | None = None
    duration: float = 0.0
    """Seconds that a video says the frame stays on show. A still picture is of one moment, and has 0."""


class Footage(ABC):
    """A source of frames, to be read once."""

    name: str
    """Safe to show: it holds no password."""
    live = False
    """Whether frames come in their own time, so that reading ahead would hold events back."""
    timed = True
    """False where frames have no times, and each counts as one second."""
    length: int | None = None
    """How many frames to expect, where that is known."""
    broken: str | None = None
    """Once read: where it broke off, if it did."""

    @abstractmethod
    def frames(self, every: float = 0) -> Generator[Frame, None, None]:
        """The frames in order. A live source may leave out all but one in `every` seconds."""

    def close(self) -> None:  # noqa: B027 - most sources hold nothing open
        """Let go of the file, device or connection."""
