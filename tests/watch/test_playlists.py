"""HLS over https, from servers on loopback."""

import io
from contextlib import closing

import av
import numpy as np
import pytest

from eigenphrase import InputError
from eigenphrase.watching.sources import open_footage
from tests.watch.cameras import PASSWORD, Camera
from tests.watch.clips import SIZE, door

FRAMES = 10
END = "#EXT-X-ENDLIST"


def segment(number):
    with av.open(file := io.BytesIO(), "w", "mpegts") as container:
        video = container.add_stream("libx264", rate=FRAMES, options={"tune": "zerolatency"})
        video.width, video.height = SIZE
        for place in range(FRAMES):
            frame = av.VideoFrame.from_ndarray(np.asarray(door("closed")))
            frame.pts = number * FRAMES + place
            container.mux(video.encode(frame))
    return file.getvalue()


def playlist(*lines):
    timed = (line if line.startswith("#") else f"#EXTINF:1,\n{line}" for line in lines)
    return "\n".join(["#EXTM3U", "#EXT-X-TARGETDURATION:1", *timed, ""]).encode()


@pytest.fixture
def servers(certificates, monkeypatch):
    """One whose certificate is trusted, one whose is not, and one without TLS."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates["127.0.0.1"].file))
    cameras = [*(Camera(tls=certificates[host].context) for host in ("127.0.0.1", "elsewhere")), Camera()]
    for camera in cameras:
        camera.files = {f"/{number}.ts": segment(number) for number in range(3)}
    yield cameras
    for camera in cameras:
        camera.switch_off()


def count_frames(camera, *lines, **options):
    camera.files["/a.m3u8"] = playlist(*lines, END)
    with closing(open_footage(camera.url("a.m3u8"), **options)) as footage:
        return len(list(footage.frames()))


def test_a_trusted_playlist_is_read_whole(servers):
    assert count_frames(servers[0], "0.ts", "1.ts") == 2 * FRAMES


def test_segments_may_be_ranges_of_one_file(servers):
    first, second = segment(0), segment(1)
    servers[0].files["/all.ts"] = first + second
    spans = f"#EXT-X-BYTERANGE:{len(first)}@0", "all.ts", f"#EXT-X-BYTERANGE:{len(second)}", "all.ts"
    assert count_frames(servers[0], *spans) == 2 * FRAMES


@pytest.mark.parametrize(("other", "reason"), [(1, "certificate is not trusted"), (2, "not on https")])
def test_segments_from_a_server_that_is_not_trusted_are_never_asked_for(servers, other, reason, capfd):
    with pytest.raises(InputError, match=reason) as refusal:
        count_frames(servers[0], servers[other].url("0.ts"))
    assert servers[other].requests == []
    assert PASSWORD not in str(refusal.value) + capfd.readouterr().err
    assert count_frames(servers[0], servers[other].url("0.ts"), insecure=True) == FRAMES


def test_a_live_playlist_is_followed_as_it_grows(servers):
    camera = servers[0]
    camera.files["/a.m3u8"] = playlist("0.ts")
    with closing(open_footage(camera.url("a.m3u8"))) as footage:
        camera.files["/a.m3u8"] = playlist("0.ts", "1.ts", "2.ts")
        assert footage.live
        assert next(frame for frame in footage.frames() if frame.number >= FRAMES + 2).time > 1


def test_a_later_segment_that_is_not_trusted_is_skipped_with_a_warning(servers, caplog):
    assert count_frames(servers[0], "0.ts", "1.ts", "2.ts", servers[1].url("0.ts")) == 3 * FRAMES
    assert servers[1].requests == []
    assert "certificate is not trusted" in caplog.text
