"""Decode a video to upright frames at their presentation times."""

import functools
import logging
import os
from collections.abc import Generator, Iterable, Iterator
from typing import Any, Self

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray
from PIL import Image

from eigenphrase.errors import InputError, UnreadablePhoto
from eigenphrase.files import StrPath
from eigenphrase.media.addresses import without_secrets
from eigenphrase.media.animation import animation_format, as_video
from eigenphrase.media.clock import clock
from eigenphrase.media.colour import to_srgb
from eigenphrase.media.frames import Footage, Frame

_USUAL_RATE = 25
_END_SLACK = 0.5
_STATE_THEIR_LENGTH = {"mov", "matroska", "avi", "flv"}
# Colour matrices, by their numbers in ITU-T H.273.
_YCGCO = 8
_NEAREST_MATRIX = {3: "ITU601", 10: "BT2020", 12: "ITU709", 13: "ITU709"}
_UNREAD_MATRICES = (11, 14, 15, 16, 17)
# How to turn a frame upright, by the signs of the upper left 2 x 2 of its display matrix.
_UPRIGHT = {
    (0, 1, -1, 0): Image.Transpose.ROTATE_270,
    (0, -1, 1, 0): Image.Transpose.ROTATE_90,
    (-1, 0, 0, -1): Image.Transpose.ROTATE_180,
    (-1, 0, 0, 1): Image.Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Image.Transpose.FLIP_TOP_BOTTOM,
    (0, 1, 1, 0): Image.Transpose.TRANSPOSE,
    (0, -1, -1, 0): Image.Transpose.TRANSVERSE,
}

log = logging.getLogger(__name__)


class Video(Footage):
    """A recording, on disk or on a server."""

    def __init__(self, container: InputContainer, name: str) -> None:
        self.name, self._container = name, container
        self._stream = video_stream(container, name)
        self._stream.thread_type = "AUTO"
        self.length = self._stream.frames or None

    @classmethod
    def open(cls, path: StrPath) -> Self:
        return cls(open_container(path), os.fspath(path))

    def close(self) -> None:
        self._container.close()

    def frames(self, every: float = 0) -> Generator[Frame, None, None]:
        timer, last = Timer(self._stream), None
        damaged: list[float] = []
        reached, ends_well = 0.0, True
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                if packet.stream.index != self._stream.index:
                    continue
                pictures = decoded(packet, self._stream)
                if packet.size or pictures is None:
                    ends_well = pictures is not None and not packet.is_corrupt
                    damaged += [] if ends_well else [timer.now]
                for picture in pictures or ():
                    yield (last := timer.frame(picture))
        except av.FFmpegError:
            ends_well = False
        if last is None:
            raise InputError(f"cannot read {self.name}: not one of its frames decodes")
        promised = self._promised_seconds()
        is_short = promised - reached > _END_SLACK + 2 * timer.gap
        if is_short or not ends_well:
            whole = f" of {clock(promised)}" if is_short else ""
            self.broken = f"{self.name} breaks off at {clock(last.time)}{whole}, after frame {last.number}"
        elif damaged:
            log.warning(
                "%s has damaged frames from %s to %s", self.name, clock(damaged[0]), clock(damaged[-1])
            )

    def _promised_seconds(self) -> float:
        """The length that the header states, or 0 for a format whose length FFmpeg can only estimate."""
        kind = self._container.format.name.split(",")[0]
        if kind == "avi":  # FFmpeg shortens the duration of a cut-off AVI, but not its frame count
            return float(self._stream.frames * (self._stream.time_base or 0))
        return (self._container.duration or 0) / av.time_base if kind in _STATE_THEIR_LENGTH else 0

    def frames_at(self, times: Iterable[float]) -> Iterator[Image.Image]:
        """The picture on show at each of `times`."""
        for time in times:
            # Formats without an index may seek to just after the key frame that is needed.
            attempts = (self._on_show(time, start) for start in (time, max(time - 10, 0), 0))
            if (shown := next(filter(None, attempts), None)) is None:
                ends = f": it ends at {clock(end)}" if time >= (end := self._promised_seconds()) > 0 else ""
                raise InputError(f"{self.name} has no frame at {clock(time)}{ends}")
            yield _picture(shown, _turn(shown), _cicp(self._stream))

    def _on_show(self, time: float, start: float) -> av.VideoFrame | None:
        stream, shown, until = self._stream, None, -1.0
        origin, tick = stream.start_time or 0, float(stream.time_base or 1)
        try:
            self._container.seek(origin + int(start / tick) if start else 0, stream=stream)
            for frame in self._container.decode(stream):
                begins = ((frame.pts or 0) - origin) * tick
                if begins > time + 1e-6:
                    return shown or (frame if start == 0 else None)
                shown, until = frame, begins + frame.duration * tick
        except (av.FFmpegError, OverflowError):
            return None
        return shown if time <= until + _END_SLACK else None


