"""An explanation as the terminal shows it, and the sentences that its page shares."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from eigenphrase.report.terminal import counted, p_value_text, printable, rate

if TYPE_CHECKING:
    from eigenphrase.results.explanation import Explanation, Slice

NO_SLICE = "No slice stands out by more than chance would give."


def explanation_text(result: Explanation) -> str:
    lines = [f"{result.by} · {tested_text(result)}", ""]
    for rank, one in enumerate(result.slices, 1):
        lines.append(f"{rank:3}  {slice_name(one)}: {rates_text(result, one)} ({p_value_text(one.p_value)})")
        lines.append(f"     {', '.join(one.paths[:2])}")
    if not result.slices:
        lines.append(NO_SLICE)
    if notes := [
        *result.notes,
        *([f"{counted(len(result.skipped), 'file')} skipped"] if result.skipped else []),
    ]:
        lines += ["", *notes]
    return "\n".join(map(printable, lines))


def tested_text(result: Explanation) -> str:
    tested = f" ({result.independent:,} distinct ones tested)" if result.independent < result.images else ""
    return counted(result.images, "photo") + tested


def slice_name(one: Slice) -> str:
    return " and ".join(one.phrases) + (f" ({'; '.join(one.details)})" if one.details else "")


def value_text(result: Explanation, one: Slice) -> str:
    """What the photos that have the slice's value are: "wrong", "not wrong", "month 2025-03", "high loss"."""
    if result.kind == "number":
        return f"{one.value} {result.by}"
    answer = str(one.value).lower() if result.kind == "yes/no" else ""
    if answer in ("true", "yes", "1"):
        return result.by
    return f"not {result.by}" if answer in ("false", "no", "0") else f"{result.by} {one.value}"


def rates_text(result: Explanation, one: Slice) -> str:
    if result.kind == "number":
        means = " against ".join(_alike(one.rate, one.base_rate))
        return f"{counted(one.images, 'photo')}, mean {result.by} {means}"
    value = value_text(result, one)
    value = value if value in (result.by, f"not {result.by}") else f"with {value}"
    rates = f"{_share(one.rate)} {value} against {_share(one.base_rate)}"
    return f"{counted(one.images, 'photo')}, {rates}"


def _alike(first: float, second: float) -> list[str]:
    """Both with the same decimals: enough for two digits of their difference."""
    decimals = max(1 - math.floor(math.log10(abs(first - second) or 1)), 0)
    return [f"{number:,.{decimals}f}" for number in (first, second)]


def _share(share: float) -> str:
    return f"{100 * share:.2g}%" if share < 0.01 else rate(share)
