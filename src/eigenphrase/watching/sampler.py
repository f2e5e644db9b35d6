"""Which frames of a source are looked at: a few a hold."""

import logging
import math
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from PIL import Image

from eigenphrase.arrays import Pixels
from eigenphrase.errors import InputError, UnreadablePhoto
from eigenphrase.media.frames import Frame
from eigenphrase.media.gaps import Gap
from eigenphrase.watching.motion import Lens, thumbnail_of

_SAMPLES_A_HOLD, _LONGEST_STEP = 3, 2.0
_MOST_PASSED_OVER = 16
_MOST_REPEATS = 24
"""Eight holds, which is time enough for any tracker to decide."""
_PICTURES_KEPT = 4
_SKIPS_SHOWN = 10
_ROUNDING = 1e-6

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sample:
    frame: Frame
    passed_over: tuple[Frame, ...] = ()
    """Some of the frames since the previous sample, evenly spread."""
    is_repeat: bool = False
    """Whether it is the previous sample's frame again, still on show at a later time."""


@dataclass(frozen=True)
class Picture:
    """A whole frame, decoded."""

    image: Image.Image
    thumbnail: Pixels
    covered: bool


class Sampler:
    """Picks and decodes one source's frames, once for all its zones. With `every_frame`, it picks all."""

    def __init__(self, holds: Sequence[float], every_frame: bool) -> None:
        self.step = 0.0 if every_frame else min(min(holds) / _SAMPLES_A_HOLD, _LONGEST_STEP)
        self._unreadable = 0
        repeats = range(1, _MOST_REPEATS + 1)
        self._delays = sorted({hold * n / _SAMPLES_A_HOLD for hold in holds if hold for n in repeats})
        self._lens = Lens()
        self._decoded: OrderedDict[int, Picture | None] = OrderedDict()

    def samples(self, frames: Iterable[Frame]) -> Iterator[Sample]:
        """A frame every step, the last frame, and every `Gap`."""
        due, stride, count = -math.inf, 1, 0
        passed_over: list[Frame] = []
        for frame, is_repeat in self._while_on_show(frames):
            if isinstance(frame, Gap):
                yield Sample(frame)
            elif frame.time >= due - _ROUNDING:
                # A frame that was passed over and then stays on show has yet to be looked at.
                yield Sample(frame, tuple(passed_over), is_repeat and not passed_over)
                due, stride, count, passed_over = frame.time + self.step, 1, 0, []
            else:
                if count % stride == 0:
                    passed_over.append(frame)
                if len(passed_over) > _MOST_PASSED_OVER:
                    passed_over, stride = passed_over[::2], 2 * stride
                count, last = count + 1, frame
        if passed_over:
            yield Sample(last, tuple(other for other in passed_over if other is not last))
        if self._unreadable > _SKIPS_SHOWN:
            log.warning("skipped %d more frames", self._unreadable - _SKIPS_SHOWN)

    def picture(self, frame: Frame) -> Picture | None:
        """None for a file that cannot be read, which is reported."""
        if frame.number not in self._decoded:
            self._decoded[frame.number] = self._decode(frame)
            if len(self._decoded) > _PICTURES_KEPT:
                self._decoded.popitem(last=False)
        self._decoded.move_to_end(frame.number)
        return self._decoded[frame.number]

    def _decode(self, frame: Frame) -> Picture | None:
        try:
            image = frame.image()
        except UnreadablePhoto as error:
            if frame.path is None:  # the next frame would fare no better
                raise InputError(f"frame {frame.number}: {error}") from None
            self._unreadable += 1
            if self._unreadable <= _SKIPS_SHOWN:
                log.warning("skipped %s: %s", frame.path, error)
            return None
        thumbnail = thumbnail_of(image)
        return Picture(image, thumbnail, self._lens.is_covered(thumbnail))

    def _while_on_show(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, bool]]:
        """Each frame, and again at later times if a video shows it for long. A hold needs several samples."""
        shown = None
        for frame in frames:
            if shown:
                yield from self._repeats(shown, frame.time)
            yield frame, False
            shown = frame if frame.duration else None
        if shown and (repeats := list(self._repeats(shown, end := shown.time + shown.duration))):
            yield from repeats
            yield replace(shown, time=end), True

    def _repeats(self, frame: Frame, until: float) -> Iterator[tuple[Frame, bool]]:
        for delay in self._delays:
            if frame.time + delay >= until - _ROUNDING:
                return
            yield replace(frame, time=frame.time + delay), True
