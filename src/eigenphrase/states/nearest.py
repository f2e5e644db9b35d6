"""The examples behind an answer, and the photos that would make the best new examples."""

import numpy as np

from eigenphrase.arrays import Indices, Mask, Matrix, Rows, Vector, chunks

_CANDIDATES_FOR_EACH = 50


def nearest_examples(
    vectors: Matrix, answers: Indices, examples: Matrix, labels: Indices, count: int
) -> Indices:
    """(n, at most `count`) rows of `examples`, nearest first, among those of each photo's answer.

    An answer of -1 may draw on every state. Rows of -1 fill in where a state has too few examples.
    """
    nearest = np.full((len(vectors), min(count, len(examples))), -1)
    for answer in np.unique(answers) if count else ():
        rows, own = answers == answer, np.flatnonzero((labels == answer) | (answer < 0))
        closest = np.argsort(-vectors[rows] @ examples[own].T, axis=1)[:, :count]
        nearest[rows, : closest.shape[1]] = own[closest]
    return nearest


def worth_labelling(
    vectors: Rows, confidence: Vector, familiar: Mask, examples: Matrix, count: int
) -> Indices:
    """Up to `count` rows that are in doubt, and unlike the examples and one another.

    An unknown photo ranks like a fairly doubtful one: it may be a new state, but is as often a stray.
    """
    if not count:
        return np.empty(0, np.intp)
    doubt = np.where(familiar, 1 - confidence, 0.25)
    rows = np.sort(np.argsort(-doubt, kind="stable")[: count * _CANDIDATES_FOR_EACH])
    candidates = vectors[rows]
    distance = 1 - np.concatenate([(chunk @ examples.T).max(axis=1) for chunk in chunks(candidates, 1024)])
    distance = np.minimum(distance, np.median(distance[distance > 1e-4]) if distance.max() > 1e-4 else 0)
    chosen: list[int] = []
    while len(chosen) < count and distance.max() > 1e-4:  # nearer than that is the same photo
        pick = int(np.argmax((doubt[rows] + 1e-9) * np.where(distance > 1e-4, distance, 0)))
        chosen.append(pick)
        distance = np.minimum(distance, 1 - candidates @ candidates[pick])
        distance[pick] = 0
    return rows[chosen]
