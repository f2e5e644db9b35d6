"""The quality of `describe`: themes, true axes, PCA share, stability, and agreement between precisions.

    python -m benchmarks.phrases DATA [--packaged FOLDER [--model NAME]] [--sheets FOLDER] [--fp32 SET ...]

Each wide set is described with weights fitted without its fold, which takes a few minutes.
Verdicts come from axis_verdicts.csv and theme_verdicts.csv, and are model-labelled. An axis without one
counts as false, is marked with a question mark, and is drawn by --sheets for judging.
"""

import argparse
import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import eigenphrase
from benchmarks.folds import PACKAGED, everyday_sets, listed_sets
from benchmarks.measuring import print_table
from benchmarks.verdicts import FOLDER, AxisVerdict, draw_sheets, judged, photo_id, read_verdicts
from eigenphrase import Description, Embeddings
from eigenphrase.phrases.measures import pca_share
from scripts.fit_evidence import unseen_wide_sets

PRINCIPAL = 7
SPLITS = 3


@dataclass(frozen=True)
class Judged:
    name: str
    description: Description
    right_theme: bool
    true: list[bool | None]
    """For each axis; None where it has no verdict."""

    @property
    def true_words(self) -> int:
        return sum(
            bool(true)
            for true, axis in zip(self.true, self.description.axes, strict=True)
            if axis.kind == "phrase"
        )

    @property
    def pca_share(self) -> float:
        return pca_share(self.description.embeddings.vectors[:], self.description.scores, PRINCIPAL)

    def row(self) -> tuple[str, ...]:
        names = [f"*{a.phrase}*" if a.kind == "measured" else a.phrase for a in self.description.axes]
        marks = {True: "{}", False: "~~{}~~", None: "{}?"}
        axes = ", ".join(marks[true].format(name) for name, true in zip(names, self.true, strict=True))
        return (
            self.name,
            marks[self.right_theme].format(self.description.theme),
            axes,
            f"{self.pca_share:.2f}",
        )


def judge(data: Path, name: str, model: str | None = None) -> Judged:
    description = eigenphrase.describe(data / name, model=model)
    verdicts = [verdict for verdict in read_verdicts(AxisVerdict) if verdict.set == name]
    found = [
        judged(
            verdicts,
            axis.phrase,
            *({photo_id(path, data / name) for path in end} for end in (axis.high, axis.low)),
        )
        for axis in description.axes
    ]
    with (FOLDER / "theme_verdicts.csv").open(encoding="utf-8") as file:
        right = {(row["set"], row["theme"]) for row in csv.DictReader(file) if row["right"] == "yes"}
    return Judged(
        name, description, (name, description.theme) in right, [one and one.is_true for one in found]
    )


def summary(title: str, sets: list[Judged]) -> tuple[object, ...]:
    true, given = [one.true.count(True) for one in sets], sum(len(one.true) for one in sets)
    words = sum(axis.kind == "phrase" for one in sets for axis in one.description.axes)
    true_words = sum(one.true_words for one in sets)
    return (
        title,
        f"{sum(one.right_theme for one in sets)} of {len(sets)}",
        f"{sum(true)} of {given} ({sum(true) / given:.0%})",
        f"{true_words} of {words} ({true_words / words:.0%})",
        f"{np.mean(true):.1f}",
        f"{true_words / len(sets):.1f}",
        min(true),
        f"{np.mean([one.pca_share for one in sets]):.2f}",
        sum(one.true.count(None) for one in sets),
    )


def stability(photos: Embeddings) -> float:
    """The share of the axes of a half that have one in the other half with nearly the same scores."""
    matched = []
    for seed in range(SPLITS):
        halves = np.array_split(np.random.default_rng(seed).permutation(len(photos)), 2)
        first, second = (
            eigenphrase.describe(photos.take(np.sort(half))).transform(photos) for half in halves
        )
        alike = np.abs(np.corrcoef(first.T, second.T)[: first.shape[1], first.shape[1] :]) > 0.8
        matched += [*alike.any(axis=0), *alike.any(axis=1)]
    return float(np.mean(matched))


def precisions(data: Path, names: list[str]) -> Iterator[tuple[str, str]]:
    for name in names:
        int8, fp32 = (
            eigenphrase.describe(data / name, model=eigenphrase.Model(precision=precision)).phrases
            for precision in ("int8", "fp32")
        )
        yield name, f"{len(set(int8) & set(fp32))} of {max(len(int8), len(fp32))}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--packaged", type=Path, metavar="FOLDER", help=f"its name must be {PACKAGED}")
    parser.add_argument("--model", metavar="NAME", help="another backbone to describe those sets with too")
    parser.add_argument("--sheets", type=Path, metavar="FOLDER")
    parser.add_argument("--fp32", nargs="*", metavar="SET", help="sets to encode in fp32 too, as wide/birds")
    arguments = parser.parse_args()
    data = arguments.data
    found = {
        "wide, by folds": [judge(data, name) for name in unseen_wide_sets(data)],
        "everyday": [judge(data, name) for name in everyday_sets(data)],
    }
    if arguments.packaged:
        root, names = arguments.packaged.parent, listed_sets(arguments.packaged)
        found["packaged"] = [judge(root, name) for name in names]
        if arguments.model:
            found[f"packaged, {arguments.model}"] = [judge(root, name, arguments.model) for name in names]
    for sets in found.values():
        print_table(("Set", "Theme", "Axes", "PCA share"), (one.row() for one in sets))
    header = "Sets", "Right theme", "True axes", "True phrases", "True a set", "Of them words", "Fewest"
    print_table((*header, "PCA share", "Not judged"), (summary(*fold) for fold in found.items()))
    stable = {one.name: stability(one.description.embeddings) for one in found["everyday"]}
    stable["mean"] = float(np.mean(list(stable.values())))
    print_table(("Set", "Stability"), ((name, f"{value:.2f}") for name, value in stable.items()))
    if arguments.fp32:
        print_table(("Set", "The same in int8 and fp32"), precisions(data, arguments.fp32))
    if arguments.sheets:
        axes = [
            pair
            for sets in found.values()
            for one in sets
            for pair in zip(one.description.axes, one.true, strict=True)
        ]
        draw_sheets(
            [(axis.phrase, axis.high, axis.low) for axis, true in axes if true is None], arguments.sheets
        )


if __name__ == "__main__":
    main()
