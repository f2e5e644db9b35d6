"""Explore: a grid of all the photos, with filters and a description that follows them."""

import functools
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from markupsafe import Markup

import eigenphrase
from eigenphrase.api.describe import tidy
from eigenphrase.api.refine import best_matches, nearest_photos
from eigenphrase.app.actions import Count, Download, Text, action, templates
from eigenphrase.app.exports import photo_table
from eigenphrase.app.library import Library, LibraryAlbum
from eigenphrase.app.pictures import jpeg
from eigenphrase.app.selections import SIGNS, Filter, Filters, Phrase, Selections
from eigenphrase.arrays import Indices
from eigenphrase.collection.columns import as_text
from eigenphrase.errors import InputError
from eigenphrase.report import comparison_page
from eigenphrase.report.radar import radar_svg
from eigenphrase.results.audit import KINDS
from eigenphrase.results.description import Description

FINDINGS = {
    "duplicates": "duplicates",
    "leaks": "copies across splits",
    "labels": "doubtful labels",
    "strays": "strays",
    "faults": "faulty pictures",
    "shortcuts": "examples of shortcuts",
}
_PAGE, _LARGE = 120, 5000
_MOST_VALUES, _MOST_COUNTED, _NEAREST, _END = 12, 5000, 8, 4
_SAME_AXIS = 0.8


