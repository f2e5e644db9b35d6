"""DICOM through pydicom: the first frame, windowed as the file says (DICOM PS3.3, C.11)."""

from typing import IO, Any

import imagecodecs
import numpy as np
import pydicom
from numpy.typing import NDArray
from PIL import Image, ImageOps
from pydicom import encaps, uid
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut, apply_voi
from pydicom.pixels.utils import pixel_array

from eigenphrase.errors import UnreadablePhoto
from eigenphrase.media.formats import check_size
from eigenphrase.media.pixels import from_array, to_eight_bits

# pydicom needs further packages for these, which imagecodecs makes needless.
_CODECS: dict[str, Any] = {
    **dict.fromkeys((uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1), imagecodecs.jpeg_decode),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, imagecodecs.jpegls_decode),
    **dict.fromkeys(uid.JPEG2000TransferSyntaxes, imagecodecs.jpeg2k_decode),
}


def read(file: IO[bytes], side: int | None) -> Image.Image:
    data = pydicom.dcmread(file)
    if "Rows" not in data:
        raise UnreadablePhoto("a DICOM file that holds no picture")
    check_size(data.Columns, data.Rows)
    stored = _first_frame(data)
    if data.PhotometricInterpretation == "PALETTE COLOR":
        stored = apply_color_lut(stored, data)
    if stored.ndim == 3:
        return from_array(stored)
    values = apply_modality_lut(stored, _holder(data, "PixelValueTransformationSequence"))
    known = values[stored != data.get("PixelPaddingValue")]
    image = Image.fromarray(_windowed(values, known, _holder(data, "FrameVOILUTSequence")))
    return ImageOps.invert(image) if data.PhotometricInterpretation == "MONOCHROME1" else image


def _first_frame(data: Any) -> NDArray[Any]:
    codec = _CODECS.get(data.file_meta.TransferSyntaxUID)
    if codec is None:
        return pixel_array(data, index=0)
    count = int(data.get("NumberOfFrames") or 1)
    frame = codec(encaps.get_frame(data.PixelData, 0, number_of_frames=count))
    if data.PixelRepresentation and frame.dtype.kind == "u":  # the codecs know nothing of signs
        unused = 8 * frame.itemsize - data.BitsStored
        frame = (frame << unused).view(f"i{frame.itemsize}") >> unused
    return np.asarray(frame)


def _holder(data: Any, sequence: str) -> Any:
    """Enhanced files keep a frame's settings in a nested sequence, and older ones at the top."""
    for groups in ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence"):
        if data.get(groups) and (items := data.get(groups)[0].get(sequence)):
            return items[0]
    return data


def _windowed(values: NDArray[Any], known: NDArray[Any], settings: Any) -> NDArray[np.uint8]:
    """By the file's lookup table, or its first window, or else the range of the `known` values."""
    if tables := settings.get("VOILUTSequence"):
        shown = apply_voi(np.rint(values).astype(np.int32), settings)
        return to_eight_bits(shown, 0, 2 ** tables[0].LUTDescriptor[2] - 1)
    centre, width = (np.ravel(settings.get(name))[0] for name in ("WindowCenter", "WindowWidth"))
    if centre is None or not width:
        low, high = (float(known.min()), float(known.max())) if known.size else (0, 0)
        return to_eight_bits(values, low, high if high > low else low + 1)
    function = settings.get("VOILUTFunction")
    if function == "SIGMOID":
        return to_eight_bits(np.tanh(2 * (values - centre) / width), -1, 1)
    span = width if function == "LINEAR_EXACT" else max(width - 1, 1e-3)
    return to_eight_bits(values, centre - width / 2, centre - width / 2 + span)
