"""A folder to which a camera keeps adding frames."""

import functools
import logging
import os
import statistics
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from eigenphrase.collection.finding import find_photos
from eigenphrase.errors import InputError
from eigenphrase.media.decoding import decode
from eigenphrase.media.frames import Footage, Frame
from eigenphrase.media.gaps import OFFLINE_AFTER, Gap
from eigenphrase.media.timelapse import TimeLapse, capture_time

POLL = 0.5
"""Seconds between listings, at least. A file is read once two listings agree on its size and time."""
_MISSED = 3
"""How many of its usual intervals a camera may miss before it counts as lost."""
_COPYING = 0.2
"""Files written fewer seconds apart than this were copied or exported, and not taken by a camera."""
_RECENT = 10

_Stamp = tuple[float, int]
"""A file's modification time and size."""

log = logging.getLogger(__name__)


class GrowingFolder(Footage):
    """The frames that a folder or a glob holds, and then, if it is followed, each that is added or replaced.

    With `follow=None`, it is followed only if it grew while it was read or a camera's next frame is due.
    """

    def __init__(
        self,
        name: str,
        fps: float | None,
        at_least: int | None,
        follow: bool | None,
        offline_after: float | None,
    ) -> None:
        self.name, self.follow, self.live = name, follow, bool(follow)
        self._fps, self._at_least, self._offline_after = fps, at_least, offline_after
        self._stop = threading.Event()
        paths = self._photos() if follow and os.path.isdir(os.path.expanduser(name)) else find_photos(name)
        self._seen = _stamps(paths)
        self._backlog = TimeLapse(paths, name, fps, at_least)
        self.length, self.timed = self._backlog.length, self._backlog.timed or bool(follow)
        self._written = deque(sorted(stamp[0] for stamp in self._seen.values()), maxlen=_RECENT)

    def frames(self, every: float = 0) -> Generator[Frame, None, None]:
        last = None
        with closing(self._backlog.frames(every)) as backlog:
            for last in backlog:
                yield last
        if self.follow is not False:
            yield Gap.at(last.number + 1 if last else 0, last.time if last else 0, lost=False)
            if self.follow or self._is_growing():
                self.live = True
                yield from self._new_frames(last)

    def close(self) -> None:
        self._stop.set()

    def _interval(self) -> float:
        """The usual seconds between the latest files."""
        return statistics.median([abs(b - a) for a, b in pairwise(self._written)] or [0])

    def _is_growing(self) -> bool:
        interval = self._interval()
        is_due = (
            len(self._written) > 2
            and interval >= _COPYING
            and 0 <= time.time() - self._written[-1] < _MISSED * interval
        )
        until = self._written[-1] + _MISSED * interval if is_due else 0
        if is_due:
            log.info("%s is still being filled, so it is followed; `follow=False` reads it once", self.name)
        for listing in self._listings():
            if listing.keys() - self._seen.keys() or (is_due and listing != self._seen):
                if not is_due:
                    log.info("%s is growing, so it is followed; `follow=False` reads it once", self.name)
                return True
            if time.time() >= until:
                break
        return False

    def _new_frames(self, last: Frame | None) -> Iterator[Frame]:
        heard, previous = time.monotonic(), dict[str, _Stamp]()
        for listing in self._listings():
            settled = [p for p, stamp in listing.items() if self._seen.get(p) != stamp == previous.get(p)]
            for path in sorted(settled, key=lambda path: listing[path][0]):
                self._seen[path] = listing[path]
                with suppress(OSError):  # a camera may tidy its folder as it goes
                    last, heard = self._frame(path, listing[path][0], last), time.monotonic()
                    yield last
            if listing:  # an empty listing may be a network share that is away for a moment
                self._seen = {path: stamp for path, stamp in self._seen.items() if path in listing}
            previous, silence = listing, time.monotonic() - heard
            is_lost = silence > (self._offline_after or max(OFFLINE_AFTER, _MISSED * self._interval()))
            if is_lost:
                yield Gap.at(last.number + 1 if last else 0, (last.time if last else 0) + silence, lost=True)

    def _frame(self, path: str, written: float, last: Frame | None) -> Frame:
        # Read now: some cameras write each frame over the one before.
        image = functools.partial(decode, Path(path).read_bytes(), self._at_least)
        stated = capture_time(path)
        taken = stated or datetime.fromtimestamp(written)
        interval = written - self._written[-1] if self._written else 0
        self._written.append(written)
        if last is None:
            return Frame(0, 0.0, image, taken, path)
        if self._fps:
            interval = 1 / self._fps
        elif stated and last.taken and stated.timestamp() > last.taken.timestamp():
            interval = stated.timestamp() - last.taken.timestamp()
        elif not self._backlog.timed and interval < _COPYING:
            interval = 1.0  # as frames without times count in any folder
        return Frame(last.number + 1, last.time + max(interval, 0), image, taken, path)

    def _listings(self) -> Iterator[dict[str, _Stamp]]:
        """Until closed. However big the folder is, listing it takes a tenth of the time at most."""
        pause = 0.0
        while not self._stop.wait(pause):
            start = time.monotonic()
            listing = _stamps(self._photos())
            pause = max(POLL, 10 * (time.monotonic() - start))
            yield listing

    def _photos(self) -> list[str]:
        try:
            return find_photos(self.name)
        except InputError:  # it is empty, or away
            return []


def _stamps(paths: list[str]) -> dict[str, _Stamp]:
    stamps = {}
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)
            stamps[path] = status.st_mtime, status.st_size
    return stamps