class Timer:
    """Numbers a stream's pictures and times them from the first, across missing or restarted timestamps."""

    def __init__(self, stream: av.VideoStream) -> None:
        self.gap = self.usual_gap = 1 / float(stream.guessed_rate or _USUAL_RATE)
        self.now = 0.0
        self._stream, self._count, self._cicp = stream, 0, _cicp(stream)
        self._origin: float | None = None
        self._turn: Image.Transpose | None = None

    def frame(self, picture: av.VideoFrame) -> Frame:
        stamp: float | None = picture.time
        if self._count == 0:
            self._origin, self._turn, self._cicp = stamp, _turn(picture), _cicp(self._stream)
        elif stamp is not None and self._origin is not None and stamp - self._origin > self.now - 1:
            time = max(stamp - self._origin, self.now)  # a step back of under a second is only jitter
            self.gap, self.now = time - self.now or self.gap, time
        else:
            self.now += self.gap
            self._origin = self._origin if stamp is None else stamp - self.now
        self._count += 1
        duration = float(picture.duration * (picture.time_base or 0)) or self.usual_gap
        image = functools.partial(_picture, picture, self._turn, self._cicp)
        return Frame(self._count - 1, self.now, image, duration=duration)


def open_container(path: StrPath) -> InputContainer:
    """A video file or an animation on disk."""
    name = os.fspath(path)
    file = name if os.path.lexists(name) else os.path.expanduser(name)
    if not os.path.exists(file):
        raise InputError(f"no such file or folder: {without_secrets(name) or repr(name)}")
    if os.path.isdir(file):
        raise InputError(f"{name} is a folder, not a video")
    # Without the prefix, FFmpeg reads "12:30.mp4" as an address with the protocol "12".
    source = as_video(file) if animation_format(file) in ("WEBP", "TIFF") else f"file:{file}"
    try:
        return av.open(source, "r", metadata_errors="replace")
    except av.FFmpegError as error:
        reason = "it is no video, or it was cut off before its index was written"
        if isinstance(error, PermissionError):
            reason = "permission denied"
        raise InputError(f"cannot read {name}: {reason}") from None


def video_stream(container: InputContainer, name: str) -> av.VideoStream:
    """The container's moving picture, as opposed to its sound or cover art. Closes one that has none."""
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or container.format.name == "tty":
        problem = "holds no video"
    elif stream.codec_context is None:
        problem = "is in a video format that FFmpeg cannot decode"
    else:
        return stream
    container.close()
    raise InputError(f"{name} {problem}")


def decoded(packet: "av.Packet[Any]", stream: av.VideoStream) -> list[av.VideoFrame] | None:
    """The pictures that `packet` completes; None if it is damaged, which later packets may not be."""
    try:
        return stream.decode(packet)
    except av.FFmpegError:
        return None


def _turn(frame: av.VideoFrame) -> Image.Transpose | None:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return None
    a, b, _, c, d = np.sign(np.frombuffer(bytes(matrix), np.int32)[:5]).tolist()
    return _UPRIGHT.get((a, b, c, d))


def _cicp(stream: av.VideoStream) -> tuple[int, int]:
    """Its primaries and transfer characteristics. A live stream tells them only with its first frame."""
    return stream.codec_context.color_primaries, stream.codec_context.color_trc


def _picture(frame: av.VideoFrame, turn: Image.Transpose | None, cicp: tuple[int, int]) -> Image.Image:
    image = to_srgb(Image.fromarray(_rgb(frame)), None, cicp)
    return image if turn is None else image.transpose(turn)


def _rgb(frame: av.VideoFrame) -> NDArray[Any]:
    """FFmpeg's scaler refuses several of the colour matrices that its decoders report."""
    if frame.colorspace in _UNREAD_MATRICES:
        raise UnreadablePhoto("its colours are in a form that is not read, such as ICtCp: convert the video")
    if frame.colorspace != _YCGCO:
        return frame.to_ndarray(format="rgb24", src_colorspace=_NEAREST_MATRIX.get(frame.colorspace))
    # With one matrix named on both sides, the scaler only brings the planes to full size and range.
    planes = frame.to_ndarray(
        format="yuv444p", src_colorspace="ITU601", dst_colorspace="ITU601", dst_color_range="JPEG"
    ).astype(np.int16)
    luma, green, orange = planes[0], planes[1] - 128, planes[2] - 128
    return (
        np.dstack([luma - green + orange, luma + green, luma - green - orange]).clip(0, 255).astype(np.uint8)
    )
