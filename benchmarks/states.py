"""Every method on the same draws of the five state tasks: python -m benchmarks.states DATA [--draws N]"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.measuring import print_table
from benchmarks.state_tasks import STATES, TEST, Task, folder_task
from benchmarks.state_trials import EncodedTask, unrelated
from eigenphrase.arrays import Indices, Mask, Vector
from eigenphrase.states.methods import METHODS
from eigenphrase.states.verdicts import Verdicts

SHOTS = (1, 5, 20)
AUTO = "auto, with --object"


@dataclass(frozen=True)
class Outcome:
    """One method on the photos that one draw left over."""

    truth: Indices
    verdicts: Verdicts

    @property
    def right(self) -> Mask:
        return self.verdicts.probabilities.argmax(axis=1) == self.truth

    def accuracy(self, forced: bool = False) -> float:
        """Mean recall over the states. Unknown is wrong, unless an answer is `forced`."""
        right = self.right & (self.verdicts.familiar | forced)
        return 100 * float(np.mean(np.bincount(self.truth, right) / np.bincount(self.truth)))


def calibration_error(right: Mask, confidence: Vector, bins: int = 10) -> float:
    """The gap between confidence and accuracy, averaged over photos in equally wide bins of confidence."""
    gaps = np.bincount(np.minimum((confidence * bins).astype(int), bins - 1), right - confidence)
    return float(np.abs(gaps).sum() / len(right))


def lettered(task: Task) -> Task:
    """With the states named a, b, c..."""
    return replace(task, answers=[chr(ord("a") + label) for label in task.labels])


def answers(
    task: EncodedTask, methods: Sequence[str], examples: Indices, tested: Indices
) -> Iterator[tuple[str, Verdicts]]:
    learned, features = task.learn(examples), task.features[tested]
    embeddings = features[:, : learned.examples.vectors.shape[1]]
    yield AUTO, learned.judge(features)
    yield f"{AUTO} --no-detail", learned.judge(embeddings)
    for method in methods:
        if method == "auto":
            yield "auto", task.learn(examples, object=None).judge(features)
            nameless = EncodedTask(lettered(task.task)).learn(examples, task.features[examples])
            yield "auto, states named a, b, c", nameless.judge(features)
        else:
            yield method, task.learn(examples, method=method).judge(embeddings)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--methods", nargs="*", default=list(METHODS))
    parser.add_argument("--draws", type=int, default=5)
    options = parser.parse_args(arguments)
    others = unrelated(options.data)

    outcomes = defaultdict[tuple[str, int, str], list[Outcome]](list)
    refused = defaultdict[tuple[str, int], list[Mask]](list)
    for name, thing in STATES.items():
        task = EncodedTask(folder_task(options.data / "states" / name, TEST, thing))
        for shots in SHOTS:
            for seed in range(options.draws):
                examples, tested = task.task.draw(shots, seed)
                for method, verdicts in answers(task, options.methods, examples, tested):
                    outcomes[name, shots, method].append(Outcome(task.task.labels[tested], verdicts))
            refused[name, shots].append(~task.learn(examples).judge(others).familiar)

    def pooled(tasks: Sequence[str], shots: int, method: str = AUTO) -> list[Outcome]:
        return [one for task in tasks for one in outcomes[task, shots, method]]

    def accuracy(some: Sequence[Outcome], forced: bool = False) -> str:
        return f"{np.mean([one.accuracy(forced) for one in some]):.1f}"

    def by_method(method: str) -> list[str]:
        draws = [pooled(list(STATES), shots, method) for shots in SHOTS]
        return [method, *(f"{accuracy(some)} ({accuracy(some, forced=True)})" for some in draws)]

    def by_task(name: str, tasks: Sequence[str]) -> list[str]:
        most = pooled(tasks, SHOTS[-1])
        right = np.concatenate([one.right[one.verdicts.familiar] for one in most])
        confidence = np.concatenate(
            [one.verdicts.probabilities.max(axis=1)[one.verdicts.familiar] for one in most]
        )
        own = [np.mean([1 - one.verdicts.familiar.mean() for one in pooled(tasks, shots)]) for shots in SHOTS]
        other = [np.mean([refused[task, shots] for task in tasks]) for shots in SHOTS]
        return [
            name,
            " / ".join(accuracy(pooled(tasks, shots)) for shots in SHOTS),
            f"{calibration_error(right, confidence):.3f}",
            *(" / ".join(f"{100 * share:.1f}" for share in shares) for shares in (own, other)),
        ]

    methods = dict.fromkeys(method for _, _, method in outcomes)
    print_table(["Method", *(f"{shots} a state" for shots in SHOTS)], map(by_method, methods))
    print_table(
        ["Task", "Accuracy", f"Calibration error at {SHOTS[-1]}", "Own unknown, %", "Unrelated unknown, %"],
        [*(by_task(task, [task]) for task in STATES), by_task("all", list(STATES))],
    )


if __name__ == "__main__":
    main()
