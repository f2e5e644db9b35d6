"""Whether `learn` is right or unsure, on the test fold: python -m benchmarks.states_safety DATA"""

import io
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.measuring import print_table
from benchmarks.state_tasks import ALTERATIONS, GARAGE_DOOR, TEST, parking_spaces, tasks
from benchmarks.state_trials import AS_TAKEN, LEFT_OUT, EncodedTask, Trial, encoded
from eigenphrase.media.decoding import decode

SHOTS, DRAWS, SURE = (1, 2, 3, 5, 15), 5, 0.9
COPIED = "3 examples, each saved again"


def shares(trial: Trial) -> list[float]:
    """Of the pictures: sure and wrong, unknown, right, and sure and right."""
    verdicts = trial.learned.judge(trial.features)
    right = verdicts.familiar & (verdicts.probabilities.argmax(axis=1) == trial.truth)
    sure = verdicts.familiar & (verdicts.probabilities.max(axis=1) >= SURE)
    return [np.mean(one) for one in (sure & ~right, ~verdicts.familiar, right, sure & right)]


def saved_again(picture: Image.Image) -> Image.Image:
    picture.save(file := io.BytesIO(), "JPEG", quality=85)
    return decode(file.getvalue())


def conditions(task: EncodedTask) -> Iterator[tuple[str, Trial]]:
    for shots in SHOTS:
        for trial in task.trials(shots, DRAWS):
            yield f"{shots} a state" if trial.kind == AS_TAKEN else trial.kind, trial
    examples, tested = task.task.draw(3, 0)
    copies = encoded(saved_again(task.task.pictures[row]()) for row in examples)
    learned = task.learn(np.tile(examples, 2), np.vstack([task.features[examples], copies]))
    yield COPIED, Trial(COPIED, learned, task.features[tested], task.task.labels[tested])


def safety_rows(chosen: list[EncodedTask]) -> Iterator[list[str]]:
    """The spaces of the car park count as one task."""
    found = defaultdict[str, list[tuple[bool, float, list[float]]]](list)
    family = {task: task.task.name.rstrip("0123456789") for task in chosen}
    for task in chosen:
        for name, trial in conditions(task):
            found[name].append(
                (task.task.is_fixed, 1 / Counter(family.values())[family[task]], shares(trial))
            )
    for name in *(f"{shots} a state" for shots in SHOTS), COPIED, *ALTERATIONS, LEFT_OUT:
        row = [name]
        for is_fixed in False, True:
            own = [(weight, values) for fixed, weight, values in found[name] if fixed == is_fixed]
            means = np.average([v for _, v in own], 0, [w for w, _ in own]) if own else ()
            row.append(" / ".join(f"{100 * share:.1f}" for share in means))
        yield row


def garage_rows(data: Path, door: EncodedTask) -> Iterator[list[str]]:
    car_park = encoded(GARAGE_DOOR.crop(decode(f)) for f in sorted((data / "cameras/parking-lot").iterdir()))
    for shots in 1, 3, 5:
        right, unknown, sure = [], [], []
        for seed in range(DRAWS):
            examples, night = door.task.draw(shots, seed)
            learned = door.learn(examples)
            right.append(
                len(night) * shares(Trial("", learned, door.features[night], door.task.labels[night]))[2]
            )
            wrong, refused, *_ = shares(Trial("", learned, car_park, np.full(len(car_park), -1)))
            unknown.append(refused)
            sure.append(wrong)
        yield [
            str(shots),
            ", ".join(f"{n:.0f}" for n in right),
            f"{np.mean(unknown):.0%}",
            f"{np.mean(sure):.0%}",
        ]


def car_park_rows(data: Path) -> Iterator[list[str]]:
    """One model for all 40 spaces, taught on three days and tested on the other three."""
    spaces = list(parking_spaces(data).values())
    lot = EncodedTask(
        replace(
            spaces[0],
            pictures=[picture for space in spaces for picture in space.pictures],
            answers=[answer for space in spaces for answer in space.answers],
            teachable=np.concatenate([space.teachable for space in spaces]),
        )
    )
    is_test = np.concatenate([np.full(len(space.labels), space.fold == TEST) for space in spaces])
    for shots in 5, 20, 100:
        found = []
        for seed in range(DRAWS):
            examples, tested = lot.task.draw(shots, seed)
            learned = lot.learn(examples)
            trials = (
                Trial("", learned, lot.features[r], lot.task.labels[r])
                for r in (tested, tested[is_test[tested]])
            )
            found.append([shares(trial) for trial in trials])
        (wrong, unknown, right, _), (_, _, unseen, _) = 100 * np.mean(found, axis=0)
        yield [str(shots), *(f"{share:.1f}" for share in (right, unseen, unknown, wrong))]


def main(data: Path) -> None:
    chosen = [EncodedTask(task) for task in tasks(data) if task.fold == TEST]
    print("Sure and wrong / unknown / right / sure and right, in percent\n")
    print_table(["Condition", "Varied photos", "Fixed views"], safety_rows(chosen))
    door = next(task for task in chosen if task.task.name == "garage-row, the door")
    header = ["Day examples a state", "Right of 16 at night, by draw", "Car park unknown", "Car park sure"]
    print_table(header, garage_rows(data, door))
    header = ["Examples a state", "Right, %", "Right in spaces 21 to 40", "Unknown", "Sure and wrong"]
    print_table(header, car_park_rows(data))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
