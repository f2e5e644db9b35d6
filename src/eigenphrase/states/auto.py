"""The default learner: a Gaussian process whose prior mean is what the states' names say."""

import numpy as np
from numpy.typing import ArrayLike

from eigenphrase.arrays import Indices, Matrix, Vector, chunks, softmax
from eigenphrase.states.calibration import balanced_rows, inverse_temperature, places_in_state
from eigenphrase.states.kernel_ridge import KernelRidge
from eigenphrase.states.learner import Learner, state_means
from eigenphrase.states.ordinal import fit_progress
from eigenphrase.states.scorer import Scorer, rbf_kernel, standardise

_NOISE = 0.04
# The prior mean of the weight on the names' scores, for names that are plainly about the examples.
_TRUST = 0.7
# Names count only if the examples' standard deviation along them is this many times that along a random line.
_CHANCE_SPREAD = 1.2
# The log-normal prior on the softmax's inverse temperature: its median, and the deviation of its logarithm.
_PRIOR_FACTOR, _PRIOR_WIDTH = 6.0, 0.6
# Regression favours a state by this much times the logarithm of its count of examples, which the bias undoes.
_COUNT_BIAS = 0.17


class AutoClassifier(Learner):
    """Regresses the 0/1 targets on the names' scores and a Gaussian kernel, in closed form.

    `names` is (states, d): a text vector for each of `classes_`, or None. Columns of X past `embedding_size`
    are a second description of the photo, which gets the same weight as the first. With more than `landmarks`
    examples, the kernel is approximated through that many. If the states follow each other,
    `places` gives the place of each of `classes_` in that order.

    After `fit`, `trust_` is the weight that the names earned, and `held_out_` has each example's
    probabilities as predicted without it (NaN for the only example of a state), from `held_out_scores_`.
    """

    def __init__(
        self,
        names: ArrayLike | None = None,
        embedding_size: int | None = None,
        landmarks: int = 1500,
        places: ArrayLike | None = None,
    ) -> None:
        self.names = names
        self.embedding_size = embedding_size
        self.landmarks = landmarks
        self.places = places

    def predict_proba(self, X: ArrayLike) -> Matrix:
        return softmax(self.scores(X))

    def _scores(self, vectors: Matrix) -> Matrix:
        return np.concatenate([self.scorer_(chunk) for chunk in chunks(vectors)])

    def _fit(self, vectors: Matrix, labels: Indices) -> None:
        counts, folds = np.bincount(labels), places_in_state(labels)
        targets = np.eye(len(counts))[labels] - 1 / len(counts)
        centre = state_means(vectors, labels).mean(axis=0)
        scale = _part_scales(vectors, centre, self.embedding_size)

        landmarks, ridge = _kernel(vectors, centre, scale, balanced_rows(labels, self.landmarks))

        directions, relevance = self._name_directions(vectors, centre, float(targets.std()))
        name_scores = vectors @ directions.T - directions @ centre
        self.trust_ = _trust(ridge, name_scores, targets, _TRUST * relevance)
        unexplained = targets - self.trust_ * name_scores

        dual_coefficients, bias = ridge.dual_coefficients(unexplained, _NOISE), -_COUNT_BIAS * np.log(counts)
        held_out = targets - ridge.held_out_errors(unexplained, _NOISE, folds) + bias
        # Names that fit the examples are a sign of an easy task, and with one example a state the only sign.
        ease = 0.6 + min(self.trust_, 1)
        factor = inverse_temperature(held_out, labels, ease * _PRIOR_FACTOR, _PRIOR_WIDTH)
        if self.places is not None and (
            progress := fit_progress(ridge, np.asarray(self.places), labels, folds, _NOISE)
        ):
            # The two regressions see the same examples, so their log odds are averaged and not added.
            dual_coefficients, bias = (
                dual_coefficients + progress.dual_coefficients / factor,
                bias + progress.bias / factor,
            )
            held_out += progress.held_out / factor
            factor = inverse_temperature(held_out, labels, factor / 2, _PRIOR_WIDTH)
        self.held_out_scores_ = factor * held_out
        self.held_out_ = softmax(self.held_out_scores_)

        weights = factor * self.trust_ * directions
        bias = (factor * bias - weights @ centre).astype(vectors.dtype)
        dual_coefficients = (factor * dual_coefficients).astype(vectors.dtype)
        self.scorer_ = Scorer(weights, bias, centre, scale, landmarks, dual_coefficients)

    def _name_directions(self, vectors: Matrix, centre: Vector, spread: float) -> tuple[Matrix, float]:
        """What sets each name apart, scaled to give the examples' scores this `spread`; and its relevance.

        Relevance, from 0 to 1, needs no labels. Examples vary widely along names that describe them, and no
        more along irrelevant names than along a random direction.
        """
        directions = np.zeros((len(self.classes_), vectors.shape[1]), vectors.dtype)
        if self.names is None:
            return directions, 0
        part = slice(self.embedding_size)
        names, expected = np.asarray(self.names), directions[:, part].shape
        if names.shape != expected:
            raise ValueError(f"names must have the shape {expected}, a row a state, not {names.shape}")
        directions[:, part] = names - names.mean(axis=0)
        found = float(np.var(vectors @ directions.T - directions @ centre))
        by_chance = _variances(vectors, centre)[part].mean() * np.square(directions).sum(axis=1).mean()
        if found < 1e-12:
            return directions, 0
        return directions * (spread / found**0.5), max(0, 1 - _CHANCE_SPREAD**2 * float(by_chance) / found)


def _variances(vectors: Matrix, centre: Vector) -> Vector:
    return np.asarray(sum(np.square(chunk - centre).sum(axis=0) for chunk in chunks(vectors)) / len(vectors))


def _kernel(vectors: Matrix, centre: Vector, scale: Vector, chosen: Indices) -> tuple[Matrix, KernelRidge]:
    """The `chosen` examples as landmarks, and the regression over them."""
    landmarks = standardise(vectors[chosen], centre, scale)
    precision = float if len(chosen) == len(vectors) else vectors.dtype
    exact = landmarks.astype(precision)
    kernel = np.concatenate(
        [rbf_kernel(standardise(c, centre, scale).astype(precision), exact) for c in chunks(vectors)]
    )
    return landmarks, KernelRidge.nystrom(kernel, chosen)


def _part_scales(vectors: Matrix, centre: Vector, split: int | None) -> Vector:
    """A factor for each column that puts examples about 1 from the centre, equally through each part."""
    parts = [part for part in np.split(_variances(vectors, centre), [split or len(centre)]) if len(part)]
    factors = [np.full(len(part), max(part.sum() * len(parts), 1e-12) ** -0.5) for part in parts]
    return np.concatenate(factors).astype(vectors.dtype)


def _trust(ridge: KernelRidge, name_scores: Matrix, targets: Matrix, expected: float) -> float:
    """The weight on the names' scores, `name_scores`: generalised least squares, with a wide prior."""
    if not expected:
        return 0.0
    residuals = targets - expected * name_scores
    errors = ridge.errors(residuals, _NOISE)
    variance = max(float(np.mean(residuals * errors)), 1e-12)
    information = np.sum(name_scores * ridge.errors(name_scores, _NOISE)) + variance / expected**2
    return max(0.0, expected + float(np.sum(name_scores * errors) / information))
