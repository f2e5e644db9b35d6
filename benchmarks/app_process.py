"""`eigenphrase open` in a process of its own, for the benchmark and the tests."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def running_app(*arguments: object, folder: Path) -> Iterator[tuple[str, subprocess.Popen[str]]]:
    """The printed address and the process, which runs in `folder` and keeps its notes there."""
    command = [sys.executable, "-m", "eigenphrase", "open", *map(str, arguments), "--no-browser"]
    environment = os.environ | {"EIGENPHRASE_NOTES": str(folder / "notes")}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder, env=environment) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().strip(), process
        finally:
            process.terminate()
