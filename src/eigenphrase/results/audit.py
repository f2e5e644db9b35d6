"""What `audit` returns."""

import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from eigenphrase.arrays import Indices
from eigenphrase.collection.columns import beside, take
from eigenphrase.encoders.embeddings import Embeddings, Skipped
from eigenphrase.files import StrPath
from eigenphrase.report import audit_page
from eigenphrase.report.audit_text import audit_text
from eigenphrase.report.layout import Views
from eigenphrase.report.spreadsheet import write_csv
from eigenphrase.results.base import Result

Kind: TypeAlias = Literal["duplicates", "leaks", "labels", "strays", "faults", "shortcuts"]
KINDS: tuple[Kind, ...] = get_args(Kind)


class Finding:
    """Its fields that hold rows are places in the result's `embeddings`, and are left out of JSON."""

    def to_dict(self) -> dict[str, Any]:
        values = {one.name: getattr(self, one.name) for one in fields(self) if one.repr}  # type: ignore[arg-type]
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}


@dataclass(frozen=True)
class Duplicates(Finding):
    """Photos that are one picture, or frames of one shot."""

    paths: tuple[str, ...]
    """The one to keep comes first."""
    kind: str
    """"exact"; "edited"; "similar", as frames of a video are; or "unconfirmed", if the photos are gone."""
    probability: float
    rows: tuple[int, ...] = field(repr=False)


@dataclass(frozen=True)
class Leak(Finding):
    """A photo that has a duplicate in an earlier split, as a test photo may in training."""

    path: str
    copy_of: str
    split: str
    copy_split: str
    probability: float
    row: int = field(repr=False)
    copy_row: int = field(repr=False)


@dataclass(frozen=True)
class WrongLabel(Finding):
    path: str
    given: Any
    suggested: Any
    probability: float
    copy_of: str | None
    """A copy of this photo that carries the suggested label, if there is one."""
    row: int = field(repr=False)
    example_row: int = field(repr=False)
    """That copy, or else a photo like this one that has the suggested label."""


@dataclass(frozen=True)
class Stray(Finding):
    """A photo that does not belong in the set."""

    path: str
    shows: str | None
    """None if no name fits it."""
    among: str | None
    """The set's theme; None for a mixed set."""
    probability: float
    row: int = field(repr=False)


@dataclass(frozen=True)
class Fault(Finding):
    path: str
    fault: str
    """"blurry", "dark", "blown out", "blank", "tiny" or "oddly shaped"."""
    probability: float
    row: int = field(repr=False)


@dataclass(frozen=True)
class Shortcut(Finding):
    """Something that goes with a label without being it, and that a model may learn in its place."""

    label: Any
    phrase: str
    kind: str
    """"phrase" or "measured"."""
    detail: str | None
    """Where a measured phrase starts, such as "side 64 px or less"."""
    rate: float
    """The share of the label's photos of which the phrase is true."""
    base_rate: float
    """The same among the other labels' photos."""
    p_value: float
    example_rows: tuple[int, ...] = field(repr=False)
    other_rows: tuple[int, ...] = field(repr=False)
    """Photos with other labels, of which it is not true."""


@dataclass(frozen=True, eq=False)
class Audit(Result):
    """Each list has its surest finding first."""

    _views = Views(audit_page.page, audit_page.summary)

    duplicates: tuple[Duplicates, ...]
    leaks: tuple[Leak, ...]
    labels: tuple[WrongLabel, ...]
    strays: tuple[Stray, ...]
    faults: tuple[Fault, ...]
    shortcuts: tuple[Shortcut, ...]
    unchecked: Mapping[str, str]
    """The kinds that could not be looked for, each with the reason."""
    notes: tuple[str, ...]
    """What makes this audit weaker than it could be."""
    embeddings: Embeddings = field(repr=False)

    @property
    def images(self) -> int:
        return len(self.embeddings)

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return self.embeddings.skipped

    @property
    def findings(self) -> dict[Kind, Sequence[Finding]]:
        return {kind: getattr(self, kind) for kind in KINDS}

    def rows(self, kind: Kind) -> Indices:
        """The places in `embeddings` of the photos that have one kind of finding."""
        if kind == "duplicates":
            return np.array([row for group in self.duplicates for row in group.rows], np.intp)
        if kind == "shortcuts":
            return np.unique(np.array([row for one in self.shortcuts for row in one.example_rows], np.intp))
        return np.array([one.row for one in getattr(self, kind)], np.intp)

    @functools.cached_property
    def keep_rows(self) -> Indices:
        """The photos that have no finding against them, with the first of each group of duplicates."""
        keep = np.ones(self.images, bool)
        keep[[row for group in self.duplicates for row in group.rows[1:]]] = False
        keep[np.concatenate([self.rows("labels"), self.rows("strays"), self.rows("faults")])] = False
        return np.flatnonzero(keep)

    @property
    def keep(self) -> Embeddings:
        """The photos of `keep_rows`, for any other verb."""
        return self.embeddings.take(self.keep_rows)

    def write_keep_list(self, path: StrPath) -> None:
        """Write the photos of `keep_rows` and their columns, as a CSV file that every verb reads."""
        photos, rows = self.embeddings, self.keep_rows
        paths = [os.path.join(photos.folder, photos.paths[row]) for row in rows.tolist()]
        table = beside({"path": paths}, take(photos.columns, rows))
        write_csv(path, list(table), zip(*table.values(), strict=True))

    def columns(self) -> dict[str, Any]:
        names = ("path", "kind", "finding", "copy_of", "suggested", "probability")
        rows = list(self._table())
        return {name: [row[place] for row in rows] for place, name in enumerate(names)}

    def _table(self) -> Iterator[tuple[object, ...]]:
        for group in self.duplicates:
            yield from (
                (p, "duplicates", group.kind, group.paths[0], None, group.probability)
                for p in group.paths[1:]
            )
        for leak in self.leaks:
            yield leak.path, "leaks", f"also in {leak.copy_split}", leak.copy_of, None, leak.probability
        for one in self.labels:
            yield one.path, "labels", f"labelled {one.given}", one.copy_of, one.suggested, one.probability
        yield from ((one.path, "strays", one.shows, None, None, one.probability) for one in self.strays)
        yield from ((one.path, "faults", one.fault, None, None, one.probability) for one in self.faults)
        yield from (
            ("", "shortcuts", f"{one.label}: {one.phrase}", None, None, None) for one in self.shortcuts
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "images": self.images,
            **{kind: [one.to_dict() for one in found] for kind, found in self.findings.items()},
            "unchecked": dict(self.unchecked),
            "notes": list(self.notes),
            "skipped": [asdict(one) for one in self.skipped],
        }

    def __str__(self) -> str:
        return audit_text(self)
