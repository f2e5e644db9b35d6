"""Fit the model of evidence, and write its weights to src/eigenphrase/phrases/evidence.json.

python -m scripts.fit_evidence DATA

It learns from the model-labelled verdicts under benchmarks/ and from the public labels that
benchmarks/attributes.csv names, but never from a held-out set. It prints figures cross-validated by set.
"""

import argparse
import functools
import itertools
import json
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold
from sklearn.neural_network import MLPClassifier

from benchmarks.attributes import attributes, labels_of
from benchmarks.folds import held_out_sets
from benchmarks.verdicts import AxisVerdict, LabelVerdict, ShareVerdict, photo_id, read_verdicts
from eigenphrase import Embeddings
from eigenphrase.arrays import sigmoid, unit
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.gathering import gather
from eigenphrase.phrases import evidence
from eigenphrase.phrases.candidates import Candidates, find_candidates
from eigenphrase.phrases.copies import distinct_rows
from eigenphrase.phrases.matching import example_signs
from eigenphrase.phrases.names import name_scores
from eigenphrase.phrases.signs import PHOTO_SIGNS, Signs, ends, read_signs
from eigenphrase.phrases.theme import Naming, find_theme
from eigenphrase.vocabulary.terms import subjects
from eigenphrase.vocabulary.vectors import text_vectors

# The signs of a phrase that the photo model reads. With all of them it would learn the attributes by heart.
CONTEXT = (
    *("true axis", "subject", "own word", "rare", "two modes", "skew", "spread", "end size"),
    *("over rivals at top", "over mean name at top", "over mean name on average"),
)
HIDDEN, NETWORKS, FOLDS = 12, 3, 5
# A section's own offset is shrunk as if its sign had this spread; the other signs have a spread of one.
SECTION_SCALE = 2.5
# Only a sample of the other sets was judged: 100 photos of these, and 48 of the rest.
WHOLE = ("sets/", "wide/")
SAMPLED = dict.fromkeys(("states/weather", "states/solar-panel", "states/cooking", "audit/cifar10"), 100)
SAMPLED |= dict.fromkeys(("more-states/eyes", "more-states/traffic-light"), 100)
MOST_PHOTOS, PHOTOS_KEPT = 300, 48

Load = Callable[[str, int], Embeddings]
embed_texts = functools.partial(text_vectors, encoder=load_encoder())


@dataclass
class Examples:
    """Rows of signs, each with the probability that it is true, a weight, and the set that it came from."""

    signs: list[dict[str, float]] = field(default_factory=list)
    rest: list[tuple[float, float, str, str, str]] = field(default_factory=list)

    def add(
        self, signs: dict, target: float, weight: float, name: str, source: str, section: str = ""
    ) -> None:
        self.signs.append(signs)
        self.rest.append((target, weight, name, source, section))

    def columns(self) -> list[np.ndarray]:
        return [np.array(column) for column in zip(*self.rest, strict=True)]

    def table(self, names: list[str]) -> np.ndarray:
        return np.array([[row[name] for name in names] for row in self.signs])


