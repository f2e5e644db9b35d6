"""The Basis Vector Metric, from "A Method for Robust Open-Ended State Change Detection", §3."""

from collections.abc import Callable

import numpy as np

from eigenphrase.arrays import Indices, Matrix, unit
from eigenphrase.states.learner import Learner, state_means

# PyTorch's defaults for Adam, which the paper uses.
_MOMENTUM, _MEMORY, _EPSILON = 0.9, 0.999, 1e-8
_MOST_PLOTTED = 2000


class BasisVectorMetric(Learner):
    """One unit vector a state, trained so that its product with an example is 1 for that state, else 0.

    After `fit`, `initial_basis_` and `basis_` are (states, d), and `loss_curve_` has the mean squared error
    at each epoch. `scores` are the paper's match scores.
    """

    def __init__(self, epochs: int = 1000, learning_rate: float = 1e-3) -> None:
        self.epochs = epochs
        self.learning_rate = learning_rate

    def _fit(self, vectors: Matrix, labels: Indices) -> None:
        examples = unit(vectors.astype(float))
        error = _squared_error(examples, np.eye(len(self.classes_))[labels])
        basis = self.initial_basis_ = unit(state_means(examples, labels))
        velocity, energy = np.zeros_like(basis), np.zeros_like(basis)
        self.loss_curve_: list[float] = []
        for epoch in range(1, self.epochs + 1):
            normalised = unit(basis)
            loss, gradient = error(normalised)
            gradient -= normalised * np.sum(gradient * normalised, axis=1, keepdims=True)
            gradient /= np.maximum(np.linalg.norm(basis, axis=1, keepdims=True), 1e-12)
            velocity += (1 - _MOMENTUM) * (gradient - velocity)
            energy += (1 - _MEMORY) * (gradient**2 - energy)
            step = velocity / (1 - _MOMENTUM**epoch) / (np.sqrt(energy / (1 - _MEMORY**epoch)) + _EPSILON)
            basis = basis - self.learning_rate * step
            self.loss_curve_.append(loss)
        self.basis_ = unit(basis)

    def _scores(self, vectors: Matrix) -> Matrix:
        return unit(vectors) @ self.basis_.T


def project_basis(
    vectors: Matrix, labels: Indices, epochs: int = 0
) -> tuple[Indices, dict[str, Matrix], list[float]]:
    """Train BVM for a plot. Returns the labels of the examples shown, two views, and the loss curve.

    Each view has the examples' points, then the initial basis, then the trained one.
    """
    metric = (BasisVectorMetric(epochs) if epochs else BasisVectorMetric()).fit(vectors, labels)
    shown = slice(None, None, -(-len(vectors) // _MOST_PLOTTED))
    points = np.concatenate([vectors[shown], metric.initial_basis_, metric.basis_])
    views = {
        "Projected on a plane": on_plane(points, metric.initial_basis_),
        "By t-SNE, without what all states share": on_map(points, metric.initial_basis_),
    }
    return labels[shown], views, metric.loss_curve_


def on_plane(points: Matrix, initial: Matrix) -> Matrix:
    """`points` projected on the plane along which the states differ most, as in the paper's Figs. 1 to 4.

    Two states differ along a line, so the plane's second axis is then what they share.
    """
    shared = initial.mean(axis=0)
    axes = np.linalg.svd(initial - shared, full_matrices=False)[2][:2]
    return np.asarray(points @ (axes if len(initial) > 2 else np.stack([axes[0], unit(shared)])).T)


def on_map(points: Matrix, initial: Matrix) -> Matrix:
    """`points` in two dimensions by t-SNE, as in the paper's Fig. 5.

    Training mostly turns the basis away from what all examples share. That direction is taken out first,
    or the trained vectors would land together, far from everything.
    """
    from sklearn.manifold import TSNE

    shared = unit(initial.mean(axis=0))
    tsne = TSNE(perplexity=min(30, len(points) / 3), init="random", random_state=0)
    return np.asarray(tsne.fit_transform(unit(points - np.outer(points @ shared, shared))))


def _squared_error(examples: Matrix, targets: Matrix) -> Callable[[Matrix], tuple[float, Matrix]]:
    """From a basis B to the mean of (D·Bᵀ − T)² and its gradient."""
    # Only DᵀD matters, so past d examples a (d, d) factor of it stands in and an epoch's cost stops growing.
    factor = np.asarray(np.linalg.qr(examples, mode="r")) if len(examples) > examples.shape[1] else examples
    aims, total = targets.T @ examples, float(np.sum(targets**2))

    def error(basis: Matrix) -> tuple[float, Matrix]:
        products = basis @ factor.T
        loss = np.sum(products**2) - 2 * np.sum(basis * aims) + total
        return float(loss) / targets.size, (products @ factor - aims) * (2 / targets.size)

    return error
