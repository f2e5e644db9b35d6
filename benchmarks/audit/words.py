"""The phrases of `explain`, of `audit`'s shortcuts and of `compare`, against planted causes."""

import csv
from dataclasses import replace

import numpy as np

import eigenphrase
from benchmarks.audit import edits, planting
from benchmarks.audit.data import draw_for, embedded
from benchmarks.audit.findings import without_photos
from benchmarks.differences import SPLITS, labelled
from benchmarks.measuring import print_table

DRIFTED_SETS, DRIFTED = ("sets/cars", "sets/food"), 50
RIGHT_DRIFT = {
    "halved": "low resolution",
    "blurred": "blurrier",
    "JPEG 15": "more JPEG compression",
    "darkened": "darker",
    "noisy": "more noise",
    "grey": "greyer, less colour",
    "warm cast": "warmer colours",
}


def attributes(data):
    """Each attribute of differences_splits.csv: its name, the photos, which have it, and right phrases."""
    with SPLITS.open() as file:
        for split in csv.DictReader(file):
            name = f"{split['set']}: {split['column']} = {split['value']}"
            yield (
                name,
                embedded(data, f"sets/{split['set']}"),
                labelled(data, split),
                split["right"].split("|"),
            )


def _report(title, results):
    rows = [
        (name, "yes" if set(right) & set(said[:3]) else "no", "; ".join(said[:3]))
        for name, said, right in results
    ]
    print_table((title, "Right among three", "First three"), rows)
    print(f"Right in {sum(row[1] == 'yes' for row in rows)} of {len(rows)}.\n")


def slices(data, scratch):
    """Errors of 60% where an attribute holds, in 15% of the photos at most, and of 7% elsewhere."""

    def results():
        for name, photos, has, right in attributes(data):
            draw = draw_for(name)
            inside = draw.permutation(np.flatnonzero(has))[: round((~has).sum() * 0.15 / 0.85)]
            rows = np.sort(np.concatenate([inside, np.flatnonzero(~has)]))
            wrong = draw.random(len(rows)) < np.where(has[rows], 0.6, 0.07)
            found = eigenphrase.explain(replace(photos.take(rows), columns={"wrong": wrong}), "wrong").slices
            yield (
                f"{name} ({len(inside)})",
                [phrase for one in found if one.value for phrase in one.phrases],
                right,
            )

    _report("Planted slice (photos)", results())


def shortcuts(data, scratch):
    """Two labels with no meaning. An attribute holds for 80% of one and for 10% of the other."""

    def results():
        for name, photos, has, right in attributes(data):
            draw = draw_for(name)
            having, lacking = (draw.permutation(np.flatnonzero(rows)) for rows in (has, ~has))
            size = min(int(len(having) / 0.9), int(len(lacking) / 1.1), 150)
            first, second = round(0.8 * size), int(0.1 * size)
            rows = np.concatenate(
                [
                    having[:first],
                    lacking[: size - first],
                    having[first : first + second],
                    lacking[size - first :][: size - second],
                ]
            )
            label = np.where(np.arange(len(rows)) < size, "a", "b").astype(object)
            found = eigenphrase.audit(
                without_photos(replace(photos.take(rows), columns={"label": label}))
            ).shortcuts
            yield f"{name} ({size})", [one.phrase for one in found if one.label == "a"], right

    _report("Planted shortcut (photos a label)", results())


def random(data, scratch, runs=25):
    def alarms(name):
        photos, draw = embedded(data, name), draw_for(name, "random")
        makers = (
            lambda count: draw.random(count) < 0.15,
            lambda count: draw.exponential(size=count),
            lambda count: draw.choice(list("abcde"), count).astype(object),
            lambda count: (
                (np.datetime64("2024-01-01") + draw.integers(365, size=count)).astype(str).astype(object)
            ),
        )
        columns = ([{"x": make(len(photos))} for _ in range(runs)] for make in makers)
        return name, *(
            sum(bool(eigenphrase.explain(replace(photos, columns=c), "x").slices) for c in some)
            for some in columns
        )

    header = (f"Runs of {runs} with a slice, in", "Yes or no", "Number", "Category", "Date")
    print_table(header, map(alarms, ("sets/cars", "sets/food")))


def drift(data, scratch):
    def row(name, kind):
        result = eigenphrase.compare(*planting.drifted(data, scratch, name, kind, DRIFTED))
        in_a, in_b = ([one.phrase for one in side] for side in (result.more_in_a, result.more_in_b))
        return (
            f"{name}, {kind}",
            "yes" if in_b[:1] == [RIGHT_DRIFT[kind]] else "no",
            "; ".join(in_b),
            "; ".join(in_a),
        )

    header = ("Drift in B", "Named first", "More in B", "More in A")
    print_table(header, (row(name, kind) for name in DRIFTED_SETS for kind in edits.DRIFTS))
