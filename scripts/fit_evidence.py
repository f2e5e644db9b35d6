"""Fit the model of evidence, and write its weights to src/eigenphrase/phrases/evidence.json.

python -m scripts.fit_evidence DATA

It learns from the model-labelled verdicts under benchmarks/ and from the public labels that
benchmarks/attributes.csv names. It prints figures cross-validated by set.
"""

import argparse
import contextlib
import itertools
import json
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.folds import wide_folds
from eigenphrase.phrases import evidence
from eigenphrase.phrases.signs import PHOTO_SIGNS
from scripts.lessons import Examples, Lessons, Load, loader

# The signs of a phrase that the photo model reads. With all of them it would learn the attributes by heart.
CONTEXT = (
    *("true axis", "subject", "own word", "rare", "two modes", "skew", "spread", "end size"),
    *("over rivals at top", "over mean name at top", "over mean name on average"),
)
HIDDEN, NETWORKS, FOLDS = 12, 3, 5
# A group's own offset is shrunk as if its sign had this spread; the other signs have a spread of one.
GROUP_SCALE = 2.5


def _fit_soft(model, table: np.ndarray, targets: np.ndarray, weights: np.ndarray):
    """Each row counts as true with its target's probability, and as false with the rest."""
    both = np.concatenate([weights * targets, weights * (1 - targets)])
    used = both > 1e-6
    return model.fit(
        np.vstack([table, table])[used], np.repeat([1, 0], len(table))[used], sample_weight=both[used]
    )


def fit_linear(
    examples: Examples, strength: float, title: str, expand: Callable = dict
) -> tuple[dict[str, float], dict[str, float]]:
    """The weights of the signs, and the offsets of the groups."""
    names, (targets, weights, sets, sources) = list(examples.signs[0]), examples.columns()
    signs = expand(dict(zip(names, examples.table(names).T, strict=True)))
    names, table = list(signs), np.column_stack(list(signs.values()))
    mean, spread, groups = table.mean(axis=0), table.std(axis=0) + 1e-6, MultiLabelBinarizer()
    table = np.hstack([(table - mean) / spread, GROUP_SCALE * groups.fit_transform(examples.groups)])

    def fit(rows: np.ndarray | slice) -> LogisticRegression:
        return _fit_soft(
            LogisticRegression(C=strength, max_iter=1000), table[rows], targets[rows], weights[rows]
        )

    unseen = np.zeros(len(table))
    for train, test in GroupKFold(FOLDS).split(table, groups=sets):
        unseen[test] = fit(train).predict_proba(table[test])[:, 1]
    reported = sources == ("verdict" if "verdict" in sources else "natural")
    _report(title, unseen[reported], targets[reported])
    model = fit(slice(None))
    slopes, offsets = model.coef_[0, : len(names)] / spread, model.coef_[0, len(names) :] * GROUP_SCALE
    fitted = dict(zip(names, slopes.tolist(), strict=True)) | {
        "intercept": model.intercept_[0] - slopes @ mean
    }
    return fitted, dict(zip(groups.classes_, offsets.tolist(), strict=True))


