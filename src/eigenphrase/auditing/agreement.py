"""How well the pixels of two photos agree, once one is laid over the other."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from eigenphrase.arrays import Indices, Matrix, Vector, unit
from eigenphrase.auditing.registration import band_pass, blur, refine, search, warp
from eigenphrase.auditing.thumbnails import Thumbnail
from eigenphrase.parallel import map_on_cores
from eigenphrase.progress import track

SIGNS = (
    "coarse",
    "outline",
    "detail",
    "texture",
    "worst_part",
    "recoloured",
    "overlap",
    "smallness",
    "distortion",
    "repetition",
)
_SIDE, _BLOCKS = 64, 4
# Under this coarse correlation hardly any pair turns out to be a copy, and refining it is most of the cost.
_HOPELESS = 0.4
_BATCH = 32
# In grey levels: variation that compression alone can make, and colour that a grey photo can have.
_NOISE, _GREY = 1.0, 2.0


def pixel_agreement(thumbnails: Sequence[Thumbnail], pairs: Indices) -> Matrix:
    """The (p, len(SIGNS)) signs that each of the (p, 2) `pairs` is one picture; zeros if it is hopeless."""
    coarse, frames = search(thumbnails, pairs)
    signs = np.zeros((len(pairs), len(SIGNS)))
    hopeful = np.flatnonzero(coarse > _HOPELESS)
    batches = [hopeful[start : start + _BATCH] for start in range(0, len(hopeful), _BATCH)]

    def compare(batch: Indices) -> Matrix:
        first, second = ([thumbnails[place] for place in places] for places in pairs[batch].T.tolist())
        return np.column_stack([_fisher(coarse[batch]), _overlay(first, second, frames[batch])])

    compared = track(map_on_cores(compare, batches), "Comparing pixels", len(batches))
    for batch, found in zip(batches, compared, strict=True):
        signs[batch] = found
    return signs


def _overlay(first: list[Thumbnail], second: list[Thumbnail], frames: Matrix) -> Matrix:
    greys = [np.stack([one.grey for one in side]) for side in (first, second)]
    frames = refine(greys[0], greys[1], frames) @ np.diag([0.95, 0.95, 1])  # edges hold what padding left
    seen = [warp(grey, frames[:, which], _SIDE) for which, grey in enumerate(greys)]
    outlines, details = ([band_pass(one, *band) for one in seen] for band in ((1.5, 5), (0.6, 1.6)))
    # Two shirts on white share their strongest edges. With contrast evened out, the faint folds count too.
    textures = [one / np.sqrt(blur(one * one, 3) + _NOISE**2) for one in details]
    areas = np.abs(np.linalg.det(frames))
    sides = np.sqrt(
        areas * [[one.width * one.height for one in pair] for pair in zip(first, second, strict=True)]
    )
    return np.column_stack(
        [
            *(_fisher(_correlation(*both)) for both in (outlines, details, textures)),
            _fisher(_worst_part(*textures)),
            _recoloured(first, second, frames),
            np.log(areas.min(axis=1).clip(0.05, 1)),
            np.log(_SIDE / sides.min(axis=1).clip(8, _SIDE)),
            _distortion(first, second, frames),
            _repetition(details[0] + details[1]),
        ]
    )


def _correlation(first: Matrix, second: Matrix) -> Vector:
    return np.asarray(
        (unit(first.reshape(len(first), -1)) * unit(second.reshape(len(first), -1))).sum(axis=1)
    )


def _worst_part(first: Matrix, second: Matrix) -> Vector:
    """The agreement of the least alike quarter of the blocks. Blocks that are plain in both agree."""

    def by_block(values: Matrix) -> Matrix:
        blocks = values.reshape(len(values), _BLOCKS, _SIDE // _BLOCKS, _BLOCKS, -1)
        return np.asarray(blocks.mean(axis=(2, 4)).reshape(len(values), -1))

    agreement = (2 * by_block(first * second) + 0.02) / (by_block(first * first + second * second) + 0.02)
    return np.asarray(np.sort(agreement, axis=1)[:, :_BLOCKS].mean(axis=1))


def _repetition(details: Matrix) -> Vector:
    """From 0 to 1, how well a picture agrees with itself when shifted. Any two stripe patterns agree."""
    power = np.abs(fft.rfft2(details)) ** 2
    lags = np.minimum(np.arange(_SIDE), _SIDE - np.arange(_SIDE))
    autocorrelation = fft.irfft2(power)
    shifted = autocorrelation[:, np.hypot(lags[:, None], lags) >= _SIDE / 6].max(axis=1)
    return np.asarray((shifted / (autocorrelation[:, 0, 0] + 1e-9)) ** 2)


def _distortion(first: list[Thumbnail], second: list[Thumbnail], frames: Matrix) -> Vector:
    """How much the overlay shears or stretches, apart from squeezing one photo into the other's shape."""
    squeezed = frames[:, 1, :2, :2] @ np.linalg.pinv(frames[:, 0, :2, :2])
    one, other = (np.array([(t.height, t.width) for t in side]) for side in (first, second))
    stretches = np.linalg.svd([squeezed, other[:, :, None] * squeezed / one[:, None]], compute_uv=False)
    return np.asarray(
        np.log((stretches[..., 0] + 1e-6) / (stretches[..., 1] + 1e-6)).min(axis=0).clip(max=0.3)
    )


def _recoloured(first: list[Thumbnail], second: list[Thumbnail], frames: Matrix) -> Vector:
    """From 0 to 2, how unlike the hues are, as of one product in two colours. 0 if either photo is grey."""
    one, other = (
        np.hstack([warp(np.stack([t.chroma[plane] for t in side]), frames[:, which], 8) for plane in (0, 1)])
        - 128
        for which, side in enumerate((first, second))
    )
    coloured = np.minimum(one.std(axis=(1, 2)), other.std(axis=(1, 2))) > _GREY
    return np.asarray(coloured * (1 - _correlation(one, other)))


def _fisher(correlation: Vector) -> Vector:
    return np.asarray(np.arctanh(correlation.clip(0, 0.99)))
