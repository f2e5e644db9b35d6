"""An audit as the terminal shows it, and the sentences that its page shares."""

from __future__ import annotations

from typing import TYPE_CHECKING

from eigenphrase.report.terminal import counted, printable, rate
from eigenphrase.vocabulary.terms import with_article

if TYPE_CHECKING:
    from eigenphrase.results.audit import Audit, Duplicates, Kind, Shortcut, Stray, WrongLabel

TITLES: dict[Kind, str] = {
    "duplicates": "Duplicates",
    "leaks": "Leaks",
    "labels": "Wrong labels",
    "strays": "Strays",
    "faults": "Faults",
    "shortcuts": "Shortcuts",
}
_GROUPS = {
    "exact": "exact copies",
    "edited": "edited copies",
    "similar": "near-copies",
    "unconfirmed": "likely copies, by embedding alone",
}
_LISTED, _PATHS = 5, 2


def audit_text(result: Audit) -> str:
    lines = [verdict_text(result), ""]
    lines += [f"  {title:14}{printable(count_text(result, kind))}" for kind, title in TITLES.items()]
    lists = {
        "duplicates": [f"{group_text(one)}: {_first_paths(one)}" for one in result.duplicates[:_LISTED]],
        "leaks": [f"{one.path}  is a copy of  {one.copy_of}" for one in result.leaks[:_LISTED]],
        "labels": [f"{one.path}  {label_text(one)}" for one in result.labels[:_LISTED]],
        "strays": [f"{one.path}  {stray_text(one)}" for one in result.strays[:_LISTED]],
        "faults": [f"{one.path}  {one.fault}" for one in result.faults[:_LISTED]],
        "shortcuts": [f"{one.label}: {shortcut_text(one)}" for one in result.shortcuts[:_LISTED]],
    }
    for kind, found in result.findings.items():
        if found:
            which = f", the surest {_LISTED} of {len(found):,}" if len(found) > _LISTED else ""
            lines += ["", TITLES[kind] + which, *(f"  {printable(line)}" for line in lists[kind])]
    if notes := [
        *result.notes,
        *([f"{counted(len(result.skipped), 'file')} skipped"] if result.skipped else []),
    ]:
        lines += ["", *notes]
    return "\n".join(lines)


def verdict_text(result: Audit) -> str:
    photos, flagged = counted(result.images, "photo"), result.images - len(result.keep_rows)
    if flagged:
        return f"{flagged:,} of {photos} to check"
    return f"No photo to check among {result.images:,}"


def count_text(result: Audit, kind: Kind) -> str:
    count = len(result.findings[kind])
    if kind in result.unchecked:
        return f"not checked: {result.unchecked[kind]}"
    if not count:
        return "none"
    if kind == "duplicates":
        return f"{counted(len(result.rows(kind)), 'photo')} in {counted(count, 'group')}"
    if kind == "faults":
        faults = [one.fault for one in result.faults]
        return ", ".join(f"{faults.count(fault):,} {fault}" for fault in dict.fromkeys(faults))
    if kind == "leaks":
        splits = [one.split for one in result.leaks]
        return ", ".join(
            f"{counted(splits.count(name), 'photo')} in {name}" for name in dict.fromkeys(splits)
        )
    return counted(count, "phrase" if kind == "shortcuts" else "photo")


def group_text(group: Duplicates) -> str:
    return f"{len(group.paths):,} {_GROUPS[group.kind]}"


def label_text(one: WrongLabel) -> str:
    return f"{one.given} → {one.suggested}" + (f", as its copy {one.copy_of} is" if one.copy_of else "")


def stray_text(one: Stray) -> str:
    shows = with_article(one.shows) if one.shows else "something else"
    return f"{shows}, among {one.among} photos" if one.among else f"{shows}, unlike the rest"


def shortcut_text(one: Shortcut) -> str:
    detail = f" ({one.detail})" if one.detail else ""
    return f"{rate(one.rate)} {one.phrase}{detail}, against {rate(one.base_rate)} of the others"


def _first_paths(group: Duplicates) -> str:
    return ", ".join(group.paths[:_PATHS]) + (", …" if len(group.paths) > _PATHS else "")
