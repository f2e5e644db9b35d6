"""Any method, trained, cross-validated and calibrated."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone

from eigenphrase.arrays import Indices, Matrix, Vector, softmax
from eigenphrase.states.auto import AutoClassifier
from eigenphrase.states.calibration import inverse_temperature, places_in_state
from eigenphrase.states.learner import Learner
from eigenphrase.states.methods import Baseline, make_learner
from eigenphrase.states.scorer import Scorer

_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Trained:
    scorer: Scorer | Baseline
    """Its softmax is calibrated."""
    probabilities: Matrix
    """(n, states): what each example got when it was held out; NaN for the only example of a state."""
    loss_curve: tuple[float, ...] = ()

    @property
    def held_out(self) -> Indices:
        return np.where(np.isnan(self.probabilities[:, 0]), -1, self.probabilities.argmax(axis=1))

    @property
    def confidence(self) -> Vector:
        return np.asarray(np.nan_to_num(self.probabilities.max(axis=1)))


def train_auto(
    vectors: Matrix,
    labels: Indices,
    names: Matrix | None,
    embedding_size: int,
    places: list[int] | None = None,
) -> Trained:
    learner = AutoClassifier(names, embedding_size, places=places).fit(vectors, labels)
    return Trained(learner.scorer_, learner.held_out_)


def train_paper(method: str, vectors: Matrix, labels: Indices, epochs: int | None = None) -> Trained:
    """BVM or a baseline. The paper gives them no confidences: those are a softmax of their scores."""
    learner = make_learner(method, **({"epochs": epochs} if epochs else {})).fit(vectors, labels)
    held_out = _cross_validated(learner, vectors, labels)
    scores = held_out[~np.isnan(held_out[:, 0])]
    spread = float(np.std(scores if len(scores) else learner.scores(vectors), axis=1).mean())
    factor = inverse_temperature(held_out, labels, expected=1.5 / max(spread, 1e-12), doubt=1.0)
    trained = Trained(Baseline(method, vectors, labels, factor), softmax(factor * held_out))
    if method != "bvm":
        return trained
    return replace(
        trained, scorer=Scorer.linear(factor * learner.basis_), loss_curve=tuple(learner.loss_curve_)
    )


def _cross_validated(learner: Learner, vectors: Matrix, labels: Indices) -> Matrix:
    places = places_in_state(labels)
    folds = np.where(places < 0, -1, places % _FOLDS)
    scores = np.full((len(labels), labels.max() + 1), np.nan)
    for fold in range(folds.max() + 1):
        out = folds == fold
        scores[out] = clone(learner).fit(vectors[~out], labels[~out]).scores(vectors[out])
    return scores
