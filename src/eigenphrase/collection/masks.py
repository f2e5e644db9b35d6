"""Segmentation masks that lie beside their photos.

A name only raises the suspicion: `mask/1.png` may well be a photo of someone in a mask. The pixels decide.
"""

import logging
import os
import re
from collections import defaultdict

import numpy as np
from PIL import Image

from eigenphrase.collection.parts import locate
from eigenphrase.collection.tree import Tree, nearest, stem
from eigenphrase.errors import UnreadablePhoto
from eigenphrase.media.decoding import decode

_WORDS = (
    r"masks?|seg|segs|segm|segmaps?|segmentations?|segmentation(?:class|object)(?:aug)?|gt|gts|gtfine|gtcoarse"
    r"|ground[ _-]?truths?|labels?|l|annots?|annotations?|anno|ann|trimaps?|panoptic|pixelmaps?|mattes?"
)
_MASK_FOLDER = re.compile(rf"(?:^|[ _.-])(?:{_WORDS})(?:$|[ _.\d-])|(?:mask|annot|labels)s?$", re.IGNORECASE)
# What follows the word numbers the masks of one photo, or names their kind, as in _gtFine_labelIds.
_MASK_AFFIX = re.compile(rf"[_. -](?:{_WORDS})(?:[_.-]\w*|\d*)$|^(?:{_WORDS})[_-]", re.IGNORECASE)
_PHOTO_AFFIX = re.compile(r"_(?:leftimg8bit|sat|img|image|rgb)$|^(?:img|image)[_-]", re.IGNORECASE)
_CHECKED = 5
_FEW_COLOURS = 16
_FLAT = 0.8
"""The share of a mask's pixels that equal their neighbour. Grain leaves few such pixels in a photo."""

log = logging.getLogger(__name__)


def without_masks(tree: Tree) -> list[str]:
    """The tree's photos, less those that are masks of others. What is left out is logged."""
    masks: set[str] = set()
    for (*_, is_named), pairs in _suspects(tree).items():
        checked = pairs[:: max(1, len(pairs) // _CHECKED)][:_CHECKED]
        if 2 * sum(_is_mask_of(tree, *pair, is_named) for pair in checked) > len(checked):
            masks.update(mask for mask, _ in pairs)
    if masks:
        log.info("left out %s segmentation masks, such as %s", f"{len(masks):,}", tree.id(min(masks)))
    return [name for name in tree.photos if name not in masks]


def _suspects(tree: Tree) -> dict[tuple[str, str, bool], list[tuple[str, str]]]:
    """Pairs of a likely mask and its photo, grouped by folder, by extension and by whether a name says so."""
    folders = {os.path.dirname(name) for name in tree.photos}
    shared = len(os.path.commonprefix([folder.split("/") for folder in folders]))  # noqa: RUF071
    of_masks = {f for f in folders if any(map(_MASK_FOLDER.search, re.split(r"[/\\]", f)[shared:]))}
    named: dict[str, str] = {}
    photos = defaultdict(list)
    for name in tree.photos:
        key, affixes = _MASK_AFFIX.subn("", stem(name))
        key = _PHOTO_AFFIX.sub("", key).casefold()
        if affixes or os.path.dirname(name) in of_masks:
            named[name] = key
        else:
            photos[key].append(name)

    groups = defaultdict(list)
    for name, key in named.items():
        if key in photos:
            groups[os.path.dirname(name), os.path.splitext(name)[1], True].append((name, photos[key]))
    for twins in (twins for twins in photos.values() if len(twins) > 1):
        jpegs = {
            os.path.splitext(name)[0]: name for name in twins if name.lower().endswith((".jpg", ".jpeg"))
        }
        for name in twins:
            if name.lower().endswith(".png") and name[:-4] in jpegs:
                groups[os.path.dirname(name), ".png", False].append((name, [jpegs[name[:-4]]]))
    return {
        group: [(name, nearest(name, twins[:100])) for name, twins in pairs]
        for group, pairs in groups.items()
    }


def _is_mask_of(tree: Tree, suspect: str, photo: str, is_named: bool) -> bool:
    try:
        mask, twin = (decode(locate(tree.id(name))) for name in (suspect, photo))
    except UnreadablePhoto:
        return False
    if not _is_flat(mask):
        return False
    if not _is_flat(twin):
        return is_named or _difference(mask, twin) > 16  # and so not one drawing saved in two formats
    # Beside a drawing, which is flat too, a mask has fewer colours or is grey.
    is_plainer = _colours(mask) < _colours(twin) / 2 or (_is_grey(mask) and not _is_grey(twin))
    return is_plainer and (is_named or _difference(mask, twin) > 16)


def _is_flat(image: Image.Image) -> bool:
    pixels = np.asarray(image)[:: max(1, image.height // 256)]
    alike = (pixels[:, 1:] == pixels[:, :-1]).all(axis=2)
    return _colours(image) <= _FEW_COLOURS or bool(alike.sum() >= _FLAT * alike.size)


def _colours(image: Image.Image) -> int:
    return len(image.getcolors(4096) or range(4096))


def _is_grey(image: Image.Image) -> bool:
    return not np.ptp(np.asarray(image.resize((32, 32))), axis=2).any()


def _difference(a: Image.Image, b: Image.Image) -> float:
    small = [np.asarray(image.resize((16, 16)), float) for image in (a, b)]
    return float(np.abs(small[0] - small[1]).mean())
