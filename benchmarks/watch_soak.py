"""`watch` left running while its camera and broker are killed: python -m benchmarks.watch_soak [MINUTES]

One process follows a stream (learnt and open-ended) and a snapshot address, which change every minute, and
publishes to Mosquitto. The camera is killed at a quarter of the run, the broker at half, and the camera hangs
at three quarters. It needs Linux.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks import loopback_camera
from benchmarks.measuring import EIGENPHRASE, print_table, usage_of
from eigenphrase.watching.config import Camera, Config, Zone, write_config
from tests.watch.brokers import PASSWORD, USER, Broker, Subscriber, free_port

PERIOD = 60
ZONES = ("stream", "snapshot")


def seconds_until(condition: Callable[[], bool]) -> str:
    start = time.monotonic()
    while not condition():
        if time.monotonic() - start > PERIOD:
            return "never"
        time.sleep(0.05)
    return f"{time.monotonic() - start:.1f} s"


def rows(folder: Path, minutes: int, ending: ExitStack) -> Iterator[list[str]]:
    loopback_camera.prepare(folder, (320, 240), 5, 100_000)
    broker, port = Broker(folder), free_port()
    ending.callback(broker.kill)
    camera = loopback_camera.start(folder, port, PERIOD)
    ending.callback(lambda: camera.kill())
    cameras = (
        Camera(f"http://127.0.0.1:{port}/live", (Zone("stream", "house.states"), Zone("anything"))),
        Camera(f"http://127.0.0.1:{port}/snapshot.jpg", (Zone("snapshot", "house.states"),)),
    )
    url = f"mqtt://{USER}:${{MQTT_PASSWORD}}@127.0.0.1:{broker.port}"
    write_config(Config(cameras, url, doubtful="doubtful"), folder / "soak.toml")
    heard = ending.enter_context(Subscriber(broker))
    command = [*EIGENPHRASE, "watch", "--config", folder / "soak.toml"]
    environment = os.environ | {"MQTT_PASSWORD": PASSWORD, "no_proxy": "127.0.0.1"}
    service = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    ending.callback(service.terminate)

    def shows(state: str) -> bool:
        return all(heard.get(f"eigenphrase/{zone}/state") == state for zone in ZONES)

    def is_right() -> bool:
        is_up = heard.get("eigenphrase/stream/service") == "online"
        return is_up and shows(loopback_camera.state_at(time.time(), PERIOD))

    seconds_until(is_right)
    for minute in range(1, minutes + 1):
        time.sleep(PERIOD - (time.time() - PERIOD / 2) % PERIOD)  # to the middle of a state
        (cpu, memory), verdict, trouble = usage_of(service.pid), "yes" if is_right() else "NO", ""
        if minute == minutes // 2:
            broker.kill()
            time.sleep(40)  # so that the state changes meanwhile
            heard.clear()
            broker.start()
            trouble = f"broker killed; right again {seconds_until(is_right)} after its restart"
        elif minute in (minutes // 4, 3 * minutes // 4):
            is_killed = minute == minutes // 4
            camera.send_signal(signal.SIGKILL if is_killed else signal.SIGSTOP)
            lost = seconds_until(lambda: shows("offline"))
            camera.kill()
            camera.wait()
            camera = loopback_camera.start(folder, port, PERIOD)
            trouble = f"camera {'killed' if is_killed else 'hung'}; offline after {lost}"
            trouble += f"; right again {seconds_until(is_right)} after its restart"
        yield [str(minute), f"{memory:.0f}", f"{cpu:.0f}", verdict, trouble]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as ending:
        header = ["Minute", "Memory, MB", "CPU seconds", "Published state is right", "Then"]
        print_table(header, rows(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 60, ending))
