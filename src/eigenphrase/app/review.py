"""Stepping through an audit's findings, one decision a key."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from eigenphrase.app.actions import Count, Download, Text, action, templates
from eigenphrase.app.exports import photo_table
from eigenphrase.app.library import Library
from eigenphrase.collection.columns import as_text
from eigenphrase.errors import InputError
from eigenphrase.report.album import Photo

Kind = Literal["duplicates", "labels", "strays", "faults"]
_MOST_SHOWN = 9
"""Of a group of duplicates: one for each digit key."""


@dataclass(frozen=True)
class _Choice:
    key: str
    text: str
    keep: dict[int, bool]
    label: str | None = None


@dataclass(frozen=True)
class _Case:
    question: str
    rows: list[int]
    """The photos that are decided on."""
    photos: list[Photo]
    choices: list[_Choice] = field(default_factory=list)


class Review:
    def __init__(self, library: Library) -> None:
        self._library = library

    @action("Checking the photos")
    def review(self, kind: Kind, place: Count | None = None) -> dict[str, Any]:
        """One finding: by default the first that has no decision. One past the last is the summary."""
        count, decided = len(getattr(self._library.audit(), kind)), self._decided(kind)
        if place is None:
            place = next((n for n in range(count) if self._rows(kind, n)[0] not in decided), count)
        case = self._case(kind, place) if place < count else None
        html = templates.render(
            "explore.html",
            part="review",
            kind=kind,
            place=min(place, count),
            count=count,
            done=sum(self._rows(kind, n)[0] in decided for n in range(count)),
            case=case,
            chosen=case and decided.get(case.rows[0]),
            has_labels=bool(self._library.label),
        )
        return {"place": min(place, count), "parts": {"review": html}}

    @action()
    def decide(self, kind: Kind, place: Count, key: str = "", label: Text = "") -> None:
        """Take the choice that has this `key`, or else give the photo a typed `label`."""
        library, case = self._library, self._case(kind, place)
        choice = next((one for one in case.choices if one.key == key), None)
        if not choice and not (kind == "labels" and label.strip()):
            raise InputError("type a label first")
        if not choice:
            known = {value.casefold(): value for value in library.values(str(library.label))[0]}
            choice = _Choice("", "", {case.rows[0]: True}, known.get(label.strip().casefold(), label.strip()))
        decisions = {
            library.key(row): {"key": choice.key, "keep": keep, "label": choice.label}
            for row, keep in choice.keep.items()
        }
        library.notes.write(decisions, *self._topic(kind))
        if kind == "labels":
            library.notes.write({library.key(case.rows[0]): choice.label}, "corrected", str(library.label))

    @action("Checking the photos")
    def export_keep(self) -> Download:
        """The photos with no finding against them, once the user's decisions have overruled the audit."""
        audit, keep = self._library.audit(), np.ones(len(self._library.photos), bool)
        kinds: tuple[Kind, ...] = ("duplicates", "labels", "strays", "faults")
        for kind in kinds:
            against = (
                [row for one in audit.duplicates for row in one.rows[1:]]
                if kind == "duplicates"
                else audit.rows(kind).tolist()
            )
            verdicts = dict.fromkeys(against, False) | {
                row: one["keep"] for row, one in self._decided(kind).items()
            }
            keep[[row for row, is_kept in verdicts.items() if not is_kept]] = False
        return photo_table("keep.csv", self._library, np.flatnonzero(keep))

    @action("Exporting")
    def export_labels(self) -> Download:
        return photo_table("labels.csv", self._library, np.arange(len(self._library.photos)))

    def _topic(self, kind: Kind) -> tuple[str, ...]:
        return "decisions", kind, str(self._library.label) if kind == "labels" else ""

    def _decided(self, kind: Kind) -> dict[int, Any]:
        return self._library.by_row(*self._topic(kind))

    def _rows(self, kind: Kind, place: int) -> list[int]:
        finding = getattr(self._library.audit(), kind)[place]
        return list(finding.rows) if kind == "duplicates" else [finding.row]

    def _badge(self, key: int, row: int) -> str:
        """The key, and what decides among copies that look the same: the split, the label and the size."""
        library, columns = self._library, self._library.columns
        facts = [as_text(columns[name][row]) for name in (library.split, library.label) if name]
        sizes = library.photos.measurements
        if "width" in sizes and np.isfinite(sizes["width"][row]):
            facts.append(f"{sizes['width'][row]:.0f} × {sizes['height'][row]:.0f}")
        return " · ".join(filter(None, [str(key), *facts]))

    def _case(self, kind: Kind, place: int) -> _Case:
        if place >= len(findings := getattr(self._library.audit(), kind)):
            raise InputError("there is no such finding: reload the page")
        finding, rows = findings[place], self._rows(kind, place)
        photos, leave_out = (
            self._library.shown(rows[:_MOST_SHOWN]),
            _Choice("x", "Leave it out", {rows[0]: False}),
        )
        if kind == "duplicates":
            return _Case(
                f"These {len(rows):,} photos look like one picture. Which should stay?",
                rows,
                [replace(photo, badge=self._badge(n, photo.number)) for n, photo in enumerate(photos, 1)],
                [
                    *(
                        _Choice(f"{n}", f"Keep photo {n}", {row: row == photo.number for row in rows})
                        for n, photo in enumerate(photos, 1)
                    ),
                    _Choice("a", "Keep all", dict.fromkeys(rows, True)),
                ],
            )
        if kind == "labels":
            given, suggested = as_text(finding.given), as_text(finding.suggested)
            [example] = self._library.shown([finding.example_row])
            return _Case(
                f"This photo is labelled “{given}”, but looks like “{suggested}”.",
                rows,
                [
                    replace(photos[0], badge=f"labelled {given}"),
                    replace(example, badge=f"for comparison: {suggested}"),
                ],
                [
                    _Choice("1", f"It is {given}", {rows[0]: True}),
                    _Choice("2", f"It is {suggested}", {rows[0]: True}, suggested),
                    leave_out,
                ],
            )
        question = (
            f"This picture seems {finding.fault}." if kind == "faults" else "This photo is unlike the others."
        )
        return _Case(question, rows, photos, [_Choice("1", "Keep it", {rows[0]: True}), leave_out])