class Lessons:
    def __init__(self, data: Path, load: Load) -> None:
        self.data, self.load, self.held_out = data, load, held_out_sets(data)
        self.axes, self.photos, self.labels, self.examples = (Examples() for _ in range(4))
        self.random = np.random.default_rng(0)

    def from_labels(self) -> None:
        """A group's label. This comes first, since the other lessons need a theme."""
        column = {term: place for place, term in enumerate(subjects())}
        groups = [
            (verdict, photos[row_of(verdict.photos)])
            for name, verdicts in self._by(LabelVerdict, lambda verdict: verdict.set)
            for photos, row_of in [self._photos(name, 0)]
            for verdict in verdicts
            if verdict.label in column
        ]
        for verdict, photos in groups:
            other, strangers = groups[self.random.integers(len(groups))]
            naming = Naming(name_scores(np.vstack([photos, strangers]), embed_texts))
            label, own = np.array([column[verdict.label]]), np.arange(len(photos))
            self.labels.add(
                _column(naming.signs(own, label), 0), verdict.showing / len(own), 1, verdict.set, "verdict"
            )
            # A true label, with photos of another set poured in: what a mixed set looks like.
            if (
                verdict.showing == len(own)
                and other.set != verdict.set
                and naming.shares[len(own) :, label].max() < 0.05
            ):
                kept = self.random.integers(2, len(own))
                rows = np.append(own[:kept], len(own) + np.arange(len(strangers))[kept:])
                self.labels.add(
                    _column(naming.signs(rows, label), 0), kept / len(rows), 2, verdict.set, "poured"
                )

    def from_labels_as_words(self) -> None:
        """Labels also show what a text looks like that fits a whole set, or none of it."""
        for name, verdicts in self._by(LabelVerdict, lambda verdict: verdict.set):
            photos, row_of = self._photos(name, 0)
            judged = np.concatenate([row_of(verdict.photos) for verdict in verdicts])
            rows = np.union1d(judged, self.random.permutation(len(photos))[:MOST_PHOTOS])
            signs = _signs_of_words(photos[rows], [verdict.label for verdict in verdicts])
            for place, verdict in enumerate(verdicts):
                own = np.searchsorted(rows, row_of(verdict.photos))
                for column in (place, place + len(verdicts)):
                    self._add_photos(signs, column, own, verdict.showing / 8, 0.05, name, "label")

    def from_axes(self) -> None:
        for photos, candidates, verdicts, judged in self._judged(AxisVerdict):
            signs = read_signs(photos, candidates, tuple(judged.transpose(1, 2, 0)))
            for place, (verdict, both_ends) in enumerate(zip(verdicts, judged, strict=True)):
                target = _chance_of_true(verdict.high_showing, verdict.low_showing)
                self.axes.add(
                    _column(signs.of_phrases, place), target, 1, verdict.set, "verdict", verdict.section
                )
                self._add_judged(signs, place, both_ends, verdict, 0.1)
                # The same verdict, for a set of only 8 to 24 photos.
                size = self.random.integers(2, 7)
                few = [
                    self.random.permutation(rows)[:size] for rows in (*both_ends, len(photos), len(photos))
                ]
                their_ends = tuple(np.arange(2 * size).reshape(2, -1, 1))
                small = read_signs(photos[np.concatenate(few)], candidates.take([place]), their_ends)
                self.axes.add(
                    _column(small.of_phrases, 0), target, 0.2, verdict.set, "small", verdict.section
                )

    def from_shares(self) -> None:
        for photos, candidates, verdicts, judged in self._judged(ShareVerdict):
            signs, as_words = read_signs(photos, candidates), _signs_of_words(photos, candidates.terms)
            for place, verdict in enumerate(verdicts):
                self._add_judged(signs, place, judged[place], verdict, 0.5)
                # As a user's own word too. The axis is true, so its ends are known as well.
                column = len(verdicts) + place
                self._add_judged(as_words, column, judged[place], verdict, 0.4)
                for end, target in zip(ends(signs.scores[:, [place]]), (0.95, 0.02), strict=True):
                    self._add_photos(as_words, column, end[:, 0], target, 0.3, verdict.set, "verdict")

    def from_attributes(self) -> None:
        for attribute in attributes():
            if attribute.set in self.held_out:
                continue
            found = self.load(attribute.set, 0)
            truth = attribute.truth(labels_of(self.data, attribute.set, found.paths))
            for source, rows, weight in self._mixtures(truth):
                signs, shown = _signs_of_words(found.vectors[rows], [attribute.text]), truth[rows]
                for column, (high, low) in enumerate(np.transpose(ends(signs.scores), (2, 0, 1))):
                    target = _chance_of_true(8 * shown[high].mean(), 8 * shown[low].mean())
                    self.axes.add(_column(signs.of_phrases, column), target, 0.08, attribute.set, source)
                    # Most photos are plain negatives: a weighted draw keeps the high ones.
                    ranks = (-signs.scores[:, column]).argsort().argsort()
                    chance = np.minimum(
                        PHOTOS_KEPT / 4 / (ranks + 1) + PHOTOS_KEPT / 2 / len(rows) + shown / 3, 1
                    )
                    kept = np.flatnonzero(self.random.random(len(rows)) < chance)
                    weights = weight / chance[kept] / max(len(rows), 100) * 100 / 8
                    self._add_photos(signs, column, kept, shown[kept], weights, attribute.set, source)

    def from_examples(self) -> None:
        """Two photos are alike if they share a class. Faces and COCO have overlapping labels, not classes."""
        for attribute in attributes():
            if attribute.set in (*self.held_out, "sets/faces", "sets/coco"):
                continue
            found = self.load(attribute.set, 0)
            truth = attribute.truth(labels_of(self.data, attribute.set, found.paths))
            # Users pick a clear example: here, one from the more typical half of its class.
            members, centred = np.flatnonzero(truth), found.vectors[:] - found.vectors[:].mean(axis=0)
            clear = members[
                np.argsort(-unit(centred[members]) @ centred[members].mean(axis=0))[: len(members) // 2]
            ]
            for source, rows, weight in self._mixtures(truth):
                for example in self.random.permutation(clear)[:2]:
                    if len(others := rows[rows != example]):
                        photos = found.vectors[others]
                        signs = example_signs(photos, found.vectors[[example]], photos)
                        for row in range(min(len(others), 100)):
                            own = {name: sign[row, 0] for name, sign in signs.items()}
                            self.examples.add(own, float(truth[others[row]]), weight, attribute.set, source)

    def _mixtures(self, truth: np.ndarray) -> Iterator[tuple[str, np.ndarray, float]]:
        """The set as it is, and with the thing absent, rare, in most photos, and in one of only a few."""
        yes, no = (self.random.permutation(np.flatnonzero(truth == value)) for value in (True, False))
        if len(yes) >= 4:
            yield "natural", self.random.permutation(len(truth))[:MOST_PHOTOS], 1
            yield "absent", no[:100], 0.25
            yield "rare", np.append(yes[: self.random.integers(1, 4)], no[-150:]), 0.4
            yield "common", np.append(yes[:60], no[: self.random.integers(min(len(yes), 60) // 2 + 1)]), 0.25
            yield "few", np.append(yes[: self.random.integers(3)], no[: self.random.integers(1, 12)]), 0.5

    def _judged(self, kind: type) -> Iterator[tuple[np.ndarray, Candidates, list, np.ndarray]]:
        """Each set's photos, its judged phrases that are still tried, their verdicts and (m, 2, 8) rows."""
        for (name, sample), verdicts in self._by(kind, lambda verdict: (verdict.set, verdict.sample)):
            photos, row_of = self._photos(name, sample)
            judged = np.array([[row_of(verdict.high), row_of(verdict.low)] for verdict in verdicts])
            rows = np.union1d(distinct_rows(photos)[0], judged)
            candidates = find_candidates(photos[rows], find_theme(photos, embed_texts), embed_texts)
            column = {(one.term, one.section or ""): place for place, one in enumerate(candidates.phrases)}
            if tried := [i for i, one in enumerate(verdicts) if (one.phrase, one.section) in column]:
                verdicts = [verdicts[i] for i in tried]
                columns = [column[verdict.phrase, verdict.section] for verdict in verdicts]
                yield photos[rows], candidates.take(columns), verdicts, np.searchsorted(rows, judged[tried])

    def _add_judged(
        self, signs: Signs, column: int, rows: np.ndarray, verdict: AxisVerdict, weight: float
    ) -> None:
        for part, showing in zip(rows, (verdict.high_showing, verdict.low_showing), strict=True):
            self._add_photos(
                signs, column, part, showing / 8, weight, verdict.set, "verdict", verdict.section
            )

    def _add_photos(self, signs: Signs, column: int, rows, targets, weights, *origin: str) -> None:
        of_photos = signs.yardstick.photo_signs(signs.scores[rows], signs.margins[:, rows])[:, :, column]
        context = _column(signs.of_phrases, column)
        for own, target, weight in zip(
            of_photos.T, *np.broadcast_arrays(targets, weights, rows)[:2], strict=True
        ):
            self.photos.add(
                context | dict(zip(PHOTO_SIGNS, own.tolist(), strict=True)), float(target), weight, *origin
            )

    def _by(self, kind: type, key: Callable) -> Iterator[tuple]:
        verdicts = [verdict for verdict in read_verdicts(kind) if verdict.set not in self.held_out]
        return ((value, list(same)) for value, same in itertools.groupby(sorted(verdicts, key=key), key))

    def _photos(self, name: str, sample: int) -> tuple[np.ndarray, Callable[[str], np.ndarray]]:
        found = self.load(name, sample)
        row = {photo_id(path, self.data / name): place for place, path in enumerate(found.paths)}
        return found.vectors[:], lambda ids: np.array([row[one] for one in ids.split()])


def _signs_of_words(photos: np.ndarray, words: list[str]) -> Signs:
    """Each word as it is, and then with a capital, which the vocabulary lacks and the model ignores."""
    both = [*words, *(word[0].upper() + word[1:] for word in words)]
    return read_signs(
        photos, find_candidates(photos, find_theme(photos, embed_texts), embed_texts, both, only_words=True)
    )


def _column(signs: dict, column: int) -> dict[str, float]:
    return {name: float(values[column]) for name, values in signs.items()}


def _chance_of_true(high_showing: float, low_showing: float) -> float:
    """A second look may count one photo more or less, so five and six of eight are not far apart."""
    return float(sigmoid(np.array([2.5 * (high_showing - 5.5), 2.5 * (2.5 - low_showing)])).prod())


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
    """The weights of the signs, and the offsets of the sections."""
    names, (targets, weights, sets, sources, sections) = list(examples.signs[0]), examples.columns()
    signs = expand(dict(zip(names, examples.table(names).T, strict=True)))
    names, table, known = (
        list(signs),
        np.column_stack(list(signs.values())),
        sorted(set(sections.tolist()) - {""}),
    )
    mean, spread = table.mean(axis=0), table.std(axis=0) + 1e-6
    table = np.hstack([(table - mean) / spread, SECTION_SCALE * (sections[:, None] == np.array(known, str))])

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
    slopes, offsets = model.coef_[0, : len(names)] / spread, model.coef_[0, len(names) :] * SECTION_SCALE
    fitted = dict(zip(names, slopes.tolist(), strict=True)) | {
        "intercept": model.intercept_[0] - slopes @ mean
    }
    return fitted, dict(zip(known, offsets.tolist(), strict=True))


def fit_network(examples: Examples) -> dict:
    """A few small networks side by side, which is one wider network that gives their mean log-odds."""
    targets, weights, _, _, sections = examples.columns()
    own = [name for name in examples.signs[0] if name not in PHOTO_SIGNS]
    signs = dict(zip([*own, *PHOTO_SIGNS], examples.table([*own, *PHOTO_SIGNS]).T, strict=True))
    signs |= (of_phrases := evidence.within_range({name: signs[name] for name in own}))
    signs["true axis"] = evidence.axis_log_odds(of_phrases, sections.tolist())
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


def fit(data: Path, load: Load) -> Lessons:
    """Each part is put to use at once, since the next one's signs depend on it."""
    lessons, weights = Lessons(data, load), evidence.weights()
    lessons.from_labels()
    weights["label"], _ = fit_linear(lessons.labels, 1, "Labels")
    lessons.from_axes()
    lessons.from_shares()
    lessons.from_attributes()
    lessons.from_labels_as_words()
    names = list(lessons.axes.signs[0])
    weights["ranges"] = dict(
        zip(names, np.quantile(lessons.axes.table(names), (0.005, 0.995), axis=0).T.tolist(), strict=True)
    )
    weights["axis"], weights["sections"] = fit_linear(lessons.axes, 0.1, "Axes", evidence.with_subject_terms)
    with warnings.catch_warnings(action="ignore"):  # that training stops early, which is meant
        weights["photo"] = fit_network(lessons.photos)
    lessons.from_examples()
    weights["example"], _ = fit_linear(lessons.examples, 1, "Likeness to an example")
    rounded = json.loads(json.dumps(weights), parse_float=lambda number: float(f"{float(number):.4g}"))
    lines = ",\n".join(f"{json.dumps(part)}: {json.dumps(values)}" for part, values in rounded.items())
    (Path(evidence.__file__).parent / evidence.FILE).write_text(f"{{\n{lines}\n}}\n")
    return lessons


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data

    @functools.cache
    def load(name: str, sample: int) -> Embeddings:
        return gather(data / name, None, sample or SAMPLED.get(name, "all" if name.startswith(WHOLE) else 48))

    fit(data, load)


if __name__ == "__main__":
    main()
