"""Which photo sets the model of evidence may be fitted on, and which are kept for measuring it.

Every third set of DATA/wide, in order of kind and name, is held out: nothing is fitted or chosen on it.
"""

import csv
from pathlib import Path


def wide_sets(data: Path) -> list[str]:
    with (data / "wide" / "sets.csv").open(encoding="utf-8") as file:
        rows = sorted((row["kind"], row["set"]) for row in csv.DictReader(file))
    return [f"wide/{name}" for _, name in rows]


def wide_folds(data: Path) -> list[list[str]]:
    return [wide_sets(data)[first::3] for first in range(3)]


def held_out_sets(data: Path) -> list[str]:
    return wide_sets(data)[1::3]


def development_sets(data: Path) -> list[str]:
    held_out = held_out_sets(data)
    return [name for name in wide_sets(data) if name not in held_out]


def everyday_sets(data: Path) -> list[str]:
    """The nine sets of DATA/sets, which are development sets too."""
    return [f"sets/{folder.name}" for folder in sorted((data / "sets").iterdir()) if folder.is_dir()]
