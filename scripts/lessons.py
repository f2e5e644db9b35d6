"""What the model of evidence learns from: the signs of judged phrases and photos, each with its answer."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks.attributes import attributes, labels_of
from benchmarks.folds import PACKAGED
from benchmarks.verdicts import AxisVerdict, LabelVerdict, ShareVerdict, photo_id, read_verdicts
from eigenphrase import Embeddings
from eigenphrase.arrays import sigmoid, unit
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.gathering import gather
from eigenphrase.phrases.candidates import Candidates, find_candidates
from eigenphrase.phrases.copies import distinct_rows
from eigenphrase.phrases.evidence import groups_of
from eigenphrase.phrases.matching import example_signs
from eigenphrase.phrases.measured import MEASURED, measured_scores, measured_signs, measurement_of
from eigenphrase.phrases.names import name_scores, shares_of_kinds
from eigenphrase.phrases.signs import PHOTO_SIGNS, Signs, ends, read_signs
from eigenphrase.phrases.theme import Naming, find_theme
from eigenphrase.vocabulary.terms import ancestors, subjects
from eigenphrase.vocabulary.vectors import text_vectors

# Only a sample of the other sets was judged: 100 photos of these, and 48 of the rest.
WHOLE = ("sets/", "wide/")
SAMPLED = dict.fromkeys(("states/weather", "states/solar-panel", "states/cooking", "audit/cifar10"), 100)
SAMPLED |= dict.fromkeys(("more-states/eyes", "more-states/traffic-light"), 100)
MOST_PHOTOS, PHOTOS_KEPT = 300, 48

_COLUMN = {term: place for place, term in enumerate(subjects())}

Load = Callable[[str, int], Embeddings]
embed_texts = functools.partial(text_vectors, encoder=load_encoder())


@dataclass
class Examples:
    """Rows of signs, each with the probability that it is true, a weight, and the set that it came from."""

    signs: list[dict[str, float]] = field(default_factory=list)
    rest: list[tuple[float, float, str, str]] = field(default_factory=list)
    groups: list[tuple[str, ...]] = field(default_factory=list)
    """Each row's section and term, or the like. Each of these gets an offset."""

    def add(self, signs: dict, target: float, weight: float, name: str, source: str, *groups: str) -> None:
        self.signs.append(signs)
        self.rest.append((target, weight, name, source))
        self.groups.append(groups)

    def columns(self) -> list[np.ndarray]:
        return [np.array(column) for column in zip(*self.rest, strict=True)]

    def table(self, names: list[str]) -> np.ndarray:
        return np.array([[row[name] for name in names] for row in self.signs])


