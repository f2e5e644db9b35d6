"""The options that say how to read a data set. Every command that takes photos gets them from here."""

import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from typing import Annotated, Any

import typer

_OPTIONS = {
    "where": Annotated[
        list[str] | None,
        typer.Option(
            "--where",
            metavar="COLUMN=VALUE",
            help="Keep these rows, as in split=train or 'age>=18'. Repeatable.",
        ),
    ],
    "boxes": Annotated[
        str | None,
        typer.Option("--boxes", metavar="CLASS,...|all", help="Take a detection set's boxes as the photos."),
    ],
    "path_column": Annotated[
        str | None, typer.Option("--path-column", metavar="NAME", help="The column of a table's photos.")
    ],
    "frames_every": Annotated[
        float | None,
        typer.Option("--frames-every", metavar="SECONDS", help="How often to sample a video.  [default: 1]"),
    ],
}
_given: ContextVar[dict[str, Any]] = ContextVar("selection")


def with_selection(command: Callable[..., None]) -> Callable[..., None]:
    """`command` with the options, which take effect on whatever it passes through `selected`."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        token = _given.set({name: value for name in _OPTIONS if (value := arguments.pop(name)) is not None})
        try:
            command(**arguments)
        finally:
            _given.reset(token)

    own = inspect.signature(command)
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _OPTIONS.items()
    ]
    run.__signature__ = own.replace(parameters=[*own.parameters.values(), *added])  # type: ignore[attr-defined]
    run.__annotations__ = {**command.__annotations__, **_OPTIONS}
    return run


def selected(photos: Any) -> Any:
    """`photos` as the running command's options say to read them."""
    if not (given := _given.get({})):
        return photos
    from eigenphrase.collection.selection import Collection

    return Collection(photos, **given)
