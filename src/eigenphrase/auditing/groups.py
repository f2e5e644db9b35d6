"""From pairs of copies to groups of them, and to the leaks between splits that they make."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from eigenphrase.arrays import Indices, Rows, Vector
from eigenphrase.auditing.duplicates import Links
from eigenphrase.auditing.neighbours import nearest


@dataclass(frozen=True, eq=False)
class Group:
    rows: Indices
    odds: float
    """The log-odds of its least sure member's best link."""
    kind: str
    """"exact", "edited", "similar" or "unconfirmed": the weakest among its members."""


def components(count: int, pairs: Indices) -> Indices:
    """For each of `count` rows, the first row to which a chain of `pairs` joins it."""
    graph = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(count, count))
    numbers = connected_components(graph, directed=False)[1]
    firsts: Indices = np.unique(numbers, return_index=True)[1][numbers]
    return firsts


def members(firsts: Indices) -> list[Indices]:
    """The rows of each of the `components` that has several."""
    rows = np.flatnonzero(np.bincount(firsts)[firsts] > 1)
    rows = rows[np.argsort(firsts[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(firsts[rows])) + 1) if len(rows) else []


def list_groups(count: int, links: Links) -> list[Group]:
    """The surest first, and the larger of two that are as sure."""
    levels = {
        "exact": components(count, links.pairs[np.isinf(links.odds)]),
        "edited": components(count, links.pairs[links.same_picture]),
        "similar": components(count, links.pairs[links.confirmed]),
        "unconfirmed": components(count, links.pairs),
    }
    # Exact copies of two similar photos are only as surely one group as those two are.
    inexact = np.isfinite(links.odds)
    best = _best_odds(count, levels["exact"][links.pairs[inexact]], links.odds[inexact])[levels["exact"]]
    groups = []
    for rows in members(levels["unconfirmed"]):
        kind = next(kind for kind, firsts in levels.items() if (firsts[rows] == rows[0]).all())
        groups.append(Group(rows, np.inf if kind == "exact" else float(best[rows].min()), kind))
    return sorted(groups, key=lambda group: (-group.odds, -len(group.rows)))


def find_leaks(
    vectors: Rows, groups: list[Group], links: Links, splits: Indices
) -> list[tuple[int, int, float]]:
    """Each row with a copy in an earlier split, that copy and the log-odds; the surest first.

    `splits` numbers them from training on, with -1 for a photo that is in none.
    """
    sides = splits[links.pairs]
    crossing = np.flatnonzero((sides.min(axis=1) >= 0) & (sides[:, 0] != sides[:, 1]))
    direct = {}
    for link in crossing[np.argsort(links.odds[crossing], kind="stable")].tolist():
        earlier, later = links.pairs[link, np.argsort(sides[link])].tolist()
        direct[later] = earlier, float(links.odds[link])

    def leaks_of(group: Group) -> Iterator[tuple[int, int, float]]:
        rows = group.rows[splits[group.rows] >= 0]
        for split in np.unique(splits[rows])[1:]:
            later, earlier = rows[splits[rows] == split], rows[splits[rows] < split]
            yield from ((row, *direct[row]) for row in later.tolist() if row in direct)
            if chained := [row for row in later.tolist() if row not in direct]:
                copies = earlier[nearest(vectors[np.array(chained)], vectors[earlier], 1)[1][:, 0]]
                yield from (
                    (row, copy, group.odds) for row, copy in zip(chained, copies.tolist(), strict=True)
                )

    return sorted((leak for group in groups for leak in leaks_of(group)), key=lambda leak: -leak[2])


def _best_odds(count: int, pairs: Indices, odds: Vector) -> Vector:
    best = np.full(count, -np.inf)
    np.maximum.at(best, pairs, odds[:, None])
    return best
