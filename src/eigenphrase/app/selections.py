"""Filters, the photos that pass them, and the phrases of those photos with the user's corrections."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import msgspec
import numpy as np

from eigenphrase.api.describe import describe_embeddings
from eigenphrase.api.refine import nearest_photos, sharpen
from eigenphrase.app.jobs import Memo
from eigenphrase.app.library import Library
from eigenphrase.arrays import Indices, Mask, Vector
from eigenphrase.collection.selection import column_named, meeting
from eigenphrase.errors import InputError
from eigenphrase.results.audit import KINDS
from eigenphrase.results.clustering import Cluster
from eigenphrase.results.description import Description, Scale

PHRASES = 7
SIGNS = ("=", "!=", "<", ">")
_NEAREST, _BORDERLINE = 100, 24


class Filter(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: Literal["phrase", "text", "value", "condition", "group", "finding", "like"]
    value: str
    column: str = ""
    side: Literal["with", "without", "borderline"] = "with"
    """Of a phrase or a text."""


Filters = tuple[Filter, ...]


@dataclass(frozen=True, eq=False)
class Phrase:
    """Its arrays have a place for every photo of the collection."""

    text: str
    kind: str
    """"phrase" or "measured", or what the user did: "added", "named" or "sharpened"."""
    scores: Vector
    shown: Mask
    counts: bool = True
    """False for a matter of degree."""
    is_unsure: bool = False


class Selections:
    """A filter applies to what the filters before it have left, and its photos come in its own order."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._descriptions = Memo(6)
        self.forget()

    def forget(self) -> None:
        """Call it when the user has changed the phrases."""
        self._rows, self._taught = Memo(64), Memo(64)

    def rows(self, filters: Filters) -> Indices:
        if not filters:
            return np.arange(len(self._library.photos))
        return self._rows.get(filters, lambda: self._filtered(filters[:-1], filters[-1]))

    def description(self, filters: Filters) -> Description:
        library, edits = self._library, self._library.notes.read("phrases")
        added, dropped = ([text for text in edits if edits[text] == edit] for edit in ("added", "dropped"))
        rows = np.sort(self.rows(filters))

        def describe() -> Description:
            photos = library.photos if len(rows) == len(library.photos) else library.photos.subset(rows)
            return describe_embeddings(
                photos, library.encoder, PHRASES + len(added), axes=added, exclude=dropped
            )

        return self._descriptions.get((rows.tobytes(), *added, None, *dropped), describe)

    def phrases(self, filters: Filters) -> list[Phrase]:
        """Those of `description`, and then the ones that the user has named or sharpened."""
        notes, phrases = self._library.notes, {one.text: one for one in self._described(filters)}
        edits = notes.read("phrases")
        for text in (*self.named(), *notes.read("sharpened")):
            if edits.get(text) != "dropped":
                phrases[text] = self._whole(text)
        return list(phrases.values())

    def named(self) -> dict[str, Scale]:
        """The axes that the user has named. A direction means something to one model only."""
        stored = self._library.notes.read("named", self._library.photos.backbone.fingerprint)
        return {text: Scale(**{k: np.float32(v) for k, v in scale.items()}) for text, scale in stored.items()}  # type: ignore[arg-type]

    def group(self, place: str) -> Cluster:
        """From its places in the tree, such as "2.0"."""
        node: Any = self._library.clustering()
        try:
            for step in place.split("."):
                node = node.clusters[int(step)]
        except (ValueError, IndexError):
            raise InputError("that group is gone, since the photos have changed") from None
        assert isinstance(node, Cluster)
        return node

    def _filtered(self, before: Filters, last: Filter) -> Indices:
        rows, library = self.rows(before), self._library
        if last.kind in ("phrase", "text"):
            phrase = self._phrase(before, last)
            order = rows[np.argsort(-phrase.scores[rows], kind="stable")]
            showing, lacking = order[phrase.shown[order]], order[~phrase.shown[order]]
            if last.side == "borderline":
                return np.concatenate([showing[-_BORDERLINE:], lacking[:_BORDERLINE]])
            return showing if last.side == "with" else lacking[::-1]
        if last.kind == "value":
            values, codes = library.values(last.column) if last.column in library.columns else ([], rows)
            return rows[codes[rows] == values.index(last.value)] if last.value in values else rows[:0]
        if last.kind == "condition":
            column = library.columns[column_named(last.column, library.columns)]
            sign, _, typed = last.value.partition(" ")
            if sign not in SIGNS:
                raise InputError(f"a condition starts with one of {' '.join(SIGNS)}")
            return rows[meeting({last.column: column}, last.column, sign, [typed.strip()])[rows]]
        found = self._listed(last)
        return found[np.isin(found, rows)]

    def _listed(self, by: Filter) -> Indices:
        if by.kind == "group":
            return self.group(by.value).rows
        if by.kind == "finding" and by.value in KINDS:
            return np.array(list(dict.fromkeys(self._library.audit().rows(by.value).tolist())), np.intp)
        if by.kind == "like" and by.value.isdecimal() and self._library.key(row := int(by.value)):
            return np.append(row, nearest_photos(self._library.photos, row, _NEAREST))
        raise InputError(f"there is no filter {by.value!r}")

    def _phrase(self, before: Filters, by: Filter) -> Phrase:
        """A phrase of the sidebar keeps the meaning that it had there, so its count is the one shown."""
        if by.kind == "phrase" and len(self.rows(before)):
            with suppress(InputError, StopIteration):  # the filters before it have changed
                return next(one for one in self.phrases(before) if one.text == by.value)
        return self._whole(by.value)

    def _described(self, filters: Filters) -> list[Phrase]:
        description, rows = self.description(filters), np.sort(self.rows(filters))
        edits, shape = self._library.notes.read("phrases"), (len(description.axes), len(self._library.photos))
        scores, shown = np.zeros(shape, np.float32), np.zeros(shape, bool)
        scores[:, rows], shown[:, rows] = description.scores.T, description.shown.T
        return [
            Phrase(
                axis.phrase,
                edits.get(axis.phrase, axis.kind),
                scores[n],
                shown[n],
                counts=axis.share is not None,
                is_unsure=axis.is_unsure and axis.phrase not in edits,
            )
            for n, axis in enumerate(description.axes)
        ]

    def _whole(self, text: str) -> Phrase:
        """Any text over the whole collection, with the marks that have been applied to it."""

        def judge() -> Phrase:
            library, phrase = self._library, self._unsharpened(text)
            if text not in library.notes.read("sharpened") or not (marks := self.marks(text)):
                return phrase
            scores, shown = sharpen(library.photos, phrase.scores, phrase.shown, marks, library.encoder)
            return replace(phrase, kind="sharpened", scores=scores, shown=shown, counts=True, is_unsure=False)

        return self._taught.get(text, judge)

    def _unsharpened(self, text: str) -> Phrase:
        library = self._library
        if scale := self.named().get(text):
            scores = scale.standardise(library.photos)[:, 0]
            return Phrase(text, "named", scores, scores >= scale.shown_above[0], counts=False)
        if text in library.notes.read("sharpened"):
            with suppress(InputError, StopIteration):  # it is then found like any typed text
                return next(phrase for phrase in self._described(()) if phrase.text == text)
        matches = library.find(text)
        shown = np.zeros(len(library.photos), bool)
        shown[matches.rows] = True
        return Phrase(text, "phrase", matches.probabilities, shown)

    def marks(self, text: str) -> dict[int, bool]:
        return {row: bool(mark) for row, mark in self._library.by_row("marks", text).items()}
