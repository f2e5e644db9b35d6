"""How far the names of states can be trusted: python -m benchmarks.watch_names DATA

Fits `CALIBRATION` in watching/judges.py, and scores it on sources that were left out of the fit.
"""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize

import eigenphrase
from benchmarks.measuring import print_table
from benchmarks.named_tasks import sources
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.media.frames import Frame
from eigenphrase.watching import judges
from eigenphrase.watching.observations import SURE, Observation

FOLDS = 4


@dataclass(frozen=True)
class Task:
    fold: int
    judge: judges.NamesJudge
    vectors: np.ndarray
    truth: np.ndarray


def tasks_in(data: Path, encoder: Any) -> list[Task]:
    tasks, folds = [], {}
    for source in sources(data):
        fold = folds.setdefault(source.name.partition(",")[0], len(folds) % FOLDS)
        vectors = eigenphrase.embed([one for some in source.pictures for one in some], model=encoder).vectors[
            :
        ]
        truth = np.repeat(range(len(source.pictures)), [len(some) for some in source.pictures])
        for wording in source.wordings:
            names, _, thing = wording.partition(":")
            tasks.append(
                Task(fold, judges.NamesJudge(names.split(","), thing or None, encoder), vectors, truth)
            )
    return tasks


def fit(tasks: list[Task]) -> tuple[float, float]:
    """The calibration with the least log loss, each task counting the same."""
    scored = []
    for task in (task for task in tasks if not task.judge.presence):
        scores = np.array([task.judge.scores(vector) for vector in task.vectors], float)
        scored.append((scores, np.array([task.judge.separation(row) for row in scores]), task.truth))

    def loss(calibration: np.ndarray) -> float:
        losses = []
        for scores, separations, truth in scored:
            odds = scores * (np.exp(calibration[0]) * separations ** calibration[1])[:, None]
            losses.append(np.mean(np.logaddexp.reduce(odds, axis=1) - odds[np.arange(len(truth)), truth]))
        return float(np.mean(losses))

    return tuple(minimize(loss, np.zeros(2)).x.round(2).tolist())


def answers(task: Task) -> np.ndarray:
    """For each picture: whether it got a state, the best name's probability, and whether that is right."""
    rows = []
    for vector, state in zip(task.vectors, task.truth, strict=True):
        _, is_known = task.judge(Observation(Frame(0, 0, None), None, vector))
        probabilities = task.judge.calibrated(vector)
        rows.append((is_known, probabilities.max(), probabilities.argmax() == state))
    return np.array(rows)


def main(data: Path, encoder: Any) -> None:
    tasks, found = tasks_in(data, encoder), {"by fit": [], "by presence": []}
    for fold in range(FOLDS):
        judges.CALIBRATION = fit([task for task in tasks if task.fold != fold])
        for task in (task for task in tasks if task.fold == fold):
            found["by presence" if task.judge.presence else "by fit"].append(answers(task))
    rows = []
    for kind, some in found.items():
        known, confidence, right = np.concatenate(some).T
        sure, wrong = known * (confidence >= SURE), known * (1 - right)
        shares = (right, 1 - known, known - sure, sure * right, sure * wrong, wrong * (confidence >= 0.9))
        rows.append([kind, len(some), *(f"{share.mean():.1%}" for share in shares)])
    header = ["Names judged", "Tasks", "Best name is right", "Unknown", "Unsure", "Right at 0.8 or more"]
    print_table([*header, "Wrong at 0.8 or more", "Sure and wrong"], rows)
    print("CALIBRATION =", fit(tasks))


if __name__ == "__main__":
    main(Path(sys.argv[1]), load_encoder())
