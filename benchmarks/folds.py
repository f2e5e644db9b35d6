"""The photo sets that the model of evidence is fitted and measured on.

DATA/wide is cut into three folds: every third set, in order of kind and name.
"""

import csv
from pathlib import Path

PACKAGED = "packaged"
"""What scripts/packaged_sets.py writes. Nothing is fitted or chosen on these sets."""


def listed_sets(folder: Path) -> list[str]:
    with (folder / "sets.csv").open(encoding="utf-8") as file:
        rows = sorted((row["kind"], row["set"]) for row in csv.DictReader(file))
    return [f"{folder.name}/{name}" for _, name in rows]


def wide_sets(data: Path) -> list[str]:
    return listed_sets(data / "wide")


def wide_folds(data: Path) -> list[list[str]]:
    return [wide_sets(data)[first::3] for first in range(3)]


def everyday_sets(data: Path) -> list[str]:
    """The nine sets of DATA/sets, which are always fitted on."""
    return [f"sets/{folder.name}" for folder in sorted((data / "sets").iterdir()) if folder.is_dir()]
