"""A description as the terminal shows it."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from eigenphrase.phrases.theme import UNNAMED
from eigenphrase.report.terminal import bar, counted, printable, rate

if TYPE_CHECKING:
    from eigenphrase.results.description import Axis, Description

_FILES_SHOWN = 2


def description_text(description: Description) -> str:
    size = counted(description.images, "photo")
    if description.found > description.images:
        size = f"a sample of {description.images:,} from {description.found:,} photos (see --sample)"
    lines = [f"{printable(description.theme)} · {size}"]
    if description.subjects:
        lines.append(
            "mainly " + ", ".join(f"{subject} {share:.0%}" for subject, share in description.subjects)
        )
    lines += ["", *(_axis_lines(description) or ["  Nothing plainly differs among these photos."])]
    if description.unnamed:
        lines += ["", *_unnamed_lines(description)]
    if description.subjects:
        lines += ["", "These photos have no one theme: `eigenphrase cluster` describes them group by group."]
    if description.theme == UNNAMED:
        lines += [
            "",
            "No subject in the vocabulary fits these photos: name it with --theme, and add --words.",
        ]
    if description.skipped:
        lines += ["", f"{counted(len(description.skipped), 'file')} skipped"]
    return "\n".join(lines)


def _axis_lines(description: Description) -> list[str]:
    """The share of the photos comes first: a bare percentage beside a phrase is read as that."""
    names = [printable(a.phrase + (f" ↔ {a.opposite}" if a.opposite else "")) for a in description.axes]
    if not names:
        return []
    width = max(map(len, names))
    return [f"     {'':{width}}  {'photos':17}  variance"] + [
        f"{rank:3}  {name:{width}}  {_share_text(axis):17}  {axis.explained_variance:8.1%}"
        + "  unsure" * axis.is_unsure
        for rank, (name, axis) in enumerate(zip(names, description.axes, strict=True), 1)
    ]


def _share_text(axis: Axis) -> str:
    if axis.share is None:
        return "measured" if axis.kind == "measured" else ""
    return f"{rate(axis.share):>4} {bar(axis.share) if axis.share else ''}"


def _unnamed_lines(description: Description) -> list[str]:
    def files(paths: tuple[str, ...]) -> str:
        return ", ".join(printable(os.path.basename(path)) for path in paths[:_FILES_SHOWN])

    return ["  Unnamed (--report shows their photos):"] + [
        f"  {axis.explained_variance:5.1%} of the variance: {files(axis.high)} ↔ {files(axis.low)}"
        for axis in description.unnamed
    ]
