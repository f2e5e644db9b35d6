"""A file's pixels, each format through the library that reads it rightly (see docs/figures/photos.md).

A reader takes the file and `side`, the length below which it may not reduce either side. It returns a
loaded PIL image whose `info` may hold `icc_profile`, `cicp`, `exif`, `orientation` and `full_size`.
"""

import importlib
import logging
from typing import IO

from PIL import Image

from eigenphrase.errors import UnreadablePhoto
from eigenphrase.media.formats import FORMAT_NAMES, SIGNATURE_LENGTH, photo_format

# Imported when first needed: most runs meet one format, and some of the libraries are slow to import.
_MODULES = {"PNG": "png", "TIFF": "tiff", "HEIF": "heic", "DICOM": "dicom", "JXL": "jpeg_xl"}

# These log remarks on files that they read well, which Python prints if a logger has no handler.
for library in ("imagecodecs", "tifffile"):
    logging.getLogger(library).addHandler(logging.NullHandler())


def read_file(file: IO[bytes], side: int | None) -> Image.Image:
    if not (head := file.read(SIGNATURE_LENGTH)):
        raise UnreadablePhoto("empty file")
    if (name := photo_format(head)) is None:
        raise UnreadablePhoto(f"not an image ({FORMAT_NAMES})")
    file.seek(0)
    if name in _MODULES:
        image: Image.Image = importlib.import_module(f"{__name__}.{_MODULES[name]}").read(file, side)
        return image
    from eigenphrase.media.readers import pillow

    return pillow.read(file, side, name)