class Explore:
    def __init__(self, library: Library) -> None:
        self._library, self._notes, self._selections = library, library.notes, Selections(library)

    def picture(self, number: int, size: int, region: str | None) -> bytes:
        if not self._library.ready("photos"):
            raise LookupError(number)
        return jpeg(self._library.photos.source(number), size)

    @action("Finding the photos")
    def select(self, filters: Filters = ()) -> dict[str, Any]:
        """The selection's size and first tiles, and the counts of the filters that could follow."""
        library, rows = self._library, self._selections.rows(filters)
        chosen = np.zeros(len(library.photos), bool)
        chosen[rows] = True
        audit: Any = library.ready("audit")
        marking = self._marking(filters)
        return {
            "count": len(rows),
            "page": _PAGE,
            "tiles": self.tiles(filters, 0),
            "marking": marking,
            "parts": _parts(
                ("selection", "facets"),
                count=len(rows),
                photos=library.photos,
                filters=[(msgspec.to_builtins(one), self._label(one)) for one in filters],
                marking=marking,
                marks=len(self._selections.marks(marking)) if marking else 0,
                columns={name: self._commonest(name, rows) for name in library.photos.columns},
                conditions=list(library.columns),
                signs=SIGNS,
                has_labels=bool(library.label),
                chosen=chosen,
                clustering=library.ready("clustering"),
                audit=audit,
                findings=audit and [(k, FINDINGS[k], chosen[np.unique(audit.rows(k))].sum()) for k in KINDS],
            ),
        }

    @action("Finding the photos")
    def preview(self, filters: Filters) -> dict[str, Any] | None:
        """Try `filters`. In a large collection a new text is slow to count, so show its nearest photos."""
        library, last = self._library, filters[-1] if filters else None
        if not last or last.kind != "text" or library.has_found(last.value) or len(library.photos) < _LARGE:
            self._selections.rows(filters)
            return None
        rows = best_matches(
            library.photos, last.value, self._selections.rows(filters[:-1]), _PAGE, library.encoder
        )
        return {
            "tiles": [(row, library.photos.paths[row], None) for row in rows.tolist()],
            "parts": {
                "selection": templates.render(
                    "explore.html", part="preview", labels=map(self._label, filters)
                )
            },
        }

    @action("Loading the text model")
    def expect_text(self) -> None:
        self._library.wake_text_model()

    @action("Finding the photos")
    def tiles(self, filters: Filters, page: Count) -> list[tuple[int, str, bool | None]]:
        """The row, the name and the mark of each photo on one page of the grid."""
        marks = self._selections.marks(text) if (text := self._marking(filters)) else {}
        rows = self._selections.rows(filters)[page * _PAGE : (page + 1) * _PAGE].tolist()
        return [(row, self._library.photos.paths[row], marks.get(row)) for row in rows]

    @action("Describing the photos")
    def describe(self, filters: Filters = ()) -> dict[str, Any]:
        rows, edits = self._selections.rows(filters), self._notes.read("phrases")
        try:
            description, phrases = self._selections.description(filters), self._selections.phrases(filters)
        except InputError as error:  # as when there are too few photos, which is no mistake here
            return {"parts": _parts(("description",), description=None, reason=str(error))}
        return {
            "parts": _parts(
                ("description",),
                description=description,
                phrases=[(one, float(one.shown[rows].mean()), self._highest(one, rows)) for one in phrases],
                unnamed=self._unnamed(description, np.sort(rows)),
                dropped=[text for text in edits if edits[text] == "dropped"],
            )
        }

    @action("Opening the photo")
    def photo(self, row: Count, filters: Filters = ()) -> dict[str, Any]:
        library, path, phrases, caption = self._library, self._library.key(row), [], ""
        with suppress(InputError):  # a set that cannot be described has no radar plot
            description, phrases = self._selections.description(()), self._selections.phrases(())
            caption = description.caption(description.scores[row])
        marking = self._marking(filters)
        return {
            "parts": _parts(
                ("photo",),
                row=row,
                path=path,
                caption=caption,
                radar=phrases
                and Markup(radar_svg([p.text for p in phrases], [p.scores[row] for p in phrases])),
                columns={name: as_text(column[row]) for name, column in library.photos.columns.items()},
                nearest=library.shown(nearest_photos(library.photos, row, _NEAREST)),
                marking=marking,
                mark=self._selections.marks(marking).get(row) if marking else None,
            )
        }

    @action("Comparing")
    def compare(self, filters: Filters) -> dict[str, Any]:
        photos, rows = self._library.photos, np.sort(self._selections.rows(filters))
        if not 0 < len(rows) < len(photos):
            raise InputError("select some of the photos first, to compare them with the rest")
        rest = np.setdiff1d(np.arange(len(photos)), rows, assume_unique=True)
        compare = functools.partial(
            eigenphrase.compare, photos.subset(rows), photos.subset(rest), model=self._library.encoder
        )
        try:
            found, are_alike = compare(), False
        except InputError:  # the remedy that it names is a parameter, which the page does not have
            found, are_alike = compare(same_above=1), True
        found = replace(found, a=replace(found.a, name="the selection"), b=replace(found.b, name="the rest"))
        return {
            "parts": _parts(
                ("comparison",),
                are_alike=are_alike,
                page=comparison_page.page(found, LibraryAlbum(self._library)),
            )
        }

    @action("Grouping the photos")
    def cluster(self) -> None:
        self._library.clustering()

    @action("Checking the photos")
    def audit(self) -> None:
        self._library.audit()

    @action()
    def add(self, text: Text) -> None:
        self._edit(_typed(text), "added")

    @action()
    def drop(self, text: Text) -> None:
        self._edit(text, "dropped")

    @action()
    def restore(self, text: Text) -> None:
        self._edit(text, None)

    @action()
    def name(self, filters: Filters, place: Count, text: Text, is_low: bool = False) -> None:
        """Call one end of an unnamed axis `text`."""
        description = self._selections.description(filters).named(place, text := _typed(text))
        scale, sign = description.scale.take([len(description.axes) - 1]), -1 if is_low else 1
        scale = replace(scale, directions=sign * scale.directions, means=sign * scale.means)
        stored = {name: values.tolist() for name, values in vars(scale).items() if name != "measurements"}
        self._notes.write({text: stored}, "named", self._library.photos.backbone.fingerprint)
        self._edit(text, None)

    @action()
    def mark(self, text: Text, row: Count, shows: bool | None) -> int:
        """Returns how many marks the phrase has. They take effect with `sharpen`, so the grid stays put."""
        self._notes.write({self._library.key(row): shows}, "marks", text)
        return len(self._notes.read("marks", text))

    @action("Learning from the marks")
    def sharpen(self, text: Text) -> None:
        if not self._selections.marks(text):
            raise InputError("first mark a few photos that show it, or that do not")
        self._notes.write({text: True}, "sharpened")
        self._selections.forget()

    @action()
    def unmark(self, text: Text) -> None:
        self._notes.write({text: None}, "sharpened")
        self._notes.write(dict.fromkeys(self._notes.read("marks", text)), "marks", text)
        self._selections.forget()

    @action("Exporting")
    def export(self, filters: Filters = ()) -> Download:
        return photo_table("selection.csv", self._library, self._selections.rows(filters))

    def _edit(self, text: str, edit: str | None) -> None:
        self._notes.write({text: edit}, "phrases")
        self._selections.forget()

    def _marking(self, filters: Filters) -> str | None:
        """The phrase that the grid's photos can be marked for: that of the last filter."""
        return filters[-1].value if filters and filters[-1].kind in ("phrase", "text") else None

    def _label(self, by: Filter) -> str:
        if by.kind == "group":
            return f"group: {self._selections.group(by.value).label}"
        if by.kind == "like":
            return "like one photo"
        return {
            "value": f"{by.column}: {by.value or '(empty)'}",
            "condition": f"{by.column} {by.value}",
            "finding": FINDINGS.get(by.value, ""),
        }.get(by.kind) or {"with": "", "without": "not: ", "borderline": "borderline: "}[by.side] + by.value

    def _commonest(self, column: str, rows: Indices) -> list[tuple[str, int]]:
        """Nothing for a column of measurements or of free text, which a condition filters better."""
        if self._library.columns[column].dtype.kind == "f":
            return []
        values, codes = self._library.values(column)
        if len(values) > min(_MOST_COUNTED, max(len(codes) // 2, _MOST_VALUES)):
            return []
        counts = np.bincount(codes[rows], minlength=len(values))
        return [
            (values[n], int(counts[n]))
            for n in np.argsort(-counts, kind="stable")[:_MOST_VALUES]
            if counts[n]
        ]

    def _highest(self, phrase: Phrase, rows: Indices) -> Any:
        return self._library.shown(rows[np.argsort(-phrase.scores[rows], kind="stable")[:_END]])

    def _unnamed(self, description: Description, rows: Indices) -> list[dict[str, object]]:
        """Those that the user has not named, each with the photos at its two ends."""
        edits, unnamed = self._notes.read("phrases"), []
        named = [
            s.directions[0] for text, s in self._selections.named().items() if edits.get(text) != "dropped"
        ]
        for place, scores in enumerate(description.unnamed_scores.T):
            assert description.unnamed_scale
            if all(abs(description.unnamed_scale.directions[place] @ other) < _SAME_AXIS for other in named):
                order = rows[np.argsort(scores)]
                ends = [self._library.shown(end[:_END]) for end in (order[::-1], order)]
                unnamed.append({"place": place, "ends": ends})
        return unnamed


def _typed(text: str) -> str:
    if not (text := tidy(text)):
        raise InputError("type a phrase first, such as: at night")
    return text


def _parts(names: tuple[str, ...], **values: object) -> dict[str, Markup]:
    return {name: templates.render("explore.html", part=name, **values) for name in names}
