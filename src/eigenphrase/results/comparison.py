"""What `compare` returns."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypeAlias

from eigenphrase.arrays import Indices
from eigenphrase.encoders.embeddings import Embeddings, Skipped
from eigenphrase.report import comparison_page
from eigenphrase.report.comparison_text import comparison_text
from eigenphrase.report.layout import Views
from eigenphrase.results.base import Result

Verdict: TypeAlias = Literal["no_difference", "described_difference", "undescribed_difference"]


@dataclass(frozen=True, eq=False)
class Side:
    """One of the two sets."""

    name: str
    """As the user gave it, or "A" or "B" for photos in memory."""
    theme: str
    independent: int
    """How many photos were tested, with each run of near-duplicates counted once."""
    distinctive_rows: Indices = field(repr=False)
    """The photos least like the other set, as places in `embeddings`; its typical ones if nothing differs."""
    embeddings: Embeddings = field(repr=False)

    @property
    def images(self) -> int:
        return self.embeddings.found

    @property
    def distinctive(self) -> tuple[str, ...]:
        return tuple(self.embeddings.paths[row] for row in self.distinctive_rows.tolist())

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "theme": self.theme,
            "images": self.images,
            "independent": self.independent,
            "distinctive": list(self.distinctive),
        }


@dataclass(frozen=True, eq=False)
class Difference:
    """A phrase that fits one side's photos better than the other's."""

    phrase: str
    auc: float
    """The chance that a photo of this side fits it better than one of the other; 0.5 is no difference."""
    p_value: float
    """Corrected for the number of phrases tried."""
    examples: tuple[str, ...]
    """The paths of this side's photos that show it most."""
    counterexamples: tuple[str, ...]
    """The paths of photos that are typical of the other side in this respect."""
    example_rows: Indices = field(repr=False)
    """The examples' places in this side's `embeddings`."""
    counterexample_rows: Indices = field(repr=False)
    """The counterexamples' places in the other side's."""
    kind: Literal["phrase", "measured"] = "phrase"
    """"measured" for technical drift, such as resolution or blur."""
    detail: str | None = None
    """Of a measured one: the medians of this side and of the other."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "phrase": self.phrase,
            "kind": self.kind,
            "detail": self.detail,
            "auc": self.auc,
            "p_value": self.p_value,
            "examples": list(self.examples),
            "counterexamples": list(self.counterexamples),
        }


@dataclass(frozen=True)
class SharedPair:
    """A photo of B and its duplicate in A."""

    a: str
    b: str
    probability: float
    a_row: int = field(repr=False)
    b_row: int = field(repr=False)


@dataclass(frozen=True, eq=False)
class Comparison(Result):
    _views = Views(comparison_page.page, comparison_page.summary)

    verdict: Verdict
    p_value: float
    """Of any difference at all, in words or not."""
    auc: float
    """How well the embeddings tell the sides apart on photos held out; 0.5 is not at all."""
    more_in_a: tuple[Difference, ...]
    more_in_b: tuple[Difference, ...]
    a: Side
    b: Side
    shared: int
    """How many photos of B have a near-duplicate in A."""
    shared_pairs: tuple[SharedPair, ...] = ()
    """Those photos, the surest first."""
    same_files: bool = False
    """Whether one set was given twice."""
    notes: tuple[str, ...] = ()
    """What makes this comparison weaker than it could be."""

    @property
    def leaks(self) -> bool:
        """Whether two sets share photos, so that one is no fair test of a model trained on the other."""
        return self.shared > 0 and not self.same_files

    @property
    def differs(self) -> bool:
        return self.verdict != "no_difference"

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return self.a.embeddings.skipped + self.b.embeddings.skipped

    @property
    def summary(self) -> str:
        """The verdict as a sentence."""
        return {
            "no_difference": "No difference was found"
            + (", but the sets share photos." if self.leaks else "."),
            "described_difference": "The sets differ.",
            "undescribed_difference": "The sets differ, in a way that no phrase captures.",
        }[self.verdict]

    def columns(self) -> dict[str, Any]:
        differences = self.more_in_a + self.more_in_b
        return {
            "more_in": ["a"] * len(self.more_in_a) + ["b"] * len(self.more_in_b),
            "phrase": [one.phrase for one in differences],
            "kind": [one.kind for one in differences],
            "auc": [one.auc for one in differences],
            "p_value": [one.p_value for one in differences],
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "differs": self.differs,
            "p_value": self.p_value,
            "auc": self.auc,
            "more_in_a": [one.to_dict() for one in self.more_in_a],
            "more_in_b": [one.to_dict() for one in self.more_in_b],
            "a": self.a.to_dict(),
            "b": self.b.to_dict(),
            "shared": self.shared,
            "shared_pairs": [
                {"a": one.a, "b": one.b, "probability": one.probability} for one in self.shared_pairs
            ],
            "leaks": self.leaks,
            "notes": list(self.notes),
            "skipped": [asdict(one) for one in self.skipped],
        }

    def __str__(self) -> str:
        return comparison_text(self)