def fit_network(examples: Examples) -> dict:
    """A few small networks side by side, which is one wider network that gives their mean log-odds."""
    targets, weights, _, _ = examples.columns()
    own = [name for name in examples.signs[0] if name not in PHOTO_SIGNS]
    signs = dict(zip([*own, *PHOTO_SIGNS], examples.table([*own, *PHOTO_SIGNS]).T, strict=True))
    signs |= (of_phrases := evidence.within_range({name: signs[name] for name in own}))
    signs["true axis"] = evidence.axis_log_odds(of_phrases, examples.groups)
    table = np.column_stack([signs[name] for name in (*PHOTO_SIGNS, *CONTEXT)])
    ranges = np.quantile(table, (0.002, 0.998), axis=0)
    table = table.clip(*ranges)
    mean, spread = table.mean(axis=0), table.std(axis=0) + 1e-6
    networks = [
        _fit_soft(
            MLPClassifier(
                [HIDDEN], alpha=0.5, batch_size=512, learning_rate_init=0.004, max_iter=15, random_state=seed
            ),
            ((table - mean) / spread).astype(np.float32),
            targets,
            weights / weights.mean(),
        )
        for seed in range(NETWORKS)
    ]
    first = np.hstack([network.coefs_[0] for network in networks]) / spread[:, None]
    return {
        "photo": first[: len(PHOTO_SIGNS)].tolist(),
        "ranges": ranges[:, : len(PHOTO_SIGNS)].tolist(),
        "phrase signs": CONTEXT,
        "phrase": first[len(PHOTO_SIGNS) :].tolist(),
        "hidden intercepts": (
            np.hstack([network.intercepts_[0] for network in networks]) - mean @ first
        ).tolist(),
        "output": (np.vstack([network.coefs_[1] for network in networks])[:, 0] / NETWORKS).tolist(),
        "intercept": float(np.mean([network.intercepts_[1] for network in networks])),
    }


def _report(title: str, probabilities: np.ndarray, targets: np.ndarray) -> None:
    true = targets > 0.5
    print(f"{title}: {len(true):,} cases, AUC {roc_auc_score(true, probabilities):.3f} by folds of sets")
    for low, high in itertools.pairwise((0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 1)):
        if (within := (probabilities > low) & (probabilities <= high)).any():
            print(f"  given {low:.1f} to {high:.1f}: {true[within].mean():.0%} of {within.sum()} true")


def fit_axes(lessons: Lessons) -> None:
    weights, names = evidence.weights(), list(lessons.high_ends.signs[0])
    ranges = np.quantile(lessons.high_ends.table(names), (0.005, 0.995), axis=0)
    weights["ranges"] = dict(zip(names, ranges.T.tolist(), strict=True))
    weights["high end"] = fit_linear(lessons.high_ends, 0.05, "High ends", evidence.with_subject_terms)
    weights["low end"] = fit_linear(lessons.low_ends, 0.05, "Low ends", evidence.with_subject_terms)
    weights["measured"] = fit_linear(lessons.measured, 0.3, "Measured axes")


def fit(data: Path, load: Load, held_out: Sequence[str] = ()) -> Lessons:
    """Replace the weights in memory. Each part is put to use at once, since the next one depends on it."""
    lessons, weights = Lessons(data, load, held_out), evidence.weights()
    lessons.from_labels()
    weights["theme"] = fit_linear(lessons.labels, 0.3, "Themes")
    lessons.from_axes()
    lessons.from_measured()
    lessons.from_shares()
    lessons.from_attributes()
    lessons.from_labels_as_words()
    fit_axes(lessons)
    with warnings.catch_warnings(action="ignore"):  # that training stops early, which is meant
        weights["photo"] = fit_network(lessons.photos)
    lessons.from_examples()
    weights["example"], _ = fit_linear(lessons.examples, 1, "Likeness to an example")
    return lessons


def unseen_wide_sets(data: Path) -> Iterator[str]:
    """Each wide set in turn, while the weights in memory are fitted without its fold."""
    load = loader(data)
    for fold in wide_folds(data):
        with contextlib.redirect_stdout(None):
            fit(data, load, fold)
        yield from fold
    evidence.weights.cache_clear()


def write_weights() -> None:
    rounded = json.loads(json.dumps(evidence.weights()), parse_float=lambda text: float(f"{float(text):.4g}"))
    lines = ",\n".join(f"{json.dumps(part)}: {json.dumps(values)}" for part, values in rounded.items())
    (Path(evidence.__file__).parent / evidence.FILE).write_text(f"{{\n{lines}\n}}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    fit(data, loader(data))
    write_weights()


if __name__ == "__main__":
    main()
