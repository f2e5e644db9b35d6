"""How well `watch` finds changes of known states: python -m benchmarks.watch DATA

DATA holds sequences/ (lane-cars.mp4, shelf-bottles.mp4, bananas/) and labels/.
"""

import csv
import hashlib
import itertools
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from random import Random
from typing import Any

import eigenphrase
from benchmarks.measuring import print_table
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.media.video import Video

VIDEOS = {
    "lane-cars": "a car on the road,an empty road",
    "shelf-bottles": "one bottle,two bottles,three bottles",
}
NAMED = {"a car on the road": "occupied", "an empty road": "empty"}
RIPENESS = ("under-ripe", "ripe", "very-ripe", "over-ripe")
TOLERANCE = 0.7
DRAWS = range(5)

# When it happened, and the new state.
Change = tuple[float, str]


def remembering() -> Any:
    """The default encoder, made to encode each picture once: every draw watches the same frames."""
    encoder, seen = load_encoder(), {}
    encode = encoder.encode_with_activity

    def encode_once(pixels: Any) -> Any:
        if (key := hashlib.sha256(pixels.tobytes()).digest()) not in seen:
            seen[key] = encode(pixels)
        return seen[key]

    encoder.encode_with_activity = encode_once
    return encoder


def read_labels(data: Path, name: str) -> list[dict[str, str]]:
    with open(data / "labels" / f"{name}.csv", newline="") as file:
        return list(csv.DictReader(file))


def changes_in(states: Sequence[str], times: Sequence[float]) -> list[Change]:
    return [(times[i], states[i]) for i in range(1, len(states)) if states[i] != states[i - 1]]


def errors(true: Sequence[Change], found: Sequence[Change], tolerance: float) -> list[float]:
    """The timing error of each true change that an event of its own matches, in time and in new state."""
    left, matched = list(found), []
    for when, state in true:
        near = [one for one in left if one[1] == state and abs(one[0] - when) <= tolerance + 1e-6]
        if near:
            left.remove(best := min(near, key=lambda one: abs(one[0] - when)))
            matched.append(abs(best[0] - when))
    return matched


def true_changes(data: Path, name: str) -> list[Change]:
    with closing(Video.open(data / "sequences" / f"{name}.mp4")) as video:
        times = [frame.time for frame in video.frames()]
    return changes_in([row["state"] for row in read_labels(data, name)], times)


def learn_from_clip(data: Path, name: str, seed: int, model: Any = None) -> Any:
    """Five frames a state, drawn at random from all its frames."""
    states = [row["state"] for row in read_labels(data, name)]
    random, examples = Random(seed), {state: [] for state in sorted(set(states))}
    chosen = {n for s in examples for n in random.sample([i for i, x in enumerate(states) if x == s], 5)}
    with closing(Video.open(data / "sequences" / f"{name}.mp4")) as video:
        for frame in video.frames():
            if frame.number in chosen:
                examples[states[frame.number]].append(frame.image())
    return eigenphrase.learn(examples, model=model)


def video_rows(data: Path, model: Any) -> Iterator[list[object]]:
    for name, names in VIDEOS.items():
        path, true = data / "sequences" / f"{name}.mp4", true_changes(data, name)
        learnt = [{"learned": learn_from_clip(data, name, seed, model)} for seed in DRAWS]
        for mode, runs in (("five examples a state", learnt), (f"names: {names}", [{"states": names}])):
            matched, false = [], 0
            for options in runs:
                _, *events = eigenphrase.watch(path, model=model, **options)
                found = [(e.time, NAMED.get(e.to_state, e.to_state.split()[0])) for e in events]
                matched += (hits := errors(true, found, TOLERANCE))
                false += len(found) - len(hits)
            worst = f"{max(matched):.2f} s" if matched else "–"
            yield [name, mode, f"{len(matched)} of {len(true) * len(runs)}", false, worst]


def banana_f1(data: Path, model: Any, examples: int | None, ordered: bool) -> float:
    """Each fruit is watched with states learnt from the others; the events of all are pooled."""
    rows, folder = read_labels(data, "bananas"), data / "sequences" / "bananas"
    hits = total = 0
    for fruit, seed in itertools.product(sorted({row["fruit"] for row in rows}), DRAWS if examples else [0]):
        random = Random(f"{fruit} {seed}")
        others = {
            state: [folder / row["file"] for row in rows if row["fruit"] != fruit and row["state"] == state]
            for state in RIPENESS
        }
        drawn = {state: random.sample(paths, examples or len(paths)) for state, paths in others.items()}
        learned = eigenphrase.learn(drawn, order=RIPENESS if ordered else None, model=model)
        true = changes_in([row["state"] for row in rows if row["fruit"] == fruit], range(len(rows)))
        _, *events = eigenphrase.watch(folder / fruit, learned=learned, model=model)
        hits += len(errors(true, [(event.frame, event.to_state) for event in events], 1))
        total += len(true) + len(events)
    return 2 * hits / total


def main(data: Path, model: Any) -> None:
    header = ["Video", "States", f"Changes within {TOLERANCE} s", "Other events", "Worst error"]
    print_table(header, video_rows(data, model))
    print_table(
        ["Bananas: examples a state", "Event F1, with the order", "Without"],
        (
            [count or "all", *(f"{banana_f1(data, model, count, order):.2f}" for order in (True, False))]
            for count in (5, None)
        ),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), remembering())
