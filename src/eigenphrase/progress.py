"""Progress and cancellation: one callback hears of all long work, and stops it by raising."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias, TypeVar

T = TypeVar("T")
Listener: TypeAlias = Callable[[str, int, int | None], object]
"""Called with the task's name, the steps done, and the steps in all if they are known."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def on_progress(listener: Listener) -> Iterator[None]:
    """Tell `listener` of this thread's progress, in place of bars. What it raises cancels the work."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def track(items: Iterable[T], task: str, total: int | None = None) -> Iterator[T]:
    """`items`, reported to the listener, or else as a bar if a person is there to see stderr."""
    if listener := _listener.get():
        for done, item in enumerate(items, 1):
            yield item
            listener(task, done, total or None)
    elif total == 0 or not (sys.stderr and sys.stderr.isatty()):
        yield from items
    else:
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            yield from bar.track(items, total=total, description=task)
