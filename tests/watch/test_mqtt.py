"""Against a real Mosquitto."""

import json
import re
import subprocess
import sys

import pytest

from eigenphrase import InputError, watch
from tests.watch.brokers import MOSQUITTO, PASSWORD, USER, Broker, Subscriber, free_port
from tests.watch.clips import door
from tests.watch.waiting import WITH_FAKE_MODEL, next_in, wait_until

pytestmark = pytest.mark.skipif(not MOSQUITTO, reason="needs Mosquitto")
STATE, AVAILABILITY, SERVICE = (f"eigenphrase/door/{end}" for end in ("state", "availability", "service"))


@pytest.fixture
def broker(tmp_path, monkeypatch):
    monkeypatch.setenv("MQTT_PASSWORD", PASSWORD)
    broker = Broker(tmp_path)
    broker.url = f"mqtt://{USER}:${{MQTT_PASSWORD}}@127.0.0.1:{broker.port}"
    yield broker
    broker.kill()


def shown(heard):
    """What Home Assistant would show for each sensor that it discovers, by its device's name."""
    sensors = {}
    for topic, payload in heard.copy().items():
        if re.fullmatch(r"homeassistant/sensor/[a-zA-Z0-9_-]+/config", topic):
            sensor = json.loads(payload)
            assert sensor["availability_mode"] == "all" and sensor["unique_id"] in topic
            assert sensor["device"]["identifiers"] and sensor["origin"]["name"]
            is_available = all(heard.get(one["topic"]) == "online" for one in sensor["availability"])
            sensors[sensor["device"]["name"]] = heard.get(sensor["state_topic"]) if is_available else None
    return sensors


def test_zones_are_discovered_and_show_their_states_while_the_camera_lives(broker, camera, learned):
    zones = {"door": learned, "Tür 2": learned}
    with watch(camera.url(), zones=zones, hold=0.2, offline_after=1, mqtt=broker.url) as events:
        camera.picture = door("open")
        next_in(events, "open", "Tür 2")
        with Subscriber(broker) as heard:  # it comes late, so it hears what was retained
            wait_until(lambda: shown(heard) == {"door": "open", "Tür 2": "open"})
            assert json.loads(heard["eigenphrase/door/attributes"])["confidence"] > 0.5
            camera.switch_off()
            next_in(events, "offline", "Tür 2")
            wait_until(lambda: shown(heard) == {"door": None, "Tür 2": None})
            assert (heard[STATE], heard[SERVICE]) == ("offline", "online")
            events.close()
            wait_until(lambda: heard[SERVICE] == "offline")


def test_a_broker_that_is_late_or_restarts_gets_the_present_state(broker, camera, learned, caplog):
    broker.kill()
    with watch(camera.url(), zones={"door": learned}, hold=0.2, mqtt=broker.url) as events:
        for state in ("closed", "open"):
            camera.picture = door(state)
            next_in(events, state, "door")
            broker.start()
            with Subscriber(broker) as heard:
                wait_until(lambda: shown(heard) == {"door": state})  # noqa: B023
            assert {payload for topic, payload in heard.heard if topic == STATE} == {state}
            broker.kill()
    assert "cannot reach" in caplog.text and "s3cret" not in caplog.text


def test_home_assistants_birth_message_is_answered(broker, camera, learned):
    with Subscriber(broker) as heard, watch(camera.url(), zones={"door": learned}, mqtt=broker.url):
        wait_until(lambda: heard.get(SERVICE) == "online")
        assert heard[AVAILABILITY] == "offline"  # no state is known yet
        heard.clear()
        heard.client.publish("homeassistant/status", "online")
        wait_until(lambda: "door" in shown(heard))


def test_the_last_will_tells_of_a_killed_process(broker, camera, states_file, request):
    options = ["--learned", states_file, "--hold", "0.2", "--mqtt", broker.url]
    command = [sys.executable, "-c", WITH_FAKE_MODEL, "watch", camera.url(), *options]
    with Subscriber(broker) as heard, subprocess.Popen(command, cwd=request.config.rootpath) as process:
        try:
            wait_until(lambda: shown(heard) == {"door": "closed"})
        finally:
            process.kill()
        wait_until(lambda: shown(heard) == {"door": None})


def test_the_topic_is_the_addresses_path_and_discovery_can_be_left_out(broker, clip, learned):
    list(watch(clip, zones={"door": learned}, mqtt=f"{broker.url}/home/cameras", discovery=""))
    with Subscriber(broker) as heard:
        wait_until(lambda: len(heard) == 4)
    assert (heard["home/cameras/door/state"], heard["home/cameras/door/service"]) == ("closed", "offline")


def test_a_wrong_password_is_refused_and_not_shown(broker, clip, learned):
    with pytest.raises(InputError, match="not authorized") as refusal:
        watch(clip, learned=learned, mqtt=f"mqtt://{USER}:wrong@127.0.0.1:{broker.port}")
    assert "wrong" not in str(refusal.value)


def test_a_brokers_certificate_must_be_trusted(tmp_path, certificates, clip, learned, monkeypatch):
    port, own = free_port(), certificates["127.0.0.1"]
    broker = Broker(tmp_path, f"listener {port} 127.0.0.1\ncertfile {own.file}\nkeyfile {own.key}\n")
    monkeypatch.setenv("MQTT_PASSWORD", PASSWORD)
    url = f"mqtts://{USER}:${{MQTT_PASSWORD}}@127.0.0.1:{port}"
    try:
        with Subscriber(broker) as heard:
            wait_until(heard.client.is_connected)
            with pytest.raises(InputError, match="not trusted"):
                watch(clip, zones={"door": learned}, mqtt=url)
            monkeypatch.setenv("SSL_CERT_FILE", str(own.file))
            list(watch(clip, zones={"door": learned}, mqtt=url))
            wait_until(lambda: heard.get(STATE) == "closed")
    finally:
        broker.kill()
