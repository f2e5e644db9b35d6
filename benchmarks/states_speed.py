"""Time and memory of learning from embeddings: python -m benchmarks.states_speed [STATESxEXAMPLES ...]

The embeddings are random clusters. Each row is one process, and includes cross-validation.
"""

import sys
import time

from benchmarks.measuring import measure, print_table

SIZES = ("10x20", "100x400")
WIDTH = 768


def fit(size: str, method: str) -> float:
    import numpy as np

    from eigenphrase.arrays import unit
    from eigenphrase.encoders.features import Features
    from eigenphrase.states.copies import first_copies
    from eigenphrase.states.training import train_auto, train_paper

    states, examples = map(int, size.split("x"))
    random, labels = np.random.default_rng(0), np.repeat(np.arange(states), examples)
    means = random.standard_normal((states, WIDTH), np.float32)
    vectors = unit(random.standard_normal((len(labels), WIDTH), np.float32) + (2 + means / 4)[labels])
    start = time.perf_counter()
    first_copies(Features(vectors, vectors), labels)
    if method == "auto":
        train_auto(vectors, None, labels, unit(means))
    else:
        train_paper(method, vectors, labels)
    return time.perf_counter() - start


def row(size: str, method: str) -> list[str]:
    cost = measure(sys.executable, "-c", f"import {__spec__.name} as b; print(b.fit({size!r}, {method!r}))")
    return [size.replace("x", " × "), method, f"{float(cost.output):.2f}", f"{cost.peak_gb:.2f}"]


if __name__ == "__main__":
    rows = (row(size, method) for size in sys.argv[1:] or SIZES for method in ("auto", "bvm"))
    print_table(["States × examples", "Method", "Seconds", "Peak GB"], rows)
