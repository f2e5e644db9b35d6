"""Each zone's state on an MQTT broker, with availability and Home Assistant's discovery."""

import hashlib
import json
import logging
import re
import ssl
import threading
from collections.abc import Sequence
from importlib import metadata
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from eigenphrase.errors import InputError
from eigenphrase.media.addresses import from_environment, without_secrets
from eigenphrase.media.connection import trusted_certificates
from eigenphrase.watching.events import Event

BASE_TOPIC, DISCOVERY_PREFIX = "eigenphrase", "homeassistant"
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_KEEP_ALIVE = 10
"""Seconds. A broker sends the last will after one and a half of these without a sign of life."""
_FIRST_ANSWER, _LONGEST_PAUSE = 5, 5
_TOPIC = re.compile(r"[^+#$\0][^+#\0]*")

log = logging.getLogger(__name__)


class Publisher:
    """Keeps the broker's retained messages equal to the present states, whenever it can be reached.

    Nothing is queued: each connection starts by sending all that is true now. So messages go at QoS 0,
    since at QoS 1 the client would resend older, unacknowledged states after the new ones.
    """

    def __init__(self, url: str, zones: Sequence[str], discovery: str | None = None) -> None:
        self._name = without_secrets(filled := from_environment(url.strip()))
        try:
            address = urlsplit(filled if "://" in filled else f"mqtt://{filled}")
            host, port = address.hostname, address.port or _PORTS[address.scheme]
        except (ValueError, KeyError):
            host = None
        if (
            not host
            or address.scheme not in _PORTS
            or "@" in address.path
            or address.query
            or address.fragment
        ):
            raise InputError(
                f"cannot read {self._name} as a broker: write mqtt[s]://[USER:PASSWORD@]HOST[:PORT][/TOPIC], "
                "with any / ? # in the password as %2F %3F %23"
            )
        self._base = unquote(address.path).strip("/") or BASE_TOPIC
        self._prefix = (DISCOVERY_PREFIX if discovery is None else discovery).strip("/")
        if not all(map(_TOPIC.fullmatch, filter(None, (self._base, self._prefix)))):
            raise InputError("an MQTT topic cannot hold + or #, or start with $")
        self._zones = zones
        # A connection has only one will. Under a zone's name, it cannot be taken for another process's.
        self._status = f"{self._base}/{zones[0]}/service"
        self._retained = {f"{self._base}/{zone}/availability": "offline" for zone in zones}
        self._lock = threading.RLock()
        self._answered, self._is_closed = threading.Event(), False
        self._refusal: str | None = None
        self._complaint: str | None = None

        # With a fixed id, the broker ends a stale connection, and sends its will, before a new one starts.
        self._client = client = Client(CallbackAPIVersion.VERSION2, client_id=self._id(zones[0]))
        if address.username:
            client.username_pw_set(unquote(address.username), address.password and unquote(address.password))
        if address.scheme == "mqtts":
            client.tls_set_context(ssl.create_default_context(cafile=trusted_certificates()))
        client.will_set(self._status, "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, _LONGEST_PAUSE)
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_message = self._on_message
        self._start(host, port)

    def publish(self, event: Event, zone: str) -> None:
        topic = f"{self._base}/{zone}"
        # In this order, a zone never shows as available with a state from before.
        messages = {
            f"{topic}/attributes": json.dumps(event.to_dict()),
            f"{topic}/state": event.to_state,
            f"{topic}/availability": "offline" if event.lost else "online",
        }
        with self._lock:
            for name, payload in messages.items():
                self._retained.pop(name, None)
                self._retained[name] = payload
            self._send(messages)

    def close(self) -> None:
        """A clean disconnection cancels the will, so its message is sent here."""
        with self._lock:
            if self._is_closed:
                return
            self._is_closed = True
            self._send({f"{self._base}/{zone}/availability": "offline" for zone in self._zones})
            self._send({self._status: "offline"})
        self._client.disconnect()
        self._client.loop_stop()

    def _start(self, host: str, port: int) -> None:
        """A wrong password or certificate is an error. A broker that is merely down is waited for."""
        try:
            self._client.connect(host, port, _KEEP_ALIVE)
        except ssl.SSLCertVerificationError as error:
            raise InputError(
                f"the certificate of {self._name} is not trusted ({error.verify_message}): "
                "name the certificate in SSL_CERT_FILE"
            ) from None
        except UnicodeError:
            raise InputError(f"{self._name} has no valid host name") from None
        except OSError as error:
            self._complain(f"cannot reach {self._name}: {str(error.strerror or error).lower()}; trying again")
            self._client.connect_async(host, port, _KEEP_ALIVE)
            self._answered.set()
        self._client.loop_start()
        if not self._answered.wait(_FIRST_ANSWER):
            self._complain(f"no answer from {self._name}; trying again")
        self._answered.set()
        if self._refusal:
            self.close()
            raise InputError(self._refusal)

    def _on_connect(
        self, client: Client, _data: Any, _flags: Any, reason: ReasonCode, _properties: Any
    ) -> None:
        if reason.is_failure:
            self._refusal = f"{self._name} refuses the connection: {str(reason).lower()}"
            if self._answered.is_set():
                self._complain(self._refusal)
        else:
            if self._complaint:
                log.info("connected to %s", self._name)
            self._refusal = self._complaint = None
            if self._prefix:
                client.subscribe(f"{self._prefix}/status")
            self._send_everything()
        self._answered.set()

    def _on_disconnect(self, *_: Any) -> None:
        if not (self._is_closed or self._refusal or self._complaint):
            self._complain(f"lost {self._name}; reconnecting")

    def _on_message(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        if message.payload == b"online":  # Home Assistant's birth message
            self._send_everything()

    def _send_everything(self) -> None:
        with self._lock:
            if not self._is_closed:
                configs = dict(map(self._discovery, self._zones)) if self._prefix else {}
                self._send(configs | self._retained | {self._status: "online"})

    def _send(self, messages: dict[str, str]) -> None:
        for topic, payload in messages.items() if self._client.is_connected() else ():
            self._client.publish(topic, payload.encode(errors="replace"), retain=True)

    def _discovery(self, zone: str) -> tuple[str, str]:
        """The topic and payload that make the zone a sensor in Home Assistant."""
        unique_id, topic = self._id(zone), f"{self._base}/{zone}"
        version = metadata.version("eigenphrase")
        config = {
            "name": None,  # the sensor takes its device's name
            "unique_id": unique_id,
            "state_topic": f"{topic}/state",
            "json_attributes_topic": f"{topic}/attributes",
            "availability": [{"topic": self._status}, {"topic": f"{topic}/availability"}],
            "availability_mode": "all",
            "icon": "mdi:cctv",
            "device": {
                "identifiers": [unique_id],
                "name": zone,
                "model": "eigenphrase",
                "sw_version": version,
            },
            "origin": {"name": "eigenphrase", "sw_version": version},
        }
        return f"{self._prefix}/sensor/{unique_id}/config", json.dumps(config)

    def _id(self, zone: str) -> str:
        """Home Assistant takes only ASCII letters, digits, _ and - in a discovery topic."""
        digest = hashlib.sha256(f"{self._base}/{zone}".encode()).hexdigest()[:8]
        return f"eigenphrase_{re.sub(r'[^a-zA-Z0-9]+', '_', zone)}_{digest}"

    def _complain(self, complaint: str) -> None:
        if complaint != self._complaint:
            log.warning("%s", complaint)
        self._complaint = complaint
