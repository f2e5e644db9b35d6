"""`audit`: what is wrong with a data set."""

import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenphrase.api.dataset import NO_MEASUREMENTS, PixelReader, gather_with_columns, probability
from eigenphrase.api.describe import read_words
from eigenphrase.arrays import EmbedTexts, Indices, Mask, Vector
from eigenphrase.auditing.duplicates import Links, find_copies
from eigenphrase.auditing.faults import FAULTS, find_faults
from eigenphrase.auditing.groups import Group, components, find_leaks, list_groups
from eigenphrase.auditing.label_names import label_texts
from eigenphrase.auditing.labels import FEWEST_OF_A_LABEL, find_wrong_labels
from eigenphrase.auditing.neighbours import spread_rows
from eigenphrase.auditing.outcomes import encode
from eigenphrase.auditing.shortcuts import SAMPLE, find_shortcuts
from eigenphrase.auditing.strays import FEWEST_PHOTOS, find_strays, name_strays
from eigenphrase.collection.columns import Columns, take
from eigenphrase.collection.folder_names import folder_columns
from eigenphrase.collection.selection import column_named
from eigenphrase.encoders.embeddings import Embeddings, SomeRows
from eigenphrase.encoders.loading import ModelLike
from eigenphrase.files import StrPath
from eigenphrase.gathering import Photos
from eigenphrase.phrases.technical import quality_scores
from eigenphrase.results.audit import Audit, Duplicates, Fault, Leak, Shortcut, Stray, WrongLabel
from eigenphrase.vocabulary.vectors import text_vectors

_STAGES = (r"train|fit", r"val|dev", r"test|hold")


@dataclass(frozen=True, eq=False)
class _Column:
    name: str
    values: list[Any]
    codes: Indices
    """Each photo's place in `values`, or -1."""

    def text(self, row: int) -> str:
        return str(self.values[self.codes[row]])


def audit(
    photos: Photos,
    *,
    label: str | None = None,
    split: str | None = None,
    words: StrPath | Iterable[str] = (),
    model: ModelLike = None,
) -> Audit:
    """The duplicates, leaks, wrong labels, strays, faults and shortcuts among all of `photos`.

    `label` and `split` name columns; by default those so called, which folders such as train/cat/ give.
    `words` are terms to try as shortcuts beside the vocabulary. No file is changed.
    """
    words = read_words(words)
    embeddings, encoder = gather_with_columns(photos, [label, split], model)
    embed_texts, pixels = functools.partial(text_vectors, encoder=encoder), PixelReader(embeddings)
    labels, splits = _column(embeddings, label, "label"), _in_stages(_column(embeddings, split, "split"))
    count, paths, vectors = len(embeddings), embeddings.paths, embeddings.vectors

    links = _apart_from_boxes(find_copies(vectors, splits.codes, pixels.thumbnails), embeddings.columns)
    groups, measurements = list_groups(count, links), pixels.measurements(np.arange(count))
    faults = () if measurements is None else _faults(paths, measurements)

    # What follows judges what the photos show, so copies count once and spoilt photos have no say.
    sound = np.ones(count, bool)
    sound[[one.row for one in faults]] = False
    firsts = _stand_ins(components(count, links.pairs), sound)
    judged = np.flatnonzero((firsts == np.arange(count)) & sound)
    strays = _strays(embeddings, judged, firsts, sound, labels, embed_texts)
    sound[[one.row for one in strays]] = False
    wrong = _wrong_labels(embeddings, labels, links, sound, embed_texts)
    sound[[one.row for one in wrong]] = False
    shortcuts = _shortcuts(embeddings, labels, firsts, measurements, embed_texts, words)

    sizes = np.zeros(count) if measurements is None else np.nan_to_num(measurements["size"])
    return Audit(
        tuple(_duplicates(group, paths, splits.codes, sound, sizes) for group in groups),
        tuple(
            Leak(
                paths[row],
                paths[copy],
                splits.text(row),
                splits.text(copy),
                probability(odds),
                row,
                copy,
            )
            for row, copy, odds in find_leaks(vectors, groups, links, splits.codes)
        ),
        wrong,
        strays,
        faults,
        shortcuts,
        _unchecked(labels, splits, len(judged), measurements),
        _notes(pixels, links),
        embeddings,
    )


def _column(embeddings: Embeddings, typed: str | None, default: str) -> _Column:
    columns = embeddings.columns or folder_columns(embeddings.paths)  # version-1 files have only their paths
    if typed is None:
        typed = next(
            (name for name in (default, *columns) if name in columns and name.casefold() == default), None
        )
    if typed is None:
        return _Column(default, [], np.full(len(embeddings), -1))
    name = column_named(typed, columns)
    return _Column(name, *encode(columns[name]))


def _in_stages(splits: _Column) -> _Column:
    """Training first, then validation, then testing. Of splits with other names, the larger comes first."""
    sizes = np.bincount(splits.codes + 1, minlength=len(splits.values) + 1)[1:]
    stages = [
        next((stage for stage, word in enumerate(_STAGES) if re.search(word, str(value), re.IGNORECASE)), 0.5)
        for value in splits.values
    ]
    order = np.lexsort((-sizes, np.array(stages)))
    return _Column(
        splits.name, [splits.values[code] for code in order], np.append(np.argsort(order), -1)[splits.codes]
    )


