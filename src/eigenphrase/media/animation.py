"""Animated WebP and stacks of TIFF pages, which FFmpeg cannot read, as video."""

import io
import os
from contextlib import suppress
from fractions import Fraction

from PIL import Image, ImageSequence

from eigenphrase.errors import InputError
from eigenphrase.media.decoding import decode
from eigenphrase.media.formats import SIGNATURE_LENGTH, photo_format
from eigenphrase.media.readers.pillow import open_image

_MILLISECOND = Fraction(1, 1000)
_UNTIMED_MILLISECONDS = 1000


def animation_format(path: str) -> str | None:
    """The format of a picture file that holds several frames, and None for any other file."""
    if os.path.isfile(path):
        with suppress(Exception), open(path, "rb") as file:  # damage is reported when it is decoded
            name = photo_format(file.read(SIGNATURE_LENGTH))
            if name in ("WEBP", "TIFF", "PNG", "GIF", "AVIF"):
                return name if getattr(open_image(file, name), "is_animated", False) else None
    return None


def as_video(path: str) -> io.BytesIO:
    """The frames and their times in a lossless video, so that all that works on a video works on them."""
    import av

    video, start = io.BytesIO(), 0
    with av.open(video, "w", format="mov") as container:
        stream = container.add_stream("png", options={"compression_level": "1"})
        stream.codec_context.thread_count = 1  # so that each frame gives its packet at once
        stream.pix_fmt, stream.time_base, stream.codec_context.time_base = "rgb24", _MILLISECOND, _MILLISECOND
        try:
            with Image.open(path) as animation:
                stream.width, stream.height = decode(animation).size
                for picture in ImageSequence.Iterator(animation):
                    frame = av.VideoFrame.from_image(decode(picture))  # type: ignore[no-untyped-call]
                    frame.pts, frame.time_base = start, _MILLISECOND
                    (packet,) = stream.encode(frame)
                    duration = round(picture.info.get("duration") or _UNTIMED_MILLISECONDS)
                    packet.duration, start = duration, start + duration
                    container.mux(packet)
        except (OSError, EOFError, ValueError, Image.DecompressionBombError) as error:
            raise InputError(f"cannot read {path}: {error}") from error
    video.seek(0)
    return video
