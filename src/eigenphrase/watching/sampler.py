"""Which frames go through the model: a few a hold, only if they moved, and then those that date a change."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from eigenphrase.arrays import Pixels, Vector
from eigenphrase.encoders.pipeline import encode_frames
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.errors import InputError, UnreadablePhoto
from eigenphrase.media.frames import Frame
from eigenphrase.media.region import Region
from eigenphrase.watching.motion import SIDE, Lens, same_picture, turning_point
from eigenphrase.watching.observations import Change, Observation

_LOOKS_A_HOLD, _LONGEST_STEP = 3, 2.0
_CLOSE_ENOUGH = 0.17
_MOST_PASSED_OVER = 16
_MOST_AT_ONCE, _MOST_AHEAD = 4, 12
_SKIPS_SHOWN = 10
_UNENCODED: Vector = np.empty(0, np.float32)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Look:
    observation: Observation
    picture: Image.Image | None
    """None where the last encoded picture's vector will do."""


class Sampler:
    """Turns frames into observations. With `every_frame` it takes no short cut."""

    def __init__(self, encoder: Encoder, region: Region | None, hold: float, every_frame: bool) -> None:
        self.step = 0.0 if every_frame else min(hold / _LOOKS_A_HOLD, _LONGEST_STEP)
        self.encoded = 0
        self._encoder, self._region, self._every_frame = encoder, region, every_frame
        self._lens = Lens()
        self._has_looked, self._unreadable = False, 0

    def observations(self, frames: Iterable[Frame], live: bool) -> Iterator[Observation]:
        """A live source's frames are encoded as they come, and a recording's a few at once."""
        vector = _UNENCODED
        for group in _groups(self._looks(frames), 1 if live else min(self._encoder.lanes, _MOST_AT_ONCE)):
            vectors = iter(self.encode([look.picture for look in group if look.picture]))
            for look in group:
                vector = next(vectors) if look.picture else vector
                yield replace(look.observation, vector=vector)
        if self._unreadable > _SKIPS_SHOWN:
            log.warning("skipped %d more frames", self._unreadable - _SKIPS_SHOWN)

    def first_frame_of(self, change: Change) -> Frame:
        """Search the frames passed over before the onset: by pixels if they tell, else a third at a time."""
        onset = change.onset
        if not onset.passed_over or onset.previous is None:
            return onset.frame
        observations = [look.observation for look in map(self._look, onset.passed_over) if look] + [onset]
        thumbnails = [observation.thumbnail for observation in observations] + [
            onset.previous
        ]  # at -1, where `old` starts
        old, new = -1, len(observations) - 1
        while new - old > 1 and same_picture(thumbnails[new - 1], onset.thumbnail):
            new -= 1
        while new - old > 1 and same_picture(thumbnails[old + 1], onset.previous):
            old += 1
        while observations[new].time - observations[old + 1].time > _CLOSE_ENOUGH:
            third = max(round((new - old) / 3), 1)
            probes = sorted({old + third, new - third}, reverse=True)
            vectors = self.encode([self.picture(observations[probe].frame) for probe in probes])
            for probe, vector in zip(probes, vectors, strict=True):
                if not change.is_new(replace(observations[probe], vector=vector)):
                    old = probe
                    break
                new = probe
        return observations[old + turning_point([thumbnails[place] for place in range(old, new + 1)])].frame

    def picture(self, frame: Frame) -> Image.Image:
        """What the model sees of `frame`."""
        return self._cropped(frame.image())

    def encode(self, pictures: Sequence[Image.Image]) -> list[Vector]:
        self.encoded += len(pictures)
        return list(encode_frames(pictures, self._encoder)) if pictures else []

    def _looks(self, frames: Iterable[Frame]) -> Iterator[_Look]:
        encoded: Observation | None = None
        previous: Pixels | None = None
        for frame, passed_over in self._samples(frames):
            if not (look := self._look(frame)):
                continue
            observation = replace(look.observation, previous=previous)
            previous = observation.thumbnail
            if encoded and not self._every_frame and same_picture(encoded.thumbnail, observation.thumbnail):
                yield _Look(observation, None)
            else:
                encoded = observation
                yield _Look(replace(observation, passed_over=passed_over), look.picture)

    def _samples(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, tuple[Frame, ...]]]:
        """A frame every step, and the last, each with the frames passed over on the way to it."""
        due, stride, count = -math.inf, 1, 0
        passed_over: list[Frame] = []
        for frame in frames:
            if frame.time >= due - 1e-6:
                yield frame, tuple(passed_over)
                due, stride, count, passed_over = frame.time + self.step, 1, 0, []
                continue
            if count % stride == 0:
                passed_over.append(frame)
            if len(passed_over) > _MOST_PASSED_OVER:
                passed_over, stride = passed_over[::2], 2 * stride
            count += 1
        if passed_over:
            yield frame, tuple(other for other in passed_over if other is not frame)

    def _look(self, frame: Frame) -> _Look | None:
        whole = None
        try:
            whole = frame.image()
            picture = self._cropped(whole)
        except UnreadablePhoto as error:
            if frame.path is None or (whole and not self._has_looked):  # the next would fare no better
                raise InputError(f"{frame.path or f'frame {frame.number}'}: {error}") from None
            self._skip(frame.path, str(error))
            return None
        self._has_looked = True
        thumbnail = _thumbnail(picture)
        covered = self._lens.is_covered(thumbnail if picture is whole else _thumbnail(whole))
        return _Look(Observation(frame, thumbnail, _UNENCODED, covered), picture)

    def _skip(self, path: str, reason: str) -> None:
        self._unreadable += 1
        if self._unreadable <= _SKIPS_SHOWN:
            log.warning("skipped %s: %s", path, reason)

    def _cropped(self, image: Image.Image) -> Image.Image:
        return self._region.crop(image) if self._region else image


def _groups(looks: Iterable[_Look], lanes: int) -> Iterator[list[_Look]]:
    """Runs of looks that hold enough pictures to keep the model's lanes busy."""
    group: list[_Look] = []
    for look in looks:
        group.append(look)
        pictures = sum(one.picture is not None for one in group)
        if pictures in (0, lanes) or len(group) >= _MOST_AHEAD:
            yield group
            group = []
    yield group


def _thumbnail(image: Image.Image) -> Pixels:
    return np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BOX))
