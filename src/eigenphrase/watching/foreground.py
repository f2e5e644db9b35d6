"""Where two pictures of one view differ, and which of the two holds the thing that is in front there."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from eigenphrase.arrays import Mask, Matrix, Pixels, unit
from eigenphrase.phrases.change import PixelSigns
from eigenphrase.watching.motion import FEWEST_CELLS, SIDE, changed_cells, exposed_alike, thumbnail_of

_FINER = 2
"""Outlines are compared on a grid this many times finer than a thumbnail."""
_MOST_BLOBS = 3
_SURROUNDINGS, _LEVELS = 8, 6
"""How far a blob's surroundings reach on that grid, and how many levels a channel has in their palette."""
_MARGIN = 0.15
_NOT_WORTH_CROPPING = 0.7
WHOLE = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True)
class Blob:
    """A connected part of the view that has changed."""

    box: tuple[float, float, float, float]
    """Left, top, right and bottom, from 0 to 1, with some context around the blob."""
    share: float
    """Of the view."""
    signs: PixelSigns

    def crop(self, picture: Image.Image) -> Image.Image:
        left, top, right, bottom = np.multiply(self.box, 2 * picture.size)
        return picture.crop((int(left), int(top), int(np.ceil(right)), int(np.ceil(bottom))))


def changed_blobs(before: Image.Image, after: Image.Image) -> list[Blob]:
    """The largest first."""
    cells = changed_cells(thumbnail_of(before), thumbnail_of(after))
    fine = exposed_alike(*(thumbnail_of(picture, _FINER * SIDE) for picture in (before, after)))
    gradients = [np.array(np.gradient(one, axis=(0, 1))) for one in fine]
    # Only an edge that is also an edge of the difference belongs to the outline.
    difference = gradients[1] - gradients[0]
    contrasts = [np.abs((gradient * difference).sum(axis=(0, 3))) for gradient in gradients]

    # With contrast evened out, a shadow leaves the texture as it was.
    textures = [one / np.sqrt(np.square(one).sum(axis=(0, 3), keepdims=True) + 4) for one in gradients]

    blobs = []
    for mask in _main_parts(cells):
        filled = np.kron(ndimage.binary_fill_holes(mask), np.ones((_FINER, _FINER), bool))
        outline = ndimage.binary_dilation(filled) & ~ndimage.binary_erosion(
            filled, iterations=_FINER, border_value=1
        )
        old, new = (np.sqrt(contrast[outline]).sum() + 1 for contrast in contrasts)
        around = ndimage.maximum_filter(filled, 2 * _SURROUNDINGS + 1) & ~filled
        blending = [np.sqrt(_palette(one[filled]) * _palette(one[around])).sum() for one in fine]
        kept = np.dot(*(unit(texture[:, filled].ravel()) for texture in textures))
        signs = PixelSigns(float(np.log(new / old)), float(blending[0] - blending[1]), float(kept))
        blobs.append(Blob(_box(mask), float(mask.mean()), signs))
    return blobs


def _palette(pixels: Matrix) -> Matrix:
    """The share of the (n, channels) `pixels` that has each of some coarse colours."""
    levels = _LEVELS if pixels.shape[1] > 1 else 2 * _LEVELS
    colours = (pixels * (levels / 256)).astype(np.intp) @ levels ** np.arange(pixels.shape[1])
    return np.bincount(colours, minlength=_LEVELS**3) / max(len(pixels), 1)


def reaches_border(before: Pixels, after: Pixels) -> bool:
    """Whether a main part of what differs between two thumbnails is cut off by the edge of the view."""
    return any(part.sum() > part[1:-1, 1:-1].sum() for part in _main_parts(changed_cells(before, after)))


def _main_parts(cells: Mask) -> list[Mask]:
    # Parts a cell or two apart are one thing, some of which matches its background.
    labels, _ = ndimage.label(ndimage.binary_dilation(cells), np.ones((3, 3)))
    sizes = np.bincount(labels[cells], minlength=1)
    least = max(FEWEST_CELLS, sizes.max() / 4)
    return [cells & (labels == label) for label in np.argsort(-sizes)[:_MOST_BLOBS] if sizes[label] >= least]


def _box(cells: Mask) -> tuple[float, float, float, float]:
    rows, columns = np.nonzero(cells)
    (left, right), (top, bottom) = (np.quantile(along, (0.02, 0.98)) for along in (columns, rows))
    margin = _MARGIN * min(right - left, bottom - top) + 2
    box = np.clip(
        np.array([left - margin, top - margin, right + 1 + margin, bottom + 1 + margin]) / SIDE, 0, 1
    )
    is_most = (box[2] - box[0]) * (box[3] - box[1]) >= _NOT_WORTH_CROPPING
    return WHOLE if is_most else (box[0], box[1], box[2], box[3])
