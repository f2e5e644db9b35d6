"""Work that the page asked for: each piece on a thread of its own, with progress, and cancellable."""

import asyncio
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, TypeVar

from eigenphrase.progress import on_progress

T = TypeVar("T")


class Cancelled(Exception):
    pass


class _Job(threading.Thread):
    def __init__(self, title: str, work: Callable[[], Any]) -> None:
        super().__init__(daemon=True)
        self.title, self._work = title, work
        self.outcome: Future[Any] = Future()
        self.step: tuple[str, int, int | None] | None = None

    def run(self) -> None:
        with suppress(InvalidStateError):  # a cancelled job has its outcome already
            try:
                with on_progress(self._hear):
                    self.outcome.set_result(self._work())
            except Exception as error:
                self.outcome.set_exception(error)

    def _hear(self, task: str, done: int, total: int | None) -> None:
        if self.outcome.done():
            raise Cancelled
        self.step = None if done == total else (task, done, total)


class Jobs:
    """Used from the event loop only."""

    def __init__(self) -> None:
        self._jobs: list[_Job] = []

    async def run(self, title: str, work: Callable[[], T]) -> T:
        job = _Job(title, work)
        self._jobs = [*(other for other in self._jobs if other.is_alive()), job]
        job.start()
        result: T = await asyncio.wrap_future(job.outcome)
        return result

    def progress(self) -> dict[str, Any] | None:
        """Of the oldest job that counts its steps, or else the oldest. The others may be waiting for it."""
        running = sorted((job for job in self._jobs if not job.outcome.done()), key=lambda job: not job.step)
        if not running:
            return None
        task, done, total = running[0].step or (running[0].title, None, None)
        return {"task": task, "done": done, "total": total}

    def cancel(self) -> None:
        """Answer every waiting request now. The work itself stops at its next step."""
        for job in self._jobs:
            with suppress(InvalidStateError):
                job.outcome.set_exception(Cancelled())

    def wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for job in self._jobs:
            job.join(max(deadline - time.monotonic(), 0))


class Memo:
    """Remembers the latest results. Threads that want the same one wait for the first to compute it."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, threading.Lock()
        self._slots: OrderedDict[Hashable, tuple[threading.Lock, list[Any]]] = OrderedDict()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            lock, slot = self._slots.setdefault(key, (threading.Lock(), []))
            self._slots.move_to_end(key)
            if len(self._slots) > self._size:
                self._slots.popitem(last=False)
        with lock:
            if not slot:
                slot.append(compute())
            result: T = slot[0]
            return result

    def peek(self, key: Hashable) -> Any:
        """The result if it is ready, or else None."""
        return next(iter(self._slots.get(key, (None, ()))[1]), None)
