"""Sets with known faults. The changed pictures are written under a scratch folder, once."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.audit import edits
from benchmarks.audit.data import TUNING, draw_for, embedded, files, labels
from eigenphrase import Embeddings
from eigenphrase.media.decoding import decode
from eigenphrase.media.measurements import NAMES, decode_and_measure

MOST_PHOTOS = 300


def changed(photo: Path, change, stem: Path) -> Path:
    """The file of `photo` after `change`, which is seeded by the file's name."""
    written = [path for path in (stem.with_suffix(".webp"), stem.with_suffix(".jpg")) if path.exists()]
    return written[0] if written else edits.save(change(decode(photo), draw_for(stem.name)), stem)


def some_files(data: Path, name: str) -> list[Path]:
    found = files(data, name)
    return [found[row] for row in np.sort(draw_for(name).permutation(len(found))[:MOST_PHOTOS])]


def with_faults(data: Path, scratch: Path, name: str, seed: int = 0) -> tuple[list[Path], np.ndarray]:
    """A set in which 2% of the photos have each fault, and each photo's fault or ""."""
    photos = some_files(data, name)
    faults = np.full(len(photos), "", object)
    kinds = list(edits.FAULTS) * max(1, round(0.02 * len(photos)))
    for row, kind in zip(draw_for(name, seed).permutation(len(photos)), kinds, strict=False):
        stem = scratch / "faults" / name / f"{kind}-{seed}-{row}"
        photos[row], faults[row] = changed(photos[row], edits.FAULTS[kind], stem), kind
        # A strip of plain background, or a pale photo blown out wholly, has become blank.
        if np.asarray(decode(photos[row]).convert("L")).std() < 1:
            faults[row] = "blank"
    return photos, faults


def measured(photos: list[Path]) -> dict[str, np.ndarray]:
    return dict(zip(NAMES, np.array([_measured(photo) for photo in photos]).T, strict=True))


@functools.cache
def _measured(photo: Path) -> np.ndarray:
    return decode_and_measure(photo)[1]


def with_copies(data: Path, scratch: Path, name: str, each: int) -> tuple[list[Path], np.ndarray]:
    """A set followed by `each` copies of every edit, and the row of each photo's original."""
    photos = some_files(data, name)
    originals = list(range(len(photos)))
    for row, kind in zip(draw_for(name).permutation(len(photos)), list(edits.COPIES) * each, strict=False):
        photos.append(changed(photos[row], edits.COPIES[kind], scratch / "copies" / name / f"{kind}-{row}"))
        originals.append(row)
    return photos, np.array(originals)


def with_bursts(data: Path, scratch: Path, name: str, lengths: list[int]) -> tuple[list[Path], np.ndarray]:
    """A set followed by bursts of some of its photos, and the row of each photo's original."""
    photos = some_files(data, name)
    originals = list(range(len(photos)))
    for row, length in zip(draw_for(name, "bursts").permutation(len(photos)), lengths, strict=False):
        for frame in range(length):
            photos.append(changed(photos[row], edits.shaken, scratch / "bursts" / name / f"{row}-{frame}"))
            originals.append(row)
    return photos, np.array(originals)


def as_icons(data: Path, scratch: Path, names: list[str], copies: int) -> tuple[list[Path], np.ndarray]:
    """Photos at 32 pixels, followed by copies that were cropped and retouched before they were shrunk."""
    sources = [photo for name in names for photo in some_files(data, name)[:120]]
    originals = np.concatenate([np.arange(len(sources)), draw_for(*names).permutation(len(sources))[:copies]])
    photos = [
        changed(
            sources[original],
            edits.icon if row == original else edits.retouched_icon,
            scratch / "icons" / str(row),
        )
        for row, original in enumerate(originals)
    ]
    return photos, originals


def drifted(data: Path, scratch: Path, name: str, kind: str, count: int) -> tuple[list[Path], list[Path]]:
    """`count` photos as they are, and as many others after one kind of drift."""
    found = some_files(data, name)
    photos = [found[row] for row in draw_for(name, "drift").permutation(len(found))[: 2 * count]]
    folder = scratch / "drift" / name / kind
    return photos[:count], [
        changed(photo, edits.DRIFTS[kind], folder / photo.stem) for photo in photos[count:]
    ]


def tuning_copies(data: Path, scratch: Path) -> Iterator[tuple[str, list[Path], np.ndarray]]:
    """Every set that the model of copies is fitted to, by name."""
    textures = ("wide/road-cracks", "wide/aerial-landuse")
    # These three show one tile, coin or sprite many times, so their pairs are not different photos.
    for name in sorted(set(TUNING) - {"wide/magnetic-tile", "wide/coins", "wide/pokemon-sprites", *textures}):
        yield name, *with_copies(data, scratch, name, 3)
    # Regular patterns are a part of many sets, and rarely the whole.
    for name in textures:
        photos, originals = with_copies(data, scratch, name, 3)
        drawn = [
            edits.save(edits.pattern(draw_for(name, n)), scratch / "patterns" / name / str(n))
            for n in range(30)
        ]
        kinds = list(edits.COPIES)
        copied = [
            changed(photo, edits.COPIES[kind], photo.with_name(kind))
            for photo, kind in zip(drawn, kinds, strict=False)
        ]
        yield (
            name,
            [*photos, *drawn, *copied],
            np.concatenate([originals, len(photos) + np.r_[: len(drawn), : len(copied)]]),
        )
    for name in ("sets/churches", "wide/birds", "wide/rubbish", "states/weather"):
        yield name, *with_bursts(data, scratch, name, [14, 10, *[2] * 6, *[1] * 8])
    yield (
        "icons",
        *as_icons(data, scratch, ["sets/churches", "sets/horses", "wide/birds", "sets/streets"], 100),
    )


def flipped(labels: np.ndarray, seed: int, share: float = 0.08) -> np.ndarray:
    """Numbered `labels`, of which a share have become another at random."""
    draw, count, noisy = np.random.default_rng(seed), labels.max() + 1, labels.copy()
    rows = draw.permutation(len(labels))[: round(share * len(labels))]
    noisy[rows] = (labels[rows] + draw.integers(1, count, len(rows))) % count
    return noisy


def with_labels(data: Path, names: Sequence[str]) -> list[str]:
    """The sets that have labels, with ten photos or more to each on average."""
    found = {name: labels(data, name) for name in names}
    return [
        name for name, values in found.items() if values is not None and len(values) >= 10 * len(set(values))
    ]


def with_strays(data: Path, name: str, among: Sequence[str], seed: int) -> tuple[Embeddings, np.ndarray]:
    """A set followed by 3% more photos, from one to three of the other sets, and which rows those are."""
    own, draw = embedded(data, name), draw_for(name, "strays", seed)
    sources = draw.choice([other for other in among if other != name], draw.integers(1, 4), replace=False)
    pool = np.concatenate([embedded(data, str(source)).vectors for source in sources])
    vectors = np.concatenate([own.vectors, draw.choice(pool, round(0.03 * len(own)), replace=False)])
    photos = Embeddings([f"{row}.jpg" for row in range(len(vectors))], vectors, own.backbone, len(vectors))
    return photos, np.arange(len(vectors)) >= len(own)
