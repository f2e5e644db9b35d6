import errno
import itertools
import json
import logging
import signal
import subprocess
import sys
import threading
import time
import traceback
from contextlib import closing

import av.logging
import pytest

from eigenphrase import InputError, watch
from eigenphrase.media import connection, stream
from eigenphrase.media.addresses import find_address, without_secrets
from eigenphrase.media.frames import Frame
from eigenphrase.watching.sources import open_footage
from tests.watch.cameras import PASSWORD, Camera
from tests.watch.clips import door, story
from tests.watch.waiting import WITH_FAKE_MODEL, next_in, wait_until

KINDS = ["mjpeg", "mpegts", "rtsp"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_stream_is_followed_across_a_break(camera, learned, caplog, kind):
    with watch(camera.url(kind), learned=learned, hold=0.2) as events:
        first = next(events)
        camera.hang_up()
        wait_until(lambda: "reconnecting" in caplog.text)
        camera.picture = door("open")
        second = next(events)
    assert (first.to_state, second.from_state, second.to_state) == ("closed", "closed", "open")
    assert second.frame > first.frame and second.time > first.time + 0.2 and second.taken > first.taken
    wait_until(lambda: camera.watchers == 0)


def test_a_camera_that_falls_silent_is_dialled_again(camera, learned, monkeypatch):
    monkeypatch.setattr(stream, "SILENCE", 1.5)
    woken, pictures = threading.Event(), camera.pictures

    def stalling():
        camera.pictures = pictures
        for picture in pictures():
            if picture != door("closed"):
                woken.wait()
            yield picture

    camera.pictures = stalling
    with watch(camera.url(), learned=learned, hold=0.2) as events:
        next(events)
        camera.picture = door("open")
        assert next(events).to_state == "open"
    woken.set()


def test_a_slow_reader_gets_recent_frames_and_not_a_backlog(camera, monkeypatch):
    monkeypatch.setattr(stream, "MOST_LAG", 0.1)
    with closing(open_footage(camera.url())) as footage:
        frames = footage.frames()
        next(frames)
        camera.picture, sent = door("open"), camera.sent
        wait_until(lambda: footage._waiting and footage._waiting[-1][1].number > sent + 30)
        frame = next(frames)
    assert frame.number > sent + 14
    assert frame.image().getpixel((48, 40))[2] > 200


def test_a_slow_decoder_skips_to_a_key_frame(camera, monkeypatch):
    decoded, count = stream.decoded, []
    monkeypatch.setattr(stream, "MOST_LAG", 0.2)
    monkeypatch.setattr(stream, "decoded", lambda *a: count.append(time.sleep(0.12)) or decoded(*a))
    with closing(open_footage(camera.url("mpegts"))) as footage:
        frame = next(frame for frame in footage.frames() if frame.number >= 30)
    assert len(count) < 0.7 * frame.number
    assert frame.time == pytest.approx(frame.number / 25)


def test_a_camera_that_stays_away_ends_the_watch_if_asked(camera, learned):
    events = watch(camera.url(), learned=learned, hold=0.2, retry=0.3)
    next(events)
    camera.switch_off()
    assert "broke off at" in events.timeline().broken


def test_a_recording_on_a_server_is_read_once_and_whole(camera, learned, clip):
    camera.recording = clip.read_bytes()
    assert story(watch(camera.url("recording"), learned=learned)) == [
        (0, "closed"),
        (33, "open"),
        (71, "closed"),
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_lines_come_at_once_and_ctrl_c_still_writes_the_files(camera, tmp_path, request, stop):
    files = {"--table": tmp_path / "t.csv", "--plot": tmp_path / "t.svg", "--report": tmp_path / "t.html"}
    command = [sys.executable, "-c", WITH_FAKE_MODEL, "watch", camera.url("rtsp"), "--json", "--hold", "0.2"]
    with subprocess.Popen(
        [*command, *(part for pair in files.items() for part in pair)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=request.config.rootpath,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        line = process.stdout.readline()
        process.send_signal(stop)
        out, err = process.communicate(timeout=60)
    assert json.loads(line)["from"] is None
    assert (process.returncode, out, err) == (0, "", "")
    assert PASSWORD not in line + "".join(path.read_text() for path in files.values())


@pytest.fixture
def chatty_ffmpeg(caplog):
    av.logging.set_level(av.logging.TRACE)
    with caplog.at_level(1, "libav"), caplog.at_level(logging.INFO, "eigenphrase"):
        yield
    av.logging.set_level(None)


@pytest.mark.parametrize("kind", KINDS)
def test_no_log_error_or_result_shows_the_password(camera, learned, chatty_ffmpeg, caplog, capfd, kind):
    wrong = camera.url(kind, PASSWORD + "x")
    with pytest.raises(InputError, match="refuses the user name or password") as refusal:
        watch(wrong, learned=learned)
    events = watch(f"{camera.url(kind)}?pwd={PASSWORD}", learned=learned, hold=0.2, retry=0.5)
    next(events)
    camera.switch_off()
    timeline = events.timeline()
    shown = [*traceback.format_exception(refusal.value), caplog.text, *capfd.readouterr(), repr(timeline)]
    assert refusal.value.__context__ is None
    assert "127.0.0.1" in caplog.text
    assert PASSWORD not in "".join(shown) + json.dumps(timeline.to_dict())


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://admin:SECRET@cam/live",
        "RTSP://admin:SECRET@SECRET/#SECRET@cam/live",
        "rtsp://admin:SECRET?SECRET=SECRET@cam/live",
        "http://cam/video.cgi?user=admin&pwd=SECRET",
        "http://cam/video.cgi?pwd=SECRET@SECRET",
        "rtsp://cam:554/user=admin_password=SECRET_channel=1",
        "rtsps://cam:7441/SECRET?enableSrtp",
        "https://cam/hls/SECRET/index.m3u8",
        "https://cam/live/SECRET@SECRET/index.m3u8",
        "https://cam/;SECRET",
        "rtmp://admin:SECRET@cam/live/SECRET",
        "rtsp:/cam/SECRET",
        "rtsp://cam/${PATH}SECRET",
        "rtsp:/admin:SECRET@cam/live",
        "rtsp//admin:SECRET@cam/live",
        "admin:SECRET@cam/live",
        "rstp://admin:SECRET@cam/live",
    ],
)
def test_a_password_is_hidden_however_the_address_is_written(address):
    try:
        shown = repr(find_address(address))
    except InputError as error:
        shown = str(error)
    assert "SECRET" not in shown + without_secrets(address)


@pytest.mark.parametrize(
    "name", ["me@home/a=1.mp4", r"C:\me@home\clip.mp4", "rtsp://cam:554", "C:/a=1/b.mp4"]
)
def test_a_name_without_secrets_is_shown_whole(name):
    assert without_secrets(name) == name


def test_a_password_comes_from_the_environment_whatever_it_holds(camera, learned, monkeypatch):
    monkeypatch.setenv("SECRET", PASSWORD)
    monkeypatch.setenv("ODD", "a/b#c@d")
    monkeypatch.setenv("CAMERA", camera.url())
    for source in (camera.url(password="${SECRET}"), "${CAMERA}"):
        with watch(source, learned=learned, hold=0.2) as events:
            assert next(events).to_state == "closed"
            assert PASSWORD not in events.timeline(wait=False).source
    assert find_address("rtsp://me:${ODD}@cam/x").target == "rtsp://me:a%2Fb%23c%40d@cam/x"
    with pytest.raises(InputError, match="NO_SUCH_VARIABLE is not set"):
        watch(camera.url(password="${NO_SUCH_VARIABLE}"), learned=learned)


@pytest.mark.parametrize(
    "kind", ["snapshot.jpg", "snapshot.png", "snapshot?unsized", "snapshot?name=%41d.jpg"]
)
def test_a_snapshot_address_is_followed(camera, learned, monkeypatch, caplog, kind):
    monkeypatch.setattr(stream, "SNAPSHOT_PAUSE", 0.05)
    with watch(camera.url(kind), learned=learned, hold=0.2) as events:
        next(events)
        camera.picture = door("open")
        assert next(events).change == "closed → open"
    assert not caplog.text and set(camera.requests) == {f"GET /{kind} HTTP/1.1"}


@pytest.mark.parametrize("kind", [*KINDS, "snapshot.jpg"])
def test_a_dead_camera_is_offline_and_then_gives_its_state_again(camera, learned, monkeypatch, kind):
    monkeypatch.setattr(stream, "SNAPSHOT_PAUSE", 0.05)
    with watch(camera.url(kind), learned=learned, hold=0.2, offline_after=0.5) as events:
        next_in(events, "closed")
        camera.switch_off()
        lost = next_in(events, "offline")
        again = Camera(camera.server_address[1])
        back = next_in(events, "closed")
        again.switch_off()
    assert (lost.from_state, lost.lost, back.from_state, back.lost) == ("closed", True, "offline", False)
    assert back.time >= lost.time + 0.5
    assert [one.state for one in events.timeline().segments][-3:] == ["closed", "offline", "closed"]


def test_frozen_video_with_live_sound_is_offline_and_is_dialled_again(camera, learned, monkeypatch, caplog):
    with watch(camera.url("sound"), learned=learned, hold=0.2, offline_after=0.5) as events:
        next_in(events, "closed")
        camera.is_frozen = True
        next_in(events, "offline")
        monkeypatch.setattr(stream, "SILENCE", 0.6)  # FFmpeg's own timeout is set, and sound would reset it
        wait_until(lambda: "reconnecting" in caplog.text)
        monkeypatch.undo()
        camera.is_frozen, camera.picture = False, door("open")
        assert next_in(events, "open").from_state == "offline"


def test_a_camera_that_is_given_up_ends_offline(camera, learned):
    events = watch(camera.url(), learned=learned, hold=0.2, retry=0.3)
    next(events)
    camera.switch_off()
    assert events.timeline().events[-1].to_state == "offline"


def test_a_device_with_no_frame_ready_is_not_lost(camera, learned, monkeypatch, caplog):
    """AVFoundation answers EAGAIN between any two frames."""

    class Hesitant:
        def __init__(self, container):
            self._container = container

        def __getattr__(self, name):
            return getattr(self._container, name)

        def __enter__(self):
            return self

        def __exit__(self, *_):
            self._container.close()

        def demux(self):
            yield next(self._container.demux())
            raise av.BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")

    connect = connection.connect
    monkeypatch.setattr(connection, "connect", lambda *given: Hesitant(connect(*given)))
    with watch(camera.url(), learned=learned, hold=0.2) as events:
        next(events)
        camera.picture = door("open")
        assert next(events).to_state == "open"
    assert not caplog.text


@pytest.mark.parametrize("kind", ["mjpeg", "rtsp", "snapshot?name=a.jpg"])
def test_a_certificate_must_be_trusted_and_for_that_host(certificates, learned, monkeypatch, kind):
    def state(camera, **options):
        with watch(camera.url(kind), learned=learned, hold=0, **options) as events:
            return next(events).to_state

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    right, other = (Camera(tls=certificates[host].context) for host in ("127.0.0.1", "elsewhere"))
    with pytest.raises(InputError, match=r"certificate is not trusted \(self.signed"):
        state(right)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates["elsewhere"].file))
    with pytest.raises(InputError, match=r"certificate is not trusted .*mismatch"):
        state(other)
    assert right.requests == other.requests == []
    assert state(right, insecure=True) == "closed"
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates["127.0.0.1"].file))
    assert state(right) == "closed"
    right.switch_off()
    other.switch_off()


def test_an_old_frame_that_a_hung_camera_leaves_behind_does_not_put_off_offline(camera, monkeypatch):
    arrivals = iter([(100.0, 0.0), (100.2, 0.2), (109.0, 0.4), (109.2, 0.6), (109.4, 0.8)])
    deadlines = []

    def arrive(deadline):
        deadlines.append(deadline)
        arrival, seconds = next(arrivals)
        return arrival, Frame(len(deadlines), seconds, None)

    with closing(open_footage(camera.url())) as footage:
        monkeypatch.setattr(footage, "_next", arrive)
        list(itertools.islice(footage.frames(), 5))
    assert deadlines[1:] == pytest.approx([112, 112.2, 112.9, 121.2])
