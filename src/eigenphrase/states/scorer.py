"""A fitted learner as plain arrays, which is how a `.states` file holds it."""

from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import Matrix, Vector

_SOFTNESS = 0.25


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
        points = standardise(vectors, self.centre, self.scale)
        return self._scores(vectors, points, None)

    def rests_on(self, examples: Matrix) -> bool:
        """Whether the landmarks are these `examples`, in their order, with every column scaled alike."""
        if examples.shape != self.landmarks.shape or np.ptp(self.scale):
            return False
        return np.allclose(standardise(examples, self.centre, self.scale), self.landmarks, atol=1e-6)

    def with_cosines(self, vectors: Matrix, examples: Matrix) -> tuple[Matrix, Matrix]:
        """The scores, and `vectors @ examples.T` without a second product, if this `rests_on` them."""
        points = standardise(vectors, self.centre, self.scale)
        products = points @ self.landmarks.T
        # x·e = (x - c)·(e - c) + (x - c)·c + e·c, and standardising only shrinks x - c and e - c.
        cosines = products * self._shrinkage(examples)
        cosines *= self._shrinkage(vectors)[:, None]
        cosines += examples @ self.centre
        cosines += (vectors @ self.centre - self.centre @ self.centre)[:, None]
        return self._scores(vectors, points, products), cosines

    def _shrinkage(self, vectors: Matrix) -> Vector:
        offsets = vectors - self.centre
        return np.asarray(np.sqrt(np.vecdot(offsets, offsets) + _SOFTNESS / self.scale[0] ** 2))

    def _scores(self, vectors: Matrix, points: Matrix, products: Matrix | None) -> Matrix:
        kernel = rbf_kernel(points, self.landmarks, products)
        return np.asarray(vectors @ self.weights.T + self.bias + kernel @ self.dual_coefficients)


# Stored files depend on `standardise` and `rbf_kernel`: to change either takes a new version of the format.
def standardise(vectors: Matrix, centre: Vector, scale: Vector) -> Matrix:
    """Centred, scaled, and softly normalised to a length under one, so that an outlier weighs no more."""
    offsets: Matrix = vectors - centre
    offsets *= scale
    offsets *= (np.einsum("nd,nd->n", offsets, offsets) + _SOFTNESS)[:, None] ** -0.5
    return offsets


def rbf_kernel(points: Matrix, landmarks: Matrix, products: Matrix | None = None) -> Matrix:
    """A wide Gaussian kernel, which for near points is about their dot product plus a constant.

    `products` are `points @ landmarks.T` if those are at hand, and are overwritten.
    """
    closeness = points @ landmarks.T if products is None else products
    closeness -= np.einsum("nd,nd->n", points, points)[:, None] / 2
    closeness -= np.einsum("md,md->m", landmarks, landmarks) / 2
    closeness /= 3
    np.exp(closeness, out=closeness)
    closeness *= 3
    return np.asarray(closeness)
