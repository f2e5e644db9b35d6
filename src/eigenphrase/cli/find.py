from pathlib import Path
from typing import Annotated

import typer

import eigenphrase
from eigenphrase.cli.options import (
    Device,
    Json,
    ModelName,
    Precision,
    Report,
    check_outputs,
    one_input,
    print_json,
)
from eigenphrase.errors import InputError


def find(
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="PHOTOS [TEXT]", help="The photos to search, then what to look for: quote several words."
        ),
    ],
    like: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Find photos like this one. May be repeated.")
    ] = None,
    above: Annotated[
        float, typer.Option(metavar="P", help="The probability that a match must exceed.")
    ] = 0.5,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", metavar="F.csv", help="Write the list, which is PHOTOS for any command."
        ),
    ] = None,
    report: Report = None,
    model: ModelName = None,
    device: Device = "auto",
    precision: Precision = "auto",
    as_json: Json = False,
) -> None:
    """List the photos that show something, or are like an example."""
    from eigenphrase.report.matches_text import matches_heading

    photos, text = _photos_and_text(arguments, bool(like))
    check_outputs([(output, "table"), (report, "report")], [*photos, *(like or ())])
    result = eigenphrase.find(
        one_input(photos),
        text,
        like=like or (),
        above=above,
        model=eigenphrase.Model(model, device, precision),
    )
    if output:
        result.to_csv(output)
    if report:
        result.report(report)
    if as_json:
        print_json(result.to_dict())
    else:
        print(matches_heading(result) if output else result)


def _photos_and_text(arguments: list[str], has_examples: bool) -> tuple[list[str], str | None]:
    """The last argument is the text, unless it is the only one or a file, as when a shell expands a glob."""
    *photos, last = arguments
    if photos and not Path(last).is_file():
        if _is_text(photos[0]) and Path(last).is_dir():
            raise InputError(f'give the photos first, and then the text: find {last} "{photos[0]}"')
        if len(photos) > 1 and all(map(_is_text, photos[1:])):
            raise InputError(f'put quotes around a text of several words: "{" ".join(arguments[1:])}"')
        return photos, last
    if not has_examples:
        raise InputError('say what to find after the photos, as in: find photos/ "a red car"; or use --like')
    return arguments, None


def _is_text(argument: str) -> bool:
    return argument.replace(" ", "").isalpha() and not Path(argument).exists()
