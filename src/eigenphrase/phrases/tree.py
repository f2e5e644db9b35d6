"""A tree of named groups (Textual-PCA §4): embeddings propose the splits, and words decide which stand."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice

import numpy as np

from eigenphrase.arrays import EmbedTexts, Indices, Matrix
from eigenphrase.phrases.grouping import PLAINLY_APART, Cells, silhouettes
from eigenphrase.phrases.labels import OTHER, Label, label_siblings
from eigenphrase.phrases.names import name_scores
from eigenphrase.phrases.theme import Naming, Theme
from eigenphrase.vocabulary.terms import ancestors, subjects

_MOST_GROUPS, _MOST_PARTS = 16, 8
_SMALLEST, _SMALLEST_SHARE = 5, 1 / 150
_PHOTOS_READ = 300
_WELL_NAMED = 0.75

_Labelled = list[tuple[Indices, Label]]


@dataclass(frozen=True, eq=False)
class Group:
    cells: Indices
    theme: Theme
    label: str
    parts: tuple["Group", ...]


def grow_tree(cells: Cells, theme: Theme, embed_texts: EmbedTexts, count: int | None, depth: int) -> Group:
    """The whole collection, in `count` parts or a number that suits it, with up to `depth` levels below."""
    return _Grower(cells, theme, embed_texts).root(count, depth)


class _Grower:
    def __init__(self, cells: Cells, theme: Theme, embed_texts: EmbedTexts) -> None:
        self._cells, self._embed_texts = cells, embed_texts
        self._smallest_group = min(_SMALLEST, max(2, len(cells.photos) // 8))
        self._smallest_part = max(_SMALLEST, _SMALLEST_SHARE * len(cells.photos))
        self._naming = Naming(name_scores(cells.photos, embed_texts))
        self._themes = {np.arange(len(cells)).tobytes(): theme}

    def root(self, count: int | None, depth: int) -> Group:
        whole = np.arange(len(self._cells))
        label = Label(self._theme(whole).name)
        parts = self._numbered(self._cells.divide(whole, count), label) if count else self._top(whole, label)
        groups = tuple(self._grow(*part, depth - 1) for part in parts or [(whole, label)])
        return Group(whole, self._theme(whole), str(label), groups)

    def _top(self, whole: Indices, label: Label) -> _Labelled:
        divisions = list(islice(self._cells.divisions(whole, self._smallest_group), _MOST_GROUPS - 1))
        if not divisions:
            return []
        parts = [part for group in self._cells.most_natural(divisions) for part in self._unmixed(group)]
        theme = self._theme(whole).term
        if theme and (strays := self._strays(parts, theme)):
            return self._numbered([np.setdiff1d(whole, np.concatenate(strays)), *strays], label)
        if self._apart(parts):  # these stand even if words cannot tell them apart
            return self._numbered(parts, label)
        if theme:
            return self._parts(whole, label, self._smallest_group)
        return self._named(parts, label, keep_vague=True)

    def _grow(self, cells: Indices, label: Label, depth: int) -> Group:
        parts = self._parts(cells, label, self._smallest_part) if depth else []
        return Group(cells, self._theme(cells), str(label), tuple(self._grow(*p, depth - 1) for p in parts))

    def _unmixed(self, cells: Indices) -> list[Indices]:
        """`cells`, halved until each piece has a theme, or is small and has no plain gap."""
        theme, halves = self._theme(cells).term, next(self._cells.divisions(cells, self._smallest_group), [])
        if theme and halves:
            # Churches and streets may pass for "building" together, but a street is no kind of building.
            names = [self._theme(half).name for half in halves]
            foreign = any(name in subjects() and not ancestors(name) & ancestors(theme) for name in names)
            halves = halves if foreign and min(map(self._size, halves)) >= self._size(cells) / 4 else []
        if halves and (self._size(cells) >= len(self._cells.photos) / _MOST_GROUPS or self._apart(halves)):
            return [piece for half in halves for piece in self._unmixed(half)]
        return [cells]

    def _strays(self, parts: Sequence[Indices], theme: str) -> list[Indices]:
        """The parts foreign to `theme`: among many cars and a few horses, the groups are cars and horses."""
        akin = [bool(ancestors(theme) & ancestors(self._theme(part).name)) for part in parts]
        if not any(akin):
            return []
        main = self._photos(np.concatenate(list(compress(parts, akin))))
        foreign = [part for part, is_akin in zip(parts, akin, strict=True) if not is_akin]
        return [
            p for p in foreign if max(map(np.mean, silhouettes([self._photos(p), main]))) >= PLAINLY_APART
        ]

    def _apart(self, parts: Sequence[Indices]) -> bool:
        return bool(np.concatenate(silhouettes([*map(self._photos, parts)])).mean() >= PLAINLY_APART)

    def _parts(self, cells: Indices, label: Label, smallest: float) -> _Labelled:
        """The natural parts of `cells`, or finer ones if words can name many more photos that way."""

        def share_named(parts: _Labelled) -> float:
            return sum(self._size(part) for part, label in parts if label.telling) / self._size(cells)

        divisions = list(islice(self._cells.divisions(cells, smallest, evenly=True), _MOST_PARTS - 1))
        if not divisions:
            return []
        named = self._named(natural := self._cells.most_natural(divisions), label)
        if share_named(named) >= _WELL_NAMED or natural is divisions[-1]:
            return named
        return max(named, self._named(divisions[-1], label), key=share_named)

    def _named(self, parts: Sequence[Indices], parent: Label, keep_vague: bool = False) -> _Labelled:
        """`parts` with their labels, once those that words cannot tell apart are joined; none if all are."""
        labelled = self._labelled(parts, parent)
        taken = {parent.noun, *(label.noun for _, label in labelled if label.telling)}
        joined: dict[str, list[tuple[Indices, Label]]] = {}
        for part, label in labelled:
            if label.vague and not keep_vague:
                label = OTHER
            elif not label.telling:
                label = (
                    Label(label.noun, telling=False, note="other")
                    if label.noun in taken
                    else Label(label.noun)
                )
            joined.setdefault(str(label), []).append((part, label))
        named = [(np.sort(np.concatenate([p for p, _ in same])), same[0][1]) for same in joined.values()]
        return named if any(label.telling for _, label in named) and len(named) > 1 else []

    def _numbered(self, parts: Sequence[Indices], parent: Label) -> _Labelled:
        """All `parts` with their labels, and with a number each where words cannot tell them apart."""
        labelled = self._labelled(sorted(parts, key=self._size, reverse=True), parent)
        texts = [str(label) for _, label in labelled]
        repeats = Counter(texts)

        def note(place: int, text: str) -> str | None:
            if repeats[text] > 1:
                return str(texts[: place + 1].count(text))
            kinds = (label for i, (_, label) in enumerate(labelled) if i != place)
            return "other" if any(text in ancestors(label.noun) for label in kinds) else None

        return [(part, replace(label, note=note(i, texts[i]))) for i, (part, label) in enumerate(labelled)]

    def _labelled(self, parts: Sequence[Indices], parent: Label) -> _Labelled:
        if len(parts) < 2:
            return []
        groups, themes = [*map(self._photos, parts)], [*map(self._theme, parts)]
        return list(zip(parts, label_siblings(groups, themes, parent, self._embed_texts), strict=True))

    def _theme(self, cells: Indices) -> Theme:
        if (key := cells.tobytes()) not in self._themes:
            self._themes[key] = self._naming.theme(self._cells.rows(cells)[:_PHOTOS_READ])
        return self._themes[key]

    def _photos(self, cells: Indices) -> Matrix:
        """A fair sample, since the working sample is in the order of a hash."""
        return self._cells.photos[self._cells.rows(cells)[:_PHOTOS_READ]]

    def _size(self, cells: Indices) -> int:
        return len(self._cells.rows(cells))
