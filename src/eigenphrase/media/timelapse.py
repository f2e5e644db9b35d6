"""Still pictures as footage: a folder of frames, or images in memory."""

import functools
import io
import logging
import math
import os
import re
from collections.abc import Generator, Iterable, Sequence, Sized
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import PurePath
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image

from eigenphrase.media.decoding import Source, decode
from eigenphrase.media.formats import SIGNATURE_LENGTH, photo_format
from eigenphrase.media.frames import Footage, Frame
from eigenphrase.media.readers.pillow import open_image

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR, _MONTH_NAME = r"(?P<year>(?:19|20)\d\d)", rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*"
_TIME = (
    r"(?:(?:[-_T ,]{0,2}|[-_ ]at[-_ ]|/(?=\d\d?[-_:.h]\d))(?P<hour>\d\d|\d(?=[-_:.h]|\s?[ap]\.?m))"
    r"(?:[-_:.h]?(?P<minute>\d\d)(?:[-_:.m]?(?P<second>\d\d)(?:\d{3})?)?|(?=[-_\s]?[ap]\.?m))"
    r"(?:[-_\s]?(?P<half>[ap])\.?m(?![a-z]))?)?(?!\d)"
)
# dateutil's fuzzy parser is no use here: it finds a date in any frame number.
_STAMPS = [
    re.compile(rf"(?<!\d){date}{_TIME}", re.IGNORECASE)
    for date in (
        rf"{_YEAR}[-_:./]?(?P<month>\d\d)[-_:./]?(?P<day>\d\d)",
        rf"{_YEAR}[-_./](?P<month>\d\d?)[-_./](?P<day>\d\d?)",
        rf"(?P<first>\d\d?)[-_.](?P<other>\d\d?)[-_.]{_YEAR}",
        rf"(?P<day>\d\d?)[-_. ]?{_MONTH_NAME}[-_., ]*{_YEAR}",
        rf"{_MONTH_NAME}[-_. ]?(?P<day>\d\d?)[-_., ]+{_YEAR}",
        rf"{_YEAR}[-_. ]{_MONTH_NAME}[-_. ](?P<day>\d\d?)",
    )
]
_HOUR, _YEAR_SECONDS = 3600, 365 * 86400

log = logging.getLogger(__name__)


class TimeLapse(Footage):
    """Photo files in the order of their capture times, and at those times unless `fps` says otherwise."""

    def __init__(
        self,
        paths: Sequence[str],
        name: str,
        fps: float | None,
        at_least: int | None,
        sources: Sequence[Source] | None = None,
    ) -> None:
        """`sources` are the photos themselves, where `paths` are ids, such as an archive's members have."""
        self.name, self.length, self._at_least = name, len(paths), at_least
        self._sources = dict(zip(paths, paths if sources is None else sources, strict=True))
        taken = _capture_times(paths, list(map(_exif_time, map(self._sources.__getitem__, paths))), name)
        order = _capture_order(paths, taken)
        self._paths, taken = [paths[place] for place in order], [taken[place] for place in order]
        times = elapsed(taken)
        self._taken = taken if times else [None] * len(paths)
        self.timed = bool(fps or times)
        self._times = times if times and not fps else [number / (fps or 1) for number in range(len(paths))]
        if not self.timed and len(set(taken) - {None}) > 1:
            log.warning("too few photos in %s have a capture time, so the times are not used", name)

    def frames(self, every: float = 0) -> Generator[Frame, None, None]:
        for number, (path, time, taken) in enumerate(zip(self._paths, self._times, self._taken, strict=True)):
            yield Frame(
                number, time, functools.partial(decode, self._sources[path], self._at_least), taken, path
            )


class Pictures(Footage):
    """Images or arrays, from a list or from a generator that may never end."""

    name = "the pictures"

    def __init__(self, pictures: Iterable[Source], fps: float | None, at_least: int | None) -> None:
        self._pictures, self._fps, self._at_least = pictures, fps or 1, at_least
        self.timed = fps is not None
        self.length = len(pictures) if isinstance(pictures, Sized) else None
        self.live = self.length is None

    def frames(self, every: float = 0) -> Generator[Frame, None, None]:
        for number, picture in enumerate(self._pictures):
            if self.live and isinstance(picture, np.ndarray | Image.Image):
                picture = picture.copy()  # camera libraries fill the same buffer again
            yield Frame(number, number / self._fps, functools.partial(decode, picture, self._at_least))


def capture_time(path: str) -> datetime | None:
    """From the photo's EXIF, or else from an unambiguous date in its path."""
    readings = {_named_time(path, day_first) for day_first in (True, False)} - {None}
    return _exif_time(path) or (readings.pop() if len(readings) == 1 else None)


def _capture_times(
    paths: Sequence[str], stated: Sequence[datetime | None], name: str
) -> list[datetime | None]:
    """One camera writes all dates one way, so 25-06-2024 settles how to read 01-07-2024.

    Where every date can be read both ways, the reading in which the photos lie closer together is taken.
    """
    day_first, month_first = (
        [moment or _named_time(path, way) for path, moment in zip(paths, stated, strict=True)]
        for way in (True, False)
    )

    def misfit(times: list[datetime | None]) -> tuple[int, timedelta]:
        known = sorted(filter(None, times))
        return -len(known), known[-1] - known[0] if known else timedelta()

    best = min(day_first, month_first, key=misfit)
    if day_first != month_first and misfit(day_first)[0] == misfit(month_first)[0]:
        way = "day-month" if best is day_first else "month-day"
        log.warning("the dates in %s are read as %s-year; if that is wrong, put the year first", name, way)
    return best


