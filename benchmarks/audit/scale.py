"""Time and memory of `audit` and `explain` on stored embeddings whose photos are gone, as the set grows.

    python -m benchmarks.audit.scale PHOTOS [--rows N ...]

Each row mixes nine embeddings of PHOTOS, one of which gives its class, and adds noise. One row in a hundred
is a near-copy of the row before it, and one label in fifty is wrong.
"""

import argparse
import json
import resource
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measuring import EIGENPHRASE, measure, print_table
from eigenphrase import Embeddings, embed
from eigenphrase.arrays import unit
from eigenphrase.collection.columns import take, text_column

CLASSES = 100


class Mixtures:
    """Rows that are made as they are read, so that a million need no memory."""

    def __init__(self, real, classes):
        self.real, self.classes, self.shape = real, classes, (len(classes), real.shape[1])

    def __len__(self):
        return len(self.classes)

    def __getitem__(self, rows):
        rows = np.arange(len(self))[rows]
        draw, mean = np.random.default_rng(rows[0]), self.real.mean(axis=0)
        noise = unit(draw.standard_normal((len(rows), self.shape[1]), np.float32))
        others = self.real[draw.integers(len(self.real), size=(8, len(rows)))] - mean
        vectors = self.real[self.classes[rows]] + 0.35 * others.sum(axis=0) + 0.35 * noise
        copies = np.flatnonzero(rows[1:] % 100 == 1) + 1
        vectors[copies] = vectors[copies - 1] + 0.1 * noise[copies]
        return unit(vectors)


def write(photos, path, rows):
    real, draw = embed(photos), np.random.default_rng(0)
    classes = draw.integers(CLASSES, size=rows)
    classes[1::100] = classes[:-1:100]
    given = np.where(draw.random(rows) < 0.02, draw.integers(CLASSES, size=rows), classes)
    columns = {
        "split": text_column(["train", "test"])[(draw.random(rows) < 0.2).astype(int)],
        "label": text_column([str(number) for number in range(CLASSES)])[given],
        "wrong": draw.random(rows) < np.where(classes < 5, 0.6, 0.05),
    }
    paths = [f"gone/{row:08}.jpg" for row in range(rows)]
    measurements = take(real.measurements, draw.integers(len(real), size=rows))
    vectors = Mixtures(real.vectors[:], classes)
    embed(Embeddings(paths, vectors, real.backbone, rows, columns=columns, measurements=measurements), path)


def timed(*arguments):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    cost = measure(*EIGENPHRASE, *arguments, "--json")
    processor = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return f"{cost.seconds:.0f} s ({processor:.0f} s of CPU), {cost.peak_gb:.2f} GB", json.loads(cost.output)


def row(photos, rows):
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "vectors.npz")
        measure(
            sys.executable, "-c", f"from benchmarks.audit.scale import *; write({photos!r}, {path!r}, {rows})"
        )
        (auditing, found), (explaining, _) = timed("audit", path), timed("explain", path, "--by", "wrong")
    numbers = [sorted(int(Path(path).stem) for path in group["paths"]) for group in found["duplicates"]]
    right = sum(group == [group[0], group[0] + 1] and group[0] % 100 == 0 for group in numbers)
    return f"{rows:,}", auditing, f"{right / (rows // 100):.1%}", len(numbers) - right, explaining


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos")
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    arguments = parser.parse_args()
    header = ("Rows", "`audit`", "Near-copies found", "Other groups", "`explain`")
    print_table(header, (row(arguments.photos, rows) for rows in arguments.rows))
