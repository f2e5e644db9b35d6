"""The most specific subject that covers a set of photos."""

import functools
from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import EmbedTexts, Indices, Matrix, softmax
from eigenphrase.phrases.hypernyms import merge_through_hypernyms
from eigenphrase.vocabulary.terms import ancestors, parents, subject_text, subjects

MIXED = "mixed"
# The theme of photos that no subject fits, which is when the twentieth name is nearly as good as the first.
UNNAMED = "image"
_LEAST_LEAD = 0.03
# A name fits a photo when its cosine is within this of the best name's.
NEAR_BEST = 0.02
_SHARPNESS = 2.5
_COVERED = 0.8
_MAIN_SUBJECT = 0.05
_NAMES_MERGED = 40


@dataclass(frozen=True)
class Theme:
    term: str | None
    """None for a mixed set."""
    main_subjects: tuple[tuple[str, float], ...] = ()
    """Of a mixed set: its main subjects, each with its share of the photos."""

    @property
    def name(self) -> str:
        return self.term or MIXED


def name_scores(photos: Matrix, embed_texts: EmbedTexts) -> Matrix:
    """The (n, subjects) cosine of each photo to each subject, in the order of `subjects()`."""
    return photos @ embed_texts([subject_text(term) for term in subjects()]).T


def cosine_unit(names: Matrix) -> Matrix:
    """(n, 1): the standard deviation of each photo's `name_scores`. Margins in it suit any backbone."""
    deviation: Matrix = np.maximum(names.std(axis=1, keepdims=True), 1e-6)
    return deviation


def name_probabilities(photos: Matrix, embed_texts: EmbedTexts) -> Matrix:
    """(n, subjects): the probability that each subject, or a kind of it, is the best name for each photo."""
    names = name_scores(photos, embed_texts)
    own = np.ascontiguousarray(softmax(_SHARPNESS * names / cosine_unit(names)).T)
    total = own.copy()
    for subject, kinds in _kinds_of().items():
        total[subject] = own[kinds].sum(axis=0)
    return total.T


def best_below(names: Matrix) -> Matrix:
    """`name_scores` in which each subject scores as the best of itself and its kinds: a poodle is a dog."""
    by_subject = np.ascontiguousarray(names.T)
    best = by_subject.copy()
    for subject, kinds in _kinds_of().items():
        best[subject] = by_subject[kinds].max(axis=0)
    return best.T


def find_theme(photos: Matrix, embed_texts: EmbedTexts) -> Theme:
    """The theme of (n, d) `photos`: their likeliest names, generalised until one covers nearly all."""
    names, terms = name_scores(photos, embed_texts), list(subjects())
    shortfall = names.max(axis=1, keepdims=True) - best_below(names)
    coverage = dict(zip(terms, (shortfall <= NEAR_BEST).mean(axis=0).tolist(), strict=True))
    votes = np.exp(100 * (names - names.max(axis=1, keepdims=True)))
    likelihood = (votes / votes.sum(axis=1, keepdims=True)).mean(axis=0)

    weights = {terms[i]: float(likelihood[i]) for i in np.argsort(-likelihood, kind="stable")[:_NAMES_MERGED]}
    proposed = set(weights)
    while (merged := merge_through_hypernyms(weights, parents)).keys() != weights.keys():
        weights = merged
        proposed |= merged.keys()
    proposed |= ancestors(next(iter(weights)))

    # Nearly every leaf is a fair "apple leaf" to the model, but for few is that the best name.
    is_best = dict(zip(terms, (shortfall <= 0).mean(axis=0).tolist(), strict=True))
    covering = {term for term in proposed if coverage[term] >= _COVERED and is_best[term] >= 0.5}
    specific = covering - {above for term in covering for above in ancestors(term) - {term}}
    if specific:
        fit = dict(zip(terms, shortfall.mean(axis=0).tolist(), strict=True))
        return Theme(min(sorted(specific), key=fit.__getitem__))
    if np.median(names.max(axis=1) - np.partition(names, -20, axis=1)[:, -20]) < _LEAST_LEAD:
        return Theme(UNNAMED)
    return Theme(None, _main_subjects([terms[best] for best in names.argmax(axis=1)]))


def _main_subjects(best_names: list[str]) -> tuple[tuple[str, float], ...]:
    """The largest families among the photos' best names, each under its most specific covering term."""
    found: list[tuple[str, float]] = []
    left = [ancestors(name) for name in best_names]
    while left:
        terms, counts = np.unique([term for lineage in left for term in lineage], return_counts=True)
        family = str(terms[counts.argmax()])
        if counts.max() < _MAIN_SUBJECT * len(best_names) and len(found) >= 3:
            break
        within = [str(t) for t, count in zip(terms, counts, strict=True) if count >= _COVERED * counts.max()]
        term = max((t for t in within if family in ancestors(t)), key=lambda t: len(ancestors(t)))
        found.append((term, sum(term in lineage for lineage in left) / len(best_names)))
        left = [lineage for lineage in left if family not in lineage]
    return tuple(sorted(found, key=lambda subject: -subject[1])[:8])


@functools.cache
def _kinds_of() -> dict[int, Indices]:
    """For each subject that has kinds, the columns of itself and of everything below it."""
    column = {term: place for place, term in enumerate(subjects())}
    below: dict[int, list[int]] = {}
    for term in column:
        for above in ancestors(term):
            below.setdefault(column[above], []).append(column[term])
    return {subject: np.array(kinds) for subject, kinds in below.items() if len(kinds) > 1}
