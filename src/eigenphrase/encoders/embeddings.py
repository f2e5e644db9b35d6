"""A set of photos as vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from eigenphrase.arrays import Indices, Rows
from eigenphrase.collection.columns import Columns
from eigenphrase.collection.parts import locate, place_of
from eigenphrase.encoders.protocol import Backbone
from eigenphrase.media.decoding import Source


@dataclass(frozen=True)
class Skipped:
    """A file that could not be used."""

    path: str
    reason: str


@dataclass(frozen=True, eq=False)
class Embeddings:
    """Photos with their unit vectors. Every verb takes one in place of the photos."""

    paths: Sequence[str] = field(repr=False)
    """Each photo's stable id. One given in memory is called `#0`, `#1`... by its place in the input."""
    vectors: Rows = field(repr=False)
    """(len(paths), d) float32. From a file they are read on demand: `vectors[:]` is always an array."""
    backbone: Backbone
    found: int
    """How many photos there were before sampling; `len(self)` if all were taken."""
    skipped: tuple[Skipped, ...] = ()
    folder: str = ""
    """Where relative paths start."""
    originals: Sequence[Source] | None = field(default=None, repr=False)
    """What was given in memory, by its place in the input."""
    columns: Columns = field(default_factory=dict, repr=False)
    """The data set's own columns, such as `split` and `label`: by name, one value a photo."""
    measurements: Columns = field(default_factory=dict, repr=False)
    """Measurements of the pixels, such as `brightness`, likewise. Empty where they were never taken."""

    def __len__(self) -> int:
        return len(self.paths)

    def source(self, row: int) -> Source:
        """What `decode` needs to show the photo in `row`. A file may be gone by now."""
        if self.originals is not None and (place := place_of(self.paths[row])) is not None:
            return self.originals[place]
        return locate(self.paths[row], self.folder)

    def take(self, rows: Indices) -> Self:
        return replace(
            self,
            paths=[self.paths[row] for row in rows.tolist()],
            vectors=self.vectors[rows],
            columns={name: column[rows] for name, column in self.columns.items()},
            measurements={name: column[rows] for name, column in self.measurements.items()},
        )
