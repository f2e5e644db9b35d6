"""`find` against public labels: F1, the error in the share, and how often it finds what is not there.

python -m benchmarks.find DATA

Each wide set is searched with weights fitted without its fold.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

import eigenphrase
from benchmarks.attributes import Attribute, attributes, labels_of
from benchmarks.measuring import print_table
from eigenphrase import Embeddings
from scripts.fit_evidence import unseen_wide_sets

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
    data = parser.parse_args().data
    groups: dict[str, list[tuple[float, ...]]] = {}
    for name in unseen_wide_sets(data):
        if own := [attribute for attribute in attributes() if attribute.set == name]:
            photos = eigenphrase.embed(data / name)
            labels = labels_of(data, name, photos.paths)
            groups[name] = [figures(attribute, photos, attribute.truth(labels)) for attribute in own]
    groups = {**dict(sorted(groups.items())), "**all**": [row for rows in groups.values() for row in rows]}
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
            for group, rows in groups.items()
        ),
    )


if __name__ == "__main__":
    main()
