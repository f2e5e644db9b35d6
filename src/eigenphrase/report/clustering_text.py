"""A tree of clusters as the terminal shows it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from eigenphrase.report.terminal import counted, printable

if TYPE_CHECKING:
    from eigenphrase.results.clustering import Cluster, Clustering

_PHRASES_SHOWN = 3


def clustering_text(clustering: Clustering) -> str:
    rows = list(_branches(clustering.clusters, ""))
    width, digits = max(len(name) for name, _ in rows), len(f"{clustering.images:,}")
    sizes = f"{counted(clustering.images, 'photo')} in {counted(len(clustering.clusters), 'group')}"
    lines = [f"{clustering.theme} · {sizes}", ""]
    for name, cluster in rows:
        phrases = printable(" · ".join(cluster.phrases[:_PHRASES_SHOWN]))
        lines.append(
            f"{name:{width}}  {cluster.images:{digits},}  {phrases and 'varies by '}{phrases}".rstrip()
        )
    if clustering.skipped:
        lines += ["", f"{counted(len(clustering.skipped), 'file')} skipped"]
    return "\n".join(lines)


def _branches(clusters: Sequence[Cluster], indent: str) -> Iterator[tuple[str, Cluster]]:
    for cluster in clusters:
        twig, below = ("└─ ", "   ") if cluster is clusters[-1] else ("├─ ", "│  ")
        yield indent + twig + printable(cluster.label), cluster
        yield from _branches(cluster.clusters, indent + below)
