"""Any column as yes-or-no outcomes, so that one exact test serves errors, classes, losses and dates."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from eigenphrase.arrays import Indices, Mask, Vector
from eigenphrase.errors import InputError

Kind: TypeAlias = Literal["yes/no", "category", "number", "date"]
Value: TypeAlias = bool | int | float | str

MOST_CATEGORIES = 50
_MOST_STEPS = 24
_TAILS = (0.03, 0.07, 0.15, 0.3, 0.5)
_YES = ("true", "yes", "y", "t", "1")


@dataclass(frozen=True)
class Outcome:
    """The photos whose code lies from `first` to `last`."""

    value: Value
    first: float
    last: float

    def of(self, codes: Vector) -> Mask:
        return (codes >= self.first) & (codes <= self.last)


@dataclass(frozen=True, eq=False)
class Target:
    """A column, ready to be explained."""

    kind: Kind
    codes: Vector
    """A number for each photo, or NaN where the column is empty."""
    questions: list[list[Outcome]]
    """Each is searched on its own, for the slices that go with any of its outcomes."""
    is_cut_short: bool = False
    """Whether it has categories beyond `MOST_CATEGORIES`."""

    @property
    def is_two_sided(self) -> bool:
        """Whether its two questions are each other's opposite."""
        return self.kind in ("yes/no", "number")


def read_target(column: NDArray[Any], name: str) -> Target:
    values, codes = encode(column)
    if len(values) < 2:
        held = f"is {values[0]!r} for every photo that has it" if values else "is empty"
        raise InputError(f"the column {name!r} {held}: there is nothing to explain")
    counts = np.bincount(codes[codes >= 0])
    known = np.where(codes < 0, np.nan, codes)
    if len(values) == 2:
        # The rarer value is the news, as errors are. In a close call it is the one that means yes.
        weights = counts / [1.5 if str(value).lower() in _YES else 1 for value in values]
        return Target("yes/no", known, [[Outcome(values[c], c, c)] for c in np.argsort(weights).tolist()])
    if not isinstance(values[0], str):
        numbers = np.append(values, np.nan)[codes]
        if len(values) <= _MOST_STEPS and all(float(value).is_integer() for value in values):
            return Target("category", known, [_ranges(values, counts)])
        return Target("number", numbers, _tails(numbers[codes >= 0]))
    if (dates := _dates([str(value) for value in values])) is not None:
        periods, places = _periods(dates)
        ranges = _ranges(periods, np.bincount(places, counts))
        return Target("date", np.append(places, np.nan)[codes], [ranges])
    if len(values) > counts.sum() / 3 and counts.max() < 5:
        raise InputError(
            f"the column {name!r} holds {len(values):,} different texts, such as {values[0]!r}, and "
            "hardly any twice: give classes, numbers such as 0.25, or dates such as 2025-03-31"
        )
    largest = np.argsort(-counts, kind="stable")[:MOST_CATEGORIES].tolist()
    questions = [[Outcome(values[code], code, code)] for code in largest]
    return Target("category", known, questions, len(largest) < len(values))


def encode(column: NDArray[Any]) -> tuple[list[Any], Indices]:
    """A column's distinct values in order, and each photo's place among them; -1 where it has none."""
    if column.dtype.kind == "M":
        column = np.where(np.isnat(column), "", np.datetime_as_string(column))
    if column.dtype.kind in "biuf":
        known, codes = np.isfinite(column), np.full(len(column), -1)
        numbers, codes[known] = np.unique(column[known], return_inverse=True)
        whole = column.dtype.kind == "f" and bool((numbers % 1 == 0).all())  # gaps turned them into floats
        return [int(number) for number in numbers] if whole else numbers.tolist(), codes
    texts = [str(cell).strip() for cell in column.tolist()]
    # "Cat" and "cat" are one value, spelt as it first was. In a set of letters, "A" and "a" are two.
    keys = {text: text.casefold() if len(text) > 1 else text for text in dict.fromkeys(texts) if text}
    spelt = {key: text for text, key in reversed(keys.items())}
    places = {key: place for place, key in enumerate(sorted(spelt))}
    return [spelt[key] for key in places], np.array([places[keys[t]] if t else -1 for t in texts], np.intp)


def _tails(numbers: Vector) -> list[list[Outcome]]:
    """High and low values, the longer tail first: a loss is high where it is bad, and a confidence low."""
    highs = np.unique(
        np.quantile(numbers, 1 - np.array(_TAILS), method="higher").clip(
            min=numbers[numbers > numbers.min()].min()
        )
    )
    lows = np.unique(
        np.quantile(numbers, _TAILS, method="lower").clip(max=numbers[numbers < numbers.max()].max())
    )
    tails = [
        [Outcome("high", high, np.inf) for high in highs],
        [Outcome("low", -np.inf, low) for low in lows],
    ]
    return tails if numbers.mean() >= np.median(numbers) - 0.05 * numbers.std() else tails[::-1]


def _ranges(steps: Sequence[Value], counts: Vector | Indices) -> list[Outcome]:
    """Each step alone, and every run of them that holds at most half of the photos or so."""
    return [
        Outcome(steps[first] if first == last else f"{steps[first]} to {steps[last]}", first, last)
        for first in range(len(steps))
        for last in range(first, len(steps))
        if first == last or counts[first : last + 1].sum() <= 0.55 * counts.sum()
    ]


def _dates(texts: Sequence[str]) -> NDArray[np.datetime64] | None:
    """The local times of ISO dates, if all of `texts` are."""
    try:
        whole = [text.replace("/", "-") + "-01" * (len(text) == len("2025-03")) for text in texts]
        return np.array(
            [datetime.fromisoformat(text).replace(tzinfo=None) for text in whole], "datetime64[s]"
        )
    except ValueError:
        return None


def _periods(dates: NDArray[np.datetime64]) -> tuple[list[str], Indices]:
    """The finest calendar periods of which there are few enough, and each date's place among them."""
    for unit in ("s", "m", "15m", "h", "6h", "D", "7D", "M", "3M", "Y", "10Y", "100Y"):
        periods, places = np.unique(dates.astype(f"datetime64[{unit}]"), return_inverse=True)
        if len(periods) <= _MOST_STEPS:
            break
    for shown in ("Y", "M", "D", "m", "s"):  # monthly data is named by its months, not by their first seconds
        if (periods.astype(f"datetime64[{shown}]") == periods).all():
            break
    return [str(period) for period in periods.astype(f"datetime64[{shown}]")], places
