"""What `explain` returns."""

from dataclasses import asdict, dataclass, field
from typing import Any

from eigenphrase.arrays import Indices
from eigenphrase.auditing.outcomes import Kind, Value
from eigenphrase.encoders.embeddings import Embeddings, Skipped
from eigenphrase.report import explanation_page
from eigenphrase.report.explanation_text import explanation_text
from eigenphrase.report.layout import Views
from eigenphrase.results.base import Result


@dataclass(frozen=True, eq=False)
class Slice:
    """Photos of which one or two phrases are true, and whose values stand out."""

    phrases: tuple[str, ...]
    details: tuple[str, ...]
    """Where each measured phrase starts, such as "side 64 px or less"."""
    value: Value
    """The value that is more common in it. For a number, "high" or "low"."""
    rate: float
    """The share of its photos that have `value`. For a number, their mean."""
    base_rate: float
    """The same for all the other photos."""
    p_value: float
    """From photos that did not choose the slice, corrected for all that was tried."""
    paths: tuple[str, ...] = field(repr=False)
    """All its photos: those that have `value` first, and the plainest cases of the phrases first of those."""
    rows: Indices = field(repr=False)
    """Their places in `embeddings`."""
    having: int = field(repr=False)
    """How many of them have `value`."""

    @property
    def images(self) -> int:
        return len(self.paths)

    def to_dict(self) -> dict[str, Any]:
        return {
            "phrases": list(self.phrases),
            "details": list(self.details),
            "value": self.value,
            "images": self.images,
            "rate": self.rate,
            "base_rate": self.base_rate,
            "p_value": self.p_value,
            "paths": list(self.paths),
        }


@dataclass(frozen=True, eq=False)
class Explanation(Result):
    _views = Views(explanation_page.page, explanation_page.summary)

    by: str
    """The column's name."""
    kind: Kind
    slices: tuple[Slice, ...]
    images: int
    """How many photos have a value in the column."""
    independent: int
    """How many were tested, with each run of near-duplicates counted once."""
    notes: tuple[str, ...]
    """What makes this explanation weaker than it could be."""
    embeddings: Embeddings = field(repr=False)

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return self.embeddings.skipped

    def columns(self) -> dict[str, Any]:
        rows = [(number, one, path) for number, one in enumerate(self.slices, 1) for path in one.paths]
        return {
            "path": [path for _, _, path in rows],
            "slice": [number for number, _, _ in rows],
            "phrases": [" and ".join(one.phrases) for _, one, _ in rows],
            **{
                name: [getattr(one, name) for _, one, _ in rows]
                for name in ("value", "rate", "base_rate", "p_value")
            },
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "by": self.by,
            "kind": self.kind,
            "images": self.images,
            "independent": self.independent,
            "slices": [one.to_dict() for one in self.slices],
            "notes": list(self.notes),
            "skipped": [asdict(one) for one in self.skipped],
        }

    def __str__(self) -> str:
        return explanation_text(self)
