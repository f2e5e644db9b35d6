"""Photos that do not belong in their set."""

import numpy as np
from scipy import ndimage, sparse

from eigenphrase.arrays import EmbedTexts, Indices, Matrix, Rows, Vector, chunks
from eigenphrase.auditing.fitted import log_odds
from eigenphrase.auditing.neighbours import spread_rows
from eigenphrase.phrases.names import name_probabilities
from eigenphrase.phrases.theme import UNNAMED, find_theme
from eigenphrase.vocabulary.terms import ancestors, subjects

FEWEST_PHOTOS = 20
_REFERENCE = 1500
_NEAREST = 5
# Strays of one kind must not vouch for each other, so this share of the least usual photos vouches for none.
_TRIMMED = 0.1
_FEWEST_OF_A_LABEL = 5
# Distances to a whole label vary less than those to the nearest photos. Of 1 to 3, this did best in tuning.
_WITHIN_LABEL = 1.5
_CHUNK = 4096


def find_strays(vectors: Rows, labels: Indices) -> Vector:
    """The log-odds that each photo is a stray. `labels` are -1 where there is none."""
    signs = stray_signs(vectors, labels)
    # The model knows the default backbone's distances. With any other, a stray must still stand out.
    return np.minimum(log_odds("stray", signs), 10 * (signs[:, -1] - 1))


def stray_signs(vectors: Rows, labels: Indices) -> Matrix:
    """How far each photo is from its nearest usual ones and from its label's mean, against the set's own."""
    sample = spread_rows(len(vectors), _REFERENCE)
    photos = vectors[sample]
    crowd = max(_NEAREST, round(_TRIMMED * len(sample)))
    usual = np.sort(
        np.argsort(_distances(photos, photos, np.arange(len(sample)), crowd))[
            : round((1 - _TRIMMED) * len(sample))
        ]
    )
    place = np.full(len(vectors), -1)
    place[sample[usual]] = np.arange(len(usual))
    starts = range(0, len(vectors), _CHUNK)
    near = np.concatenate(
        [
            _distances(vectors[at : at + _CHUNK], photos[usual], place[at : at + _CHUNK], _NEAREST)
            for at in starts
        ]
    )
    # A photo that is usual for its label is no stray, however small or distant the label is.
    own = np.median(near) + _WITHIN_LABEL * _beyond_own_label(vectors, labels)
    distances = np.log(np.fmin(near, own).clip(min=1e-4))
    low, median, high = np.quantile(distances, (0.25, 0.5, 0.75))
    return np.column_stack(
        [distances, distances - median, np.arcsinh((distances - median) / (high - low + 0.05))]
    )


def name_strays(strays: Rows, usual: Matrix, embed_texts: EmbedTexts) -> tuple[list[str | None], str | None]:
    """The most specific subject that each stray probably shows, and the theme of the `usual` photos."""
    terms = list(subjects())
    depth = np.array([len(ancestors(term)) for term in terms])
    names: list[str | None] = []
    for chunk in chunks(strays, _CHUNK):
        probabilities = name_probabilities(chunk, embed_texts)
        merit = np.where(probabilities > 0.5, depth + probabilities, probabilities)
        names += [terms[best] for best in merit.argmax(axis=1)]
    theme = find_theme(usual, embed_texts).term
    return names, None if theme == UNNAMED else theme


def _distances(photos: Matrix, reference: Matrix, places: Indices, k: int) -> Vector:
    """The mean cosine distance to the `k` nearest of `reference`, in which `places` are the photos' own."""
    cosines = photos @ reference.T
    cosines[np.flatnonzero(places >= 0), places[places >= 0]] = -1
    return np.asarray(1 - np.partition(cosines, -k, axis=1)[:, -k:].mean(axis=1))


def _beyond_own_label(vectors: Rows, labels: Indices) -> Vector:
    """By how much the mean cosine distance to the rest of the label exceeds the label's median, or NaN."""
    counts = np.bincount(labels + 1)
    members = sparse.csc_array((np.ones(len(labels), np.float32), (labels + 1, np.arange(len(labels)))))
    if labels.max() < 0:
        return np.full(len(labels), np.nan)
    parts = [slice(at, at + _CHUNK) for at in range(0, len(labels), _CHUNK)]
    sums = np.sum([members[:, part] @ vectors[part] for part in parts], axis=0)
    totals = np.concatenate([np.vecdot(vectors[part], sums[labels[part] + 1]) for part in parts])
    others = counts[labels + 1] - 1
    distances = 1 - (totals - 1) / np.maximum(others, 1)
    medians = np.asarray(ndimage.median(distances, labels + 1, np.arange(len(counts))))
    return np.where(
        (labels >= 0) & (others >= _FEWEST_OF_A_LABEL - 1), distances - medians[labels + 1], np.nan
    )
