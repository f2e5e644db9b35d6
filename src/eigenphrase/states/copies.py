"""Near-copies among the examples. Held out, a copy is judged by its twin, which proves nothing."""

import numpy as np

from eigenphrase.arrays import Indices, Matrix, leaders
from eigenphrase.encoders.features import Features
from eigenphrase.states.similarity import LUMA

# Two examples of a state are copies if they lie this share of the state's usual distance apart, as the frames
# of a burst do; or this share of their own contrast, as a photo that was saved again does.
_OF_USUAL_DISTANCE, _OF_CONTRAST = 0.15, 0.03
_BLOCK = 4096


def first_copies(examples: Features, labels: Indices) -> Indices:
    """For each row, the first row of its state that it is a near-copy of, which is often itself.

    Thumbnails decide if there are any: saving a photo as a JPEG can move its embedding as far as another's.
    """
    points = examples.embeddings if examples.thumbnails is None else _muted(examples.thumbnails)
    first = np.arange(len(labels))
    for state in np.unique(labels):
        rows = np.flatnonzero(labels == state)
        offsets = points[rows] - points[rows].mean(axis=0)
        usual = 2 * np.square(offsets).sum(axis=1).mean()
        contrast = points[rows].var(axis=1).mean() * points.shape[1]
        squared_limit = max(_OF_USUAL_DISTANCE**2 * usual, _OF_CONTRAST**2 * contrast)
        # Copies lie side by side along any direction, so a huge state can be searched a block at a time.
        order = np.argsort(offsets @ offsets[0], kind="stable")
        for block in map(np.sort, np.array_split(order, -(-len(rows) // _BLOCK))):
            first[rows[block]] = rows[block[_leaders(offsets[block], squared_limit)]]
    return first


def _muted(thumbnails: Matrix) -> Matrix:
    """With a quarter of their colour, which compression treats more roughly than brightness."""
    colours = thumbnails.reshape(len(thumbnails), -1, 3)
    return np.asarray(0.25 * colours + 0.75 * (colours @ LUMA)[..., None]).reshape(thumbnails.shape)


def _leaders(points: Matrix, squared_limit: float) -> Indices:
    """Each point joins the first leader within the limit, or leads."""
    lengths = np.square(points).sum(axis=1)
    return leaders(lengths[:, None] + lengths - 2 * points @ points.T <= squared_limit)
