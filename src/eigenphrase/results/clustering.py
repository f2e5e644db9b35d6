"""What `cluster` returns."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from eigenphrase.arrays import Indices
from eigenphrase.encoders.embeddings import Embeddings, Skipped
from eigenphrase.report import clustering_page
from eigenphrase.report.clustering_text import clustering_text
from eigenphrase.report.layout import Views
from eigenphrase.results.base import Result
from eigenphrase.results.description import Axis


@dataclass(frozen=True, eq=False)
class Cluster:
    """A group of photos, and a node of the tree."""

    theme: str
    """The most specific term that covers the group, or "mixed"."""
    label: str
    """What tells it from its siblings, such as "cat, on a bed"."""
    axes: tuple[Axis, ...]
    clusters: tuple["Cluster", ...]
    """Its parts, largest first. There are none, or each of its photos is in exactly one."""
    rows: Indices = field(repr=False)
    """Its photos' places in `embeddings`, the most typical first."""
    embeddings: Embeddings = field(repr=False)
    """Of the whole collection."""

    @property
    def images(self) -> int:
        return len(self.rows)

    @property
    def paths(self) -> tuple[str, ...]:
        """The most typical first."""
        return tuple(self.embeddings.paths[row] for row in self.rows.tolist())

    @property
    def phrases(self) -> tuple[str, ...]:
        return tuple(axis.phrase for axis in self.axes)

    def walk(self) -> Iterator["Cluster"]:
        """This cluster and every one below it, each before its parts."""
        yield self
        for part in self.clusters:
            yield from part.walk()

    def to_dict(self) -> dict[str, Any]:
        return {
            "theme": self.theme,
            "label": self.label,
            "images": self.images,
            "paths": list(self.paths),
            "axes": [asdict(axis) | {"high": list(axis.high), "low": list(axis.low)} for axis in self.axes],
            "clusters": [part.to_dict() for part in self.clusters],
        }


@dataclass(frozen=True, eq=False)
class Clustering(Result):
    _views = Views(clustering_page.page, clustering_page.summary)

    theme: str
    """Of the whole collection, or "mixed"."""
    clusters: tuple[Cluster, ...]
    """Largest first. Each photo is in exactly one."""
    embeddings: Embeddings = field(repr=False)

    @property
    def images(self) -> int:
        return len(self.embeddings)

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(self.embeddings.paths)

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return self.embeddings.skipped

    @property
    def assignments(self) -> Indices:
        """For each photo, in the order of `paths`, its group's place in `clusters`."""
        places = np.empty(self.images, np.intp)
        for place, cluster in enumerate(self.clusters):
            places[cluster.rows] = place
        return places

    def walk(self) -> Iterator[Cluster]:
        """Every node of the tree, each before its parts."""
        for cluster in self.clusters:
            yield from cluster.walk()

    def columns(self) -> dict[str, Any]:
        assignments, leaves = self.assignments, np.empty(self.images, object)
        for node in self.walk():
            leaves[node.rows] = node.label
        labels = np.array([cluster.label for cluster in self.clusters], object)
        return {
            "path": self.embeddings.paths,
            "cluster": assignments,
            "label": labels[assignments],
            "leaf_label": leaves,
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "theme": self.theme,
            "images": self.images,
            "clusters": [cluster.to_dict() for cluster in self.clusters],
            "skipped": [asdict(one) for one in self.skipped],
        }

    def __str__(self) -> str:
        return clustering_text(self)
