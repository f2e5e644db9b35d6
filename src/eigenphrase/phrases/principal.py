"""The default method, from embeddings to principal phrases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenphrase.arrays import EmbedTexts, Indices, Mask, Matrix, Vector
from eigenphrase.phrases.axes import choose_axes
from eigenphrase.phrases.candidates import Candidate, Candidates, find_candidates
from eigenphrase.phrases.theme import Theme, find_theme
from eigenphrase.phrases.truth import LOG_ODDS_A_COSINE, assess, name_of_low_end, thresholds, trust
from eigenphrase.phrases.wordings import other_wordings
from eigenphrase.vocabulary.terms import ANYTHING, subject_text

_RUNNERS_UP = 5
# Many choices explain the embeddings about equally. This share of the aim goes to telling which of all the
# true phrases a photo shows, so that "smiling", which divides a set, beats what marks a handful.
_WEIGHT_OF_WORDS = 0.1


@dataclass(frozen=True, eq=False)
class PrincipalPhrases:
    theme: Theme
    theme_vector: Vector
    phrases: Sequence[str]
    directions: Matrix
    opposites: Sequence[str | None]
    shown_above: Vector
    opposite_below: Vector
    trust: Vector

    @classmethod
    def untested(cls, theme: Theme, theme_vector: Vector, phrases: Sequence[str], directions: Matrix) -> Self:
        """Phrases from elsewhere, taken to show in the photos a standard deviation above the mean."""
        one = np.ones(len(phrases))
        return cls(theme, theme_vector, phrases, directions, [None] * len(phrases), one, -one, one * np.nan)


def principal_phrases(
    photos: Matrix,
    covariance: Matrix,
    embed_texts: EmbedTexts,
    k: int,
    *,
    words: Sequence[str] = (),
    theme: Theme | str | None = None,
    fixed: Sequence[str] = (),
    exclude: Sequence[str] = (),
    exact: bool = True,
) -> PrincipalPhrases:
    """Up to `k` phrases that are true of their highest (n, d) `photos` and explain the set's `covariance`."""
    theme = theme if isinstance(theme, Theme) else Theme(theme) if theme else find_theme(photos, embed_texts)
    candidates = find_candidates(photos, theme, embed_texts, [*words, *fixed], exact)
    pool, context = _Pool.of(candidates, photos), theme.term or ANYTHING
    pool.trusted[np.isin(pool.terms, exclude)] = 0
    kept = [pool.best_reading(term) for term in fixed]
    shown = _covariance_with(photos, pool.evidence[:, pool.trusted > 0] > 0, _WEIGHT_OF_WORDS)

    def choose(pool: _Pool, count: int) -> list[int]:
        return choose_axes(covariance, pool.directions, pool.trusted, pool.terms, count, kept, shown)

    if exact and (contenders := sorted({*choose(pool, k), *choose(pool, k + _RUNNERS_UP)} - {*kept})):
        pool = pool.with_readings(
            *other_wordings(photos, candidates, contenders, context, embed_texts), photos
        )
    chosen, terms, evidence = choose(pool, k), pool.terms, pool.evidence
    standard = (pool.scores - pool.scores.mean(axis=0)) / np.maximum(pool.scores.std(axis=0), 1e-9)
    lows = [name_of_low_end(c, chosen, pool.phrases, standard, evidence, pool.trusted) for c in chosen]
    limits = np.reshape(
        [
            thresholds(standard[:, c], evidence[:, c], None if low is None else evidence[:, low])
            for c, low in zip(chosen, lows, strict=True)
        ],
        (-1, 2),
    )
    return PrincipalPhrases(
        theme,
        embed_texts([subject_text(context)])[0],
        [terms[column] for column in chosen],
        pool.directions[chosen],
        [None if low is None else terms[low] for low in lows],
        limits[:, 0],
        limits[:, 1],
        pool.trusted[chosen],
    )


def _covariance_with(photos: Matrix, shown: Mask, weight: float) -> Matrix:
    """(d, t), with the (n, t) `shown` scaled to `weight` times the photos' total variance."""
    centred = photos - photos.mean(axis=0)
    scale = np.sqrt(weight * centred.var(axis=0).sum() / max(shown.var(axis=0).sum(), 1e-12))
    return np.asarray(centred.T @ shown * scale / len(photos))


@dataclass(frozen=True, eq=False)
class _Pool:
    """m readings of phrases to choose from, as n photos bear them out."""

    phrases: tuple[Candidate, ...]
    directions: Matrix
    scores: Matrix
    evidence: Matrix
    trusted: Vector

    @classmethod
    def of(cls, candidates: Candidates, photos: Matrix) -> Self:
        return cls(candidates.phrases, candidates.directions, *assess(photos, candidates))

    @property
    def terms(self) -> list[str]:
        return [phrase.term for phrase in self.phrases]

    def best_reading(self, term: str) -> int:
        readings = [column for column, other in enumerate(self.terms) if other == term]
        return max(readings, key=lambda column: (self.trusted[column], self.evidence[:, column].max()))

    def with_readings(self, of: Indices, directions: Matrix, photos: Matrix) -> "_Pool":
        """Each new reading is held to the evidence of its phrase's usual one, so none makes a phrase true."""
        scores, evidence = photos @ directions.T, self.evidence[:, of]
        trusted = trust(
            photos, self.directions[of], self.scores[:, of], evidence / LOG_ODDS_A_COSINE, ranking=scores
        )
        return _Pool(
            (*self.phrases, *(self.phrases[column] for column in of)),
            np.vstack([self.directions, directions]),
            np.hstack([self.scores, scores]),
            np.hstack([self.evidence, evidence]),
            np.append(self.trusted, np.minimum(trusted, self.trusted[of])),
        )
