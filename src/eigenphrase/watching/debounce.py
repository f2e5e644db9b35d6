"""Changes between known states, without flicker: Page's cumulative sum, one for each rival state."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import Vector
from eigenphrase.watching.observations import PATIENCE, UNKNOWN, Change, Observation, has_held, worth

# An observation's probability for each state, and whether it is like any of them at all.
Judge = Callable[[Observation], tuple[Vector, bool]]

# Log odds at which an observation starts to count for a rival, and counts in full.
_DOUBTFUL, _CLEAR = math.log(1.15), math.log(2)
_AGAINST = 2.0
"""How much more an observation counts against a rival than for it."""
_UNFAMILIAR = 0.1
"""The weight of an observation that is like no state."""
_TINY = 1e-12


@dataclass
class _Rival:
    """A state that may be taking the present one's place."""

    onset: Observation
    before: Observation | None
    after: Observation
    evidence: float = 0.0
    """In holds."""
    support: float = 0.0
    observations: int = 0


class StateTracker:
    """Follows which of `states` holds.

    If they are `ordered`, an observation speaks for every state on the way to the one that it shows, so
    doubt between "ripe" and "over-ripe" still says that "unripe" is over.
    """

    def __init__(self, states: Sequence[str], judge: Judge, hold: float, ordered: bool = False) -> None:
        self._names, self._judge, self._hold, self._ordered = [*states, UNKNOWN], judge, hold, ordered
        self._unknown = len(states)
        self._present: int | None = None
        self._rivals: dict[int, _Rival] = {}
        self._typical: deque[Observation] = deque(maxlen=3)
        self._last: Observation | None = None

    def see(self, observation: Observation) -> Change | None:
        probabilities, familiar = self._judge(observation)
        weight = worth(observation.time - self._last.time if self._last else math.inf, self._hold)
        self._last = observation.alone()
        seen = int(probabilities.argmax()) if familiar else self._unknown
        if seen == self._present:
            self._typical.append(self._last)
        support = [*self._support(probabilities, self._present)[0], 1.0]
        votes = self._votes(probabilities, familiar, observation.covered)
        for state, vote in enumerate(votes):
            if vote > 0 and state not in self._rivals:
                self._rivals[state] = _Rival(observation, next(iter(self._typical), None), self._last)
            if rival := self._rivals.get(state):
                rival.evidence += weight * vote
                rival.after = self._last if seen == state else rival.after
                if rival.evidence <= 0:
                    del self._rivals[state]
                elif familiar != (state == self._unknown):
                    rival.support, rival.observations = rival.support + support[state], rival.observations + 1
        backed = [s for s in self._rivals if votes[s] > 0 and familiar != (s == self._unknown)]
        return self._enter(next((s for s in backed if self._has_held(s) and not self._is_overtaken(s)), None))

    def interrupt(self) -> None:
        self._present, self._rivals, self._last = None, {}, None
        self._typical.clear()

    def finish(self) -> Change | None:
        if self._present is not None:
            return self._enter(next((state for state in self._rivals if self._has_held(state)), None))
        rivals = sorted(self._rivals, key=lambda state: -self._rivals[state].evidence)
        return self._enter(next((state for state in rivals if not self._is_overtaken(state)), None))

    def _support(self, probabilities: Vector, present: int | None) -> tuple[Vector, Vector]:
        """For each state, the probability that it has taken `present`'s place, and that it has not."""
        has_no_state = present is None or present == self._unknown
        if not self._ordered:
            return probabilities, np.full_like(probabilities, 0 if has_no_state else probabilities[present])
        reached = np.cumsum(probabilities[::-1])[::-1]
        if not has_no_state:
            reached[:present], reached[present] = np.cumsum(probabilities)[:present], 0
        return np.minimum(reached, 1), np.maximum(1 - reached, 0)

    def _votes(self, probabilities: Vector, familiar: bool, covered: bool) -> list[float]:
        """For each state and `unknown`, the evidence that it has taken the present state's place."""
        has_no_state = self._present in (None, self._unknown)
        pro, contra = self._support(probabilities, self._present)
        votes = np.clip((np.log((pro + _TINY) / (contra + _TINY)) - _DOUBTFUL) / (_CLEAR - _DOUBTFUL), -1, 1)
        if not self._ordered:  # of the states that beat the present one, only the best gains
            is_best = np.arange(len(votes)) == probabilities.argmax()
            votes = np.where(is_best, votes, np.minimum(votes, -0.1 * has_no_state))
        votes = np.where(votes < 0, _AGAINST * votes, votes)
        if not familiar:  # a view that is partly blocked can date a change, but should hardly cause one
            votes = np.full_like(votes, -1) if has_no_state else votes * (0 if covered else _UNFAMILIAR)
        return [*votes, -_AGAINST if familiar else float(self._present != self._unknown)]

    def _has_held(self, state: int) -> bool:
        assert self._last
        is_backwards = self._ordered and self._present != self._unknown and state < (self._present or 0)
        holds, rival = PATIENCE if state == self._unknown or is_backwards else 1, self._rivals[state]
        return has_held(rival.evidence, self._last.time - rival.onset.time, self._hold, holds)

    def _beyond(self, state: int) -> dict[int, _Rival]:
        """The rivals that lie further along the order, seen from the present state."""
        if not self._ordered or state == self._unknown:
            return {}
        forwards = self._present == self._unknown or state >= (self._present or 0)
        further = range(state + 1, self._unknown) if forwards else range(state)
        return {other: self._rivals[other] for other in further if other in self._rivals}

    def _is_overtaken(self, state: int) -> bool:
        """Whether `state` may have been skipped: one further along seems to have begun no later."""
        return any(
            other.onset.time <= self._rivals[state].onset.time for other in self._beyond(state).values()
        )

    def _enter(self, state: int | None) -> Change | None:
        if state is None:
            return None
        old, rival = self._present, self._rivals[state]

        def is_new(observation: Observation) -> bool:
            probabilities, familiar = self._judge(observation)
            if self._unknown in (old, state):
                return familiar == (old == self._unknown)
            pro, contra = self._support(probabilities, old)
            return (familiar or not observation.covered) and pro[state] > contra[state]

        self._present, self._rivals = state, self._beyond(state)
        self._typical.clear()
        self._typical.append(rival.after)
        for further in self._rivals.values():
            further.before = rival.after
        confidence = float(rival.support / max(rival.observations, 1))
        name = None if old is None else self._names[old]
        return Change(name, self._names[state], confidence, rival.onset, is_new, rival.before, rival.after)
