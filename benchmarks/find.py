"""`find` against public labels: F1, the error in the share, and how often it finds what is not there.

python -m benchmarks.find DATA
"""

import argparse
import functools
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

import eigenphrase
from benchmarks.attributes import Attribute, attributes, labels_of
from benchmarks.folds import held_out_sets
from benchmarks.measuring import print_table
from eigenphrase import Embeddings

EXAMPLES = 3


def figures(attribute: Attribute, photos: Embeddings, truth: np.ndarray) -> tuple[float, ...]:
    """F1, error in the share, whether none is found without the true photos, and F1 by one example."""
    found = eigenphrase.find(photos, attribute.text).probabilities > 0.5
    without = eigenphrase.find(photos.take(np.flatnonzero(~truth)), attribute.text)
    by_example = []
    for example in np.random.default_rng(0).permutation(np.flatnonzero(truth))[:EXAMPLES]:
        others = np.delete(np.arange(len(photos)), example)
        alike = eigenphrase.find(photos.take(others), like=photos.take(np.array([example])))
        by_example.append(f1_score(truth[others], alike.probabilities > 0.5))
    return (
        f1_score(truth, found),
        100 * abs(found.mean() - truth.mean()),
        not without.matches,
        np.mean(by_example),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--held-out", action="store_true", help="leave out the sets that were fitted on")
    arguments = parser.parse_args()
    data, held_out = arguments.data, held_out_sets(arguments.data)
    embed = functools.cache(lambda name: eigenphrase.embed(data / name))
    groups: dict[str, list[tuple[float, ...]]] = {}
    for attribute in attributes():
        if attribute.set in held_out or not arguments.held_out:
            photos = embed(attribute.set)
            row = figures(attribute, photos, attribute.truth(labels_of(data, attribute.set, photos.paths)))
            for group in (attribute.set, "**held out**" if attribute.set in held_out else "**fitted on**"):
                groups.setdefault(group, []).append(row)
    print_table(
        (
            "Sets",
            "Attributes",
            "F1",
            "Error in the share, points",
            "None found where none is",
            "F1 with --like",
        ),
        (
            (group, len(rows), *"{:.2f} {:.1f} {:.0%} {:.2f}".format(*np.mean(rows, axis=0)).split())
            for group, rows in sorted(groups.items())
        ),
    )


if __name__ == "__main__":
    main()
