"""Whether a photo is like the examples at all.

A photo's novelty is the share of it that its nearest example leaves unexplained: 1 - cosine². It is unknown
when that is significant (beyond the prediction bound of held-out examples) and also large (most of the
photo). The first test alone would not do: one camera's examples vary less than its later frames.
"""

import numpy as np

from eigenphrase.arrays import Mask, Matrix, Vector

_FALSE_UNKNOWNS = 0.001
_MOST = 0.5
# The ceiling, as a multiple of the held-out examples' odds of unexplained to explained.
_MOST_ODDS = 2.5
_EDGE = 1e-4


def unexplained(cosines: Matrix) -> Vector:
    """From the (n, states) cosines to each state's nearest example."""
    return np.asarray(1 - np.clip(cosines.max(axis=1), 0, 1) ** 2)


def novelty_limit(held_out: Vector, has_company: Mask) -> float:
    """From the examples' `held_out` novelty. Only those that share their state show how far a state spreads.

    Few examples give a bound near 1, or none, which would let anything pass. So it has a ceiling.
    """
    from scipy.special import expit, logit, stdtrit

    bound, spread = 1.0, logit(np.clip(held_out[has_company].astype(float), _EDGE, 1 - _EDGE))
    # Two examples of a state are each other's nearest, and so give one value twice.
    if (count := len(np.unique(spread.round(4)))) > 1:
        margin = stdtrit(count - 1, 1 - _FALSE_UNKNOWNS) * spread.std(ddof=1) * (1 + 1 / count) ** 0.5
        bound = float(expit(spread.mean() + margin))
    ceiling = float(expit(logit(np.clip(held_out.mean(), _EDGE, 1 - _EDGE)) + np.log(_MOST_ODDS)))
    return max(_MOST, min(bound, ceiling))


def combined(appearance: Vector, pixels: Vector) -> Vector:
    """From each one's share over its limit: the geometric mean over the embedding, the detail and the pixels.

    Pixels only ever add to the novelty, since other things may have the same light and dark parts.
    """
    return np.asarray(np.maximum(appearance, np.cbrt(appearance**2 * pixels)))
