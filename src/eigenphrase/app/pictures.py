"""The pictures that the page is sent."""

import io

from eigenphrase.media.decoding import Source, decode


def jpeg(source: Source, size: int) -> bytes:
    """A new file without metadata, at most `size` pixels long. On loopback, WebP would only cost time."""
    image = decode(source, at_least=size)
    image.thumbnail((size, size))
    image.save(file := io.BytesIO(), "JPEG", quality=88)
    return file.getvalue()
