"""The sets of photos, in two folds: constants are fitted on TUNING, and figures come from TEST."""

import csv
import functools
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

import eigenphrase
from eigenphrase import Embeddings

TUNING = (
    *("sets/churches", "sets/horses", "sets/streets", "wide/birds", "wide/paintings", "wide/tiny-imagenet"),
    *("wide/furniture", "wide/rubbish", "wide/hand-signs", "wide/coins", "wide/pokemon-sprites"),
    *("wide/road-cracks", "wide/aerial-landuse", "wide/magnetic-tile", "wide/spectrograms"),
    *("wide/chest-xray", "wide/retina-fundus", "wide/scanned-documents", "wide/galaxies", "wide/hiragana"),
    *("states/weather", "states/coffee-leaf-disease", "inspection/bottle", "inspection/circuit-board"),
)
TEST = {
    "photos": ("sets/coco", "sets/food", "sets/cars", "sets/kitchens", "sets/faces", "states/cooking"),
    "catalogue shots": ("wide/kids-apparel", "sets/clothing", "wide/sketches"),
    "textures": ("wide/dtd-textures", "wide/lung-histopathology"),
}
TEST_SETS = tuple(name for names in TEST.values() for name in names)
_LABEL_COLUMNS = {"sets/food": "dish", "sets/cars": "body", "sets/clothing": "type"}


def draw_for(*names: object) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def files(data: Path, name: str) -> list[Path]:
    return sorted(path for path in (data / name).rglob("*") if path.suffix in (".webp", ".jpg", ".png"))


@functools.cache
def embedded(data: Path, name: str) -> Embeddings:
    return eigenphrase.embed(files(data, name))


def table(data: Path, name: str) -> dict[str, np.ndarray]:
    """The set's own labels by column, in the order of `files`; empty if it has none."""
    if name.startswith("states/"):
        return {"label": np.array([path.parent.name for path in files(data, name)])}
    listed = data / "labels" / f"{name.removeprefix('sets/').removeprefix('audit/')}.csv"
    if not listed.exists():
        return {}
    with listed.open() as file:
        rows = {row.pop("file"): row for row in csv.DictReader(file)}
    ordered = [rows[path.relative_to(data / name).as_posix()] for path in files(data, name)]
    return {column: np.array([row[column] for row in ordered]) for column in ordered[0]}


def labels(data: Path, name: str) -> np.ndarray | None:
    return table(data, name).get(_LABEL_COLUMNS.get(name, "label"))


def without_photos(photos):
    return replace(photos, folder="gone", paths=[f"gone/{row}.jpg" for row in range(len(photos))])
