"""What `learn` and `classify` print."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from eigenphrase.report.terminal import bar, counted, percent, printable
from eigenphrase.states.model import StateModel

if TYPE_CHECKING:
    from eigenphrase.results.classification import Classification

_MOST_SHOWN = 5
_UNKNOWN = "(unknown)"


def states_text(learned: StateModel) -> str:
    return "\n".join(map(printable, _states_lines(learned)))


def classification_lines(result: Classification) -> Iterator[str]:
    """One line a photo, with its nearest examples below it if they were asked for."""
    width = max(map(len, [*result.learned.states, _UNKNOWN]))
    for row in range(len(result)):
        answer = result[row]
        confidence = percent(answer.confidence) if answer.state else ""
        yield printable(f"{answer.state or _UNKNOWN:{width}}  {confidence:>4}  {answer.path}")
        yield from (printable(f"{'':{width + 10}}like {example}") for example in answer.nearest)
    if len(result) > 1:
        yield ""


def classification_summary(result: Classification) -> str:
    counts = ", ".join(f"{count:,} {state or 'unknown'}" for state, count in result.counts.items() if count)
    lines = [f"{counted(len(result), 'photo')}: {counts}"]
    if len(result.to_label):
        lines += ["", "Most worth labelling next", *(f"  {result.photos.paths[r]}" for r in result.to_label)]
    return "\n".join(map(printable, lines))


def _states_lines(learned: StateModel) -> Iterator[str]:
    sizes = [counted(len(learned.states), "state"), counted(len(learned.examples), "example")]
    yield " · ".join(filter(None, [learned.object, *sizes]))
    yield ""
    width, digits = max(map(len, learned.states)), len(str(max(learned.counts.values())))
    for (state, count), recall in zip(learned.counts.items(), learned.recalls.values(), strict=True):
        right = "" if recall is None else f"  {bar(recall)} {recall:4.0%}"
        yield f"  {state:{width}}  {count:{digits}}{right}"
    yield ""
    if learned.accuracy is None:
        yield "Accuracy cannot be measured with one example a state."
    else:
        yield f"Cross-validated accuracy: {learned.accuracy:.0%}"
    confusions = [f"{one.state} taken for {one.taken_for} ({one.count})" for one in learned.confusions]
    suspects = [
        f"{one.path}: labelled {one.state}, looks {one.looks_like} ({percent(one.confidence)})"
        for one in learned.suspects
    ]
    for title, lines in ("Confused", confusions), ("Check these labels", suspects):
        if lines:
            yield from ("", title, *(f"  {line}" for line in lines[:_MOST_SHOWN]))
        if len(lines) > _MOST_SHOWN:
            yield f"  and {len(lines) - _MOST_SHOWN:,} more (--json lists them all)"
