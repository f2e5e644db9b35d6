"""Lay one photo over another that may be a cropped, mirrored or turned copy of it.

A coarse search compares views of one photo with windows of the other by their low DCT coefficients. The best
match is then refined by maximising the correlation (ECC: Evangelidis and Psarakis 2008).

Coordinates run from -1 to 1 across a thumbnail, as (row, column). A frame is a 3 × 3 affine map from that
square to the part of a photo that it shows.
"""

import functools
import itertools
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from eigenphrase.arrays import Indices, Matrix, Pixels, Vector, unit
from eigenphrase.auditing.thumbnails import SIDE, Thumbnail
from eigenphrase.parallel import batches, map_on_cores
from eigenphrase.progress import track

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
# So many pictures, and so many links from one, are taken at once: their arrays stay in the processor's cache.
_BATCH, _LINKS = 32, 3
_PARITIES = (
    np.arange(_FREQUENCIES**2).reshape(-1, 2, _FREQUENCIES // 2, 2).transpose(1, 3, 0, 2).reshape(4, -1)
)


def search(thumbnails: Sequence[Thumbnail], pairs: Indices) -> tuple[Vector, Matrix]:
    """For (p, 2) `pairs` of places in `thumbnails`: the best coarse correlation, and (p, 2, 3, 3) frames."""
    used, places = np.unique(pairs, return_inverse=True)
    views = map_on_cores(_views, list(batches((thumbnails[place] for place in used.tolist()), _BATCH)))
    coefficients, view_frames = map(np.concatenate, zip(*views, strict=True))
    places = places.reshape(-1, 2)
    sources, targets = np.concatenate([places, places[:, ::-1]]).T
    order = np.argsort(sources, kind="stable")

    def look(links: Indices) -> tuple[Vector, Matrix]:
        windows, others = _window_descriptors(thumbnails[used[sources[links[0]]]].grey), targets[links]
        fit, window, best = _best_fits(windows, coefficients[others])
        seen = view_frames[others, best // 8] @ _symmetries()[best % 8]
        return fit, np.stack([_windows()[2][window], seen], axis=1)

    found = map_on_cores(look, np.split(order, np.flatnonzero(np.diff(sources[order])) + 1))
    scores, frames = (
        np.concatenate(parts)[np.argsort(order)]
        for parts in zip(*track(found, "Looking for crops", len(used)), strict=True)
    )
    forth, back = np.split(scores, 2)
    chosen = np.where((forth >= back)[:, None, None, None], frames[: len(pairs)], frames[len(pairs) :, ::-1])
    return np.maximum(forth, back), chosen


def _best_fits(windows: Matrix, views: Matrix) -> tuple[Vector, Indices, Indices]:
    """For (n, v, f, f) `views` of n pictures: the best fit to `windows`, its window and its orientation."""
    parted, turned = (
        _by_parity(windows).swapaxes(1, 2).copy(),
        np.stack([views, views.swapaxes(2, 3)], axis=2),
    )
    by_window = np.empty((len(views), len(windows)), np.float32)
    for start in range(0, len(views), _LINKS):
        fits = _best_mirror(*_by_parity(turned[start : start + _LINKS]) @ parted)
        whole, tilted = np.split(fits.reshape(-1, 2 * views.shape[1], len(windows)), [2], axis=1)
        by_window[start : start + _LINKS] = np.maximum(whole.max(axis=1), tilted.max(axis=1) - _TILT_HANDICAP)
    by_window[:, 1:] -= _CROP_HANDICAP
    window = by_window.argmax(axis=1)

    each = orientations(views.reshape(-1, *views.shape[2:])).reshape(len(views), -1, _FREQUENCIES**2)
    in_window = (each @ windows[window].reshape(len(views), -1, 1))[..., 0]
    in_window[:, 8:] -= _TILT_HANDICAP
    return by_window.max(axis=1), window, in_window.argmax(axis=1)


def _best_mirror(even: Matrix, odd_across: Matrix, odd_down: Matrix, odd_both: Matrix) -> Matrix:
    """The best fit of four mirror images for the price of one, from the products of their `_by_parity` parts.

    A mirror only flips the sign of the frequencies that are odd along its axis.
    """
    alike, opposed = np.abs(odd_across + odd_down), np.abs(odd_across - odd_down)
    alike += odd_both
    opposed -= odd_both
    return np.asarray(even + np.maximum(alike, opposed, out=alike))


def _by_parity(coefficients: Matrix) -> Matrix:
    """(4, n, f f / 4): the coefficients that are even, odd across, odd down, and odd both ways."""
    return np.take(coefficients.reshape(-1, _FREQUENCIES**2), _PARITIES, axis=1).swapaxes(0, 1)


def refine(moving: Pixels, fixed: Pixels, frames: Matrix) -> Matrix:
    """`frames` (p, 2, 3, 3), with the first of each moved until `moving` shows there what `fixed` does."""
    frames, halved = frames.copy(), [_halved(moving), _halved(fixed)]

    def seen(which: int, side: int, smoothing: float) -> Matrix:
        edges = band_pass(warp(halved[which], frames[:, which], side), smoothing, side / 8)
        return unit(edges.reshape(len(frames), -1))

    for (side, smoothing), steps in itertools.groupby(_STEPS):
        template = seen(1, side, smoothing)
        slopes = np.stack(np.gradient(template.reshape(-1, side, side), 2 / side, axis=(1, 2)), axis=1)
        jacobian = (slopes.reshape(-1, 2, 1, side * side) * _grid(side)).reshape(len(frames), 6, -1)
        hessian = jacobian @ jacobian.transpose(0, 2, 1)
        hessian += np.eye(6) * (1e-3 * np.trace(hessian, axis1=1, axis2=2)[:, None, None] + 1e-6)
        for _ in steps:
            image = seen(0, side, smoothing)
            residual = image / np.vecdot(image, template)[:, None].clip(min=0.5) - template
            step = np.linalg.solve(hessian, jacobian @ residual[..., None]).reshape(-1, 2, 3)
            frames[:, 0, :, :] -= frames[:, 0, :, :2] @ step.clip(-_LONGEST_STEP, _LONGEST_STEP)
    return frames


def _halved(greys: Pixels) -> Matrix:
    rows = np.add(greys[:, ::2], greys[:, 1::2], dtype=np.float32)
    return np.asarray((rows[..., ::2] + rows[..., 1::2]) / 4)


def warp(pictures: Pixels | Matrix, frames: Matrix, side: int) -> Matrix:
    """What each of p square `pictures` shows in its frame, as (p, side, side)."""
    size = pictures.shape[-1]
    to_pixels = frames[:, :2] * (size / 2) + [0, 0, size / 2 - 0.5]
    points = (to_pixels.swapaxes(0, 1).reshape(-1, 3).astype(np.float32) @ _grid(side)).reshape(
        2, -1, side**2
    )
    corners = np.floor(points.clip(0, size - 1.001, out=points))
    down, across = np.subtract(points, corners, out=points)
    at = (corners[0] * size + corners[1]).astype(np.int32) + np.arange(len(pictures))[:, None] * size**2
    flat = pictures.astype(np.float32, copy=False).ravel()
    upper, upper_right, lower, lower_right = (flat[offset:].take(at) for offset in (0, 1, size, size + 1))
    upper += across * (upper_right - upper)
    lower += across * (lower_right - lower)
    upper += down * (lower - upper)
    return np.asarray(upper.reshape(-1, side, side))


def blur(pictures: Matrix, width: float) -> Matrix:
    """A Gaussian blur of (p, s, s) `pictures`. At these sizes two matrix products beat a convolution."""
    kernel = _gaussian(pictures.shape[-1], width)
    return kernel @ (pictures.reshape(-1, len(kernel)) @ kernel.T).reshape(pictures.shape)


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


def _views(thumbnails: Sequence[Thumbnail]) -> tuple[Matrix, Matrix]:
    """The (n, v, f, f) coefficients and the frames of each whole picture, and of its centre at each tilt."""
    angles, shapes = np.radians(_TILTS), np.array([[one.width / one.height] for one in thumbnails])
    frames = np.tile(np.eye(3), (len(thumbnails), 1 + len(angles), 1, 1))
    cosines, sines = _CENTRE * np.cos(angles), _CENTRE * np.sin(angles)
    frames[:, 1:, 0, 0] = frames[:, 1:, 1, 1] = cosines
    frames[:, 1:, 0, 1], frames[:, 1:, 1, 0] = sines * shapes, -sines / shapes
    small, basis = _halved(np.stack([one.grey for one in thumbnails])), _cosines(1.0, 0.0, _VIEW_SIDE)
    seen = np.stack([warp(small, view, _VIEW_SIDE) for view in frames.swapaxes(0, 1)], axis=1)
    return _weighted(basis @ seen @ basis.T), frames


def _window_descriptors(grey: Pixels) -> Matrix:
    """(w, f, f), in the order of the frames of `_windows`."""
    bases, blocks, _ = _windows()
    rows = (bases.reshape(-1, SIDE) @ grey.astype(np.float32)).reshape(bases.shape)

    def of(downs: slice, acrosses: slice) -> Matrix:
        every = rows[downs].reshape(-1, SIDE) @ bases[acrosses].reshape(-1, SIDE).T
        by_window = every.reshape(len(rows[downs]), _FREQUENCIES, -1, _FREQUENCIES).swapaxes(1, 2)
        return by_window.reshape(-1, _FREQUENCIES, _FREQUENCIES)

    return _weighted(np.concatenate([of(*block) for block in blocks]))


@functools.cache
def _windows() -> tuple[Matrix, list[tuple[slice, slice]], Matrix]:
    """The DCT basis of each span of an axis, the spans that pair up into windows, and the windows' frames.

    A window has about the picture's own shape, or else spans one side of it. The first is the whole.
    """
    spans = [
        (scale, centre)
        for scale in _SCALES
        for centre in np.linspace(scale - 1, 1 - scale, 1 + round(2 * (1 - scale) / _STEP))
    ]
    scales, centres = np.array(spans).T
    long, *ends = (int(np.sum(scales >= least)) for least in (0.9, *_SCALES[_SCALES < 0.9]))
    blocks = [(slice(long), slice(None)), (slice(long, None), slice(long))]
    blocks += [(slice(*same), slice(*same)) for same in itertools.pairwise([long, *ends])]
    places = range(len(spans))
    pairs = np.array([pair for a, b in blocks for pair in itertools.product(places[a], places[b])])
    frames = np.tile(np.eye(3), (len(pairs), 1, 1))
    for axis, chosen in enumerate(pairs.T):
        frames[:, axis, axis], frames[:, axis, 2] = scales[chosen], centres[chosen]
    return np.stack([_cosines(*span, SIDE) for span in spans]), blocks, frames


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
