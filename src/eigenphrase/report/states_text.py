"""What `learn` and `classify` print."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from eigenphrase.report.terminal import bar, counted, percent, printable, rate
from eigenphrase.states.model import StateModel

if TYPE_CHECKING:
    from eigenphrase.results.classification import Classification

_MOST_SHOWN = 5
_ENOUGH_GOOD_PHOTOS = 10
_UNKNOWN = "(unknown)"


def states_text(learned: StateModel) -> str:
    return "\n".join(map(printable, _states_lines(learned)))


def classification_lines(result: Classification) -> Iterator[str]:
    """One line a photo, with its nearest examples below it if they were asked for.

    A model of one state shows the novelty where others show the confidence.
    """
    learned = result.learned
    names = [*learned.states, learned.departure or _UNKNOWN]
    width = max(map(len, names))
    names = [printable(name.ljust(width)) for name in names]
    answers = np.where(result.familiar, result.best, -1).tolist()
    if learned.departure:
        figures = [f"{novelty:5.2f}" for novelty in result.novelty.tolist()]
    else:
        percents = np.array([*(f"{percent(n / 100):>4}" for n in range(101)), "    "], object)
        figures = list(percents[np.where(result.familiar, np.rint(100 * result.confidence), -1).astype(int)])
    for row, (answer, figure, path) in enumerate(zip(answers, figures, result.photos.paths, strict=True)):
        place = result.where(row)
        where = f"  (most at {place[0]:.0%} across, {place[1]:.0%} down)" if place else ""
        yield f"{names[answer]}  {figure}  {printable(path)}{where}"
        for example in result[row].nearest if result.nearest.size else ():
            yield printable(f"{'':{width + 10}}like {example}")
    if len(result) > 1:
        yield ""


def classification_summary(result: Classification) -> str:
    unknown = result.learned.departure or "unknown"
    counts = ", ".join(f"{count:,} {state or unknown}" for state, count in result.counts.items() if count)
    lines = [f"{counted(len(result), 'photo')}: {counts}"]
    if len(result.to_label):
        lines += ["", "Most worth labelling next", *(f"  {result.photos.paths[r]}" for r in result.to_label)]
    return "\n".join(map(printable, lines))


def _states_lines(learned: StateModel) -> Iterator[str]:
    sizes = [counted(len(learned.states), "state"), counted(len(learned.examples), "example")]
    region = learned.region
    view = f"region {region} of {region.frame[0]} x {region.frame[1]}" if region and region.frame else None
    yield " · ".join(filter(None, [learned.object, *sizes, view]))
    if copies := int((~learned.distinct).sum()):
        yield f"Not counted: {copies:,} near-cop{'y' if copies == 1 else 'ies'} of other examples."
    yield ""
    if learned.departure:
        yield f'Photos unlike these will be "{learned.departure}", with a novelty above 1.'
        if learned.distinct.sum() < _ENOUGH_GOOD_PHOTOS:
            yield f"Expect false alarms until {_ENOUGH_GOOD_PHOTOS} different photos show how it may vary."
        return
    width, digits = max(map(len, learned.states)), len(str(max(learned.counts.values())))
    for (state, count), recall in zip(learned.counts.items(), learned.recalls.values(), strict=True):
        right = "" if recall is None else f"  {bar(recall)} {rate(recall):>4}"
        yield f"  {state:{width}}  {count:{digits}}{right}"
    yield ""
    if learned.accuracy is None:
        yield "Accuracy cannot be measured with one distinct example a state."
    else:
        yield f"Cross-validated accuracy: {rate(learned.accuracy)}"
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
