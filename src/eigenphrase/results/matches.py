"""What `find` returns."""

import functools
import os
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from eigenphrase.arrays import Indices, Vector
from eigenphrase.encoders.embeddings import Embeddings, Skipped
from eigenphrase.files import StrPath
from eigenphrase.report import matches_page
from eigenphrase.report.layout import Views
from eigenphrase.report.matches_text import matches_text
from eigenphrase.report.spreadsheet import write_columns
from eigenphrase.results.base import Result


@dataclass(frozen=True)
class Match:
    path: str
    probability: float


@dataclass(frozen=True, eq=False)
class Matches(Result):
    _views = Views(matches_page.page, matches_page.summary)

    text: str | None
    by_example: bool
    above: float
    """The probability that a match exceeds."""
    embeddings: Embeddings = field(repr=False)
    """Of all the photos searched."""
    probabilities: Vector = field(repr=False)
    """Of every photo searched, in the order of `embeddings`."""

    @functools.cached_property
    def rows(self) -> Indices:
        """The matches' rows in `embeddings`, best first."""
        rows = np.flatnonzero(self.probabilities > self.above)
        return rows[np.argsort(-self.probabilities[rows], kind="stable")]

    @functools.cached_property
    def matches(self) -> tuple[Match, ...]:
        paths = self.embeddings.paths
        return tuple(
            Match(paths[row], round(float(self.probabilities[row]), 4)) for row in self.rows.tolist()
        )

    @property
    def photos(self) -> Embeddings:
        """The matches, for any other verb."""
        return self.embeddings.take(self.rows)

    @property
    def images(self) -> int:
        """How many photos were searched."""
        return len(self.embeddings)

    @property
    def share(self) -> float:
        return len(self.rows) / self.images

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return self.embeddings.skipped

    def columns(self) -> dict[str, Any]:
        return {
            "path": [match.path for match in self.matches],
            "probability": [match.probability for match in self.matches],
        }

    def to_csv(self, path: StrPath) -> None:
        """Write the matches as a list of photos. Its paths are absolute, so it works from any folder."""
        columns = dict(self.table())
        columns["path"] = [os.path.join(self.embeddings.folder, photo) for photo in columns["path"]]
        write_columns(path, columns)

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "images": self.images,
            "share": round(self.share, 6),
            "matches": [asdict(match) for match in self.matches],
            "skipped": [asdict(one) for one in self.skipped],
        }

    def __str__(self) -> str:
        return matches_text(self)
