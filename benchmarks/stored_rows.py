"""Time and memory for reading and describing what `embed` writes, with four columns and all measurements.

python -m benchmarks.stored_rows PHOTOS [--rows N]

The rows are noisy copies of the embeddings of PHOTOS.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.commands import NoisyCopies
from benchmarks.measuring import measure, print_table
from eigenphrase import Embeddings, embed
from eigenphrase.arrays import project
from eigenphrase.collection.columns import take, text_column
from eigenphrase.gathering import gather


def write(photos: str, path: str, rows: int) -> None:
    real, random = embed(photos), np.random.default_rng(0)
    paths = [f"photos/{row:08}.jpg" for row in range(rows)]
    columns = {
        "split": text_column(["train", "test"])[random.integers(2, size=rows)],
        "label": text_column([f"class {n}" for n in range(1000)])[random.integers(1000, size=rows)],
        "caption": text_column([f"a caption of its own for the photo in row {row}" for row in range(rows)]),
        "loss": random.random(rows),
    }
    measurements = take(real.measurements, random.integers(len(real), size=rows))
    vectors = NoisyCopies(real.vectors[:], rows, 0)
    embed(Embeddings(paths, vectors, real.backbone, rows, columns=columns, measurements=measurements), path)


def read(path: str) -> None:
    times = [time.perf_counter()]
    vectors = gather(path).vectors
    times.append(time.perf_counter())
    vectors[np.random.default_rng(0).integers(len(vectors), size=5000)]
    times.append(time.perf_counter())
    project(vectors, vectors[:1])
    print(*np.diff([*times, time.perf_counter()]))


def row(photos: str, suffix: str, rows: int) -> list[str]:
    def run(call: str):
        return measure(sys.executable, "-c", f"from benchmarks.stored_rows import *; {call}")

    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / f"vectors.{suffix}")
        run(f"write({photos!r}, {path!r}, {rows})")
        cost = run(f"read({path!r})")
        described = measure(sys.executable, "-m", "eigenphrase", "describe", path, "--sample", "all")
    times = [f"{float(seconds):.2f} s" for seconds in cost.output.split()]
    describing = f"{described.seconds:.0f} s, {described.peak_gb:.2f} GB"
    return [f"`.{suffix}`", *times, f"{cost.peak_gb:.2f} GB", describing]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos")
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    photos, rows = arguments.photos, arguments.rows
    header = [f"{rows:,} rows", "open and check", "5,000 scattered rows", "one pass", "peak memory"]
    header += ["`describe --sample all`"]
    print_table(header, (row(photos, suffix, rows) for suffix in ("npz", "parquet")))
