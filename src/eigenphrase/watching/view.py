"""One zone's part of the frames, as observations. A picture goes through the model only if it has changed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from eigenphrase.arrays import Vector
from eigenphrase.encoders.pipeline import encode_frames
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.errors import InputError, UnreadablePhoto
from eigenphrase.media.frames import Frame
from eigenphrase.media.region import Region
from eigenphrase.watching.motion import same_picture, thumbnail_of, turning_point
from eigenphrase.watching.observations import Change, Observation
from eigenphrase.watching.sampler import Sample, Sampler

_DATED_TO_WITHIN = 0.17
"""Seconds."""
_UNENCODED: Vector = np.empty(0, np.float32)


@dataclass(frozen=True)
class Pending:
    """An observation that has no vector yet."""

    observation: Observation
    picture: Image.Image | None
    """What to encode; None where the last encoded picture's vector will do."""


class View:
    def __init__(self, sampler: Sampler, region: Region | None, encoder: Encoder, reuse_for: float) -> None:
        """A picture that looks like the last one encoded takes its vector, for up to `reuse_for` seconds."""
        self.encoder, self.encoded = encoder, 0
        self._sampler, self._region, self._reuse_for = sampler, region, reuse_for
        self._previous: Observation | None = None
        self._last_encoded: Observation | None = None
        self._vector = _UNENCODED

    def prepare(self, sample: Sample) -> Pending | None:
        """None if the frame cannot be read."""
        previous, encoded = self._previous, self._last_encoded
        if sample.is_repeat and previous:
            return Pending(replace(previous, frame=sample.frame, previous=previous.thumbnail), None)
        if not (pending := self._cropped(sample.frame)):
            return None
        observation = replace(pending.observation, previous=previous.thumbnail if previous else None)
        self._previous = observation
        is_fresh = encoded is not None and observation.time - encoded.time < self._reuse_for
        if encoded and is_fresh and same_picture(encoded.thumbnail, observation.thumbnail):
            return Pending(observation, None)
        self._last_encoded = observation
        return Pending(replace(observation, passed_over=sample.passed_over), pending.picture)

    def complete(self, pending: Pending, vector: Vector | None) -> Observation:
        """Call it in the order of `prepare`, with the vector of the pending picture if there is one."""
        if vector is not None:
            self._vector, self.encoded = vector, self.encoded + 1
        return replace(pending.observation, vector=self._vector)

    def first_frame_of(self, change: Change) -> Frame:
        """Search the frames passed over before the onset: by pixels if they tell, else a third at a time."""
        onset = change.onset
        if not onset.passed_over or onset.previous is None:
            return onset.frame
        readable = [*filter(None, map(self._cropped, onset.passed_over))]
        observations = [*(pending.observation for pending in readable), onset]
        # The change lies after `old` and no later than `new`. Place -1 is the sample before them all.
        thumbnails = [*(observation.thumbnail for observation in observations), onset.previous]
        old, new = -1, len(observations) - 1
        while new - old > 1 and same_picture(thumbnails[new - 1], onset.thumbnail):
            new -= 1
        while new - old > 1 and same_picture(thumbnails[old + 1], onset.previous):
            old += 1
        while observations[new].time - observations[old + 1].time > _DATED_TO_WITHIN:
            third = max(round((new - old) / 3), 1)
            probes = sorted({old + third, new - third}, reverse=True)
            vectors = self.encode([picture for probe in probes if (picture := readable[probe].picture)])
            for probe, vector in zip(probes, vectors, strict=True):
                if not change.is_new(replace(observations[probe], vector=vector)):
                    old = probe
                    break
                new = probe
        return observations[old + turning_point([thumbnails[place] for place in range(old, new + 1)])].frame

    def picture(self, frame: Frame) -> Image.Image | None:
        """What the model sees of `frame`. None if its file has gone: a camera may tidy its folder."""
        pending = self._cropped(frame)
        return pending.picture if pending else None

    def whole_picture(self, frame: Frame) -> Image.Image | None:
        whole = self._sampler.picture(frame)
        return whole.image if whole else None

    def encode(self, pictures: Sequence[Image.Image]) -> list[Vector]:
        self.encoded += len(pictures)
        return list(encode_frames(pictures, self.encoder)) if pictures else []

    def _cropped(self, frame: Frame) -> Pending | None:
        if not (whole := self._sampler.picture(frame)):
            return None
        picture, thumbnail = whole.image, whole.thumbnail
        if self._region:
            try:
                # Pixels are those of the first frame, so the region stays put if the stream changes size.
                self._region = self._region if self._region.frame else self._region.within(picture.size)
                picture = self._region.crop(picture)
            except UnreadablePhoto as error:
                raise InputError(f"{frame.path or f'frame {frame.number}'}: {error}") from None
            thumbnail = thumbnail_of(picture)
        return Pending(Observation(frame, thumbnail, _UNENCODED, whole.covered), picture)
