import threading
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest

from benchmarks.report_size import chromium, find_chromium
from eigenphrase.app.server import Server
from eigenphrase.app.workspace import Workspace
from tests.app.client import Client
from tests.watch.clips import pictures, write_video


@pytest.fixture(autouse=True)
def _own_notes(tmp_path, monkeypatch):
    monkeypatch.setenv("EIGENPHRASE_NOTES", str(tmp_path / "notes"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)


@contextmanager
def _serving(source, model):
    server = Server(Workspace(str(source), model))
    thread = threading.Thread(target=server.serve_until_stopped)
    thread.start()
    try:
        yield Client(server.address, server)
    finally:
        server.should_exit = True
        thread.join()


@pytest.fixture
def serve():
    """Starts the app on loopback, in this process."""
    with ExitStack() as servers:
        yield lambda source, model=None: servers.enter_context(_serving(source, model))


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """A door that is open from 4 s to 8 s, of 12."""
    frames = pictures(("closed", 4), ("open", 4), ("closed", 4))
    return write_video(tmp_path_factory.mktemp("clip") / "door.mp4", frames)


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright")
    if not find_chromium():
        pytest.skip("needs Chromium on the PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, serve):
    """Opens an app's page. The test fails on a script error, an alert or a request to another host."""
    faults = []

    def visit(app, **options):
        page = pages.enter_context(browser.new_page(**options))
        page.set_default_timeout(45_000)
        own = urlsplit(app.address).netloc
        for event in "pageerror", "dialog":
            page.on(event, lambda fault: faults.append(fault))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on("request", lambda r: urlsplit(r.url).netloc in (own, "") or faults.append(r.url))
        page.goto(app.address)
        return page

    with ExitStack() as pages:
        yield visit
    assert not faults
