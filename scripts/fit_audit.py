"""Fit the audit's models to faults planted in the tuning sets, and write auditing/fitted.json.

    python -m scripts.fit_audit DATA SCRATCH [copies] [faults] [strays] [labels]

DATA is as for `benchmarks.audit`, whose test sets take no part here. Edited photos are kept under SCRATCH.
"""

import argparse
import functools
import json
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import eigenphrase
from benchmarks.audit import planting
from benchmarks.audit.data import TUNING, embedded, labels
from eigenphrase.api.dataset import PixelReader
from eigenphrase.auditing import duplicates, fitted
from eigenphrase.auditing.agreement import SIGNS
from eigenphrase.auditing.faults import FAULTS, fault_signs
from eigenphrase.auditing.label_names import label_texts
from eigenphrase.auditing.labels import judge_labels
from eigenphrase.auditing.strays import stray_signs
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.vocabulary.vectors import text_vectors

FILE = Path(fitted.__file__).with_name(fitted.FILE)


def logistic(signs, truth, weights=None):
    known = np.isfinite(signs).all(axis=1)
    model = LogisticRegression(C=3, max_iter=2000)
    model.fit(signs[known], truth[known], None if weights is None else weights[known])
    return [round(float(value), 4) for value in (*model.coef_[0], *model.intercept_)]


def fit_copies(data, scratch):
    by_embedding, by_both, truth, weights, repeating = [], [], [], [], []
    for name, paths, originals in planting.tuning_copies(data, scratch):
        photos = eigenphrase.embed(paths)
        rows = np.sort(np.unique(photos.vectors, axis=0, return_index=True)[1])
        found = duplicates.propose(
            photos.vectors, rows, np.zeros(len(photos), int), PixelReader(photos).thumbnails
        )
        first, second = originals[found.pairs.T]
        # The sets hold a few copies of their own, which must not be taught as different photos.
        agree = found.by_pixels[:, SIGNS.index("worst_part")] > np.arctanh(0.8)
        natural = (first != second) & agree & ~found.repeating & (not name.startswith("inspection/"))
        # Each planted photo weighs the same, although a long burst makes many pairs.
        weights.append(np.where(first == second, 2 / np.bincount(originals)[first].clip(min=2), ~natural))
        repeating.append(found.repeating)
        by_embedding.append(found.by_embedding), by_both.append(found.by_both), truth.append(first == second)
    truth, weights, repeating = map(np.concatenate, (truth, weights, repeating))
    return {
        "copy": logistic(np.vstack(by_both), truth, weights * ~repeating),
        # One false pair joins two whole groups of like patterns, so it is counted as three missed ones.
        "copy of a pattern": logistic(np.vstack(by_both), truth, weights * repeating * np.where(truth, 1, 3)),
        # The same where there are no pixels to check.
        "copy by embedding": logistic(np.vstack(by_embedding), truth, weights * np.where(truth, 1, 3)),
    }


def fit_faults(data, scratch):
    planted = [planting.with_faults(data, scratch, name, seed) for name in TUNING for seed in range(2)]
    signs = [fault_signs(planting.measured(photos)) for photos, _ in planted]
    truth = np.concatenate([faults for _, faults in planted])
    # A photo with an earlier fault is never asked about a later one.
    asked = {fault: ~np.isin(truth, FAULTS[:place]) for place, fault in enumerate(FAULTS)}
    # Black lines on white look the same however they are exposed. Teaching those would only blunt the model.
    brightness = [planting.measured(photos)["brightness"] for photos, _ in planted]
    unharmed = np.concatenate([values - np.median(values) < 0.1 for values in brightness])
    asked["blown out"] &= ~(unharmed & (truth == "blown out"))
    return {
        fault: logistic(np.vstack([one[fault] for one in signs])[rows], truth[rows] == fault)
        for fault, rows in asked.items()
    }


def fit_strays(data, scratch):
    planted = [planting.with_strays(data, name, TUNING, seed) for name in TUNING for seed in range(3)]
    signs = np.vstack([stray_signs(photos.vectors, np.full(len(photos), -1)) for photos, _ in planted])
    return {"stray": logistic(signs, np.concatenate([truth for _, truth in planted]))}


def fit_labels(data, scratch):
    """The probability above which listing a label gives the best mean F1."""
    embed_texts = functools.partial(text_vectors, encoder=load_encoder(None))
    cuts, scores = np.arange(0.2, 0.55, 0.05), []
    for name in planting.with_labels(data, TUNING):
        values, right = np.unique(labels(data, name), return_inverse=True)
        for seed in range(3):
            given, texts = planting.flipped(right, seed), label_texts("label", values)
            wrong = judge_labels(
                embedded(data, name).vectors, given, np.arange(len(given)), texts, embed_texts
            )[0]
            listed, truth = wrong > cuts[:, None], given != right
            scores.append(2 * (listed & truth).sum(axis=1) / (listed.sum(axis=1) + truth.sum()))
    return {"wrong label above": [round(float(cuts[np.mean(scores, axis=0).argmax()]), 2)]}


def main():
    parts = {"copies": fit_copies, "faults": fit_faults, "strays": fit_strays, "labels": fit_labels}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    for part in arguments.parts:
        models = parts[part](arguments.data, arguments.scratch)
        models = json.loads(FILE.read_text()) | models
        lines = (f"  {json.dumps(name)}: {json.dumps(model)}" for name, model in sorted(models.items()))
        FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
