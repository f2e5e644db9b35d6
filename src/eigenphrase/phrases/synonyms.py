"""Keeping a list of phrases from saying one thing twice."""

from collections.abc import Sequence

import numpy as np

from eigenphrase.arrays import Matrix, Vector, unit
from eigenphrase.phrases.candidates import Candidates
from eigenphrase.vocabulary.terms import ancestors, subjects

# Two phrases say one thing if their scores correlate, or their text vectors have a cosine, above these.
_SAME_SCORES, _SAME_MEANING = 0.8, 0.7
# The fewest letters of a word that counts as the end of a compound: "glasses" in "eyeglasses".
_STEM = 5
# A synonym's AUC may fall short of the best by as much as that falls short of 1, within these bounds.
_AS_GOOD = (0.01, 0.02)
# A narrower word must cover this share of the photos that the broadest synonym gains.
_AS_BROAD = 0.8


def without_synonyms(
    ranked: Sequence[int], candidates: Candidates, scores: Matrix, aucs: Vector, gains: Vector
) -> list[int]:
    """Of the `ranked` columns, one for each thing said. `scores` (n, m) are centred.

    Of synonyms with nearly the same AUC, it is the most specific that is about as much more common in the
    side (`gains`) as any of them: "cat", rather than "calico cat" or "animal".
    """
    meanings, by_phrase, terms = unit(candidates.directions), unit(scores.T), candidates.terms

    def same(one: int, other: int) -> bool:
        return bool(
            _includes(terms[one], terms[other])
            or _includes(terms[other], terms[one])
            or by_phrase[one] @ by_phrase[other] > _SAME_SCORES
            or meanings[one] @ meanings[other] > _SAME_MEANING
        )

    kept, left = [], list(ranked)
    while left:
        first = left[0]
        slack = np.clip(1 - aucs[first], *_AS_GOOD)
        as_good = [c for c in left if aucs[c] >= aucs[first] - slack and same(first, c)]
        broad = [c for c in as_good if gains[c] >= _AS_BROAD * gains[as_good].max()]
        general = {above for c in broad for above in ancestors(terms[c]) - {terms[c]}}
        kept.append(next(c for c in broad if terms[c] not in general))
        left = [c for c in left if not (same(first, c) or same(kept[-1], c))]
    return sorted(kept, key=lambda column: -aucs[column])


def _includes(subject: str, term: str) -> bool:
    """Whether `term` is `subject`, a kind of it, or names it again: "eyeglasses" and "wearing glasses"."""
    if subject in ancestors(term):
        return True
    heads = sorted((subject.split()[-1], term.split()[-1]), key=len)
    same_head = heads[0] == heads[1] or (len(heads[0]) >= _STEM and heads[1].endswith(heads[0]))
    return same_head and subject in subjects() and term not in subjects()
