"""HEIC through libheif, and a large one that is wanted small through FFmpeg's faster HEVC decoder."""

import io
import struct
from contextlib import suppress
from typing import IO, Any

from PIL import Image, ImageOps
from pillow_heif import HeifImageFile, open_heif

from eigenphrase.media.formats import check_size


def read(file: IO[bytes], side: int | None) -> Image.Image:
    data = file.read()
    image: Image.Image = HeifImageFile(io.BytesIO(data))  # type: ignore[no-untyped-call]
    check_size(*image.size)
    info = {"full_size": image.size, "icc_profile": image.info.get("icc_profile"), "orientation": 1}
    if nclx := image.info.get("nclx_profile"):
        info["cicp"] = nclx["color_primaries"], nclx["transfer_characteristics"]
    # A draft is the file's own preview, where that is large enough.
    if side and not image.draft(None, (side, side)) and image.mode == "RGB" and min(image.size) >= 2 * side:
        with suppress(Exception):  # libheif reads whatever is unusual, and names whatever is damaged
            image = _reduced(data, 1 << (min(image.size) // side).bit_length() - 1)
    image.load()
    image.info.update(info.items())
    return image


def _reduced(data: bytes, factor: int) -> Image.Image:
    """The upright picture at 1 / `factor` of its size. FFmpeg gives its tiles, and libheif their layout."""
    import av

    heif = open_heif(io.BytesIO(data))
    primary: Any = heif[heif.primary_index]._c_image
    grid, nclx = heif.info.get("tiling"), heif.info.get("nclx_profile")
    items, columns = [primary.item_id], 1
    if grid:  # the box `dimg` lists the tiles row by row
        count = grid["num_columns"] * grid["num_rows"]
        start = data.index(struct.pack(">4sHH", b"dimg", primary.item_id, count)) + 8
        items = list(struct.unpack_from(f">{count}H", data, start))
    turns = [step for step in primary.transformations if step[0] != "clap"]
    is_sideways = any(step[0] == "irot" and step[1] % 180 for step in turns)
    if grid:  # libheif describes the grid as it is after turning
        columns = grid["num_rows" if is_sideways else "num_columns"]
    if any(step[0] == "clap" and any(step[1:3]) for step in primary.transformations):
        raise ValueError("a crop that is more than the encoder's padding")

    tiles = {}
    with av.open(io.BytesIO(data), "r", format="mov") as container:
        streams = [stream for stream in container.streams.video if stream.id in items]
        decoder: Any = av.CodecContext.create("hevc", "r")
        decoder.extradata, decoder.thread_count = streams[0].codec_context.extradata, 1
        if any(stream.codec_context.extradata != decoder.extradata for stream in streams):
            raise ValueError("tiles with settings of their own")
        packets = [packet for packet in container.demux(streams) if packet.size]
        frames = (frame for packet in (*packets, None) for frame in decoder.decode(packet))
        for packet, frame in zip(packets, frames, strict=True):
            if frame.is_corrupt or (grid and (frame.width % factor or frame.height % factor)):
                raise ValueError("tiles that would not join")
            if nclx:
                frame.colorspace, frame.color_range = nclx["matrix_coefficients"], 1 + nclx["full_range_flag"]
            scaled = {"width": frame.width // factor, "height": frame.height // factor}
            tiles[packet.stream.id] = frame.to_image(**scaled, interpolation="AREA", threads=1)

    width, height = heif.size[::-1] if is_sideways else heif.size
    image = Image.new("RGB", (width // factor, height // factor))
    for place, item in enumerate(items):
        tile = tiles[item]
        image.paste(tile, (place % columns * tile.width, place // columns * tile.height))
    for kind, value in turns:
        flip = ImageOps.mirror if value else ImageOps.flip
        image = image.rotate(value, expand=True) if kind == "irot" else flip(image)
    return image
