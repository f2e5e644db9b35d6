"""The frame loop: footage in, events out."""

import io
import logging
from collections.abc import Generator
from contextlib import closing

from eigenphrase.errors import InputError, UnreadablePhoto
from eigenphrase.media.frames import Footage, Frame
from eigenphrase.progress import track
from eigenphrase.watching.events import Event
from eigenphrase.watching.observations import Change, Observation, Tracker
from eigenphrase.watching.sampler import Sampler

PICTURE_SIZE = 480

log = logging.getLogger(__name__)


class FrameLoop:
    """Runs the footage past the tracker. It is apart so that a dropped `Watch` frees its camera at once."""

    def __init__(self, footage: Footage, sampler: Sampler, tracker: Tracker) -> None:
        self.latest: Frame | None = None
        self._footage, self._sampler, self._tracker = footage, sampler, tracker

    def events(self, progress: bool) -> Generator[Event, None, None]:
        footage, first = self._footage, None
        with closing(footage), closing(footage.frames(self._sampler.step)) as frames:
            shown = track(frames, "Watching", footage.length if progress and not footage.live else 0)
            for observation in self._sampler.observations(shown, footage.live):
                first, self.latest = first or observation.frame, observation.frame
                if change := self._tracker.see(observation):
                    yield self._event(change, first)
        if first is None:
            raise InputError(footage.broken or f"there are no frames to read in {footage.name}")
        while change := self._tracker.finish():
            yield self._event(change, first)
        if footage.broken:
            log.warning("%s", footage.broken)

    def _event(self, change: Change, first: Frame) -> Event:
        if change.old is None:
            frame, words = first, f"starts as {change.new}"
        else:
            frame, words = (
                self._sampler.first_frame_of(change),
                change.words or f"{change.old} → {change.new}",
            )
        return Event(
            frame.number,
            frame.time,
            change.old,
            change.new,
            change.confidence,
            words,
            frame.taken,
            frame.path,
            self._picture(change.before),
            self._picture(change.after),
        )

    def _picture(self, observation: Observation | None) -> bytes | None:
        if observation is None:
            return None
        try:
            picture = self._sampler.picture(observation.frame)
        except UnreadablePhoto:  # a camera may tidy its folder as it goes
            return None
        picture.thumbnail((PICTURE_SIZE, PICTURE_SIZE))
        file = io.BytesIO()
        picture.save(file, "WEBP", quality=75, method=0)
        return file.getvalue()
