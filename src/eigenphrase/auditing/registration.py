"""Lay one photo over another that may be a cropped, mirrored or turned copy of it.

A coarse search compares views of one photo with windows of the other by their low DCT coefficients. The best
match is then refined by maximising the correlation (ECC: Evangelidis and Psarakis 2008).

Coordinates run from -1 to 1 across a thumbnail, as (row, column). A frame is a 3 × 3 affine map from that
square to the part of a photo that it shows.
"""

import functools
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from eigenphrase.arrays import Indices, Matrix, Pixels, Vector, unit
from eigenphrase.auditing.thumbnails import SIDE, Thumbnail

_FREQUENCIES = 10
_SCALES = np.linspace(1, 0.52, 7)
_STEP = 0.08
# A tilted copy has blank corners, so only its centre is looked for. That also finds two overlapping crops.
_CENTRE, _TILTS = 0.72, (0, -6, 6, -13, 13, -20, 20, -30, 30)
_VIEW_SIDE = 32
# Among so many windows one fits by chance, so the plainer explanation wins a close call.
_CROP_HANDICAP, _TILT_HANDICAP = 0.03, 0.04
# The side of the grid and the width of the smoothing, for each step of the refinement.
_STEPS = ((24, 1.0), (24, 0.6), (24, 0.6), (32, 0.6), (32, 0.5), (48, 0.5))
_LONGEST_STEP = 0.12


