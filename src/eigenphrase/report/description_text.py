"""A description as the terminal shows it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from eigenphrase.phrases.theme import UNNAMED
from eigenphrase.report.terminal import bar, counted, printable

if TYPE_CHECKING:
    from eigenphrase.results.description import Description


def description_text(description: Description) -> str:
    size = counted(description.images, "photo")
    if description.found > description.images:
        size = f"a sample of {description.images:,} from {description.found:,} photos (see --sample)"
    lines = [f"{printable(description.theme)} · {size}"]
    if description.subjects:
        lines.append(
            "mainly " + ", ".join(f"{subject} {share:.0%}" for subject, share in description.subjects)
        )
    lines += [
        "",
        *(
            _axis_lines(description)
            or ["  No phrase is plainly true of some of these photos and not others."]
        ),
    ]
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
    names = [printable(a.phrase + (f" ↔ {a.opposite}" if a.opposite else "")) for a in description.axes]
    shares = [axis.explained_variance for axis in description.axes]
    return [
        f"{rank:3}  {name:{max(map(len, names))}}  {bar(share / max(shares))} {share:5.1%}"
        for rank, (name, share) in enumerate(zip(names, shares, strict=True), 1)
    ]
