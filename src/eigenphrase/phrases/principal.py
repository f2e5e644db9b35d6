"""The default method, from embeddings to principal phrases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import EmbedTexts, Matrix, Vector, sigmoid
from eigenphrase.phrases.axes import MAX_OVERLAP, choose_axes, explained_variance
from eigenphrase.phrases.candidates import Candidates, find_candidates
from eigenphrase.phrases.measured import MEASURED, measured_scores, plainness
from eigenphrase.phrases.signs import end_size, ends
from eigenphrase.phrases.theme import Theme
from eigenphrase.phrases.truth import Hearing
from eigenphrase.vocabulary.terms import ancestors

# Words say more than a measurement, which must explain so much more to be chosen over them.
_WEIGHT_OF_MEASURED = 0.25
# Beyond the first few axes, a measurement must add this share of the variance, over what chance gives.
_ALWAYS, _WORTH_MEASURING = 3, 0.005
# To make up those first few, a measurement with this much of a plain difference will do.
_FAINT = 0.25
# A subject divides a set if this share of the photos show it, and as many do not.
_DIVIDING = 0.2
_OPPOSED, _ENDS_APART = -0.6, 0.6
_WORDS_AT_ONCE = 500


@dataclass(frozen=True, eq=False)
class Principal:
    """An axis, with limits in the units of its raw score."""

    phrase: str
    direction: Vector
    """A photo's score is its projection on this. Zero for a measured axis."""
    measurement: str = ""
    opposite: str | None = None
    trust: float | None = None
    shown_above: float = np.nan
    """NaN for a matter of degree."""
    opposite_below: float = np.nan
    broad: bool = False
    """Whether another of the axes is a kind of this one."""


