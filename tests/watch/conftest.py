import shutil
import ssl
import subprocess
from types import SimpleNamespace

import pytest

from tests.watch.cameras import Camera
from tests.watch.clips import Eyes, learn_door, pictures, write_video


@pytest.fixture(scope="session")
def learned():
    return learn_door()


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """A door that opens at frame 33 and closes at frame 71, of 100."""
    frames = pictures(("closed", 3.3), ("open", 3.8), ("closed", 2.9))
    return write_video(tmp_path_factory.mktemp("clip") / "door.mp4", frames, movflags="faststart")


@pytest.fixture
def camera(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    camera = Camera()
    yield camera
    camera.switch_off()


@pytest.fixture
def fake_model(monkeypatch):
    """Makes the command line use the stand-in backbone."""
    monkeypatch.setattr("eigenphrase.api.cameras.load_encoder", lambda *_, **__: Eyes())


@pytest.fixture
def states_file(learned, tmp_path):
    learned.save(tmp_path / "door.states")
    return tmp_path / "door.states"


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    """Self-signed ones, by the host that each is for."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    folder, made = tmp_path_factory.mktemp("certificates"), {}
    for host, kind in (("127.0.0.1", "IP"), ("elsewhere", "DNS")):
        file, key = folder / f"{host}.crt", folder / f"{host}.key"
        request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
        names = ["-subj", f"/CN={host}", "-addext", f"subjectAltName={kind}:{host}"]
        subprocess.run(
            [*request.split(), *names, "-keyout", key, "-out", file], check=True, capture_output=True
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(file, key)
        made[host] = SimpleNamespace(file=file, key=key, context=context)
    return made
