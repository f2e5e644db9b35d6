"""Texts whose truth for each photo follows from a public set's own labels: see attributes.csv."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Attribute:
    set: str
    text: str
    labels: str
    """Labels joined by `|`, any of which will do. A leading minus asks for the label's absence."""

    def truth(self, photo_labels: Sequence[set[str]]) -> np.ndarray:
        wanted = set(self.labels.removeprefix("-").split("|"))
        return np.array([bool(wanted & own) for own in photo_labels]) ^ self.labels.startswith("-")


def attributes() -> list[Attribute]:
    with (Path(__file__).parent / "attributes.csv").open(encoding="utf-8") as file:
        return [Attribute(**row) for row in csv.DictReader(file)]


def labels_of(data: Path, name: str, paths: Sequence[str]) -> list[set[str]]:
    """Each photo's labels: from the set's table, as 0/1 columns or values joined by `|`, or its folder."""
    table = data / "labels" / f"{name.removeprefix('sets/')}.csv"
    if not table.exists():
        return [{Path(path).parent.name} for path in paths]
    with table.open(encoding="utf-8") as file:
        cells = {row.pop("file"): row.items() for row in csv.DictReader(file)}
    return [
        {
            label
            for column, value in cells[Path(path).name]
            for label in (column if value == "1" else value).split("|")
        }
        for path in paths
    ]
