"""Fit the weights in states/confidence.py on the tuning fold: python -m scripts.fit_confidence DATA"""

import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from benchmarks.state_tasks import ALTERATIONS, TUNING, tasks
from benchmarks.state_trials import AS_TAKEN, LEFT_OUT, LEFT_OUT_ALTERED, EncodedTask, Trial
from eigenphrase.arrays import Indices, Mask
from eigenphrase.states.confidence import Evidence, Weights, signs

SHOTS, DRAWS = (1, 2, 3, 5, 15), 5
# The assumed mix of pictures: as many altered as not, and one in six of a state that was never taught.
# Those are altered as often as the others, or distance from the examples would pass for a good sign.
SHARES = {AS_TAKEN: 1, LEFT_OUT: 1 / 5, LEFT_OUT_ALTERED: 1 / 5}
SHARES |= dict.fromkeys(ALTERATIONS, 1 / len(ALTERATIONS))


@dataclass(frozen=True, eq=False)
class Case:
    evidence: Evidence
    truth: Indices
    familiar: Mask
    weight: float
    """Of each picture."""

    @classmethod
    def of(cls, trial: Trial, judge: str, weight: float) -> "Case":
        size = None if judge == "full" else trial.learned.examples.vectors.shape[1]
        rows, chosen = trial.features[:, :size], getattr(trial.learned, judge)
        weight *= SHARES[trial.kind] / len(rows)
        return cls(chosen.examine(rows)[0], trial.truth, chosen(rows).familiar, weight)


def fit_votes(cases: list[Case]) -> tuple[float, ...]:
    """Maximum likelihood of the true state, among the pictures that have one."""

    def cost(weights):
        loss, gradient = 0.0, np.zeros(len(weights))
        for case in (one for one in cases if one.truth[0] >= 0):
            votes = case.evidence.votes
            fit = log_softmax(np.tensordot(weights, votes, 1), axis=1)
            is_true = np.eye(fit.shape[1])[case.truth]
            loss -= case.weight * np.sum(fit * is_true)
            gradient += case.weight * np.tensordot(votes, np.exp(fit) - is_true, 2)
        return loss, gradient

    return tuple(minimize(cost, [1, 0, 0], jac=True, method="BFGS", tol=1e-2).x.round(2).tolist())


def fit_signs(cases: list[Case], votes: tuple[float, ...], count: int) -> tuple[float, ...]:
    """Logistic regression of being right on the first `count` signs, among answered pictures."""
    rows, right, weights = [], [], []
    for case in cases:
        known = Weights(votes, ()).among_known(case.evidence)
        rows.append(signs(known.max(axis=1), case.evidence)[:, :count])
        right.append(known.argmax(axis=1) == case.truth)
        weights.append(case.weight * case.familiar)
    regression = LogisticRegression(C=100, fit_intercept=False)
    return tuple(regression.fit(*map(np.concatenate, (rows, right, weights))).coef_[0].round(2).tolist())


def main(data: Path) -> None:
    tuning = [task for task in tasks(data) if task.fold == TUNING]
    # The spaces of one car park, like the things painted on one scene, are far from independent tasks.
    families = Counter(task.name.split()[0] for task in tuning)
    cases: dict[str, list[Case]] = {"full": [], "plain": []}
    for task in map(EncodedTask, tuning):
        weight = families[task.task.name.split()[0]] ** -0.5
        for trial in (trial for shots in SHOTS for trial in task.trials(shots, DRAWS)):
            for judge, found in cases.items():
                found.append(Case.of(trial, judge, weight))
    for name, found in zip(("WITH_PIXELS", "EMBEDDINGS_ALONE"), cases.values(), strict=True):
        votes = fit_votes(found)
        taught = [case for case in found if case.truth[0] >= 0]
        # With the last sign, many examples would make an untaught state sure twice as often in a fixed view.
        print(f"{name} = {Weights(votes, fit_signs(found, votes, 4), fit_signs(taught, votes, 5))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
