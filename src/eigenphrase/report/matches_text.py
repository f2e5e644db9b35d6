"""What `find` found, as the terminal shows it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from eigenphrase.report.terminal import counted, percent, printable

if TYPE_CHECKING:
    from eigenphrase.results.matches import Matches


def query_text(result: Matches) -> str:
    return ", ".join(filter(None, [result.text, "like the examples" if result.by_example else None]))


def count_text(result: Matches) -> str:
    searched = counted(result.images, "photo")
    return (
        f"{len(result.rows):,} of {searched} ({result.share:.0%})" if result.share else f"none of {searched}"
    )


def matches_heading(result: Matches) -> str:
    skipped = f" · {counted(len(result.skipped), 'file')} skipped" if result.skipped else ""
    return f"{printable(query_text(result))} · {count_text(result)}{skipped}"


def matches_text(result: Matches) -> str:
    lines = [f"{percent(match.probability):>5}  {printable(match.path)}" for match in result.matches]
    return "\n".join([matches_heading(result), *([""] if lines else []), *lines])
