"""How well `cluster` recovers sets that were poured together, and whether its labels are true.

    python -m benchmarks.clusters DATA [--packaged FOLDER] [--sheets FOLDER]

label_verdicts.csv says whether a top group's label is true (model-labelled). --sheets draws the groups
that have no verdict: photos spread evenly through each.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

import eigenphrase
from benchmarks.folds import PACKAGED, listed_sets
from benchmarks.measuring import print_table
from benchmarks.verdicts import LabelVerdict, draw_sheets, photo_id, read_verdicts
from eigenphrase import Embeddings
from eigenphrase.results.clustering import Cluster
from scripts.fit_evidence import unseen_wide_sets

THEMED = ("cars", "faces", "churches", "kitchens", "clothing", "food", "horses", "streets")
SAYS_NOTHING = ("other", "miscellaneous", "image")
SHOWN = 8


def pour(sets: Sequence[Embeddings], each: int | None = None) -> tuple[Embeddings, list[int]]:
    """The first `each` photos of every set as one collection, and the set that each came from."""
    paths = [path for one in sets for path in one.paths[:each]]
    vectors = np.concatenate([one.vectors[:each] for one in sets])
    origins = [place for place, one in enumerate(sets) for _ in one.paths[:each]]
    return Embeddings(paths, vectors, sets[0].backbone, len(paths)), origins


def recoveries(sets: Sequence[Embeddings]) -> Iterator[tuple[object, ...]]:
    for each, clusters in ((None, None), (None, len(sets)), (30, None), (30, len(sets))):
        photos, origins = pour(sets, each)
        result = eigenphrase.cluster(photos, clusters, depth=1)
        agreement = adjusted_rand_score(origins, result.assignments)
        labels = "; ".join(cluster.label for cluster in result.clusters)
        yield len(photos), clusters or "chosen", len(result.clusters), f"{agreement:.3f}", labels


def spread_through(node: Cluster) -> list[str]:
    places = np.unique(((np.arange(SHOWN) + 0.5) * node.images / SHOWN).astype(int))
    return [node.paths[place] for place in places]


def truth(data: Path, name: str, sheets: Path | None) -> tuple[object, ...]:
    """A label's verdict must be on photos of which three quarters are still in its node."""
    tree, verdicts = eigenphrase.cluster(data / name, depth=1), read_verdicts(LabelVerdict)
    nodes, found = [node for node in tree.walk() if node.label not in SAYS_NOTHING], []
    for node in nodes:
        members = {photo_id(path, data / name) for path in node.paths}
        fitting = (
            verdict.is_true
            for verdict in verdicts
            if (verdict.set, verdict.label) == (name, node.label)
            and np.mean([photo in members for photo in verdict.photos.split()]) >= 0.75
        )
        found.append(next(fitting, None))
    if sheets:
        unjudged = [node for node, true in zip(nodes, found, strict=True) if true is None]
        draw_sheets([(node.label, spread_through(node), ()) for node in unjudged], sheets / name)
    return name, *map(found.count, (True, False, None)), len(list(tree.walk())) - len(nodes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--packaged", type=Path, metavar="FOLDER", help=f"its name must be {PACKAGED}")
    parser.add_argument("--sheets", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    sets = [eigenphrase.embed(arguments.data / "sets" / name) for name in THEMED]
    print_table(("Photos", "--clusters", "Groups", "Adjusted Rand index", "Labels"), recoveries(sets))
    groups = [(arguments.data, unseen_wide_sets(arguments.data))]
    if arguments.packaged:
        groups.append((arguments.packaged.parent, listed_sets(arguments.packaged)))
    for root, names in groups:
        rows = [truth(root, name, arguments.sheets) for name in names]
        total = "**all**", *np.sum([row[1:] for row in rows], axis=0)
        print_table(("Set", "True labels", "False", "Not judged", "Just other"), [*rows, total])


if __name__ == "__main__":
    main()
