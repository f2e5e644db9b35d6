"""A camera that costs next to nothing to run: python -m benchmarks.loopback_camera FOLDER PORT PERIOD

It replays FOLDER's day.ts and night.ts as live MPEG-TS, changing over every PERIOD seconds by the clock.
"""

import contextlib
import http.server
import io
import itertools
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

import eigenphrase
from eigenphrase.demo import draw_house

STATES = ("day", "night")
_CLIP_SECONDS = 2


def state_at(moment: float, period: float) -> str:
    return STATES[int(moment / period) % 2]


def prepare(folder: Path, size: tuple[int, int], rate: int, bit_rate: int) -> None:
    """Write a still clip with sensor noise for each state, and house.states."""
    random, examples = np.random.default_rng(0), {}
    for state in STATES:
        houses = [draw_house("red", state == "night", False, seed).resize(size) for seed in range(6)]
        examples[state] = houses[1:]
        with av.open(folder / f"{state}.ts", "w") as clip:
            stream = clip.add_stream("libx264", rate=rate, options={"preset": "veryfast", "bf": "0"})
            (stream.width, stream.height), stream.bit_rate = size, bit_rate
            for _ in range(_CLIP_SECONDS * rate):
                noisy = np.asarray(houses[1], np.int16) + random.integers(-6, 7, (*size[::-1], 1), np.int16)
                clip.mux(stream.encode(av.VideoFrame.from_ndarray(noisy.clip(0, 255).astype(np.uint8))))
            clip.mux(stream.encode())
        houses[1].save(folder / f"{state}.jpg")
    eigenphrase.learn(examples, folder / "house.states")


def start(folder: Path, port: int, period: float) -> subprocess.Popen[bytes]:
    """The camera's process, once it listens."""
    command = [sys.executable, "-m", "benchmarks.loopback_camera", str(folder), str(port), str(period)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    process.stdout.readline()
    return process


def stream_to(file: io.RawIOBase, folder: Path, period: float) -> None:
    clips = {state: av.open(folder / f"{state}.ts") for state in STATES}
    packets = {state: [bytes(one) for one in clip.demux() if one.size] for state, clip in clips.items()}
    rate, began = len(packets["day"]) // _CLIP_SECONDS, time.time()
    with av.open(file, "w", "mpegts", container_options={"flush_packets": "1"}) as live:
        stream, state, place = live.add_stream_from_template(clips["day"].streams.video[0]), None, 0
        for number in itertools.count():
            time.sleep(max(began + number / rate - time.time(), 0))
            if state != (now := state_at(began + number / rate, period)):
                state, place = now, 0  # each clip starts with a key frame
            packet = av.Packet(packets[state][place % len(packets[state])])
            packet.stream, packet.time_base, packet.pts, packet.dts = (
                stream,
                Fraction(1, rate),
                number,
                number,
            )
            live.mux(packet)
            place += 1


def serve(folder: Path, port: int, period: float) -> None:
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.end_headers()
            with contextlib.suppress(OSError, av.FFmpegError):
                if self.path == "/snapshot.jpg":
                    self.wfile.write((folder / f"{state_at(time.time(), period)}.jpg").read_bytes())
                else:
                    stream_to(self.wfile, folder, period)

        def log_message(self, *_: object) -> None:
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        print("listening", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    serve(Path(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))
