"""The most specific subject that covers a set of photos."""

from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import EmbedTexts, Indices, Matrix, Rows, Vector, sigmoid
from eigenphrase.phrases.copies import distinct_rows
from eigenphrase.phrases.evidence import theme_log_odds
from eigenphrase.phrases.names import (
    SHARPNESS,
    cosine_unit,
    kinds,
    name_odds,
    name_scores,
    parent_columns,
    term_at,
)
from eigenphrase.vocabulary.terms import ancestors, has_kinds, subjects

MIXED = "mixed"
UNNAMED = "image"
"""The theme of photos that no subject fits."""
_LIKELY, _AS_GOOD = 0.5, 0.75
# Of two likely themes, the one that fits better says more. A cosine unit is worth this log-probability.
_WORTH_OF_FIT = 0.1
_NEARLY_ALL, _FEW = 0.9, 0.25
# A photo is plainly no such thing if the subject has this part of its parent's share, or this share and fit.
_OUTRANKED, _RULED_OUT, _FITTING = 0.05, 0.01, 1.3
# Photos whose names differ less than this, in cosine units, are all of one thing.
_VARIED = 0.47
_PHOTOS_READ = 1000
_PROPOSED = 12
_MAIN_SUBJECT, _MOST_SUBJECTS = 0.05, 8


@dataclass(frozen=True)
class Theme:
    term: str | None
    """None for a mixed set."""
    main_subjects: tuple[tuple[str, float], ...] = ()
    """Of a mixed set: its main subjects, each with its share of the photos."""

    @property
    def name(self) -> str:
        return self.term or MIXED


class Naming:
    """How each subject fits each of n photos, worked out once for any number of groups among them."""

    def __init__(self, names: Matrix) -> None:
        self.fits = (names - names.mean(axis=1, keepdims=True)) / cosine_unit(names)
        """(n, subjects): `name_scores`, standardised photo by photo."""
        odds = name_odds(names)
        self._total = odds.sum(axis=1, keepdims=True)
        self._best = self.fits.max(axis=1, keepdims=True)
        self.shares: Matrix = np.ascontiguousarray((kinds() @ (odds / self._total).T).T)
        """(n, subjects): the probability that a subject, or a kind of it, is a photo's best name."""

    def proposals(self, rows: Indices) -> Indices:
        """The subjects that fit the photos in `rows` best, and those that most often name them."""
        means = self.fits[rows].mean(axis=0), self.shares[rows].mean(axis=0)
        return np.unique([np.argpartition(-mean, _PROPOSED)[:_PROPOSED] for mean in means])

    def signs(self, rows: Indices, columns: Indices) -> dict[str, Vector]:
        """What the model of evidence reads to tell whether each subject is the theme of the `rows`."""
        own, shares = self.fits[np.ix_(rows, columns)], self.shares[np.ix_(rows, columns)]
        over_best = np.log(shares * self._total[rows]) / SHARPNESS
        with_kinds = np.maximum(own, self._best[rows] + over_best)
        usual, variety = self._usual(rows)
        # All are bounded, so that no extreme cosine can make up for photos that lack the subject.
        return {
            "share": shares.mean(axis=0),
            "spread of share": shares.std(axis=0),
            "near best name": sigmoid(4 * (over_best + 1)).mean(axis=0),
            "among the best": sigmoid(3 * (with_kinds - 3)).mean(axis=0),
            "possible": sigmoid(3 * (with_kinds - 2)).mean(axis=0),
            "fitting": sigmoid(3 * (own - 2)).mean(axis=0),
            "lead in fit": np.tanh((usual[columns] - usual.max()) / 2),
            "over parent": np.tanh(usual[columns] - usual[parent_columns()[columns]]),
            "fit": usual[columns].clip(max=6),
            "least fit": np.quantile(own, 0.2, axis=0).clip(0, 6),
            "best fit": np.full(len(columns), min(self._best[rows].mean(), 7)),
            "variety": np.full(len(columns), min(variety, 0.9)),
            "breadth": np.log(np.diff(kinds().indptr)[columns]),
        }

    def theme(self, rows: Indices) -> Theme:
        if term := self._title(rows, self.proposals(rows)):
            return Theme(term)
        is_varied = self._usual(rows)[1] >= _VARIED
        return Theme(None, main) if is_varied and (main := self._main_subjects(rows)) else Theme(UNNAMED)

    def chances(self, rows: Indices, columns: Indices) -> Vector:
        """The probability that each of the subjects in `columns` would do as the theme of the `rows`."""
        of_kinds = [subjects()[term_at(column)].kind for column in columns]
        # However sure the others are, no subject covers a group if a quarter of it is plainly something else.
        block = np.ix_(rows, columns)
        absent = ((self.shares[block] < _RULED_OUT) & (self.fits[block] < _FITTING)).mean(axis=0)
        chances: Vector = sigmoid(theme_log_odds(self.signs(rows, columns), of_kinds)) * (absent <= _FEW)
        return chances

    def _title(self, rows: Indices, columns: Indices) -> str | None:
        """The likeliest and best fitting of `columns`, or its most specific kind that is nearly as likely."""
        chances, terms = self.chances(rows, columns), [term_at(column) for column in columns]
        worth = chances * (chances >= _LIKELY) * np.exp(_WORTH_OF_FIT * self._usual(rows)[0][columns])
        if not worth.any():
            return None
        # "Dog" fits a cat better than "animal" does, but for a cat the best name is no kind of dog.
        shares, best = self.shares[np.ix_(rows, columns)], worth.argmax()
        as_good = (worth >= _AS_GOOD * worth[best]) & (
            (shares < _OUTRANKED * shares[:, [best]]).mean(0) <= _FEW
        )
        kinds_of_best = {
            terms[i]: worth[i] for i in np.flatnonzero(as_good) if terms[best] in ancestors(terms[i])
        }
        return max(
            kinds_of_best, key=lambda term: (len(ancestors(term)), has_kinds(term), kinds_of_best[term])
        )

    def _usual(self, rows: Indices) -> tuple[Vector, float]:
        """Each subject's mean fit to the photos in `rows`, and how far a photo's fits are from those."""
        fits = self.fits[rows]
        return fits.mean(axis=0), float(fits.std(axis=0).mean())

    def _main_subjects(self, rows: Indices) -> tuple[tuple[str, float], ...]:
        """The largest families among the photos' names, each under the theme of its own photos."""
        found: dict[str, float] = {}
        named = self.shares[rows] > 0.5
        counts, least = named.sum(axis=0), max(_MAIN_SUBJECT * len(rows), 1)
        while counts.max() >= least and len(found) < _MOST_SUBJECTS:
            members = named[:, counts.argmax()].copy()
            if term := self._title(rows[members], np.flatnonzero(named[members].mean(axis=0) >= _NEARLY_ALL)):
                found.setdefault(term, float(members.mean()))
            counts -= named[members].sum(axis=0)
            named[members] = False
        return tuple(found.items())


def find_theme(photos: Rows, embed_texts: EmbedTexts) -> Theme:
    """The theme of (n, d) `photos`, whatever their order and however often each is copied."""
    rows = distinct_rows(photos, _PHOTOS_READ)[0]
    return Naming(name_scores(photos[rows], embed_texts)).theme(np.arange(len(rows)))
