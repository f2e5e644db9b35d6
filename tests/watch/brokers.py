"""A real Mosquitto on loopback, and a subscriber that records what it hears."""

import getpass
import os
import shutil
import socket
import subprocess
import time

from paho.mqtt.client import CallbackAPIVersion, Client

MOSQUITTO = shutil.which("mosquitto", path=os.environ.get("PATH", "") + os.pathsep + "/usr/sbin")
USER, PASSWORD = "watcher", "s3cret/#?@ é"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Broker:
    """It keeps nothing across a restart, and lets in only `USER`."""

    def __init__(self, folder, settings=""):
        self.port, self._settings = free_port(), folder / "mosquitto.conf"
        subprocess.run(["mosquitto_passwd", "-b", "-c", folder / "passwords", USER, PASSWORD], check=True)
        self._settings.write_text(
            f"user {getpass.getuser()}\npassword_file {folder / 'passwords'}\n"
            f"listener {self.port} 127.0.0.1\n{settings}"
        )
        self.start()

    def start(self):
        self._process = subprocess.Popen([MOSQUITTO, "-c", self._settings], stderr=subprocess.DEVNULL)
        while self._process.poll() is None:
            try:
                return socket.create_connection(("127.0.0.1", self.port)).close()
            except OSError:
                time.sleep(0.02)
        raise RuntimeError("Mosquitto did not start")

    def kill(self):
        self._process.kill()
        self._process.wait()


class Subscriber(dict):
    """The latest payload of each topic. `heard` has every (topic, payload), in order."""

    def __init__(self, broker):
        self.heard = []
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.username_pw_set(USER, PASSWORD)
        self.client.reconnect_delay_set(1, 1)
        self.client.on_connect = lambda client, *_: client.subscribe("#")
        self.client.on_message = self._hear
        self.client.connect("127.0.0.1", broker.port)
        self.client.loop_start()

    def _hear(self, _client, _data, message):
        self.heard.append((message.topic, message.payload.decode()))
        self[message.topic] = message.payload.decode()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()
