"""The default encoder's cosine to fp32, set by set: python -m benchmarks.fidelity SET [SET ...]"""

import argparse
import random
from pathlib import Path

import numpy as np

import eigenphrase
from benchmarks.measuring import print_table
from eigenphrase.collection.finding import find_photos


def cosines(folder: str, count: int) -> np.ndarray:
    photos = random.Random(0).sample(find_photos(folder), count)
    fast, exact = (
        eigenphrase.embed(photos, model=eigenphrase.Model(precision=precision)).vectors[:]
        for precision in ("int8", "fp32")
    )
    return np.vecdot(fast, exact)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--count", type=int, default=24, help="photos of each set")
    arguments = parser.parse_args()
    by_set = {Path(folder).name: cosines(folder, arguments.count) for folder in arguments.sets}
    rows = sorted(by_set.items(), key=lambda row: row[1].mean())
    print_table(
        ["Set", "Mean cosine", "Worst photo"],
        (
            [name, f"{found.mean():.4f}", f"{found.min():.3f}"]
            for name, found in [*rows, ("all", np.concatenate([*by_set.values()]))]
        ),
    )


if __name__ == "__main__":
    main()