def search(thumbnails: Sequence[Thumbnail], pairs: Indices) -> tuple[Vector, Matrix]:
    """For (p, 2) `pairs` of places in `thumbnails`: the best coarse correlation, and (p, 2, 3, 3) frames."""
    used = np.unique(pairs).tolist()
    views = {place: _views(thumbnails[place]) for place in used}
    directed = np.concatenate([pairs, pairs[:, ::-1]])
    scores, frames = np.zeros(len(directed)), np.zeros((len(directed), 2, 3, 3))
    order = np.argsort(directed[:, 0], kind="stable")
    window_frames = _windows()[2]
    for links in np.split(order, np.flatnonzero(np.diff(directed[order, 0])) + 1):
        windows = _window_descriptors(thumbnails[directed[links[0], 0]].grey)
        for link in links.tolist():
            coefficients, view_frames = views[directed[link, 1]]
            fits = orientations(coefficients) @ windows.T
            fits[:, 1:] -= _CROP_HANDICAP
            fits[8:] -= _TILT_HANDICAP
            best, window = np.unravel_index(fits.argmax(), fits.shape)
            scores[link] = fits[best, window]
            frames[link] = window_frames[window], view_frames[best // 8] @ _symmetries()[best % 8]
    forth, back = np.split(scores, 2)
    chosen = np.where((forth >= back)[:, None, None, None], frames[: len(pairs)], frames[len(pairs) :, ::-1])
    return np.maximum(forth, back), chosen


def refine(moving: Pixels, fixed: Pixels, frames: Matrix) -> Matrix:
    """`frames` (p, 2, 3, 3), with the first of each moved until `moving` shows there what `fixed` does."""
    frames = frames.copy()
    halved = [
        greys.reshape(-1, SIDE // 2, 2, SIDE // 2, 2).mean(axis=(2, 4), dtype=np.float32)
        for greys in (moving, fixed)
    ]
    for side, smoothing in _STEPS:
        image, template = (
            unit(band_pass(warp(greys, frames[:, which], side), smoothing, side / 8).reshape(len(frames), -1))
            for which, greys in enumerate(halved)
        )
        slopes = np.stack(np.gradient(template.reshape(-1, side, side), 2 / side, axis=(1, 2)), axis=1)
        jacobian = (slopes.reshape(-1, 2, 1, side * side) * _grid(side)).reshape(len(frames), 6, -1)
        correlation = (image * template).sum(axis=1, keepdims=True)
        residual = image / correlation.clip(min=0.5) - template
        hessian = jacobian @ jacobian.transpose(0, 2, 1)
        hessian += np.eye(6) * (1e-3 * np.trace(hessian, axis1=1, axis2=2)[:, None, None] + 1e-6)
        step = np.linalg.solve(hessian, jacobian @ residual[..., None]).reshape(-1, 2, 3)
        frames[:, 0, :, :] -= frames[:, 0, :, :2] @ step.clip(-_LONGEST_STEP, _LONGEST_STEP)
    return frames


def warp(pictures: Pixels | Matrix, frames: Matrix, side: int) -> Matrix:
    """What each of p square `pictures` shows in its frame, as (p, side, side)."""
    size = pictures.shape[-1]
    points = ((frames[:, :2].astype(np.float32) @ _grid(side) + 1) * (size / 2) - 0.5).clip(0, size - 1.001)
    corners = points.astype(np.intp)
    down, across = (points - corners.astype(np.float32)).transpose(1, 0, 2)
    at = (np.arange(len(pictures))[:, None] * size + corners[:, 0]) * size + corners[:, 1]
    flat = pictures.astype(np.float32, copy=False).ravel()
    upper, lower = (flat[row] + across * (flat[1:][row] - flat[row]) for row in (at, at + size))
    warped: Matrix = (upper + down * (lower - upper)).reshape(-1, side, side)
    return warped


def blur(pictures: Matrix, width: float) -> Matrix:
    """A Gaussian blur of (p, s, s) `pictures`. At these sizes two matrix products beat a convolution."""
    kernel = _gaussian(pictures.shape[-1], width)
    return kernel @ pictures @ kernel.T


def band_pass(pictures: Matrix, finest: float, coarsest: float) -> Matrix:
    return blur(pictures, finest) - blur(pictures, coarsest)


def layout(thumbnail: Thumbnail) -> Matrix:
    """The whole picture's weighted low DCT coefficients, as a square of unit length."""
    basis = _cosines(1.0, 0.0, SIDE)
    return _weighted(basis @ thumbnail.grey @ basis.T)


def orientations(coefficients: Matrix) -> Matrix:
    """From (v, f, f) DCT coefficients, the (8 v, f f) ones of each picture under `_symmetries`."""
    signs = np.stack([np.ones(_FREQUENCIES), (-1.0) ** np.arange(_FREQUENCIES)]).astype(np.float32)
    mirrors = (signs[:, None, :, None] * signs[None, :, None, :]).reshape(4, _FREQUENCIES, _FREQUENCIES)
    turned = np.stack([coefficients, coefficients.transpose(0, 2, 1)], axis=1)
    return np.asarray(turned[:, :, None] * mirrors).reshape(-1, _FREQUENCIES**2)


@functools.cache
def _symmetries() -> Matrix:
    """The eight frames that mirror or turn the square."""
    mirrors = [np.diag([down, across, 1.0]) for down in (1, -1) for across in (1, -1)]
    return np.stack([turn @ mirror for turn in (np.eye(3), np.eye(3)[[1, 0, 2]]) for mirror in mirrors])


def _views(thumbnail: Thumbnail) -> tuple[Matrix, Matrix]:
    """The coefficients and frames of the whole picture, and of its centre at each tilt."""
    angles, shape = np.radians(_TILTS), thumbnail.width / thumbnail.height
    frames = np.tile(np.eye(3), (1 + len(angles), 1, 1))
    cosines, sines = _CENTRE * np.cos(angles), _CENTRE * np.sin(angles)
    frames[1:, :2, :2] = np.stack([cosines, sines * shape, -sines / shape, cosines], axis=1).reshape(-1, 2, 2)
    small = thumbnail.grey.reshape(SIDE // 2, 2, SIDE // 2, 2).mean(axis=(1, 3), dtype=np.float32)
    basis = _cosines(1.0, 0.0, _VIEW_SIDE)
    seen = warp(np.broadcast_to(small, (len(frames), *small.shape)), frames, _VIEW_SIDE)
    return _weighted(basis @ seen @ basis.T), frames


def _window_descriptors(grey: Pixels) -> Matrix:
    bases, (downs, acrosses), _ = _windows()
    rows = (bases.reshape(-1, SIDE) @ grey.astype(np.float32)).reshape(len(bases), _FREQUENCIES, SIDE)
    every = (rows.reshape(-1, SIDE) @ bases.reshape(-1, SIDE).T).reshape(
        len(bases), _FREQUENCIES, len(bases), -1
    )
    return _weighted(every[downs, :, acrosses]).reshape(len(downs), -1)


@functools.cache
def _windows() -> tuple[Matrix, tuple[Indices, Indices], Matrix]:
    """The DCT basis of each span of an axis, the two spans of each window, and the windows' frames.

    A window has about the picture's own shape, or else spans one side of it. The first is the whole.
    """
    spans = [
        (scale, centre)
        for scale in _SCALES
        for centre in np.linspace(scale - 1, 1 - scale, 1 + round(2 * (1 - scale) / _STEP))
    ]
    scales, centres = np.array(spans).T
    downs, acrosses = np.nonzero((scales[:, None] == scales) | (np.maximum.outer(scales, scales) > 0.9))
    frames = np.tile(np.eye(3), (len(downs), 1, 1))
    for axis, chosen in enumerate((downs, acrosses)):
        frames[:, axis, axis], frames[:, axis, 2] = scales[chosen], centres[chosen]
    return np.stack([_cosines(*span, SIDE) for span in spans]), (downs, acrosses), frames


@functools.cache
def _cosines(scale: float, centre: float, side: int) -> Matrix:
    """The (f, side) DCT basis of a span, integrated over each pixel so that it is blind to brightness."""
    edges = ((np.linspace(-1, 1, side + 1) - centre) / scale).clip(-1, 1) / 2 + 0.5
    frequencies = np.arange(_FREQUENCIES)[:, None]
    basis: Matrix = np.diff(edges * np.sinc(frequencies * edges), axis=1).astype(np.float32)
    return basis


def _weighted(coefficients: Matrix) -> Matrix:
    """Photos have most of their energy at the lowest frequencies, where all of a kind look alike."""
    frequencies = np.arange(_FREQUENCIES, dtype=np.float32)
    weighted = coefficients * np.hypot(frequencies[:, None], frequencies).clip(max=5)
    return unit(weighted.reshape(*weighted.shape[:-2], -1)).reshape(weighted.shape)


@functools.cache
def _grid(side: int) -> Matrix:
    """The (3, side²) homogeneous coordinates of the pixels' centres."""
    centres = (np.arange(side, dtype=np.float32) + 0.5) * (2 / side) - 1
    return np.stack([np.repeat(centres, side), np.tile(centres, side), np.ones(side * side, np.float32)])


@functools.cache
def _gaussian(side: int, width: float) -> Matrix:
    kernel: Matrix = ndimage.gaussian_filter1d(np.eye(side, dtype=np.float32), width, axis=0)
    return kernel
