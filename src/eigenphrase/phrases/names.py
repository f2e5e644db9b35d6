"""How well each subject of the vocabulary names each photo."""

import functools

import numpy as np
from scipy import sparse

from eigenphrase.arrays import EmbedTexts, Indices, Mask, Matrix
from eigenphrase.phrases.name_memory import recalled_scores, recalled_summaries
from eigenphrase.vocabulary.terms import ancestors, subject_text, subjects

SHARPNESS = 3.0
"""Log-odds a cosine unit. With SigLIP 2 and everyday photos, this is about the model's own temperature."""


def name_vectors(embed_texts: EmbedTexts) -> Matrix:
    """The (subjects, d) vectors, in the order of `subjects()`."""
    return embed_texts(_name_texts())


def name_scores(photos: Matrix, embed_texts: EmbedTexts) -> Matrix:
    """The (n, subjects) cosine of each photo to each subject."""
    return scores_of(photos, name_vectors(embed_texts))


def scores_of(photos: Matrix, vectors: Matrix) -> Matrix:
    """`name_scores`, from the `name_vectors`."""
    return recalled_scores(photos, lambda new: new @ vectors.T)


def summarise(names: Matrix) -> Matrix:
    """(n, 3): the `cosine_unit` of each photo's `name_scores`, their highest and their mean."""
    return np.column_stack([cosine_unit(names), names.max(axis=1), names.mean(axis=1)])


def summaries_of(photos: Matrix, vectors: Matrix) -> Matrix:
    return recalled_summaries(photos, lambda new: summarise(scores_of(new, vectors)))


def cosine_unit(names: Matrix) -> Matrix:
    """(n, 1): the standard deviation of each photo's `name_scores`.

    Cosines shrink on tiny, grey and technical images and differ between backbones. Margins in this unit
    do neither.
    """
    centred = names - names.mean(axis=1, keepdims=True)
    deviation: Matrix = np.maximum(np.sqrt(np.vecdot(centred, centred) / names.shape[1])[:, None], 1e-6)
    return deviation


def name_odds(names: Matrix) -> Matrix:
    """From `name_scores`, the odds of each subject against the photo's best name."""
    # The floor keeps the products that follow clear of subnormal numbers, which are very slow.
    odds: Matrix = np.exp(
        np.maximum((names - names.max(axis=1, keepdims=True)) * (SHARPNESS / cosine_unit(names)), -40)
    )
    return odds


def shares_of_kinds(names: Matrix) -> Matrix:
    """From `name_scores`, the probability that each subject, or a kind of it, is each photo's best name."""
    odds = name_odds(names)
    shares: Matrix = (kinds() @ (odds / odds.sum(axis=1, keepdims=True)).T).T
    return shares


def name_probabilities(photos: Matrix, embed_texts: EmbedTexts) -> Matrix:
    """`shares_of_kinds` for (n, d) `photos`: a poodle counts as a dog. One frame is enough."""
    return shares_of_kinds(name_scores(photos, embed_texts))


@functools.cache
def kinds() -> sparse.csr_array:
    """(subjects, subjects): row i marks subject i and everything below it."""
    column = {term: place for place, term in enumerate(subjects())}
    links = np.array([(column[above], column[term]) for term in column for above in ancestors(term)])
    return sparse.csr_array((np.ones(len(links), np.float32), links.T))


@functools.cache
def broader() -> sparse.csr_array:
    """(subjects, subjects): row i marks subject i and everything above it."""
    return kinds().T.tocsr()


@functools.cache
def parent_columns() -> Indices:
    """For each subject the column of its parent in the outline, or its own if it has none."""
    column = {term: place for place, term in enumerate(subjects())}
    return np.array([column[subject.parent or term] for term, subject in subjects().items()])


@functools.lru_cache
def among(groups: tuple[str, ...]) -> Mask:
    """Which subjects are of one of these kinds, or below one of these subjects."""
    return np.array([not {one.kind, *ancestors(one.term)}.isdisjoint(groups) for one in subjects().values()])


def term_at(column: int) -> str:
    return _terms()[column]


@functools.cache
def _terms() -> list[str]:
    return list(subjects())


@functools.cache
def _name_texts() -> tuple[str, ...]:
    return tuple(subject_text(term) for term in subjects())
