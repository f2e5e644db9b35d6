"""Time and memory for reading what `embed` writes, on random vectors.

python -m benchmarks.stored_rows [--rows N]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.measuring import measure, print_table
from eigenphrase import Embeddings, embed
from eigenphrase.arrays import Matrix, project, unit
from eigenphrase.encoders.hub import DEFAULT
from eigenphrase.gathering import gather


class Repeated:
    """A few random vectors over and over, so that writing takes no memory."""

    def __init__(self, rows: int) -> None:
        self.shape = (rows, 768)
        self._few = unit(np.random.default_rng(0).standard_normal((1000, 768), np.float32))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Matrix:
        return self._few[np.arange(*rows.indices(len(self))) % len(self._few)]


def write(path: str, rows: int) -> None:
    embed(Embeddings([f"photos/{row:08}.jpg" for row in range(rows)], Repeated(rows), DEFAULT, rows), path)


def read(path: str) -> None:
    times = [time.perf_counter()]
    vectors = gather(path).vectors
    times.append(time.perf_counter())
    vectors[np.random.default_rng(0).integers(len(vectors), size=5000)]
    times.append(time.perf_counter())
    project(vectors, vectors[:1])
    print(*np.diff([*times, time.perf_counter()]))


def row(suffix: str, rows: int) -> list[str]:
    def run(call: str):
        return measure(sys.executable, "-c", f"from benchmarks.stored_rows import *; {call}")

    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / f"vectors.{suffix}")
        run(f"write({path!r}, {rows})")
        cost = run(f"read({path!r})")
    return [f"`.{suffix}`", *(f"{float(s):.2f} s" for s in cost.output.split()), f"{cost.peak_gb:.2f} GB"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    header = [f"{rows:,} rows", "open and check", "5,000 scattered rows", "one pass", "peak memory"]
    print_table(header, (row(suffix, rows) for suffix in ("npz", "parquet")))