def _capture_order(paths: Sequence[str], taken: Sequence[datetime | None]) -> list[int]:
    """The places of `paths` by capture time. A photo without one stays behind the photo before it.

    Where the camera's counter runs on while its clock steps back by an hour (summer time ends) or by years
    (its battery was flat), the clock is at fault, and later times are moved on by that step.
    """
    known = [(place, moment) for place, moment in enumerate(taken) if moment]
    if 2 * len(known) <= len(taken):
        return list(range(len(taken)))
    places = [place for place, _ in known]
    gaps = np.array([(later - earlier).total_seconds() for (_, earlier), (_, later) in pairwise(known)])
    if 3 * np.sum(gaps < 0) < len(gaps):
        usual = np.median(gaps[gaps >= 0])
        for step in np.flatnonzero(gaps < 0):
            lost = usual - gaps[step]
            repeats = known[-1][1] >= known[0][1]  # otherwise the later files were simply taken first
            is_hour = repeats and abs(lost - _HOUR) <= max(usual / 2, 1)
            is_clock = is_hour or lost > _YEAR_SECONDS + 2 * usual
            if is_clock and _counter(paths[places[step + 1]]) == _counter(paths[places[step]]) + 1:
                gaps[step] = usual
    seconds = np.cumsum([0, *gaps])
    last_known = np.maximum(np.searchsorted(places, np.arange(len(taken)), side="right") - 1, 0)
    return [int(place) for place in np.argsort(seconds[last_known], kind="stable")]


def _counter(path: str) -> float:
    """The last number in a name that holds no date."""
    numbers = re.findall(r"\d+", stem := os.path.splitext(os.path.basename(path))[0])
    return int(numbers[-1]) if numbers and not any(stamp.search(stem) for stamp in _STAMPS) else math.nan


def elapsed(taken: Sequence[datetime | None]) -> list[float] | None:
    """Rising seconds from the first frame, or None if most capture times are missing or out of order.

    Frames with no time, or the same time as the one before, are spread between their neighbours.
    Where the camera's clock was set back, the usual interval stands in.
    """
    known = [(number, moment) for number, moment in enumerate(taken) if moment]
    numbers = np.array([number for number, _ in known])
    seconds = np.array([(moment - known[0][1]).total_seconds() for _, moment in known])
    fresh = np.diff(seconds, prepend=-np.inf) != 0
    gaps, strides = np.diff(seconds[fresh]), np.diff(numbers[fresh])
    if 2 * len(known) <= len(taken) or 3 * np.sum(gaps < 0) >= len(gaps):
        return None
    usual = np.median((gaps / strides)[gaps > 0])
    anchors = np.cumsum([0, *np.where(gaps > 0, gaps, usual * strides)])
    every = np.arange(len(taken))
    beyond = every - np.clip(every, numbers[fresh][0], numbers[fresh][-1])
    times = np.interp(every, numbers[fresh], anchors) + usual * beyond
    return [float(time) for time in times - times[0]]


def _exif_time(photo: Source) -> datetime | None:
    """When the photo was taken. The plain tag DateTime is not used: editors set it to when they saved."""
    if isinstance(photo, str) and not os.path.isfile(photo):
        return None
    with suppress(Exception), _opened(photo) as file:  # damage is reported when it is decoded
        kind = photo_format(file.read(SIGNATURE_LENGTH))
        file.seek(0)
        if kind == "HEIF":
            from pillow_heif import HeifImageFile

            image: Image.Image = HeifImageFile(file)  # type: ignore[no-untyped-call]
        else:
            image = open_image(file, str(kind))
        tags = Image.Image.getexif(image)  # the PNG reader's own method decodes the whole picture
        camera = {**tags, **tags.get_ifd(ExifTags.IFD.Exif)}
        if moment := _parse(camera.get(ExifTags.Base.DateTimeOriginal, ""), day_first=True):
            fraction = re.sub(r"\D", "", str(camera.get(ExifTags.Base.SubsecTimeOriginal, "")))
            return moment + timedelta(seconds=float(f"0.{fraction}"))
    return None


def _named_time(path: str, day_first: bool) -> datetime | None:
    """From the name, or from a date in the folders and a time of day in the name: 2024-06-20/13-00.jpg."""
    parts = PurePath(path).parts
    if moment := _parse(parts[-1], day_first):
        return moment
    return _parse("/".join(parts[-4:]), day_first, needs_time=True)


def _parse(text: str, day_first: bool, needs_time: bool = False) -> datetime | None:
    for match in filter(None, (stamp.search(text) for stamp in _STAMPS)):
        found = match.groupdict("")
        if needs_time and not (found["hour"] and match.start("hour") > text.rfind("/")):
            continue
        if "first" in found:
            found["day"], found["month"] = match.group("first", "other")[:: 1 if day_first else -1]
        if found["month"].isalpha():
            found["month"] = str(_MONTHS.index(found["month"].lower()) + 1)
        year, month, day, hour, minute, second = (
            int(found[part] or 0) for part in ("year", "month", "day", "hour", "minute", "second")
        )
        if found["half"] and hour <= 12:
            hour = hour % 12 + 12 * (found["half"].lower() == "p")
        with suppress(ValueError):
            return datetime(year, month, day, hour, minute, second)
    return None


def _opened(photo: Any) -> IO[bytes]:
    return open(photo, "rb") if isinstance(photo, str) else io.BytesIO(photo["bytes"])
