"""Downloads from a stand-in for Hugging Face on loopback, which serves a tiny model under any name."""

import hashlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import numpy as np
import pytest

from eigenphrase import Model, embed
from eigenphrase.encoders.hub import _REVISION, DEFAULT, WEIGHTS
from tests.encoders.tiny import write_siglip


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        hub.requests.append(path)
        hub.agents.add(self.headers["User-Agent"])
        name, headers = path.rpartition("/")[2], {"X-Repo-Commit": _REVISION}
        if "/tree/" in path:
            tree = [{"type": "file", "path": n, "size": len(c), "oid": etag(c)} for n, c in hub.files.items()]
            self.answer(200, json.dumps(tree).encode())
        elif path.startswith("/api/models/"):
            siblings = [{"rfilename": name} for name in hub.files]
            self.answer(200, json.dumps({"id": "any", "sha": _REVISION, "siblings": siblings}).encode())
        elif name not in hub.files:
            self.answer(404, b"", headers | {"X-Error-Code": "EntryNotFound"})
        elif hub.down:
            self.answer(410, b"")
        else:
            content = hub.files[name]
            self.answer(200, content, headers | {"ETag": f'"{etag(content)}"'}, hub.cut and name == WEIGHTS)

    do_HEAD = do_GET

    def answer(self, status, content, headers=(), cut=False):
        self.send_response(status)
        for header in {"Content-Length": len(content), **dict(headers)}.items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content[: len(content) // 2] if cut else content)
            if cut:
                self.server.cut()

    def log_message(self, *_):
        pass


def etag(content):
    return hashlib.sha1(content).hexdigest()


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder = write_siglip(tmp_path / "served")
        (server.folder / "preprocessor_config.json").write_text("{}")
        server.files = {file.name: file.read_bytes() for file in server.folder.iterdir()}
        server.requests, server.agents, server.cut, server.down = [], set(), None, False
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(hub, photos, tmp_path, empty_cache):
    environment = {
        name: value for name, value in os.environ.items() if not re.match("(?i)HF_|.*_proxy$", name)
    }
    environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path / "hf")}
    environment |= {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "no_proxy": "*"}

    def run(name, **variables):
        command = [sys.executable, "-m", "eigenphrase", "embed", photos, "-o", tmp_path / "e.npz"]
        command += ["--model", name, "--device", "cpu", "--precision", "fp32"]
        with subprocess.Popen(
            command, env=environment | variables, stderr=subprocess.PIPE, text=True
        ) as hub.client:
            errors = hub.client.communicate()[1]
        assert "Traceback" not in errors
        return hub.client.returncode, errors

    return run


@pytest.mark.parametrize("name", [DEFAULT.name, "example/tiny"])
def test_a_download_cut_short_or_killed_is_finished_by_the_next_run_and_then_is_offline(
    name, hub, run, photos, tmp_path
):
    hub.cut = lambda: setattr(hub, "down", True)
    status, errors = run(name)
    assert status == 2 and "run again" in errors.splitlines()[-1]
    hub.cut, hub.down = lambda: hub.client.kill(), False
    assert run(name)[0] not in (0, 2)
    assert not (tmp_path / "e.npz").exists()

    hub.cut = None
    assert run(name)[0] == 0
    truth = embed(photos, model=Model(hub.folder, "cpu", "fp32")).vectors
    np.testing.assert_array_equal(np.load(tmp_path / "e.npz")["embeddings"], truth)

    assert not any("torch" in agent or "agent" in agent for agent in hub.agents)
    assert all(name in path for path in hub.requests)

    hub.requests.clear()
    shutil.rmtree(tmp_path / "cache")
    assert (run(name), hub.requests) == ((0, ""), [])


def test_a_model_with_pickled_weights_only_is_refused_without_fetching_them(hub, run):
    hub.files["pytorch_model.bin"] = hub.files.pop(WEIGHTS)
    hub.files["modeling.py"] = b"print()"
    status, errors = run("example/pickled")
    assert status == 2 and "pickled weights are never loaded" in errors
    assert not [path for path in hub.requests if path.endswith((".bin", ".py"))]


@pytest.mark.parametrize("scheme", ["socks5", "socks"])
def test_a_proxy_that_fails_is_named_without_its_password(scheme, run):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        proxy = f"{scheme}://me:secret@127.0.0.1:{deaf.getsockname()[1]}"
        status, errors = run("example/tiny", ALL_PROXY=proxy, no_proxy="")
    assert status == 2 and "a proxy is set in ALL_PROXY" in errors and "secret" not in errors