def principal_phrases(
    photos: Matrix,
    measurements: Mapping[str, Vector],
    theme: Theme,
    embed_texts: EmbedTexts,
    k: int,
    *,
    words: Sequence[str] = (),
    fixed: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> list[Principal]:
    """Up to `k` axes that are true of the distinct (n, d) `photos` and explain the most of them."""
    candidates = find_candidates(
        photos, theme, embed_texts, [*_true_words(photos, theme, embed_texts, words), *fixed]
    )
    hearing, count = Hearing(photos, candidates), len(candidates.phrases)
    trusted = hearing.trusted * ~np.isin(candidates.terms, [*exclude, *fixed])
    columns = [*range(count - len(fixed), count), *hearing.best_wordings(trusted > 0)]
    pool = _Pool(candidates.take(columns), hearing.signs.scores[:, columns], hearing.evidence(columns))

    plain = {name: ratio for name, ratio in plainness(measurements).items() if ratio >= _FAINT}
    names = [name for name in plain if MEASURED[name].high not in (*exclude, *fixed)]
    measured = measured_scores(measurements, names, len(photos))
    scores = np.hstack([pool.scores, np.where(np.isnan(measured), np.nanmean(measured, axis=0), measured)])
    weights = np.append(
        trusted[columns] ** 2 * pool.breadth(), [_WEIGHT_OF_MEASURED * (plain[name] >= 1) for name in names]
    )

    terms, kept = [*pool.terms, *names], list(range(len(fixed)))
    while True:
        chosen = choose_axes(photos, scores, weights, terms, k, kept)
        phrases = [column for column in chosen if column < len(columns)]
        if idle := _idle(photos, scores, phrases, [column for column in chosen if column not in phrases]):
            weights[idle] = 0
        elif len(kept) < k and (broader := pool.broader(phrases, kept)) is not None:
            kept.append(broader)
        else:
            break
    if len(chosen) < min(k, _ALWAYS):
        faint = np.append(np.zeros(len(columns)), [min(plain[name], 1) ** 4 for name in names])
        chosen = choose_axes(photos, scores, faint, terms, min(k, _ALWAYS), chosen)

    def as_phrase(place: int) -> Principal:
        low = pool.opposite(place, phrases)
        return Principal(
            pool.terms[place],
            hearing.signs.yardstick.directions[columns[place]],
            opposite=None if low is None else pool.terms[low],
            trust=float(hearing.truth[columns[place]]),
            shown_above=pool.limit(place, place, tested=place >= len(fixed)),
            opposite_below=np.nan if low is None else pool.limit(place, low),
            broad=any(pool.includes(place, other) for other in phrases),
        )

    def as_measured(name: str) -> Principal:
        return Principal(MEASURED[name].high, np.zeros_like(photos[0]), name, MEASURED[name].low)

    return [as_phrase(column) if column in phrases else as_measured(terms[column]) for column in chosen]


def _true_words(photos: Matrix, theme: Theme, embed_texts: EmbedTexts, words: Sequence[str]) -> list[str]:
    """Those of a user's words that pass the truth test, a batch at a time to bound the memory."""
    true = []
    for start in range(0, len(words), _WORDS_AT_ONCE):
        batch = words[start : start + _WORDS_AT_ONCE]
        trusted = Hearing(photos, find_candidates(photos, theme, embed_texts, batch, only_words=True)).trusted
        true += [word for word, trust in zip(batch, trusted, strict=True) if trust]
    return true


def _idle(photos: Matrix, scores: Matrix, phrases: list[int], measured: list[int]) -> list[int]:
    """Those of the `measured` columns that add next to nothing to the `phrases`, and are not needed."""
    if not measured:
        return []
    added = explained_variance(photos, scores[:, phrases + measured], range(len(phrases)))[len(phrases) :]
    return [
        measured[place]
        for rank, place in enumerate(np.argsort(-added, kind="stable"), len(phrases))
        if rank >= _ALWAYS and added[place] < _WORTH_MEASURING + 1 / len(photos)
    ]


class _Pool:
    """The m phrases to choose from, with the (n, m) scores and evidence of the photos."""

    def __init__(self, candidates: Candidates, scores: Matrix, evidence: Matrix) -> None:
        self.phrases, self.terms, self.scores, self._evidence = (
            candidates.phrases,
            candidates.terms,
            scores,
            evidence,
        )
        standard = (scores - scores.mean(axis=0)) / np.maximum(scores.std(axis=0), 1e-9)
        self._correlation, self._shares = standard.T @ standard / len(scores), (evidence > 0).mean(axis=0)

    def breadth(self) -> Vector:
        """From about a half to 1: a phrase that divides the set says more than one that marks a handful."""
        breadth: Vector = (np.minimum(self._shares, 1 - self._shares) / _DIVIDING).clip(0.1, 1) ** 0.3
        return breadth

    def includes(self, broad: int, narrow: int) -> bool:
        are_subjects = self.phrases[broad].subject is not None and self.phrases[narrow].subject is not None
        return are_subjects and broad != narrow and self.terms[broad] in ancestors(self.terms[narrow])

    def broader(self, chosen: list[int], kept: list[int]) -> int | None:
        """A subject that divides the set and has kinds among the `chosen`: "dog" is said before any breed."""
        balance = np.minimum(self._shares, 1 - self._shares)
        new = (np.abs(self._correlation[kept]) <= MAX_OVERLAP).all(axis=0)
        options = [
            column
            for column in np.flatnonzero(new & (balance >= _DIVIDING)).tolist()
            if any(self.includes(column, other) for other in chosen)
        ]
        return max(options, key=lambda column: (balance[column].round(1), self.terms[column]), default=None)

    def opposite(self, axis: int, chosen: list[int]) -> int | None:
        """A true rival of `axis` that runs against it, and that its lowest photos show."""
        high, low = (sigmoid(self._evidence[end[:, 0]]).mean(axis=0) for end in ends(self.scores[:, [axis]]))
        own, correlation = self.phrases[axis], self._correlation[axis]
        listed = np.array([term == own.opposite for term in self.terms])
        rivals = np.array([other.section == own.section for other in self.phrases])
        fits = (listed & (correlation < 0)) | (rivals & (correlation < _OPPOSED))
        fits &= (low - high >= _ENDS_APART) & ~np.isin(self.terms, [self.terms[column] for column in chosen])
        return int(np.argmax(np.where(fits, listed + self._shares - correlation, 0))) if fits.any() else None

    def limit(self, axis: int, phrase: int, tested: bool = True) -> float:
        """The score on `axis` beyond which lie as many photos as show `phrase`: its own, or its opposite."""
        sign, count = 1 if axis == phrase else -1, len(self.scores)
        least = -(-3 * end_size(count) // 4) if tested else 0  # what being true implies of each end
        shown = int(np.clip((self._evidence[:, phrase] > 0).sum(), least, count - least))
        ordered = np.sort(sign * self.scores[:, axis])[::-1]
        ordered = np.concatenate([[ordered[0] + ordered.std()], ordered, [ordered[-1] - ordered.std()]])
        return sign * float(ordered[shown : shown + 2].mean())
