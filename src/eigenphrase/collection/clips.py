"""A video as photos: which frames to take, and the picture at each of their times."""

import math
import threading
import weakref
from contextlib import ExitStack, closing

import av
from PIL import Image

from eigenphrase.errors import InputError, UnreadablePhoto
from eigenphrase.media.video import Video, open_container, video_stream

# Decoding this many seconds onward costs about as much as seeking back to a key frame.
_READ_ON_SECONDS = 10
_ROUNDING = 0.00051  # ids give times to the millisecond


def sample_times(path: str, every: float) -> list[float]:
    """The time of the first frame in each span of `every` seconds, found without decoding."""
    stamps = []
    with open_container(path) as container:
        stream = video_stream(container, path)
        gap = 1 / float(stream.guessed_rate or 25)
        try:
            for number, packet in enumerate(container.demux(stream)):
                if packet.size and not packet.is_discard:
                    pts, tick = packet.pts, packet.time_base
                    stamps.append(float(pts * tick) if pts is not None and tick else number * gap)
        except av.FFmpegError as error:
            if not stamps:
                raise InputError(f"cannot read {path}: {error.strerror}") from error
    stamps.sort()
    firsts: dict[int, float] = {}
    for stamp in stamps:
        time = round(stamp - stamps[0], 3)
        firsts.setdefault(math.floor((time + _ROUNDING) / max(every, 0.001)), time)
    return list(firsts.values())


class Clip:
    """Quickest when it is asked for times in order. Safe to share between threads."""

    def __init__(self, path: str) -> None:
        self._path, self._lock = path, threading.Lock()
        video = Video.open(path)
        self._frames = video.frames()
        held = ExitStack()  # closes the frames before their video, and both before Python shuts down
        held.callback(video.close)
        held.callback(self._frames.close)
        weakref.finalize(self, held.close)
        self._shown, self._next = next(self._frames), next(self._frames, None)

    def picture(self, time: float) -> Image.Image:
        """The frame on show at `time`."""
        time += _ROUNDING
        with self._lock:
            if 0 <= time - self._shown.time <= _READ_ON_SECONDS:
                while self._next and self._next.time <= time:
                    self._shown, self._next = self._next, next(self._frames, None)
                if self._next or time - self._shown.time < 1:
                    return self._shown.image()
                raise UnreadablePhoto("the video breaks off before this frame")
        with closing(Video.open(self._path)) as video:
            return next(video.frames_at([time]))
