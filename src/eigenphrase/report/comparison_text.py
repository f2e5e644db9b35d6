"""A comparison as the terminal shows it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from eigenphrase.report.terminal import bar, counted, p_value_text, printable

if TYPE_CHECKING:
    from eigenphrase.results.comparison import Comparison, Difference, Side

_FEW, _PAIRS = 30, 10


def comparison_text(comparison: Comparison) -> str:
    a, b = comparison.a, comparison.b
    lines = [_heading("A", a), _heading("B", b), ""]
    lines.append(f"{comparison.summary} (AUC {comparison.auc:.2f}, {p_value_text(comparison.p_value)})")
    if comparison.verdict == "undescribed_difference":
        for letter, side in (("A", a), ("B", b)):
            lines += ["", f"Most unlike the other set in {letter}"]
            lines += [f"  {printable(path)}" for path in side.distinctive[:4]]
    if not comparison.differs and min(a.independent, b.independent) < _FEW:
        lines.append("With so few distinct photos, only a plain difference would have shown.")
    width = max((len(printable(d.phrase)) for d in comparison.more_in_a + comparison.more_in_b), default=0)
    for letter, differences in (("A", comparison.more_in_a), ("B", comparison.more_in_b)):
        if differences:
            lines += ["", f"More in {letter}", *_difference_lines(differences, width)]
    if comparison.shared:
        lines += ["", f"In both sets: {counted(comparison.shared, 'photo')} of B with a duplicate in A"]
        lines += [printable(f"  {one.b}  is a copy of  {one.a}") for one in comparison.shared_pairs[:_PAIRS]]
        if comparison.shared > _PAIRS:
            lines.append(f"  and {comparison.shared - _PAIRS:,} more")
    if comparison.notes:
        lines += ["", *comparison.notes]
    if comparison.skipped:
        lines += ["", f"{counted(len(comparison.skipped), 'file')} skipped"]
    return "\n".join(lines)


def _heading(letter: str, side: Side) -> str:
    name = "" if side.name == letter else f"{printable(side.name)} · "
    tested = f" ({side.independent:,} distinct ones tested)" if side.independent < side.images else ""
    return f"{letter}  {name}{side.theme} · {counted(side.images, 'photo')}{tested}"


def _difference_lines(differences: Sequence[Difference], width: int) -> list[str]:
    return [
        f"{rank:3}  {printable(one.phrase):{width}}  {bar(2 * one.auc - 1, 10)}  AUC {one.auc:.2f}  "
        f"{p_value_text(one.p_value):10}  "
        + (f"measured: {one.detail}" if one.detail else printable(one.examples[0]))
        for rank, one in enumerate(differences, 1)
    ]
