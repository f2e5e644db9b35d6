import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest


@pytest.mark.skipif(not find_spec("ray") or not shutil.which("unshare"), reason="needs Ray and unshare")
def test_real_clusters_in_a_network_namespace_with_only_loopback(tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", "for-tests")  # or Ray makes one in the home folder, and says so
    user = [] if os.getuid() == 0 else ["--map-root-user"]
    python = ["unshare", "--net", *user, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable]
    probe = "import socket; assert len(socket.if_nameindex()) == 1"
    if subprocess.run([*python, "-c", probe], capture_output=True).returncode:
        pytest.skip("cannot make a network namespace with only loopback")
    tests = Path(__file__).with_name("on_loopback.py")
    subprocess.run([*python, "-m", "pytest", tests, "--tb=short", f"--basetemp={tmp_path}"], check=True)
