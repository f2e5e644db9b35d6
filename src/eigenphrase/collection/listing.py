"""Photos with their ids and columns, before any is opened."""

import logging
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from eigenphrase.arrays import Indices
from eigenphrase.collection.columns import Columns, fill_in, stack, take
from eigenphrase.collection.folder_names import folder_columns
from eigenphrase.collection.parts import locate, place_of
from eigenphrase.media.decoding import Source

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Skipped:
    """A file that could not be used."""

    path: str
    reason: str


@dataclass(frozen=True, eq=False)
class Listing(Sequence[Source]):
    """Its items are what `decode` takes."""

    ids: Sequence[str]
    columns: Columns = field(default_factory=dict)
    skipped: tuple[Skipped, ...] = ()
    """Files that look as if they hold photos, and are not among `ids`."""
    originals: Sequence[Source] | None = None
    """What was given in memory, by the place that its id gives."""

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, row: Any) -> Any:
        if self.originals is not None and (place := place_of(self.ids[row])) is not None:
            return self.originals[place]
        return locate(self.ids[row])

    def take(self, rows: Indices) -> Self:
        return replace(self, ids=[self.ids[row] for row in rows.tolist()], columns=take(self.columns, rows))

    def with_folder_columns(self, label: bool = True) -> Self:
        """With the `split` and `label` of the folders' names, unless it has its own."""
        if {"split", "label"} <= self.columns.keys():
            return self
        found = {
            name: column for name, column in folder_columns(self.ids).items() if label or name != "label"
        }
        return replace(self, columns=fill_in(self.columns, found))

    def with_columns(self, columns: Mapping[str, Any]) -> Self:
        return replace(self, columns={**self.columns, **columns})

    def without_repeats(self, name: object) -> Self:
        """The first row of each photo in each split, so that an audit sees one that is in two.

        `name` is of the table, for a warning if the rows that go say otherwise.
        """
        paths = list(map(os.path.normpath, self.ids))
        if len(set(paths)) == len(self):
            return self
        splits = map(str, self.columns["split"].tolist()) if "split" in self.columns else [""] * len(self)
        firsts: dict[tuple[str, str], int] = {}
        first = np.array(
            [firsts.setdefault(key, row) for row, key in enumerate(zip(paths, splits, strict=True))]
        )
        for title, column in self.columns.items():
            # NaN differs from itself, and two missing values do not disagree.
            differs = (column != column[first]) & ((column == column) | (column[first] == column[first]))
            if differs.any():
                photo = self.ids[int(differs.argmax())]
                log.warning("%s lists %s again with another %r: its first row counts", name, photo, title)
                break
        ids, times = list(self.ids), Counter[str]()
        for (path, _), row in firsts.items():
            times[path] += 1
            ids[row] += f"#n={times[path]}" if times[path] > 1 else ""
        return replace(self, ids=ids).take(np.unique(first))


def joined(listings: Sequence[Listing]) -> Listing:
    """One after another. Photos in memory are numbered anew."""
    if len(listings) == 1:
        return listings[0]
    ids = [id for listing in listings for id in listing.ids]
    originals = None
    if any(listing.originals is not None for listing in listings):
        originals = [source for listing in listings for source in listing]
        ids = [id if place_of(id) is None else f"#{place}" for place, id in enumerate(ids)]
    filled = [listing for listing in listings if len(listing)]
    columns = stack([listing.columns for listing in filled], [len(listing) for listing in filled])
    return Listing(ids, columns, tuple(one for listing in listings for one in listing.skipped), originals)
