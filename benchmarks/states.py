"""Every method on the same draws: python -m benchmarks.states TASKS UNRELATED [--object TASK=TEXT ...]

TASKS holds a folder for each task, and each of those a folder for each state. UNRELATED is any other photos.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import eigenphrase
from benchmarks.measuring import print_table
from eigenphrase.api.examples import Labelled, gather_examples
from eigenphrase.arrays import Indices, Mask, Matrix, Vector, softmax
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.encoders.pipeline import encode_texts
from eigenphrase.states.auto import AutoClassifier
from eigenphrase.states.methods import METHODS, make_learner
from eigenphrase.states.names import name_vectors
from eigenphrase.states.novelty import fit_familiarity

SHOTS = (1, 5, 20)
AUTO = "auto, with --object"


@dataclass(frozen=True)
class Outcome:
    """One method on the photos that one draw left over."""

    truth: Indices
    probabilities: Matrix
    familiar: Mask

    @property
    def right(self) -> Mask:
        return self.probabilities.argmax(axis=1) == self.truth

    def accuracy(self, forced: bool = False) -> float:
        """Mean recall over the states. Unknown is wrong, unless an answer is `forced`."""
        right = self.right & (self.familiar | forced)
        return 100 * float(np.mean(np.bincount(self.truth, right) / np.bincount(self.truth)))


def draw(labels: Indices, shots: int, seed: int) -> tuple[Indices, Indices]:
    """The rows of `shots` examples a state, and of the rest."""
    random = np.random.default_rng(seed)
    states = range(labels.max() + 1)
    examples = np.concatenate([random.permutation(np.flatnonzero(labels == s))[:shots] for s in states])
    return examples, np.setdiff1d(np.arange(len(labels)), examples)


def calibration_error(right: Mask, confidence: Vector, bins: int = 10) -> float:
    """The gap between confidence and accuracy, averaged over photos in equally wide bins of confidence."""
    gaps = np.bincount(np.minimum((confidence * bins).astype(int), bins - 1), right - confidence)
    return float(np.abs(gaps).sum() / len(right))


def answers(
    task: Labelled, names: Sequence[Matrix | None], methods: Sequence[str], train: Indices, test: Indices
) -> Iterator[tuple[str, Matrix]]:
    plain, (with_object, bare) = task.photos.vectors[:], names
    detailed, size = plain if task.detailed is None else task.detailed, plain.shape[1]
    learners = {
        AUTO: (AutoClassifier(with_object, size), detailed),
        "auto": (AutoClassifier(bare, size), detailed),
        "auto, states named a, b, c": (AutoClassifier(None, size), detailed),
        "auto, with --object --no-detail": (AutoClassifier(with_object, size), plain),
        **{method: (make_learner(method), plain) for method in methods if method != "auto"},
    }
    for name, (learner, vectors) in learners.items():
        yield name, softmax(learner.fit(vectors[train], task.labels[train]).scores(vectors[test]))


def main(arguments: Sequence[str] | None = None, model: object = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("unrelated")
    parser.add_argument(
        "--object", nargs="*", default=[], metavar="TASK=TEXT", help="default: the task's name"
    )
    parser.add_argument("--methods", nargs="*", default=list(METHODS))
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--precision", default="auto")
    options = parser.parse_args(arguments)
    encoder = load_encoder(model or eigenphrase.Model(precision=options.precision))
    objects = dict(pair.split("=", 1) for pair in options.object)
    unrelated = eigenphrase.embed(options.unrelated, model=model).vectors[:]

    outcomes = defaultdict[tuple[str, int, str], list[Outcome]](list)
    accepted = defaultdict[tuple[str, int], list[Mask]](list)
    folders = sorted(folder for folder in options.tasks.iterdir() if folder.is_dir())
    for folder in folders:
        task = gather_examples(folder, encoder, detail=True)
        names = [
            name_vectors(task.states, one, lambda texts: encode_texts(texts, encoder))
            for one in (objects.get(folder.name, folder.name), None)
        ]
        for shots in SHOTS:
            for seed in range(options.draws):
                train, test = draw(task.labels, shots, seed)
                familiar = fit_familiarity(task.photos.vectors[train], task.labels[train])
                accepted[folder.name, shots].append(familiar(unrelated))
                for method, probabilities in answers(task, names, options.methods, train, test):
                    outcome = Outcome(task.labels[test], probabilities, familiar(task.photos.vectors[test]))
                    outcomes[folder.name, shots, method].append(outcome)

    tasks = [folder.name for folder in folders]

    def pooled(chosen: Sequence[str], shots: int, method: str = AUTO) -> list[Outcome]:
        return [one for task in chosen for one in outcomes[task, shots, method]]

    def accuracy(some: Sequence[Outcome], forced: bool = False) -> str:
        return f"{np.mean([one.accuracy(forced) for one in some]):.1f}"

    def by_method(method: str) -> list[str]:
        draws = [pooled(tasks, shots, method) for shots in SHOTS]
        return [method, *(f"{accuracy(some)} ({accuracy(some, forced=True)})" for some in draws)]

    def by_task(name: str, chosen: Sequence[str]) -> list[str]:
        most = pooled(chosen, SHOTS[-1])
        right = np.concatenate([one.right[one.familiar] for one in most])
        confidence = np.concatenate([one.probabilities.max(axis=1)[one.familiar] for one in most])
        good = [
            100 - 100 * np.mean([one.familiar.mean() for one in pooled(chosen, shots)]) for shots in SHOTS
        ]
        others = [100 - 100 * np.mean([accepted[task, shots] for task in chosen]) for shots in SHOTS]
        return [
            name,
            " / ".join(accuracy(pooled(chosen, shots)) for shots in SHOTS),
            f"{calibration_error(right, confidence):.3f}",
            *(" / ".join(f"{share:.1f}" for share in shares) for shares in (good, others)),
        ]

    methods = dict.fromkeys(method for _, _, method in outcomes)
    print_table(["Method", *(f"{shots} a state" for shots in SHOTS)], map(by_method, methods))
    print_table(
        ["Task", "Accuracy", f"Calibration error at {SHOTS[-1]}", "Good unknown, %", "Unrelated unknown, %"],
        [*(by_task(task, [task]) for task in tasks), by_task("all", tasks)],
    )


if __name__ == "__main__":
    main()
