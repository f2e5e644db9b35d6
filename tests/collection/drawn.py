"""Small data sets, laid out as their formats' own documents say."""

import io
import tarfile
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

from eigenphrase.media.decoding import decode

RED, BLUE = (255, 0, 0), (0, 0, 255)


def photo(seed, size=(40, 30)):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (*size[::-1], 3), np.uint8))


def png(image):
    file = io.BytesIO()
    (photo(image) if isinstance(image, int) else image).save(file, "PNG")
    return file.getvalue()


def street(seed):
    """100 x 50 pixels of noise, with a red box at 10,10,20,30 and a blue one at 50,5,40,20."""
    image = photo(seed, (100, 50))
    image.paste(RED, (10, 10, 30, 40))
    image.paste(BLUE, (50, 5, 90, 25))
    return png(image)


def write(name, files):
    """`files` by name, as a folder or as the archive that `name` ends in."""
    files = {path: data.encode() if isinstance(data, str) else data for path, data in files.items()}
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    if name.endswith(".zip"):
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, data in files.items():
                archive.writestr(path, data)
    elif ".tar" in name:
        with tarfile.open(name, f"w:{name.partition('.tar')[2][1:]}") as archive:
            for path, data in files.items():
                member = tarfile.TarInfo(path)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    else:
        for path, data in files.items():
            (Path(name) / path).parent.mkdir(parents=True, exist_ok=True)
            (Path(name) / path).write_bytes(data)
    return name


def columns(found):
    return {name: column.tolist() for name, column in found.columns.items()}


def shows(source):
    """The size and the one colour of a box."""
    image = decode(source)
    return image.size, *(colour for _, colour in image.getcolors(10_000))


PETS = {
    f"{split}/{label}/{number}.png": png(number)
    for number, (split, label) in enumerate(
        (split, label) for split in ("test", "train") for label in ("cat", "dog") for _ in range(3)
    )
}
PET_COLUMNS = {"split": ["test"] * 6 + ["train"] * 6, "label": (["cat"] * 3 + ["dog"] * 3) * 2}
