"""Four still 1080p cameras at 15 frames a second, in one process: python -m benchmarks.watch_live [SECONDS]

Each sends H.264 at 4 Mbit/s, with sensor noise, and changes state every 20 s. If `watch` keeps up, the last
change is told as soon after it happens as the first. It needs Linux.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import loopback_camera
from benchmarks.measuring import EIGENPHRASE, print_table, usage_of
from eigenphrase.watching.config import Camera, Config, Zone, write_config
from tests.watch.brokers import free_port

CAMERAS, PERIOD = 4, 20


def row(folder: Path, port: int, seconds: float) -> list[str]:
    source = f"http://127.0.0.1:{port}/live"
    cameras = tuple(Camera(source, (Zone(f"camera {n}", "house.states"),)) for n in range(CAMERAS))
    write_config(Config(cameras), folder / "live.toml")
    command = [*EIGENPHRASE, "watch", "--config", folder / "live.toml", "--json"]
    environment = os.environ | {"no_proxy": "127.0.0.1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as service:
        try:
            delays, wrong, began = [], 0, None
            for line in service.stdout:
                now, event = time.time(), json.loads(line)
                if event["from"] is None:
                    began, (cpu_before, _) = now, usage_of(service.pid)
                    continue
                delays.append(now % PERIOD)
                wrong += event["to"] != loopback_camera.state_at(now, PERIOD)
                if now - began > seconds and len(delays) % CAMERAS == 0:
                    break
            cpu, memory = usage_of(service.pid)
        finally:
            service.terminate()
    first, last = (f"{max(some):.1f} s" for some in (delays[:CAMERAS], delays[-CAMERAS:]))
    cores = f"{(cpu - cpu_before) / (now - began):.2f}"
    return [cores, f"{memory:.0f} MB", f"{len(delays) - wrong} of {len(delays)}", first, last]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        loopback_camera.prepare(Path(scratch), (1920, 1080), 15, 4_000_000)
        camera = loopback_camera.start(Path(scratch), port := free_port(), PERIOD)
        try:
            header = ["Cores used", "Memory", "Events right", "Delay of the first change", "Of the last"]
            print_table(header, [row(Path(scratch), port, float(sys.argv[1]) if sys.argv[1:] else 120)])
        finally:
            camera.kill()
