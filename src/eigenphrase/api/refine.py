"""Exploring by pointing: the nearest photos to a photo or a text, and a phrase corrected by a few marks."""

from collections.abc import Mapping

import numpy as np

from eigenphrase.api.learn import learn
from eigenphrase.arrays import Indices, Mask, Vector, chunks, project
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.loading import ModelLike
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.states.sharpening import blend, stand_in_examples
from eigenphrase.vocabulary.vectors import text_vectors


def nearest_photos(photos: Embeddings, row: int, count: int) -> Indices:
    """The rows of the `count` other photos that are most like the one in `row`, nearest first."""
    order = _highest(project(photos.vectors, photos.vectors[row : row + 1])[:, 0], count + 1)
    return np.delete(order, order == row)[:count]


def best_matches(photos: Embeddings, text: str, among: Indices, count: int, encoder: Encoder) -> Indices:
    """The `count` of the rows `among` that are nearest to `text`, whether they show it or not.

    It takes one pass over the vectors, so it can be shown while `find` works out which photos do.
    """
    return among[_highest(project(photos.vectors, text_vectors([text], encoder))[among, 0], count)]


def sharpen(
    photos: Embeddings, scores: Vector, shown: Mask, marks: Mapping[int, bool], model: ModelLike = None
) -> tuple[Vector, Mask]:
    """A phrase's new `scores` and `shown` photos. `marks` says of some rows whether they show it."""
    lacking, showing = stand_in_examples(photos.vectors, scores, shown, marks)
    if not len(lacking) or not len(showing):  # nothing to learn from, but the marks can still move the cut
        return blend(scores, shown, np.zeros(len(photos)), marks)
    # Names that mean nothing keep the phrase's own wording, which is what went wrong, out of the fit.
    learned = learn({"0": photos.take(lacking), "1": photos.take(showing)}, model=model)
    probabilities = np.concatenate([learned.probabilities(chunk) for chunk in chunks(photos.vectors)])
    return blend(scores, shown, np.diff(np.log(probabilities + 1e-30))[:, 0], marks)


def _highest(scores: Vector, count: int) -> Indices:
    return np.argsort(-scores, kind="stable")[:count]
