"""A fitted learner as plain arrays, which is how a `.states` file holds it."""

from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import Matrix, Vector


@dataclass(frozen=True, eq=False)
class Scorer:
    """Each state's score: a linear function of the vector, plus a kernel regression on the landmarks."""

    weights: Matrix
    """(states, d)"""
    bias: Vector
    """(states,)"""
    centre: Vector
    """(d,), for `standardise`."""
    scale: Vector
    """(d,), for `standardise`."""
    landmarks: Matrix
    """(m, d), already standardised; m is 0 for a linear learner."""
    dual_coefficients: Matrix
    """(m, states)"""

    @classmethod
    def linear(cls, weights: Matrix) -> "Scorer":
        states, width = weights.shape
        return cls(
            weights, np.zeros(states), np.zeros(width), np.ones(width), weights[:0], np.zeros((0, states))
        )

    def __call__(self, vectors: Matrix) -> Matrix:
        scores: Matrix = vectors @ self.weights.T + self.bias
        if len(self.landmarks):
            points = standardise(vectors, self.centre, self.scale)
            scores += rbf_kernel(points, self.landmarks) @ self.dual_coefficients
        return scores


# Stored files depend on `standardise` and `rbf_kernel`: to change either takes a new version of the format.
def standardise(vectors: Matrix, centre: Vector, scale: Vector) -> Matrix:
    """Centred, scaled, and softly normalised to a length under one, so that an outlier weighs no more."""
    offsets: Matrix = vectors - centre
    offsets *= scale
    offsets *= (np.einsum("nd,nd->n", offsets, offsets) + 0.25)[:, None] ** -0.5
    return offsets


def rbf_kernel(points: Matrix, landmarks: Matrix) -> Matrix:
    """A wide Gaussian kernel, which for near points is about their dot product plus a constant."""
    closeness = points @ landmarks.T
    closeness -= np.einsum("nd,nd->n", points, points)[:, None] / 2
    closeness -= np.einsum("md,md->m", landmarks, landmarks) / 2
    return np.asarray(3 * np.exp(closeness / 3))
