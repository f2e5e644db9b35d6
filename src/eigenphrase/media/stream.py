"""A live camera, stream or snapshot address, read on a thread of its own so that it never falls behind."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

import av
import av.logging
from av.container import InputContainer

from eigenphrase.errors import InputError
from eigenphrase.media.addresses import Address
from eigenphrase.media.clock import clock
from eigenphrase.media.connection import connect, connect_soon, is_recording, is_snapshot
from eigenphrase.media.frames import Footage, Frame
from eigenphrase.media.gaps import OFFLINE_AFTER, Gap
from eigenphrase.media.video import Timer, Video, decoded, video_stream

SILENCE = 10.0
"""Seconds without video data after which a connection counts as broken."""
MOST_LAG = 2.0
"""Seconds that a frame may wait to be looked at. Some streams come in bursts, so it cannot be zero."""
SNAPSHOT_PAUSE = 1.0
"""Seconds between requests to a snapshot address."""
_LONGEST_KEY_FRAME_WAIT = 60.0
_LATE = 0.5
_MOST_WAITING = 16
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 5.0
# FFmpeg stamps these at 25 frames a second, whatever the camera sends.
_UNSTAMPED = {"mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc"}

log = logging.getLogger(__name__)


def open_address(
    address: Address, retry: float | None, offline_after: float | None = None, must_answer: bool = True
) -> Footage:
    """A `Stream`, or a `Video` if the address turns out to hold a recording.

    Without `must_answer`, a camera that cannot be opened starts as lost, and is tried again.
    """
    try:
        container = connect_soon(address, SILENCE).result()
    except InputError as error:
        if must_answer:
            raise
        log.warning("%s; trying again", error)
        return Stream(address, None, retry, offline_after)
    if not address.device and is_recording(container):
        return Video(container, address.name)
    return Stream(address, container, retry, offline_after)


class Stream(Footage):
    """Its frames include a `Gap` every second while no picture has come for `offline_after` seconds."""

    live = True

    def __init__(
        self,
        address: Address,
        container: InputContainer | None,
        retry: float | None,
        offline_after: float | None = None,
    ) -> None:
        """After a break, tries to reconnect for `retry` seconds; with None, for ever."""
        self.name, self._address, self._first = address.name, address, container
        self._retry = math.inf if retry is None else retry
        self._offline_after = offline_after or OFFLINE_AFTER
        self._waiting: deque[tuple[float, Frame]] = deque(maxlen=_MOST_WAITING)
        self._news = threading.Condition()
        self._stop = threading.Event()
        self._reader: threading.Thread | None = None
        self._failure: Exception | None = None

    def frames(self, every: float = 0) -> Generator[Frame, None, None]:
        self._reader = threading.Thread(target=self._read, args=(every,), daemon=True)
        self._reader.start()
        arrival, number, seconds = time.monotonic(), 0, 0.0
        deadline = arrival + (self._offline_after + every if self._first else 0)
        # The deadline is kept here because the reader may be stuck in FFmpeg.
        while (latest := self._next(deadline)) or not self._stop.is_set():
            if latest:
                frame = latest[1]
                # When a hung connection ends, FFmpeg gives up the frame that it still held. Its timestamp
                # shows it to be old, and so no sign of life.
                due = arrival + frame.time - seconds + _LATE if number else math.inf
                arrival, number, seconds = latest[0], frame.number + 1, frame.time
                deadline = min(arrival, due) + self._offline_after + every
                yield frame
            else:
                deadline = time.monotonic() + 1
                yield Gap.at(number, seconds + time.monotonic() - arrival, lost=True)
        if self._failure:
            raise self._failure
        if self.broken:
            yield Gap.at(number, seconds + time.monotonic() - arrival, lost=True)

    def close(self) -> None:
        self._stop.set()
        if self._reader:
            self._reader.join(1)  # one that waits on a silent camera ends by itself, after `SILENCE`
        elif self._first:
            self._first.close()

    def _next(self, deadline: float) -> tuple[float, Frame] | None:
        """The oldest frame that is still fresh, and when it arrived."""
        with self._news:
            while not self._waiting and not self._stop.is_set() and time.monotonic() < deadline:
                self._news.wait(0.2)
            while len(self._waiting) > 1 and time.monotonic() - self._waiting[0][0] > MOST_LAG:
                self._waiting.popleft()
            return self._waiting.popleft() if self._waiting else None

    def _read(self, every: float) -> None:
        due = 0.0
        try:
            with av.logging.Capture() as chatter, closing(self._across_breaks(chatter)) as frames:
                for frame in frames:
                    chatter.clear()
                    if frame.time >= due:
                        due = frame.time + every
                        with self._news:
                            self._waiting.append((time.monotonic(), frame))
                            self._news.notify()
        except Exception as error:
            self._failure = error
        finally:
            self._stop.set()

    def _across_breaks(self, chatter: list[Any]) -> Generator[Frame, None, None]:
        """Every connection's frames on one clock, which runs on through the breaks."""
        container = self._first
        number, now, heard, pause = -1, 0.0, time.monotonic(), _FIRST_PAUSE
        is_lost, complaint = container is None, None
        while True:
            first_number, start = number + 1, None
            is_polled = container is not None and is_snapshot(container)
            for frame in self._connection(container) if container else ():
                if start is None:
                    start = now + time.monotonic() - heard if number >= 0 or is_lost else 0.0
                if is_lost:
                    log.info("reconnected to %s", self.name)
                number, now = first_number + frame.number, start + frame.time
                heard, pause, is_lost, complaint = time.monotonic(), _FIRST_PAUSE, False, None
                yield replace(frame, number=number, time=now, taken=datetime.now().astimezone(), duration=0)
            chatter.clear()
            if self._stop.is_set():
                return
            if is_polled and start is not None:
                pause = SNAPSHOT_PAUSE
            elif time.monotonic() - heard >= self._retry:
                self.broken = f"{self.name} broke off at {clock(now)}, after frame {max(number, 0)}"
                return
            elif not is_lost:
                log.warning("lost %s at %s; reconnecting", self.name, clock(now))
                is_lost = True
            if self._stop.wait(pause):
                return
            container, pause = None, min(2 * pause, _LONGEST_PAUSE)
            try:
                container = connect(self._address, SILENCE)
            except InputError as error:
                if str(error) != complaint and (number >= 0 or complaint):
                    log.warning("%s", error)
                complaint = str(error)

    def _connection(self, container: InputContainer) -> Iterator[Frame]:
        """One connection's frames until it breaks. Where decoding cannot keep up, it skips to a key frame."""
        with container, suppress(av.FFmpegError):
            stream = video_stream(container, self.name)
            timer, by_arrival = Timer(stream), container.format.name in _UNSTAMPED
            first_arrival, lag, skipping, skipped = None, 0.0, False, 0
            seconds, advanced = 0.0, time.monotonic()
            for packet in self._video_packets(container, stream):
                arrival = time.monotonic()
                if arrival - advanced > _LONGEST_KEY_FRAME_WAIT:  # data comes, but no new picture
                    return
                skipping = lag > MOST_LAG or (skipping and not packet.is_keyframe)
                skipped += skipping
                for picture in () if skipping else decoded(packet, stream) or ():
                    frame, first_arrival = timer.frame(picture), first_arrival or arrival
                    previous, seconds = seconds, arrival - first_arrival if by_arrival else frame.time
                    advanced = arrival if seconds > previous else advanced
                    yield replace(frame, number=frame.number + skipped, time=seconds)
                lag = max(0.0, lag + time.monotonic() - arrival - timer.usual_gap)

    def _video_packets(self, container: InputContainer, stream: av.VideoStream) -> "Iterator[av.Packet[Any]]":
        """Until they stop. Sound that goes on keeps FFmpeg's own timeout from ever running out."""
        heard = time.monotonic()

        def is_over() -> bool:
            return self._stop.is_set() or time.monotonic() - heard > SILENCE

        while not is_over():
            try:
                for packet in container.demux():
                    if is_over():
                        break
                    if packet.stream.index == stream.index:
                        yield packet
                        heard = time.monotonic()
                return
            except av.BlockingIOError:  # EAGAIN: AVFoundation says so whenever the next frame is not ready
                time.sleep(0.005)
