"""How often `compare` names a labelled difference, and how often it reports one that is not there.

    python -m benchmarks.differences DATA [splits] [halvings] [bursts]

DATA holds `sets/<name>/` and `labels/<name>.csv`. differences_splits.csv lists the splits: each is one label
against the rest of its set, with the phrases that count as right.
"""

import argparse
import csv
import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

import eigenphrase
from benchmarks.audit.data import without_photos
from benchmarks.measuring import print_table
from eigenphrase import Embeddings
from eigenphrase.arrays import Mask
from eigenphrase.media.decoding import decode
from eigenphrase.results.comparison import Comparison

SPLITS = Path(__file__).with_name("differences_splits.csv")
TRIALS = 100


@functools.cache
def embedded(data: Path, name: str) -> Embeddings:
    return eigenphrase.embed(data / "sets" / name)


def compare_split(photos: Embeddings, in_a: Mask) -> Comparison:
    photos = without_photos(photos)  # spares the search for shared photos its pixels
    return eigenphrase.compare(photos.take(np.flatnonzero(in_a)), photos.take(np.flatnonzero(~in_a)))


def labelled(data: Path, split: dict[str, str]) -> Mask:
    with (data / "labels" / f"{split['set']}.csv").open() as file:
        labels = {row["file"]: row[split["column"]].split("|") for row in csv.DictReader(file)}
    return np.array(
        [split["value"] in labels[Path(path).name] for path in embedded(data, split["set"]).paths]
    )


def splits(data: Path) -> None:
    with SPLITS.open() as file:
        listed = list(csv.DictReader(file))
    rows, places = [], []
    for split in listed:
        in_a = labelled(data, split)
        phrases = [one.phrase for one in compare_split(embedded(data, split["set"]), in_a).more_in_a[:5]]
        right = [place for place, phrase in enumerate(phrases, 1) if phrase in split["right"].split("|")]
        places.append(right[0] if right else None)
        name = f"{split['set']}: {split['column']} = {split['value']}"
        rows.append((name, in_a.sum(), places[-1] or "–", ", ".join(phrases)))
    print_table(("Split", "Photos", "Place of the right phrase", "First five"), rows)
    first, five = places.count(1), len(places) - places.count(None)
    print(f"Of {len(places)} splits, first in {first} and in the first five in {five}.\n")


def halvings(data: Path) -> None:
    def alarms(name: str) -> tuple[str, int]:
        photos, draw = embedded(data, name), np.random.default_rng(0)
        halves = (draw.permutation(len(photos)) % 2 == 0 for _ in range(TRIALS))
        return name, sum(compare_split(photos, half).differs for half in halves)

    print_table(("Set", f"Differences in {TRIALS} halvings"), map(alarms, ("cars", "food", "horses")))


def burst_of(photo: Image.Image, draw: np.random.Generator, frames: int = 4) -> Iterator[Image.Image]:
    """Frames that keep 80% to 100% of each side of `photo`, at a brightness within 15% of its own."""
    for _ in range(frames):
        size = np.array(photo.size) * draw.uniform(0.8, 1)
        corner = draw.uniform(0, photo.size - size)
        yield ImageEnhance.Brightness(photo.crop((*corner, *corner + size))).enhance(draw.uniform(0.85, 1.15))


def bursts(data: Path, count: int = 40) -> None:
    def alarms(name: str) -> tuple[str, int, int]:
        draw, originals = np.random.default_rng(0), embedded(data, name)
        frames = [frame for row in range(count) for frame in burst_of(decode(originals.source(row)), draw)]
        photos, burst = eigenphrase.embed(frames), np.arange(len(frames)) * count // len(frames)
        whole = (draw.permutation(count)[burst] % 2 == 0 for _ in range(TRIALS))
        across = (draw.permutation(len(frames)) % 2 == 0 for _ in range(TRIALS))
        return name, *(sum(compare_split(photos, half).differs for half in way) for way in (whole, across))

    print_table(
        ("Bursts of", "Halved between bursts", "Halved through them"), map(alarms, ("cars", "horses"))
    )


def main() -> None:
    measures = {measure.__name__: measure for measure in (splits, halvings, bursts)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("measures", nargs="*", default=list(measures))
    arguments = parser.parse_args()
    for name in arguments.measures:
        measures[name](arguments.data)


if __name__ == "__main__":
    main()
