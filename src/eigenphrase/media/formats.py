"""The picture formats, known by name and by first bytes, and the limit on a picture's size.

Signatures are matched here, and not by `PIL.Image.open`, because four libraries share the formats, and
because a search for photos tests files of every kind: Pillow takes any text that starts with "BM" or "P1".
"""

import os
import re

from eigenphrase.errors import UnreadablePhoto

FORMAT_NAMES = "JPEG, PNG, WebP, TIFF, BMP, GIF, HEIC, AVIF or DICOM"
SIGNATURE_LENGTH = 132
MAX_PIXELS = 300_000_000

_EXTENSIONS = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".webp", ".tif", ".tiff", ".bmp", ".gif"),
    *(".heic", ".heif", ".hif", ".avif", ".ppm", ".pgm", ".pbm", ".pnm", ".jp2", ".j2k", ".jxl"),
    *(".dcm", ".dicom", ".psd", ".tga", ".qoi"),
)
_UNREAD = {
    "a camera raw file": ".3fr .arw .cr2 .cr3 .crw .dcr .dng .erf .gpr .iiq .kdc .mos .mrw .nef .nrw .orf "
    ".pef .raf .raw .rw2 .rwl .sr2 .srf .srw .x3f",
    "a vector drawing": ".svg .svgz .eps .ai .emf .wmf",
    "an editor's own file": ".xcf .kra .psb .ora .afphoto",
    "a high-dynamic-range render": ".exr .hdr .pfm",
    "an icon or a texture": ".ico .icns .cur .dds .ktx .ktx2",
    "a scientific format": ".fits .fts .nii .nii.gz .nrrd .mha .czi .nd2 .lif",
    "a rare format": ".pcx .sgi .ras .xbm .xpm .pam .pict .jxr .wdp .bpg .flif",
}
_UNREAD_KINDS = {ending: kind for kind, endings in _UNREAD.items() for ending in endings.split()}

# The names are Pillow's. DICOM comes first because its preamble may be a TIFF header.
_SIGNATURES = {
    "DICOM": rb".{128}DICM",
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "WEBP": rb"RIFF....WEBP",
    "TIFF": rb"II[*+]\x00|MM\x00[*+]",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\x00\x00\x00",
    "GIF": rb"GIF8[79]a",
    # AVIF and HEIC share the brands mif1 and msf1; an AVIF file then lists its own brand further on.
    "AVIF": rb"....ftyp(?:m[is]f1(?:....){1,12}?)?avi[fs]",
    "HEIF": rb"....ftyp(?:he[iv][cxms]|m[is]f1)",
    "PPM": rb"P[1-6]\s+(?:#|\d+\s+\d+\s)",
    "JPEG2000": rb"\xff\x4f\xff\x51|\x00\x00\x00\x0cjP  \r\n\x87\n",
    "JXL": rb"\xff\x0a|\x00\x00\x00\x0cJXL \r\n\x87\n",
    "PSD": rb"8BPS\x00\x01",
    "QOI": rb"qoif.{8}[\x03\x04]",
    # TGA has no signature, only a header with few valid values.
    "TGA": rb".(?:\x00[\x02\x03\x0a\x0b]\x00{4}.|\x01[\x01\x09].{4}[\x10\x18\x20]).{8}[\x08\x10\x18\x20]",
}


def has_photo_extension(path: str) -> bool:
    return path.lower().endswith(_EXTENSIONS)


def why_unread(path: str) -> str | None:
    """The reason, if `path` is named like a picture in a format that is not read."""
    kind = _UNREAD_KINDS.get(os.path.splitext(path.lower().replace(".nii.gz", ".nii"))[1])
    return kind and f"{kind}, which is not read: export it as JPEG, PNG or TIFF"


def looks_like_picture(path: str) -> bool:
    """Whether a user would expect the file to be read, or else to be told why not."""
    return has_photo_extension(path) or why_unread(path) is not None


def photo_format(head: bytes) -> str | None:
    """The format of a file whose first `SIGNATURE_LENGTH` bytes are `head`, or None if it is no photo."""
    return next((name for name, pattern in _SIGNATURES.items() if re.match(pattern, head, re.DOTALL)), None)


def check_size(width: int, height: int, bands: int = 1) -> None:
    """Refuse a picture from its header. Beyond four, bands count towards the limit too."""
    if width * height == 0:
        raise UnreadablePhoto("the image has no pixels")
    if width * height * max(bands / 4, 1) > MAX_PIXELS:
        size = f"{width} x {height} pixels" + (f" in {bands} bands" if bands > 4 else "")
        raise UnreadablePhoto(f"{size} is over the limit of {MAX_PIXELS // 10**6} megapixels; scale it down")
