import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

import eigenphrase
from eigenphrase.cli import main
from eigenphrase.demo import draw_houses

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@pytest.fixture(scope="session", autouse=True)
def _own_cache(request):
    """One cache for all tests, apart from the user's and kept between runs, so that reruns are quick.

    It starts empty whenever the source that makes pixels or vectors has changed.
    """
    package, caches = Path(eigenphrase.__file__).parent, request.config.cache.mkdir("eigenphrase")
    files = sorted(file for part in ("media", "encoders") for file in (package / part).rglob("*.*"))
    source = b"".join(file.read_bytes() for file in files if file.suffix in (".py", ".json"))
    cache = caches / hashlib.sha256(source).hexdigest()[:16]
    if not cache.exists():
        shutil.rmtree(caches)
        cache.mkdir(parents=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EIGENPHRASE_CACHE", str(cache))
        yield


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EIGENPHRASE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def scenes():
    return draw_houses()


@pytest.fixture(scope="session")
def scene_folder(scenes, tmp_path_factory):
    """The demo's scenes as files such as `07-red-night-snow.png`. Shared: do not change it."""
    folder = tmp_path_factory.mktemp("scenes")
    for number, scene in enumerate(scenes):
        light, ground = "night" if scene.night else "day", "snow" if scene.snow else "grass"
        scene.image.save(folder / f"{number:02}-{scene.colour}-{light}-{ground}.png")
    return folder


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run
