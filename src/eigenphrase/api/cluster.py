"""`cluster`: a mixed collection as a tree of described groups."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from eigenphrase.api.describe import FEWEST_PHOTOS, MOST_AXES, describe_embeddings, gather_for_words
from eigenphrase.arrays import Indices, Rows, chunks
from eigenphrase.encoders.loading import ModelLike
from eigenphrase.errors import InputError, check_count
from eigenphrase.gathering import Photos
from eigenphrase.phrases.grouping import Cells, find_cells
from eigenphrase.phrases.name_memory import remembering
from eigenphrase.phrases.sampling import working_rows
from eigenphrase.phrases.theme import find_theme
from eigenphrase.phrases.tree import Group, grow_tree
from eigenphrase.progress import track
from eigenphrase.results.clustering import Cluster, Clustering
from eigenphrase.results.description import Axis
from eigenphrase.vocabulary.vectors import text_vectors

MOST_CLUSTERS = 1000
MOST_LEVELS = 10
# In a smaller group each end of an axis is two or three photos, which some phrase will always fit.
_FEWEST_FOR_AXES = 16


def cluster(
    photos: Photos, clusters: int | None = None, *, depth: int = 3, k: int = 5, model: ModelLike = None
) -> Clustering:
    """`photos` in `clusters` groups, or as many as suit them, each divided further to `depth` levels in all.

    Every group has a theme, a label that tells it from its siblings, and up to `k` principal phrases.
    """
    if clusters is not None:
        check_count("clusters", clusters, MOST_CLUSTERS)
    check_count("depth", depth, MOST_LEVELS)
    check_count("k", k, MOST_AXES)
    embeddings, encoder = gather_for_words(photos, model, "all")
    sample = working_rows(embeddings.vectors)
    if len(sample) < FEWEST_PHOTOS:
        raise InputError(f"too few different photos to cluster: {len(sample)}, and it takes {FEWEST_PHOTOS}")
    cells = find_cells(embeddings.vectors[sample], clusters or 1)
    if clusters and clusters > len(cells):
        raise InputError(f"cannot make {clusters:,} clusters of {len(cells):,} different photos")
    embed_texts = functools.partial(text_vectors, encoder=encoder)

    def axes_of(group: Group) -> tuple[Axis, ...]:
        if len(rows := sample[cells.rows(group.cells)]) < _FEWEST_FOR_AXES:
            return ()
        members = embeddings.take(np.sort(rows))
        with suppress(InputError):  # too alike to vary
            return describe_embeddings(members, encoder, k, theme=group.theme, unnamed=False).axes
        return ()

    with remembering(scores={}):
        root = grow_tree(cells, find_theme(cells.photos, embed_texts), embed_texts, clusters, depth)
        levels = list(_levels(root))
        groups = [group for level in levels for group in level]
        axes = {group: axes_of(group) for group in track(groups, "Describing groups", len(groups))}
    cell_of = cells.assign(embeddings.vectors)
    cell_of[sample] = cells.of_photo  # rounding must not move a photo out of a cell that has no other
    rows = _typical_first(levels, cells, cell_of, embeddings.vectors)

    def parts_of(whole: Group) -> tuple[Cluster, ...]:
        return tuple(
            Cluster(part.theme.name, part.label, axes[part], parts_of(part), rows[part], embeddings)
            for part in sorted(whole.parts, key=lambda part: (-len(rows[part]), part.label))
        )

    return Clustering(root.theme.name, parts_of(root), embeddings)


def _levels(root: Group) -> Iterator[list[Group]]:
    level = [root]
    while level := [part for group in level for part in group.parts]:
        yield level


def _typical_first(
    levels: Sequence[Sequence[Group]], cells: Cells, cell_of: Indices, vectors: Rows
) -> dict[Group, Indices]:
    """Each group's rows, by their similarity to its mean. One pass over the vectors serves all levels."""
    means = np.zeros((len(levels), *cells.centres.shape), np.float32)
    for by_cell, level in zip(means, levels, strict=True):
        for group in level:
            by_cell[group.cells] = cells.photos[cells.rows(group.cells)].mean(axis=0)
    similarity, start = np.empty((len(levels), len(vectors)), np.float32), 0
    for chunk in chunks(vectors):
        span = slice(start, start := start + len(chunk))
        similarity[:, span] = [np.vecdot(chunk, by_cell[cell_of[span]]) for by_cell in means]
    rows = {}
    for typical, level in zip(similarity, levels, strict=True):
        for group in level:
            members = np.flatnonzero(np.isin(cell_of, group.cells))
            rows[group] = members[np.argsort(-typical[members], kind="stable")]
    return rows
