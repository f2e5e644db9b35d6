"""How a live source says that it has no picture."""

from dataclasses import dataclass
from datetime import datetime
from typing import NoReturn, Self

from eigenphrase.errors import UnreadablePhoto
from eigenphrase.media.frames import Frame

OFFLINE_AFTER = 12.0
"""Seconds without a picture after which a camera counts as lost. HLS may send only one burst in ten."""


@dataclass(frozen=True, eq=False)
class Gap(Frame):
    """Stands among the frames at a moment when there is none. It has the number of the next one."""

    lost: bool = False
    """Whether the next frame is overdue. Otherwise the source is merely about to wait for it."""

    @classmethod
    def at(cls, number: int, time: float, lost: bool) -> Self:
        return cls(number, time, _no_picture, datetime.now().astimezone(), lost=lost)


def _no_picture() -> NoReturn:
    raise UnreadablePhoto("the camera sent no picture")
