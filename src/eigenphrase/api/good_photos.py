"""The judges of a model of one state."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from eigenphrase.api.examples import Labelled
from eigenphrase.arrays import Indices, Matrix
from eigenphrase.encoders.patches import PATCHES, Patches, patch_encoder
from eigenphrase.encoders.pipeline import View, cropping, encode_photos
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.errors import InputError
from eigenphrase.states.inspection import Inspector
from eigenphrase.states.one_state import FEWEST_UNALTERED, GoodExamples

_MOST_WITH_PATCHES, _MOST_EMBEDDINGS = 50, 500
_MOST_ALTERED = 2
# What should raise no alarm: a shift by this share of the picture, in light that is this much dimmer.
_SHIFT, _DIMMING = 0.01, 0.9

# The patches that a model already holds, by the example's row.
KnownPatches = dict[int, Sequence[Matrix]]


def judge_good_photos(
    examples: Labelled, copies: Indices, first_new: int, known: KnownPatches, encoder: Encoder, patches: bool
) -> tuple[GoodExamples, Inspector | None]:
    """The photos from row `first_new` on are at hand; earlier ones may be gone. `copies` is `first_copies`.

    Near-copies stay among the examples, since one that raised a false alarm may have been added on purpose.
    """
    vectors = examples.photos.vectors[:]
    rows = np.sort(np.unique(vectors, axis=0, return_index=True)[1])
    richer, size = patch_encoder(encoder) if patches else None, vectors.shape[1]
    at_hand = np.arange(first_new, len(vectors))
    altered = np.array(
        list(_encoded(examples, at_hand[:_MOST_ALTERED], richer or encoder, alter=True).values())
    )
    if not len(altered) and len(np.unique(copies)) < FEWEST_UNALTERED:
        raise InputError(f"one state takes {FEWEST_UNALTERED} different embeddings: give more, or the photos")
    some = _spread(rows, _MOST_EMBEDDINGS)
    plain = GoodExamples.fit(
        [vectors[some, None]], copies[some], [altered[:, None, :size]] if len(altered) else None
    )
    if richer is None or not len(altered):
        return plain, None

    new = _encoded(examples, _spread(rows[rows >= first_new], _MOST_WITH_PATCHES), richer, alter=False)
    old = _spread(np.intersect1d(rows, list(known)), _MOST_WITH_PATCHES - len(new))
    parts = {row: known[row] for row in old.tolist()}
    parts |= {row: [part[0] for part in Patches.split(one[None], size).parts] for row, one in new.items()}
    if not parts:
        return plain, None
    held = np.array(list(parts))
    good = [np.stack(part).astype(np.float32) for part in zip(*parts.values(), strict=True)]
    return plain, Inspector(GoodExamples.fit(good, copies[held], Patches.split(altered, size).parts), held)


def known_patches(judge: object, kept: Indices) -> KnownPatches:
    """What an old model's `judge` holds of its `kept` examples, by their places in `kept`."""
    if not isinstance(judge, Inspector) or judge.kind != PATCHES:
        return {}
    held = dict(zip(judge.rows.tolist(), zip(*judge.good.parts, strict=True), strict=True))
    return {place: held[row] for place, row in enumerate(kept.tolist()) if row in held}


def _encoded(examples: Labelled, rows: Indices, encoder: Encoder, alter: bool) -> dict[int, Matrix]:
    """The vectors of those `rows` whose photos can be read."""
    view = crop = cropping(examples.region)
    if alter:
        name = f"{crop.name if crop else ''} shifted {_SHIFT} dimmed {_DIMMING}"
        view = View(name, lambda image: _altered(crop.apply(image) if crop else image), full_size=bool(crop))
    found = encode_photos([examples.photos.source(row) for row in rows.tolist()], encoder, view)
    return {row: one for row, one in zip(rows.tolist(), found, strict=True) if isinstance(one, np.ndarray)}


def _altered(image: Image.Image) -> Image.Image:
    box = _SHIFT * image.width, _SHIFT * image.height, image.width, image.height
    return image.resize(image.size, Image.Resampling.LANCZOS, box).point(lambda level: level * _DIMMING)


def _spread(rows: Indices, most: int) -> Indices:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(np.intp)].astype(np.intp)
