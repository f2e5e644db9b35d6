"""The frame loop: each camera's footage in, its zones' events out."""

import logging
import queue
import threading
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress

from eigenphrase.arrays import Vector
from eigenphrase.encoders.pipeline import encode_frames
from eigenphrase.errors import InputError
from eigenphrase.media.frames import Footage, Frame
from eigenphrase.media.gaps import Gap
from eigenphrase.progress import track
from eigenphrase.watching.events import Event
from eigenphrase.watching.growing import GrowingFolder
from eigenphrase.watching.sampler import Sampler
from eigenphrase.watching.view import Pending
from eigenphrase.watching.zones import ZoneWatcher

_MOST_AT_ONCE, _MOST_AHEAD = 4, 12

_Batch = list[tuple[ZoneWatcher, Pending]]

log = logging.getLogger(__name__)


class CameraLoop:
    """Runs one source's frames past its zones."""

    def __init__(self, footage: Footage, sampler: Sampler, zones: Sequence[ZoneWatcher]) -> None:
        self.footage, self.zones, self._sampler = footage, zones, sampler
        self.duration, self.frames = 0.0, 0
        """Of what has been watched so far."""
        self._stop = threading.Event()

    def events(self, progress: bool = False) -> Generator[Event, None, None]:
        footage = self.footage
        with closing(footage), closing(footage.frames(self._sampler.step)) as frames:
            shown = track(frames, "Watching", footage.length if progress and not footage.live else 0)
            yield from self._watch(shown)
        if self._stop.is_set():
            return
        if not self.frames:
            raise InputError(footage.broken or f"there are no frames to read in {footage.name}")
        for zone in self.zones:
            yield from zone.finish()
        if footage.broken:
            log.warning("%s", footage.broken)

    def stop(self) -> None:
        """End `events` soon, from another thread."""
        self._stop.set()
        if self.footage.live or isinstance(self.footage, GrowingFolder):  # these may be waiting for a frame
            self.footage.close()

    def _watch(self, frames: Iterable[Frame]) -> Iterator[Event]:
        """A live frame is encoded as it comes. A recording's wait until there are enough for all cores."""
        lanes = min(self.zones[0].view.encoder.lanes, _MOST_AT_ONCE)
        batch: _Batch = []
        for sample in self._sampler.samples(frames):
            if self._stop.is_set():
                return
            gap = sample.frame if isinstance(sample.frame, Gap) else None
            if not gap:
                batch += [(zone, pending) for zone in self.zones if (pending := zone.view.prepare(sample))]
            pictures = sum(pending.picture is not None for _, pending in batch)
            if gap or self.footage.live or not 0 < pictures < lanes or len(batch) >= _MOST_AHEAD:
                yield from self._see(batch)
                batch = []
            if gap and gap.lost:
                self.duration = gap.time
                for zone in self.zones:
                    yield from zone.lose(gap)
        yield from self._see(batch)

    def _see(self, batch: _Batch) -> Iterator[Event]:
        vectors: dict[str, Iterator[Vector]] = {}
        for encoder in {zone.view.encoder.key: zone.view.encoder for zone, _ in batch}.values():
            pictures = [p.picture for zone, p in batch if p.picture and zone.view.encoder.key == encoder.key]
            vectors[encoder.key] = iter(list(encode_frames(pictures, encoder)) if pictures else [])
        for zone, pending in batch:
            vector = next(vectors[zone.view.encoder.key]) if pending.picture else None
            observation = zone.view.complete(pending, vector)
            self.duration, self.frames = observation.time, observation.frame.number + 1
            yield from zone.see(observation)


def all_events(loops: Sequence[CameraLoop], progress: bool) -> Generator[Event, None, None]:
    """The events of all cameras as they come. Several run on a thread each, so none waits for another."""
    if len(loops) == 1:
        yield from loops[0].events(progress)
        return
    news: queue.Queue[Event | Exception | None] = queue.Queue(maxsize=256)

    def run(loop: CameraLoop) -> None:
        try:
            for event in loop.events():
                news.put(event)
            news.put(None)
        except Exception as error:
            news.put(error)

    threads = [threading.Thread(target=run, args=(loop,), daemon=True) for loop in loops]
    for thread in threads:
        thread.start()
    running = len(threads)
    try:
        while running:
            with suppress(queue.Empty):  # on Windows, Ctrl-C cannot interrupt a wait without a timeout
                if isinstance(item := news.get(timeout=0.5), Event):
                    yield item
                    continue
                running -= 1
                if item:
                    raise item
    finally:
        for loop in loops:
            loop.stop()
        while any(thread.is_alive() for thread in threads):
            with suppress(queue.Empty):
                news.get(timeout=0.02)
