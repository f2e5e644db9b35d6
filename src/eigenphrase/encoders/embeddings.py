"""A set of photos as vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from eigenphrase.arrays import Indices, Matrix, Rows
from eigenphrase.collection.columns import Columns, beside, take
from eigenphrase.collection.listing import Skipped as Skipped
from eigenphrase.collection.parts import locate, place_of
from eigenphrase.encoders.protocol import Backbone
from eigenphrase.media.decoding import Source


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
        """Some rows, with their vectors in memory."""
        return self._with(rows, self.vectors[rows])

    def subset(self, rows: Indices) -> Self:
        """Some rows as a set of their own. Vectors that are on disk stay there."""
        vectors = self.vectors[rows] if isinstance(self.vectors, np.ndarray) else SomeRows(self.vectors, rows)
        return replace(self._with(rows, vectors), found=len(rows))

    def to_pandas(self) -> Any:
        """A DataFrame of the paths, the columns and the measurements. pandas is yours to install."""
        import pandas

        return pandas.DataFrame(beside({"path": self.paths, **self.measurements}, self.columns))

    def _with(self, rows: Indices, vectors: Rows) -> Self:
        return replace(
            self,
            paths=[self.paths[row] for row in rows.tolist()],
            vectors=vectors,
            columns=take(self.columns, rows),
            measurements=take(self.measurements, rows),
        )


class SomeRows:
    def __init__(self, matrix: Rows, rows: Indices) -> None:
        self._matrix, self._rows = matrix, rows
        self.shape = (len(rows), *matrix.shape[1:])

    def __len__(self) -> int:
        return len(self._rows)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Matrix:
        return np.asarray(self[:], dtype)

    def __getitem__(self, rows: slice | Indices, /) -> Matrix:
        return self._matrix[self._rows[rows]]
