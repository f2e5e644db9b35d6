"""Who is answered, what is served, and how work ends."""

import io
import itertools
import json
import queue
import socket
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from PIL import Image

from benchmarks.app_process import running_app
from eigenphrase.app.notes import Notes
from eigenphrase.errors import InputError
from eigenphrase.progress import track
from tests.app.client import Client, Refused
from tests.report import planted
from tests.watch.clips import Eyes


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    planted.photos(tmp_path / "photos", 8)
    return tmp_path / "photos"


def test_only_its_own_page_with_the_token_is_answered(serve, folder):
    app = serve(folder, Eyes())
    app("explore/select")
    url = urlsplit(app.address)
    assert url.hostname == "127.0.0.1"
    for path, body in (
        ("/", None),
        ("/progress", None),
        ("/explore/picture/0", None),
        ("/explore/select", "{}"),
    ):
        assert app.request(path, body, {"Origin": f"http://{url.netloc}"})[0] == 200
        assert app.request(path, body, {"Host": "localhost:9"})[0] == 200
        for query in "", "token=", "token=wrong", "token=%C3%A9", "ticket=":
            assert app.request(path, body, query=query)[0] == 403
        for header in {"Host": "example.org"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}:
            assert app.request(path, body, header)[0] == 403


def test_the_browser_is_started_with_a_ticket_that_works_once(serve, folder, monkeypatch):
    app, opened = serve(folder, Eyes()), queue.Queue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    app.server.open_browser()
    query = urlsplit(opened.get(timeout=10)).query
    assert "token" not in query
    assert app.address.endswith(app.request("/", query=query)[2]["location"])
    assert app.request("/", query=query)[0] == 403


def test_only_the_collections_photos_are_served_and_none_is_changed(serve, folder):
    (folder / "private.txt").write_text("private")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    app = serve(folder, Eyes())
    app("explore/select")
    picture = Image.open(io.BytesIO(app.request("/explore/picture/3")[1]))
    assert picture.getpixel((5, 5)) == pytest.approx(planted.colour(3), abs=6)
    for path in "/explore/picture/8", "/explore/picture/-1", "/teach/picture/8", "/private.txt":
        assert app.request(path)[0] == 404
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    (folder / "photo 0.png").unlink()
    assert b"no picture" in app.request("/explore/picture/0")[1]


def test_a_mistake_is_one_plain_sentence(serve, folder):
    app = serve(folder, Eyes())
    with pytest.raises(Refused, match=r"^Type a phrase first, such as: at night\.$"):
        app("explore/add", text="  ")
    with pytest.raises(Refused, match=r"^There is no such photo: reload the page\.$"):
        app("explore/photo", row=8)
    for body in "", "[]", '{"row": -1}', '{"row": "one"}':
        assert app.request("/explore/photo", body)[0] == 400
    assert app.request("/explore/_edit", "{}")[0] == 404


def test_long_work_shows_progress_and_stops_when_cancelled(serve, folder, monkeypatch):
    ended = queue.Queue()

    def endless(*_, **__):
        try:
            for _ in track(itertools.count(), "Counting", 10**9):
                time.sleep(0.01)
        finally:
            ended.put(True)

    monkeypatch.setattr("eigenphrase.cluster", endless, raising=False)
    app = serve(folder, Eyes())
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(app, "explore/cluster")
        while (json.loads(app.request("/progress")[1]) or {}).get("task") != "Counting":
            assert not waiting.done()
        app("cancel")
        assert str(waiting.exception()) == "Cancelled."
    assert ended.get(timeout=10)
    assert app("explore/select")["count"] == 8


def test_a_killed_server_loses_no_label(clip, tmp_path, serve):
    with running_app(clip, folder=tmp_path) as (address, process):
        zone = Client(address)("teach/place", box=[24, 8, 48, 56])["zone"]
        Client(address)("teach/label", zone=zone, frames=[0, 500], state="closed")
        process.kill()
    opened = serve(clip, Eyes())("teach/open")
    assert opened["zones"] == [{"id": zone, "name": "zone 1", "box": [24, 8, 48, 56]}]
    assert [frame["label"] for frame in opened["frames"][:3]] == ["closed", "closed", ""]


def test_a_bad_source_column_or_port_ends_the_command_with_one_line(cli, folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, cause in (
            (["nowhere"], "nowhere"),
            ([folder, "--label", "breed"], "no column 'breed'"),
            ([folder, "--port", taken.getsockname()[1]], "already in use; choose another --port"),
        ):
            run = cli("open", *arguments, "--no-browser")
            assert (run.status, run.out, run.err.count("\n")) == (2, "", 1) and cause in run.err


def test_notes_of_format_1_open_and_newer_ones_are_refused():
    path = Notes("a source").folder / "notes.sqlite"
    path.unlink()
    with sqlite3.connect(path) as database:
        database.executescript(
            """CREATE TABLE notes (topic, key, value, PRIMARY KEY (topic, key)); PRAGMA user_version = 1;
            INSERT INTO notes VALUES ('["labels", "ab12"]', '"caf\\udce9"', '"open"');"""
        )
        assert Notes("a source").read("labels", "ab12") == {"caf\udce9": "open"}
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="newer"):
        Notes("a source")
