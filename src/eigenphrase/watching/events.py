"""A change of state, as it is reported."""

import itertools
import os
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from eigenphrase.files import StrPath, atomic_write


@dataclass(frozen=True)
class Event:
    """The start of a state. It is known only once the state has held, but it is dated to the start."""

    frame: int
    time: float
    """Seconds since the first frame."""
    from_state: str | None
    """None in the first event, which gives the state that the source starts in."""
    to_state: str
    confidence: float
    change: str
    """In words: "open → closed", "a car appears"."""
    taken: datetime | None = None
    """By the clock: a photo's capture time, or when a live frame arrived."""
    path: str | None = None
    """The frame's file, in a folder of frames."""
    before: bytes | None = field(default=None, repr=False, compare=False)
    """A small WebP picture of the old state. A long timeline keeps those of its latest events only."""
    after: bytes | None = field(default=None, repr=False, compare=False)
    zone: str | None = None
    """The name of the zone, where zones were given."""
    novelty: float | None = None
    """With learnt states: how unlike the examples the new state looks."""
    heat_map: bytes | None = field(default=None, repr=False, compare=False)
    """With one learnt state: `after`, coloured where it departs from the examples."""
    lost: bool = False
    """Whether the camera is lost, so that `to_state` is "offline" and no state of that name."""
    unsure: bool = False
    """Whether a known state's probability is below 0.8."""

    def to_dict(self) -> dict[str, Any]:
        """One line of `--json`."""
        return {
            "zone": self.zone,
            "frame": self.frame,
            "time": round(self.time, 3),
            "from": self.from_state,
            "to": self.to_state,
            "confidence": round(self.confidence, 3),
            "change": self.change,
            **({"unsure": True} if self.unsure else {}),
            **({"novelty": round(self.novelty, 3)} if self.novelty is not None else {}),
            **({"taken": self.taken.isoformat(timespec="milliseconds")} if self.taken else {}),
            **({"path": self.path} if self.path else {}),
        }

    def save_pictures(self, folder: StrPath) -> None:
        """Write the pictures into an existing folder, as `000056-before.webp` or `door-000056-after.webp`.

        None is overwritten: where those names are taken, these end in `-2.webp`, `-3.webp` and so on.
        """
        pictures = {"before": self.before, "after": self.after, "heat-map": self.heat_map}
        stem = f"{self.zone}-{self.frame:06}" if self.zone else f"{self.frame:06}"
        for copy in itertools.count(1):
            paths = [Path(folder, f"{stem}-{side}{f'-{copy}' * (copy > 1)}.webp") for side in pictures]
            if not any(map(os.path.lexists, paths)):
                break
        for path, picture in zip(paths, pictures.values(), strict=True):
            if picture:
                with atomic_write(path) as temporary:
                    temporary.write_bytes(picture)
