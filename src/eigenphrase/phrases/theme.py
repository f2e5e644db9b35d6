"""The most specific subject that covers a set of photos."""

from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import EmbedTexts, Indices, Matrix, Rows, Vector, sigmoid
from eigenphrase.phrases.copies import distinct_rows
from eigenphrase.phrases.evidence import label_log_odds
from eigenphrase.phrases.names import SHARPNESS, cosine_unit, kinds, name_odds, name_scores, term_at
from eigenphrase.vocabulary.terms import ancestors

MIXED = "mixed"
UNNAMED = "image"
"""The theme of photos that no subject fits."""
# The model's estimate of the share of the photos that show a subject. It is cautious: this is nearly all.
_LEAST_COVERAGE = 0.65
_NEARLY_ALL, _AS_GOOD = 0.9, 0.85
_RULED_OUT, _FEW = 0.05, 0.2
# Photos whose names differ less than this, in cosine units, are all of one thing.
_VARIED = 0.42
# In cosine units above the mean subject: about the best one in two hundred.
_FITS_ALL = 2.6
# If the photos are all alike, some look-alike comes high for all of them too, so the name must fit better.
_FITS_ALL_ALIKE = 4.0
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
        """What the model of evidence reads to tell how many of the photos in `rows` show each subject."""
        own, shares = self.fits[np.ix_(rows, columns)], self.shares[np.ix_(rows, columns)]
        over_best = np.log(shares * self._total[rows]) / SHARPNESS
        with_kinds = np.maximum(own, self._best[rows] + over_best)
        # All are bounded, so that no extreme cosine can make up for photos that lack the subject.
        return {
            "share": shares.mean(axis=0),
            "spread of share": shares.std(axis=0),
            "near best name": sigmoid(4 * (over_best + 1)).mean(axis=0),
            "among the best": sigmoid(3 * (with_kinds - 3)).mean(axis=0),
            "possible": sigmoid(3 * (with_kinds - 2)).mean(axis=0),
            "fitting": sigmoid(3 * (own - 2)).mean(axis=0),
            "lead in fit": np.tanh((own.mean(axis=0) - self.fits[rows].mean(axis=0).max()) / 2),
            "breadth": np.log(np.diff(kinds().indptr)[columns]),
        }

    def coverage(self, rows: Indices, columns: Indices) -> Vector:
        """The share of the photos in `rows` that show each of the subjects in `columns`."""
        signs = self.signs(rows, columns)
        # However sure the others are, no subject covers a group if a quarter of it is plainly something else.
        block = np.ix_(rows, columns)
        absent = (self.shares[block] < _RULED_OUT / 5) & (self.fits[block] < _FITS_ALL / 2)
        coverage: Vector = sigmoid(label_log_odds(signs)) * (absent.mean(axis=0) <= 0.25)
        return coverage

    def theme(self, rows: Indices) -> Theme:
        columns = self.proposals(rows)
        if term := self._covering(rows, columns):
            return Theme(term)
        is_varied = self.fits[rows].std(axis=0).mean() >= _VARIED
        # Sketches of many things are each best named by their thing, but "sketch" comes high for all.
        shared = np.quantile(self.fits[np.ix_(rows, columns)], 0.2, axis=0)
        if shared.max() >= (_FITS_ALL if is_varied else _FITS_ALL_ALIKE):
            return Theme(term_at(columns[shared.argmax()]))
        return Theme(None, main) if is_varied and (main := self._main_subjects(rows)) else Theme(UNNAMED)

    def _covering(self, rows: Indices, columns: Indices) -> str | None:
        """The subject that covers the photos best, or its most specific kind that does about as well."""
        coverage, terms = self.coverage(rows, columns), [term_at(column) for column in columns]
        if not len(terms) or coverage[best := coverage.argmax()] < _LEAST_COVERAGE:
            return None
        fits = self.fits[np.ix_(rows, columns)]
        fits_better = (fits >= fits[:, [best]]).mean(axis=0) >= _NEARLY_ALL
        as_good = (coverage >= _LEAST_COVERAGE) & (fits_better | (coverage >= _AS_GOOD * coverage[best]))
        # "Dog" fits a cat better than "animal" does, but for a cat the best name is no kind of dog.
        shares = self.shares[np.ix_(rows, columns)]
        as_good &= (shares < _RULED_OUT * shares[:, [best]]).mean(axis=0) <= _FEW
        covering = {
            terms[i]: coverage[i] for i in np.flatnonzero(as_good) if terms[best] in ancestors(terms[i])
        }
        specific = covering.keys() - {above for term in covering for above in ancestors(term) - {term}}
        return str(max(sorted(specific), key=covering.__getitem__))

    def _main_subjects(self, rows: Indices) -> tuple[tuple[str, float], ...]:
        """The largest families among the photos' names, each under the theme of its own photos."""
        found: dict[str, float] = {}
        named = self.shares[rows] > 0.5
        counts, least = named.sum(axis=0), max(_MAIN_SUBJECT * len(rows), 1)
        while counts.max() >= least and len(found) < _MOST_SUBJECTS:
            members = named[:, counts.argmax()].copy()
            if term := self._covering(
                rows[members], np.flatnonzero(named[members].mean(axis=0) >= _NEARLY_ALL)
            ):
                found.setdefault(term, float(members.mean()))
            counts -= named[members].sum(axis=0)
            named[members] = False
        return tuple(found.items())


def find_theme(photos: Rows, embed_texts: EmbedTexts) -> Theme:
    """The theme of (n, d) `photos`, whatever their order and however often each is copied."""
    rows = distinct_rows(photos, _PHOTOS_READ)[0]
    return Naming(name_scores(photos[rows], embed_texts)).theme(np.arange(len(rows)))
