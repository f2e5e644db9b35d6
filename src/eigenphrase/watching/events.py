"""A change of state, as it is reported."""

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

    def to_dict(self) -> dict[str, Any]:
        """One line of `--json`."""
        return {
            "frame": self.frame,
            "time": round(self.time, 3),
            "from": self.from_state,
            "to": self.to_state,
            "confidence": round(self.confidence, 3),
            "change": self.change,
            **({"taken": self.taken.isoformat(timespec="milliseconds")} if self.taken else {}),
            **({"path": self.path} if self.path else {}),
        }

    def save_pictures(self, folder: StrPath) -> None:
        """Write `before` and `after` into an existing folder, as `000056-before.webp` and so on."""
        for side, picture in (("before", self.before), ("after", self.after)):
            if picture:
                with atomic_write(Path(folder, f"{self.frame:06}-{side}.webp")) as temporary:
                    temporary.write_bytes(picture)
