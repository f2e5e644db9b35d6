"""The frames that Teach works on: a few hundred of a video, a time-lapse or a camera, each one a file."""

import functools
import os
import re
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

from eigenphrase.collection.clips import Clip, sample_times
from eigenphrase.errors import InputError
from eigenphrase.files import atomic_write
from eigenphrase.media.addresses import without_secrets
from eigenphrase.media.decoding import decode
from eigenphrase.media.frames import Footage, Frame
from eigenphrase.media.gaps import Gap
from eigenphrase.progress import track
from eigenphrase.watching.sources import open_footage

T = TypeVar("T")

MOST_FRAMES = 300
_STEP = 0.5
"""Seconds between the frames that `watch` looks at by default."""
_FRAMES_A_RECORDING = 60
_FILE = re.compile(r"frame-(\d+)\.jpg")


class Reel(ABC):
    """Labels are kept under a frame's `key`, which is the same in every run."""

    timed = True
    live = False
    complete = True
    """Whether `frames` are all those that `watch` would look at."""

    def __init__(self, source: str) -> None:
        self.source = source

    @abstractmethod
    def frames(self, labelled: Collection[str]) -> list[Frame]:
        """In order of time. Those whose keys are `labelled` are among them."""

    def key(self, frame: Frame) -> str:
        return str(frame.number)

    def export(self, frame: Frame, folder: Path) -> str:
        """The path of a file with this frame that lasts as long as `folder` does."""
        folder.mkdir(exist_ok=True)
        with atomic_write(copy := folder / f"frame-{frame.number}.jpg") as temporary:
            shutil.copyfile(str(frame.path), temporary)
        return str(copy)

    def adopt(self, example: str) -> str | None:
        """The key of the frame that `export` gave this path for; None if it is not one of ours."""
        return match[1] if (match := _FILE.fullmatch(os.path.basename(example))) else None

    def close(self) -> None:  # noqa: B027 - only a video leaves files to remove
        pass


class VideoReel(Reel):
    """A frame's number is its time in milliseconds."""

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._folder = tempfile.TemporaryDirectory(prefix="eigenphrase-", ignore_cleanup_errors=True)

    def frames(self, labelled: Collection[str]) -> list[Frame]:
        times = [round(1000 * time) for time in sample_times(self.source, _STEP)]
        self.complete = len(times) <= MOST_FRAMES
        numbers, clip = sorted({*_thinned(times), *map(int, labelled)}), Clip(self.source)
        frames: list[Frame] = []
        for number in track(numbers, "Reading the video", len(numbers)):
            path = Path(self._folder.name, f"frame-{number}.jpg")
            try:
                _save(clip.picture(number / 1000), path)
            except InputError:  # a video that breaks off can still be taught from
                if not frames:
                    raise
                continue
            frames.append(_frame(number, number / 1000, path))
        return frames

    def close(self) -> None:
        self._folder.cleanup()


class TimeLapseReel(Reel):
    """Its frames are the user's own files."""

    def frames(self, labelled: Collection[str]) -> list[Frame]:
        footage = open_footage(self.source)
        frames = list(footage.frames())
        self.timed, self.complete = footage.timed, len(frames) <= MOST_FRAMES
        chosen = set(_thinned(frames))
        return [frame for frame in frames if frame in chosen or self.key(frame) in labelled]

    def key(self, frame: Frame) -> str:
        return os.path.relpath(str(frame.path), self.source)

    def export(self, frame: Frame, folder: Path) -> str:
        return str(frame.path)

    def adopt(self, example: str) -> str | None:
        path = Path(os.path.realpath(os.path.dirname(example)), os.path.basename(example))
        return str(path.relative_to(self.source)) if path.is_relative_to(self.source) else None


class CameraReel(Reel):
    """A frame's number is its arrival in milliseconds since 1970. It cannot be read again, so it is kept."""

    live = True
    complete = False

    def __init__(self, source: str, folder: Path) -> None:
        super().__init__(source)
        self._folder = folder

    def frames(self, labelled: Collection[str]) -> list[Frame]:
        if not self._numbers():
            self.record(0)
        kept = {*self._numbers()[-MOST_FRAMES:], *map(int, labelled)}
        for number in set(self._numbers()) - kept:
            self._path(number).unlink(missing_ok=True)
        numbers = self._numbers()
        # The pauses between recordings are cut, or they would fill the timeline.
        gaps = np.diff(numbers) / 1000
        times = np.cumsum([0, *np.minimum(gaps, 4 * np.median(gaps) if len(gaps) else 0)]).tolist()
        return [
            _frame(number, time, self._path(number), datetime.fromtimestamp(number / 1000))
            for number, time in zip(numbers, times, strict=True)
        ]

    def connect(self) -> Footage:
        footage = open_footage(self.source, retry=10)
        if not footage.live:
            footage.close()
            raise InputError(f"{footage.name} is a recording, not a camera: download it and open the file")
        return footage

    def record(self, seconds: float) -> None:
        """Keep frames that are spread over the next `seconds`. Each is on disk as soon as it has come."""
        for _ in track(self._recording(seconds), "Recording", round(seconds)):
            pass

    def _recording(self, seconds: float) -> Iterator[int]:
        """Yields once a second, so that a long recording shows progress and can be cancelled."""
        due, elapsed = 0.0, 0
        with closing(self.connect()) as footage, closing(footage.frames(_STEP)) as frames:
            for frame in frames:
                if not isinstance(frame, Gap) and frame.time >= due:
                    _save(
                        frame.image(), self._path(round(1000 * (frame.taken or datetime.now()).timestamp()))
                    )
                    due = frame.time + seconds / _FRAMES_A_RECORDING
                if frame.time >= seconds:
                    break
                yield from range(elapsed, elapsed := int(frame.time))
        if footage.broken or not self._numbers():
            raise InputError(footage.broken or f"{without_secrets(self.source)} sent no picture")

    def adopt(self, example: str) -> str | None:
        if (key := super().adopt(example)) and not self._path(int(key)).exists():
            if not os.path.isfile(example):
                return None
            with atomic_write(self._path(int(key))) as temporary:
                shutil.copyfile(example, temporary)
        return key

    def _numbers(self) -> list[int]:
        return sorted(int(match[1]) for name in os.listdir(self._folder) if (match := _FILE.fullmatch(name)))

    def _path(self, number: int) -> Path:
        return self._folder / f"frame-{number}.jpg"


def _thinned(items: Sequence[T]) -> list[T]:
    return [
        items[place] for place in np.unique(np.linspace(0, len(items) - 1, MOST_FRAMES).round().astype(int))
    ]


def _save(picture: Image.Image, path: Path) -> None:
    with atomic_write(path) as temporary:
        picture.save(temporary, "JPEG", quality=95)


def _frame(number: int, time: float, path: Path, taken: datetime | None = None) -> Frame:
    return Frame(number, time, functools.partial(decode, path), taken, str(path))
