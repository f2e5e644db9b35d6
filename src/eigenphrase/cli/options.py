"""Arguments and options that several commands share."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eigenphrase.cli.selection import selected
from eigenphrase.errors import InputError
from eigenphrase.outputs import Kind, check_output, note_input

if TYPE_CHECKING:
    from eigenphrase.results.base import Result

Photos = Annotated[
    list[str],
    typer.Argument(
        help="Folders, photos, archives or videos; a glob, a table, a YOLO or COCO file; what embed wrote."
    ),
]
ModelName = Annotated[
    str | None, typer.Option("--model", metavar="NAME", help="A Hugging Face model or a local folder.")
]
Device = Annotated[str, typer.Option("--device", metavar="DEVICE", help="auto, cpu, cuda, cuda:N or mps.")]
Precision = Annotated[
    str, typer.Option("--precision", metavar="TYPE", help="auto, fp32, int8 (CPU) or fp16 (GPU).")
]
Count = Annotated[int, typer.Option("-k", metavar="N", help="The most phrases to give.")]
Words = Annotated[
    Path | None, typer.Option("--words", metavar="F", help="Your own terms to try too, one a line.")
]
Alpha = Annotated[float, typer.Option("--alpha", metavar="P", help="The accepted chance of a false alarm.")]
SameAbove = Annotated[
    float | None,
    typer.Option(
        "--same-above", metavar="COSINE", help="Photos more alike count once; 1 for exact copies only."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
Report = Annotated[
    Path | None, typer.Option("--report", metavar="F.html", help="Write a page to look at, in one file.")
]


def one_input(photos: list[str]) -> Any:
    """The one PHOTOS, or else the photos in several: a shell makes those of a glob that is not quoted.

    It comes with the options of `cli.selection`.
    """
    if len(photos) == 1:
        return selected(photos[0])
    from eigenphrase.collection.finding import LISTS
    from eigenphrase.collection.reading import TABLES, Arguments
    from eigenphrase.gathering import is_stored
    from eigenphrase.media.formats import has_photo_extension

    if not any(map(has_photo_extension, photos)):  # among photos, `*` has just caught a list too
        for path in photos:
            if is_stored(path) or path.lower().endswith((*LISTS, *TABLES)):
                raise InputError(f"{path} is a list or an embed file: give it alone, or leave it out")
    return selected(Arguments(photos))


def check_outputs(
    outputs: Iterable[tuple[Path | None, Kind]], inputs: Iterable[str | Path | None] = ()
) -> None:
    """Apply the rule of `eigenphrase.outputs` before the work, and refuse two outputs with one name."""
    for given in filter(None, inputs):
        note_input(given)
    taken = set()
    for path, kind in outputs:
        if path:
            check_output(path, kind)
            # Windows and macOS take names that differ only in case for one file.
            if (name := os.path.realpath(path).casefold()) in taken:
                raise InputError(f"writing {path} would overwrite another output: choose another name")
            taken.add(name)


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def show(result: "Result", report: Path | None, as_json: bool) -> None:
    """Write the page if one was asked for, and print the result for a program or a person."""
    if report:
        result.report(report)
    if as_json:
        print_json(result.to_dict())
    else:
        print(result)
