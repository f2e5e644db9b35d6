"""A clustering's page: a tree of groups to open and browse."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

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
    """Of a group whose parts are not shown."""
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
        def typical(count: int) -> list[Photo]:
            photos = album.rows(result.embeddings, cluster.rows[:count])
            return [replace(photo, caption=cluster.label) for photo in photos]

        def highest(paths: tuple[str, ...], phrase: str) -> list[Photo]:
            photos = album.paths(result.embeddings, paths[:_AXIS_PHOTOS] if cluster in illustrated else ())
            return [replace(photo, caption=f"{cluster.label}: {phrase}") for photo in photos]

        return _Node(
            cluster,
            typical(_PREVIEW),
            [(axis.phrase, highest(axis.high, axis.phrase)) for axis in cluster.axes],
            typical(shares.get(cluster, 0)),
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