def _apart_from_boxes(links: Links, columns: Columns) -> Links:
    """Two boxes of one photo may overlap a good deal without either being a mistake."""
    if "photo" not in columns:
        return links
    first, second = columns["photo"][links.pairs.T]
    return links.only((first != second) | (first == "") | np.isinf(links.odds))


def _stand_ins(groups: Indices, sound: Mask) -> Indices:
    """For each photo, the first sound one of its group, or else the first."""
    stand_in, rows = np.arange(len(groups)), np.flatnonzero(sound)
    numbers, firsts = np.unique(groups[rows], return_index=True)
    stand_in[numbers] = rows[firsts]
    return stand_in[groups]


def _duplicates(
    group: Group, paths: Sequence[str], splits: Indices, sound: Mask, sizes: Vector
) -> Duplicates:
    """The one to keep is sound, in the earliest split, and the largest."""
    rows = group.rows[np.lexsort((-sizes[group.rows], splits[group.rows], ~sound[group.rows]))].tolist()
    return Duplicates(tuple(paths[row] for row in rows), group.kind, probability(group.odds), tuple(rows))


def _faults(paths: Sequence[str], measurements: Columns) -> tuple[Fault, ...]:
    found = zip(*(values.tolist() for values in find_faults(measurements)), strict=True)
    return tuple(Fault(paths[row], FAULTS[kind], probability(odds), row) for row, kind, odds in found)


def _strays(
    embeddings: Embeddings,
    judged: Indices,
    firsts: Indices,
    sound: Mask,
    labels: _Column,
    embed_texts: EmbedTexts,
) -> tuple[Stray, ...]:
    if len(judged) < FEWEST_PHOTOS:
        return ()
    odds = np.full(len(firsts), -np.inf)
    odds[judged] = find_strays(SomeRows(embeddings.vectors, judged), labels.codes[judged])
    odds = np.where(sound, odds[firsts], -np.inf)
    rows = np.argsort(-odds, kind="stable")[: np.count_nonzero(odds > 0)]
    if not len(rows):
        return ()
    usual = judged[odds[judged] <= 0]
    names, among = name_strays(
        SomeRows(embeddings.vectors, rows),
        embeddings.vectors[usual[spread_rows(len(usual), 1000)]],
        embed_texts,
    )
    return tuple(
        Stray(embeddings.paths[row], name, among, probability(odds[row]), row)
        for row, name in zip(rows.tolist(), names, strict=True)
    )


def _wrong_labels(
    embeddings: Embeddings, labels: _Column, links: Links, sound: Mask, embed_texts: EmbedTexts
) -> tuple[WrongLabel, ...]:
    if len(labels.values) < 2:
        return ()
    paths, same_picture = embeddings.paths, components(len(embeddings), links.pairs[links.same_picture])
    texts = label_texts(labels.name, labels.values)
    return tuple(
        WrongLabel(
            paths[one.row],
            labels.values[labels.codes[one.row]],
            labels.values[one.suggested],
            round(one.probability, 4),
            paths[one.example] if same_picture[one.example] == same_picture[one.row] else None,
            one.row,
            one.example,
        )
        for one in find_wrong_labels(
            embeddings.vectors, labels.codes, same_picture, sound, texts, embed_texts
        )
    )


def _shortcuts(
    embeddings: Embeddings,
    labels: _Column,
    firsts: Indices,
    measurements: Columns | None,
    embed_texts: EmbedTexts,
    words: Sequence[str],
) -> tuple[Shortcut, ...]:
    if not _can_learn(labels):
        return ()
    rows = np.flatnonzero((firsts == np.arange(len(firsts))) & (labels.codes >= 0))
    rows = rows[spread_rows(len(rows), SAMPLE)]
    qualities = None if measurements is None else quality_scores(take(measurements, rows))
    texts = label_texts(labels.name, labels.values)
    return tuple(
        Shortcut(
            labels.values[one.label],
            one.condition.phrase,
            one.condition.kind,
            one.condition.detail,
            round(one.rate, 4),
            round(one.base_rate, 4),
            one.p_value,
            tuple(rows[one.examples].tolist()),
            tuple(rows[one.others].tolist()),
        )
        for one in find_shortcuts(
            embeddings.vectors[rows], labels.codes[rows], texts, qualities, embed_texts, words
        )
    )


def _can_learn(labels: _Column) -> bool:
    return int((np.bincount(labels.codes[labels.codes >= 0]) >= FEWEST_OF_A_LABEL).sum()) >= 2


def _unchecked(
    labels: _Column, splits: _Column, distinct: int, measurements: Columns | None
) -> dict[str, str]:
    unchecked = {}
    if len(splits.values) < 2:
        unchecked["leaks"] = "there is only one split" if splits.values else "there are no splits"
    if not _can_learn(labels):
        few = f"no two labels have {FEWEST_OF_A_LABEL} photos each"
        unchecked["labels"] = unchecked["shortcuts"] = few if labels.values else "there are no labels"
    if distinct < FEWEST_PHOTOS:
        unchecked["strays"] = f"it takes {FEWEST_PHOTOS} distinct photos"
    if measurements is None:
        unchecked["faults"] = NO_MEASUREMENTS
    return unchecked


def _notes(pixels: PixelReader, links: Links) -> tuple[str, ...]:
    if pixels.has_photos and links.confirmed.all():
        return ()
    gone = "Some photos" if pixels.has_photos else "The photos"
    return (
        f"{gone} are gone, so their duplicates rest on the embeddings alone: "
        "many edited copies are missed, and look-alikes may be listed.",
    )
