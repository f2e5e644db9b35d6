"""The frames of which a zone was unsure, kept for labelling, in bounded space."""

import io
import logging
import math
import re
from collections import deque
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PIL import Image

from eigenphrase.arrays import Pixels
from eigenphrase.errors import InputError
from eigenphrase.files import atomic_write
from eigenphrase.watching.motion import same_picture
from eigenphrase.watching.observations import SURE, UNKNOWN, Observation

MEGABYTES = 200
_LEAST_INTERVAL = 5.0
"""Seconds of footage between two frames that are kept, so that one passer-by does not fill the folder."""
_REMEMBERED = 64
# Only files with such names are counted or deleted. Those that the user has renamed or moved are theirs.
_OWN_NAME = re.compile(r"doubt-\d{8}-\d{6}-\d{6}-[\w-]*\.jpg")

log = logging.getLogger(__name__)


class DoubtfulFrames:
    """A folder of at most `megabytes`, from which the oldest frames go first."""

    def __init__(self, folder: Path, megabytes: float) -> None:
        self._folder, self._most_bytes = folder, megabytes * 1e6
        self._recent: deque[Pixels] = deque(maxlen=_REMEMBERED)
        self._due, self._has_failed = -math.inf, False
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {folder}: {str(error.strerror).lower()}") from error

    def wants(self, observation: Observation, confidence: float) -> bool:
        """Whether the frame is doubtful, and unlike those kept lately."""
        if confidence >= SURE or observation.time < self._due:
            return False
        return not any(same_picture(kept, observation.thumbnail) for kept in reversed(self._recent))

    def keep(self, observation: Observation, picture: Image.Image, guess: str | None) -> None:
        """A full disk costs the frame and a warning, and does not stop the watching."""
        self._recent.append(observation.thumbnail)
        self._due = observation.time + _LEAST_INTERVAL
        picture.save(file := io.BytesIO(), "JPEG", quality=92)
        if file.tell() > self._most_bytes:
            return
        label = re.sub(r"\W+", "-", guess or UNKNOWN)[:40]
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._make_room(file.tell())
            with atomic_write(self._folder / f"doubt-{datetime.now():%Y%m%d-%H%M%S-%f}-{label}.jpg") as path:
                path.write_bytes(file.getvalue())
            self._has_failed = False
        except (OSError, InputError) as error:
            if not self._has_failed:
                log.warning("doubtful frames are not being kept: %s", error)
            self._has_failed = True

    def _make_room(self, size: int) -> None:
        for path in sorted((p for p in self._folder.iterdir() if _OWN_NAME.fullmatch(p.name)), reverse=True):
            with suppress(FileNotFoundError):  # the user may be sorting them just now
                size += path.stat().st_size
                if size > self._most_bytes:
                    path.unlink()
