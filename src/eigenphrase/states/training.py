"""Any method, trained, cross-validated and calibrated."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone

from eigenphrase.arrays import Indices, Matrix, Vector
from eigenphrase.encoders.features import Features
from eigenphrase.states.auto import AutoClassifier
from eigenphrase.states.calibration import balanced_rows, inverse_temperature, places_in_state
from eigenphrase.states.confidence import EMBEDDINGS_ALONE, LEARNER_ALONE, WITH_PIXELS, Weights
from eigenphrase.states.learner import Learner
from eigenphrase.states.methods import Baseline, make_learner
from eigenphrase.states.novelty import novelty_limit, unexplained
from eigenphrase.states.scorer import Scorer
from eigenphrase.states.several_states import LEAST_DISTANCE, StateJudge, skill
from eigenphrase.states.similarity import Neighbours, appearances, patterns

_FOLDS = 5
_MOST_NEIGHBOURS = 1500


@dataclass(frozen=True, eq=False)
class Trained:
    judge: StateJudge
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
    rows: Matrix, kind: str | None, labels: Indices, names: Matrix | None, places: list[int] | None = None
) -> Trained:
    """From features of that `kind`, among which there are no near-copies."""
    examples = Features.split(rows, kind)
    learner = AutoClassifier(names, examples.embeddings.shape[1], places=places)
    learner.fit(examples.appearance, labels)
    weights = EMBEDDINGS_ALONE if examples.thumbnails is None else WITH_PIXELS
    trust = min(learner.trust_, 1)
    return _with_neighbours(examples, kind, labels, learner.scorer_, learner.held_out_scores_, weights, trust)


def train_paper(method: str, vectors: Matrix, labels: Indices, epochs: int | None = None) -> Trained:
    """BVM or a baseline. The paper gives them no confidences: those start from a softmax of their scores."""
    learner = make_learner(method, **({"epochs": epochs} if epochs else {})).fit(vectors, labels)
    held_out = _cross_validated(learner, vectors, labels)
    scores = held_out[~np.isnan(held_out[:, 0])]
    spread = float(np.std(scores if len(scores) else learner.scores(vectors), axis=1).mean())
    factor = inverse_temperature(held_out, labels, expected=1.5 / max(spread, 1e-12), width=1.0)
    is_bvm = method == "bvm"
    scorer = Scorer.linear(factor * learner.basis_) if is_bvm else Baseline(method, vectors, labels, factor)
    examples = Features.split(vectors, None)
    trained = _with_neighbours(examples, None, labels, scorer, factor * held_out, LEARNER_ALONE)
    return replace(trained, loss_curve=tuple(learner.loss_curve_)) if is_bvm else trained


def _with_neighbours(
    examples: Features,
    kind: str | None,
    labels: Indices,
    scorer: Scorer | Baseline,
    held_out_scores: Matrix,
    weights: Weights,
    name_trust: float = 0,
) -> Trained:
    chosen = balanced_rows(labels, max(_MOST_NEIGHBOURS, labels.max() + 1))
    chosen = chosen[np.argsort(labels[chosen], kind="stable")]

    def neighbours(points: Matrix, are_patterns: bool) -> tuple[Neighbours, Matrix]:
        found = Neighbours(points[chosen], labels[chosen], are_patterns)
        held_out = np.empty((len(labels), labels.max() + 1), np.float32)
        held_out[chosen] = found.held_out()
        if len(others := np.setdiff1d(np.arange(len(labels)), chosen)):
            held_out[others] = found(points[others])
        return found, held_out

    by_appearance, cosines = neighbours(appearances(examples), are_patterns=False)
    by_pixels, correlations = None, None
    if examples.thumbnails is not None:
        by_pixels, correlations = neighbours(patterns(examples.thumbnails), are_patterns=True)
    has_company = np.bincount(labels)[labels] > 1
    judge = StateJudge(
        kind,
        scorer,
        name_trust,
        by_appearance,
        by_pixels,
        pixel_skill=0 if correlations is None else skill(correlations, labels),
        usual_distance=max(float(np.median(1 - cosines.max(axis=1))), LEAST_DISTANCE),
        novelty_limit=novelty_limit(unexplained(cosines), has_company),
        weights=weights,
        pixel_limit=None if correlations is None else novelty_limit(unexplained(correlations), has_company),
    )
    held_out = judge.evidence(held_out_scores, cosines, correlations)
    return Trained(replace(judge, weights=weights.for_task(held_out, labels)), weights.among_known(held_out))


def _cross_validated(learner: Learner, vectors: Matrix, labels: Indices) -> Matrix:
    places = places_in_state(labels)
    folds = np.where(places < 0, -1, places % _FOLDS)
    scores = np.full((len(labels), labels.max() + 1), np.nan)
    for fold in range(folds.max() + 1):
        out = folds == fold
        scores[out] = clone(learner).fit(vectors[~out], labels[~out]).scores(vectors[out])
    return scores
