"""The phrases of `explain`, of `audit`'s shortcuts and of `compare`, against planted causes."""

import csv
import functools
from dataclasses import replace

import numpy as np

import eigenphrase
from benchmarks import differences
from benchmarks.audit import edits, planting
from benchmarks.audit.data import draw_for, embedded
from benchmarks.measuring import print_table
from eigenphrase.auditing.conditions import list_conditions, margins
from eigenphrase.auditing.outcomes import read_target
from eigenphrase.auditing.shortcuts import find_shortcuts
from eigenphrase.auditing.slices import explain_target
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.phrases.candidates import find_candidates
from eigenphrase.phrases.technical import quality_scores
from eigenphrase.phrases.theme import find_theme
from eigenphrase.phrases.truth import Hearing, plausible
from eigenphrase.vocabulary.vectors import text_vectors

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
    with differences.SPLITS.open() as file:
        for split in csv.DictReader(file):
            name = f"{split['set']}: {split['column']} = {split['value']}"
            yield (
                name,
                differences.embedded(data, split["set"]),
                differences.labelled(data, split),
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
    embed_texts = functools.partial(text_vectors, encoder=load_encoder(None))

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
            label = (np.arange(len(rows)) >= size).astype(int)
            qualities = quality_scores(photos.take(rows).measurements)
            found = find_shortcuts(photos.vectors[rows], label, ["", ""], qualities, embed_texts)
            yield f"{name} ({size})", [one.condition.phrase for one in found if one.label == 0], right

    _report("Planted shortcut (photos a label)", results())


def random(data, scratch, runs=50):
    """`explain`'s search alone is repeated, since what the photos show does not depend on the column."""
    embed_texts = functools.partial(text_vectors, encoder=load_encoder(None))

    def alarms(name):
        photos, draw = embedded(data, name), draw_for(name, "random")
        count, qualities = len(photos), quality_scores(photos.measurements)
        candidates = find_candidates(photos.vectors, find_theme(photos.vectors, embed_texts), embed_texts)
        hearing = Hearing(photos.vectors, plausible(photos.vectors, candidates))
        evidence = hearing.evidence()
        conditions = list_conditions(hearing.candidates.phrases, evidence, hearing.truth, qualities)
        holds = margins(conditions, evidence, qualities) >= 0

        def has_slice(column):
            return bool(
                explain_target(conditions, holds, read_target(column, "x"), np.arange(count), 0.05, 1)
            )

        makers = (
            lambda: draw.random(count) < 0.15,
            lambda: draw.exponential(size=count),
            lambda: draw.choice(list("abc"), count).astype(object),
            lambda: np.datetime64("2024-01-01") + draw.integers(365, size=count),
        )
        return name, *(sum(has_slice(make()) for _ in range(runs)) for make in makers)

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
