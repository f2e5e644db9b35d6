"""A clustering's page: a tree of groups to open and browse."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from eigenphrase.arrays import Indices
from eigenphrase.report.album import Album, Photo, fair_shares
from eigenphrase.report.layout import MOST_ROWS, ROW_PHOTOS, Heading, Page, Row, Summary
from eigenphrase.report.templating import render
from eigenphrase.report.terminal import counted

if TYPE_CHECKING:
    from eigenphrase.results.clustering import Cluster, Clustering

MOST_GROUPS = 200
_PREVIEW, _AXIS_PHOTOS, _ILLUSTRATED_AXES = 5, 3, 250


@dataclass(frozen=True)
class _Node:
    cluster: Cluster
    preview: list[Photo]
    axes: list[tuple[str, list[Photo]]]
    photos: list[Photo]
    """The most typical ones, of a group whose subgroups are not shown."""
    least_typical: list[Photo]
    """Of such a group, if it is too large to show whole. They are the likeliest to be misplaced."""
    parts: list[_Node]


def page(result: Clustering, album: Album) -> Page:
    shown = _upper_levels(result)
    leaves = [cluster for cluster in shown if not cluster.clusters or cluster.clusters[0] not in shown]
    shares = dict(zip(leaves, fair_shares([leaf.images for leaf in leaves]), strict=True))
    axes_before, illustrated = 0, set()
    for cluster in shown:
        axes_before += len(cluster.axes)
        if axes_before <= _ILLUSTRATED_AXES:
            illustrated.add(cluster)

    def node(cluster: Cluster) -> _Node:
        def members(rows: Indices) -> list[Photo]:
            return [replace(photo, caption=cluster.label) for photo in album.rows(result.embeddings, rows)]

        def highest(paths: tuple[str, ...], phrase: str) -> list[Photo]:
            photos = album.paths(result.embeddings, paths[:_AXIS_PHOTOS] if cluster in illustrated else ())
            return [replace(photo, caption=f"{cluster.label}: {phrase}") for photo in photos]

        share = shares.get(cluster, 0)
        least = share // 2 if share < cluster.images else 0
        return _Node(
            cluster,
            members(cluster.rows[:_PREVIEW]),
            [(axis.phrase, highest(axis.high, axis.phrase)) for axis in cluster.axes],
            members(cluster.rows[: share - least]),
            members(cluster.rows[::-1][:least]),
            [node(part) for part in cluster.clusters if part in shown],
        )

    roots = [node(cluster) for cluster in result.clusters if cluster in shown]
    return Page(_heading(result), render("clustering.html", result=result, roots=roots), result.skipped)


def summary(result: Clustering, album: Album) -> Summary:
    rows = [
        Row(
            cluster.label,
            " · ".join(filter(None, [counted(cluster.images, "photo"), ", ".join(cluster.phrases[:3])])),
            cluster.images / result.clusters[0].images,
            album.rows(result.embeddings, cluster.rows[:ROW_PHOTOS]),
        )
        for cluster in result.clusters[:MOST_ROWS]
    ]
    return Summary(_heading(result), rows, len(result.clusters))


def _heading(result: Clustering) -> Heading:
    title = f"{counted(result.images, 'photo')} in {counted(len(result.clusters), 'group')}"
    subgroups = sum(1 for _ in result.walk()) - len(result.clusters)
    facts = [f"theme: {result.theme}", *([counted(subgroups, "subgroup")] if subgroups else [])]
    return Heading("cluster", title, facts)


def _upper_levels(result: Clustering) -> dict[Cluster, None]:
    """At most `MOST_GROUPS` groups, level by level. A group's parts are all in or all out."""
    shown = dict.fromkeys(result.clusters[:MOST_GROUPS])
    waiting = deque(shown)
    while waiting:
        parts = waiting.popleft().clusters
        if len(shown) + len(parts) <= MOST_GROUPS:
            shown.update(dict.fromkeys(parts))
            waiting.extend(parts)
    return shown
