"""Ten good photos alone: python -m benchmarks.inspection DATA [--draws N]

The method was chosen on the four sets of `inspection`. The others had no part in that.
"""

import argparse
import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.measuring import print_table
from eigenphrase import learn
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.encoders.patches import Patches, patch_encoder
from eigenphrase.encoders.pipeline import encode_photos

GOOD_PHOTOS, MOST_TESTED = 10, 50


def sets(data: Path) -> Iterator[tuple[str, list[Path], list[Path]]]:
    """Each one's name, good photos and defective photos."""
    for folder in sorted((data / "inspection").iterdir()):
        yield folder.name, sorted(folder.glob("good/*")), sorted(folder.glob("defective/*"))
    leaves = data / "states/coffee-leaf-disease"
    healthy = sorted(leaves.glob("healthy/*"))
    yield "coffee leaves (unseen)", healthy, sorted(set(leaves.glob("*/*")) - set(healthy))[::5]
    cells = data / "states/solar-cell-el"
    yield "solar cells (unseen)", sorted(cells.glob("functional/*")), sorted(cells.glob("defective/*"))
    with (data / "labels/wide/magnetic-tile.csv").open(newline="") as file:
        tiles = {data / "wide/magnetic-tile" / row["file"]: row["label"] for row in csv.DictReader(file)}
    good, bad = ([tile for tile in tiles if (tiles[tile] == "Free") == is_good] for is_good in (True, False))
    yield "magnetic tiles (unseen)", good[:MOST_TESTED], bad[:MOST_TESTED]


def measure(good: list[Path], bad: list[Path], draws: int) -> np.ndarray:
    """The AUROC with patches and with the embedding alone, the false alarms, and the defects flagged."""
    rows = np.stack(encode_photos(good + bad, patch_encoder(load_encoder())))
    is_bad, found = np.arange(len(rows)) >= len(good), []
    for seed in range(draws):
        examples = np.random.default_rng(seed).permutation(len(good))[:GOOD_PHOTOS]
        learned, tested = (
            learn({"good": [good[row] for row in examples]}),
            np.delete(np.arange(len(rows)), examples),
        )
        photos, truth = Patches.split(rows[tested], learned.examples.vectors.shape[1]), is_bad[tested]
        novelty, plain = (
            learned.judge(one).novelty for one in (learned.full.score(photos), photos.embeddings)
        )
        aurocs = [roc_auc_score(truth, scores) for scores in (novelty, plain)]
        found.append([*aurocs, np.mean(novelty[~truth] > 1), np.mean(novelty[truth] > 1)])
    return np.mean(found, axis=0)


def rows(data: Path, draws: int) -> Iterator[list[str]]:
    def row(name: str, values: np.ndarray) -> list[str]:
        return [name, f"{values[0]:.3f}", f"{values[1]:.3f}", f"{values[2]:.1%}", f"{values[3]:.0%}"]

    found = []
    for name, good, bad in sets(data):
        found.append(measure(good, bad, draws))
        yield row(name, found[-1])
        if len(found) == 4:
            yield row("mean of these four", np.mean(found, axis=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=5)
    options = parser.parse_args()
    print_table(
        ["Set", "AUROC", "By the embedding alone", "False alarms", "Defects flagged"],
        rows(options.data, options.draws),
    )
