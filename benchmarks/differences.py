"""How often `compare` names a labelled difference, and how often it reports one that is not there.

    python -m benchmarks.differences DATA [splits] [halvings] [bursts] [truth] [--sheets FOLDER]

DATA holds `sets/<name>/` and `labels/<name>.csv`. differences_splits.csv lists the splits: each is one label
against the rest of its set, with the phrases that count as right. difference_verdicts.csv holds
model-labelled verdicts on the examples of listed phrases; `--sheets` draws those that have none.
"""

import argparse
import contextlib
import csv
import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

import eigenphrase
from benchmarks.attributes import attributes, labels_of
from benchmarks.audit.data import without_photos
from benchmarks.folds import wide_folds
from benchmarks.measuring import print_table
from benchmarks.verdicts import LabelVerdict, draw_sheets, photo_id
from eigenphrase import Embeddings
from eigenphrase.arrays import Mask
from eigenphrase.media.decoding import decode
from eigenphrase.phrases import evidence
from eigenphrase.results.comparison import Comparison
from scripts.fit_evidence import fit
from scripts.lessons import loader

SPLITS = Path(__file__).with_name("differences_splits.csv")
VERDICTS = Path(__file__).with_name("difference_verdicts.csv")
TRIALS = 100
HELD_OUT = 1
"""The fold of the wide sets that had no part in choosing `compare`'s rules."""


@functools.cache
def embedded(data: Path, name: str) -> Embeddings:
    return eigenphrase.embed(data / (name if "/" in name else f"sets/{name}"))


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


def listed_phrases(data: Path) -> Iterator[tuple[str, str, list[str]]]:
    """The set, the phrase and its examples, for each label of a held-out set against the rest of that set."""
    for attribute in (one for one in attributes() if one.set in wide_folds(data)[HELD_OUT]):
        photos = embedded(data, attribute.set)
        in_a = attribute.truth(labels_of(data, attribute.set, photos.paths))
        with contextlib.suppress(eigenphrase.InputError):  # too few distinct photos have the label
            result = compare_split(photos, in_a)
            for side, differences in ((in_a, result.more_in_a), (~in_a, result.more_in_b)):
                for one in (one for one in differences if one.kind == "phrase"):
                    rows = np.flatnonzero(side)[one.example_rows]
                    yield attribute.set, one.phrase, [photos.paths[row] for row in rows]


def truth(data: Path, sheets: Path | None = None) -> None:
    with VERDICTS.open(encoding="utf-8") as file:
        verdicts = [
            LabelVerdict(**row | {"showing": int(row["showing"]), "title": ""})
            for row in csv.DictReader(file)
        ]
    with contextlib.redirect_stdout(None):  # the shipped weights have seen these sets
        fit(data, loader(data), wide_folds(data)[HELD_OUT])
    found, unjudged = {}, {}
    for name, phrase, paths in listed_phrases(data):
        # Another CPU's rounding may swap a photo, so three quarters must be those that were judged.
        ids = {photo_id(path, data / name) for path in paths}
        same = [one for one in verdicts if (one.set, one.label) == (name, phrase)]
        verdict = max(same, key=lambda one: len(ids & set(one.photos.split())), default=None)
        if verdict and len(ids & set(verdict.photos.split())) >= 0.75 * len(ids):
            found.setdefault(name, []).append(verdict)
        else:
            unjudged.setdefault((name, phrase, frozenset(ids)), (phrase, paths, []))
    evidence.weights.cache_clear()
    found["all"] = [verdict for some in found.values() for verdict in some]
    rows = (
        (
            name,
            len(some),
            sum(one.is_true for one in some),
            ", ".join(sorted({v.label for v in some if not v.is_true})),
        )
        for name, some in found.items()
    )
    print_table(("Held-out set", "Phrases listed and judged", "True", "False"), rows)
    print(f"{len(unjudged)} more have no verdict.")
    if sheets:
        draw_sheets(list(unjudged.values()), sheets)


def main() -> None:
    measures = {measure.__name__: measure for measure in (splits, halvings, bursts, truth)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("measures", nargs="*", default=list(measures))
    parser.add_argument("--sheets", type=Path)
    arguments = parser.parse_args()
    measures["truth"] = functools.partial(truth, sheets=arguments.sheets)
    for name in arguments.measures:
        measures[name](arguments.data)


if __name__ == "__main__":
    main()
