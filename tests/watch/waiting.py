"""For tests with live timing, which must hold on a busy machine."""

import threading
import time
from contextlib import contextmanager

import pytest

WITH_FAKE_MODEL = (
    "import eigenphrase.api.cameras as module, eigenphrase.cli as cli, tests.watch.clips as clips;"
    "module.load_encoder = lambda *_, **__: clips.Eyes(); cli.main()"
)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            pytest.fail("waited in vain")
        time.sleep(0.01)


def next_in(events, state, zone=None):
    """The next event that enters `state`. On a busy machine, a short `offline_after` may add others."""
    return next(event for event in events if (event.to_state, event.zone) == (state, zone))


@contextmanager
def meanwhile(action, pause):
    """Repeats `action` on a thread."""
    done = threading.Event()

    def repeat():
        while not done.wait(pause):
            action()

    (thread := threading.Thread(target=repeat)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
