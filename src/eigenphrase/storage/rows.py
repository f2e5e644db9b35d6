"""A matrix left in its files and read on demand. Mapping the files for good would count them as memory."""

import itertools
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from eigenphrase.arrays import Indices
from eigenphrase.errors import InputError
from eigenphrase.files import file_stamp


@dataclass(frozen=True)
class StoredFile:
    """A file as it was when it was checked."""

    path: str
    size: int
    stamp: str

    @classmethod
    def of(cls, file: BinaryIO) -> Self:
        status = os.fstat(file.fileno())
        return cls(os.path.abspath(file.name), status.st_size, file_stamp(status))

    @contextmanager
    def open(self) -> Iterator[Any]:
        try:
            with open(self.path, "rb") as file:
                if self.of(file) != self:
                    raise InputError(f"{self.path} has been replaced since it was opened: read it again")
                yield file
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror or error}") from error


@dataclass(frozen=True)
class Extent:
    """Rows that lie one after another in a file, uncompressed."""

    file: StoredFile
    offset: int
    rows: int


class StoredRows:
    def __init__(self, extents: Sequence[Extent], row_shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self._extents = extents
        self._starts = np.cumsum([0, *(extent.rows for extent in extents)])
        self.shape, self.dtype = (int(self._starts[-1]), *row_shape), np.dtype(dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[:], dtype)

    def __getitem__(self, rows: slice | Indices, /) -> NDArray[Any]:
        wanted = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else self._numbers(rows)
        taken = np.empty((wanted.size, *self.shape[1:]), self.dtype)
        row_bytes = math.prod(self.shape[1:]) * self.dtype.itemsize
        for stored, runs in itertools.groupby(
            self._runs(wanted.ravel()), lambda run: self._extents[run[0]].file
        ):
            with stored.open() as file:
                for extent, row, start, stop in runs:
                    file.seek(self._extents[extent].offset + row * row_bytes)
                    file.readinto(taken[start:stop].view(np.uint8))
        return taken.reshape(*wanted.shape, *self.shape[1:])

    def _numbers(self, rows: Indices) -> Indices:
        """Row numbers from zero, for whatever NumPy takes as an index of rows."""
        if isinstance(rows, tuple):
            raise IndexError("stored rows take one index: use vectors[:] for an array")
        return np.asarray(np.arange(len(self))[rows])

    def _runs(self, rows: Indices) -> list[tuple[int, int, int, int]]:
        """In file order, each read that `rows` needs: the extent, the row in it, and the span of `rows`."""
        extents = np.searchsorted(self._starts, rows, side="right") - 1
        starts = np.flatnonzero((np.diff(rows, prepend=-2) != 1) | (np.diff(extents, prepend=-1) != 0))
        first_rows = rows[starts] - self._starts[extents[starts]]
        spans = itertools.pairwise([*starts.tolist(), len(rows)])
        return sorted(
            (extent, row, *span)
            for extent, row, span in zip(extents[starts].tolist(), first_rows.tolist(), spans, strict=True)
        )