class Lessons:
    def __init__(self, data: Path, load: Load, held_out: Sequence[str]) -> None:
        self.data, self.load, self.held_out = data, load, held_out
        self.high_ends, self.low_ends, self.measured = Examples(), Examples(), Examples()
        self.photos, self.labels, self.examples = Examples(), Examples(), Examples()
        self.random = np.random.default_rng(0)

    def from_labels(self) -> None:
        """A group's theme. This comes first, since the other lessons need one."""
        groups = [
            (verdict, name_scores(photos[row_of(verdict.photos)], embed_texts))
            for name, verdicts in self._by(LabelVerdict, lambda verdict: verdict.set)
            for photos, row_of in [self._photos(name, 0)]
            for verdict in verdicts
            if verdict.label in subjects()
        ]
        for verdict, names in groups:
            target = {"yes": 1, "no": 0}.get(verdict.title, verdict.showing >= 7 / 8 * len(names))
            self._add_label(names, verdict.label, target, verdict.set, "verdict")

        # Two groups poured together: what a mixed set looks like, and one of cats and dogs.
        whole = [
            (verdict, names) for verdict, names in groups if verdict.showing == 8 and verdict.title != "no"
        ]
        for verdict, names in whole:
            above = ancestors(verdict.label) - {verdict.label}
            others = [
                (other, strangers)
                for other, strangers in whole
                if other.label not in above and verdict.label not in ancestors(other.label)
                if other.photos != verdict.photos
            ]
            for choice in (others, [one for one in others if above & ancestors(one[0].label)]):
                if not choice:
                    continue
                other, strangers = choice[self.random.integers(len(choice))]
                kept = self.random.integers(2, 8)
                poured = np.vstack([names[:kept], strangers[kept:]])
                if shares_of_kinds(strangers)[:, _COLUMN[verdict.label]].mean() < 0.2:
                    self._add_label(poured, verdict.label, kept == 7, verdict.set, "poured")
                if common := above & ancestors(other.label):
                    nearest = max(sorted(common), key=lambda term: len(ancestors(term)))
                    self._add_label(poured, nearest, 1, verdict.set, "poured")

    def _add_label(self, names: np.ndarray, label: str, target: float, name: str, source: str) -> None:
        signs = Naming(names).signs(np.arange(len(names)), np.array([_COLUMN[label]]))
        self.labels.add(_column(signs, 0), float(target), 1, name, source, subjects()[label].kind)

    def from_labels_as_words(self) -> None:
        """Labels also show what a text looks like that fits a whole set, or none of it."""
        for name, verdicts in self._by(LabelVerdict, lambda verdict: verdict.set):
            verdicts = [verdict for verdict in verdicts if not verdict.title]  # those that `cluster` gave
            if not verdicts:
                continue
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
                showing = verdict.high_showing, verdict.low_showing
                self._add_axis(signs, place, showing, 1, verdict.set, "verdict", *_groups(verdict))
                self._add_judged(signs, place, both_ends, verdict, 0.1)
                # The same verdict, for a set of only 8 to 24 photos.
                size = self.random.integers(2, 7)
                few = [
                    self.random.permutation(rows)[:size] for rows in (*both_ends, len(photos), len(photos))
                ]
                their_ends = tuple(np.arange(2 * size).reshape(2, -1, 1))
                small = read_signs(photos[np.concatenate(few)], candidates.take([place]), their_ends)
                self._add_axis(small, 0, showing, 0.2, verdict.set, "small", *_groups(verdict))

    def from_measured(self) -> None:
        axis_of = {one.high: axis for axis, one in MEASURED.items()}
        for (name, sample), verdicts in self._by(AxisVerdict, lambda verdict: (verdict.set, verdict.sample)):
            found, row_of = self.load(name, sample), self._photos(name, sample)[1]
            for verdict in verdicts:
                if verdict.section == "measured" and (axis := axis_of.get(verdict.phrase)):
                    scores = measured_scores(found.measurements, [axis], len(found.paths))
                    signs = measured_signs(scores[row_of(verdict.high)], scores[row_of(verdict.low)], [axis])
                    target = np.prod(_chances(verdict.high_showing, verdict.low_showing))
                    self.measured.add(_column(signs, 0), target, 1, name, "verdict", measurement_of(axis))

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
                    showing = 8 * shown[high].mean(), 8 * shown[low].mean()
                    self._add_axis(signs, column, showing, 0.08, attribute.set, source)
                    # Most photos are plain negatives: a weighted draw keeps the high ones.
                    ranks = (-signs.scores[:, column]).argsort().argsort()
                    chance = np.minimum(
                        PHOTOS_KEPT / 4 / (ranks + 1) + PHOTOS_KEPT / 2 / len(rows) + shown / 3, 1
                    )
                    kept = np.flatnonzero(self.random.random(len(rows)) < chance)
                    weights = weight / chance[kept] / max(len(rows), 100) * 100 / 8
                    weights *= 2 if source == "natural" else 1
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

    def _add_axis(self, signs: Signs, column: int, showing: tuple, weight: float, *origin: str) -> None:
        own, (high, low) = _column(signs.of_phrases, column), _chances(*showing)
        self.high_ends.add(own, high, weight, *origin)
        self.low_ends.add(own, low, weight * high, *origin)

    def _add_judged(
        self, signs: Signs, column: int, rows: np.ndarray, verdict: AxisVerdict, weight: float
    ) -> None:
        for part, showing in zip(rows, (verdict.high_showing, verdict.low_showing), strict=True):
            self._add_photos(
                signs, column, part, showing / 8, weight, verdict.set, "verdict", *_groups(verdict)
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
        verdicts = [verdict for verdict in read_verdicts(kind) if self._is_lesson(verdict.set)]
        return ((value, list(same)) for value, same in itertools.groupby(sorted(verdicts, key=key), key))

    def _is_lesson(self, name: str) -> bool:
        return name not in self.held_out and not name.startswith(f"{PACKAGED}/")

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


def _groups(verdict: AxisVerdict) -> tuple[str, ...]:
    return groups_of(verdict.phrase, verdict.section)


def _column(signs: dict, column: int) -> dict[str, float]:
    return {name: float(values[column]) for name, values in signs.items()}


def _chances(high_showing: float, low_showing: float) -> list[float]:
    """That each end passes. A second look may count one more or less, so five and six are not far apart."""
    return sigmoid(np.array([2.5 * (high_showing - 5.5), 2.5 * (2.5 - low_showing)])).tolist()


def loader(data: Path) -> Load:
    @functools.cache
    def load(name: str, sample: int) -> Embeddings:
        return gather(data / name, None, sample or SAMPLED.get(name, "all" if name.startswith(WHOLE) else 48))

    return load
