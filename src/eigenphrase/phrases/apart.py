"""Room for a true phrase whose scores overlap those of another axis, though its photos are others.

Where anglers hold most of the fish, "in a net" and "in an aquarium" both mostly score "without a man". With
some of that taken out of their scores their highest photos still show them, and each can be an axis.
"""

import numpy as np

from eigenphrase.arrays import Mask, Matrix, Vector, unit
from eigenphrase.phrases.axes import MAX_OVERLAP
from eigenphrase.phrases.signs import end_size

_STEP, _STEPS = 0.1, 40
# Of an end: how many photos must still be the right ones, and how many another axis's high end may have too.
_STAYING, _SHARED = 7 / 8, 2 / 8
# The high end may change among this many times as many of the highest photos.
_LEEWAY = 2


def set_apart(centred: Matrix, direction: Vector, others: Matrix, shown: Mask) -> Vector | None:
    """`direction`, less as little of the (k, d) `others` as ends the overlap of their scores on the photos.

    None if its high end is another's, or if its ends would no longer be of photos that do and do not show it.
    """
    own, theirs, count = centred @ direction, centred @ others.T, end_size(len(centred))
    top = _highest(own, count)
    if any((top & _highest(scores, count)).sum() > _SHARED * count for scores in theirs.T):
        return None
    lengths = np.linalg.norm(theirs, axis=0)
    scores, taken = own, np.zeros_like(lengths)
    for _ in range(_STEPS):
        overlaps = unit(scores) @ theirs / lengths
        if abs(overlaps[worst := np.abs(overlaps).argmax()]) <= MAX_OVERLAP:
            sure = top | (shown & _highest(own, _LEEWAY * count))
            right = min(sure[_highest(scores, count)].mean(), 1 - shown[_highest(-scores, count)].mean())
            return direction - taken @ others if right >= _STAYING else None
        taken[worst] += _STEP * (scores @ theirs[:, worst]) / lengths[worst] ** 2
        scores = own - theirs @ taken
    return None


def _highest(scores: Vector, count: int) -> Mask:
    highest: Mask = scores >= np.partition(scores, -count)[-count]
    return highest
