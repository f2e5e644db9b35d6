from pathlib import Path
from typing import Annotated, Literal

import typer

import eigenphrase
from eigenphrase.cli.options import (
    Count,
    Device,
    Json,
    ModelName,
    Photos,
    Precision,
    Report,
    Words,
    check_outputs,
    one_input,
    print_json,
)
from eigenphrase.errors import InputError


def describe(
    photos: Photos,
    k: Count = 7,
    sample: Annotated[str, typer.Option(metavar="N|all", help="Describe at most this many photos.")] = "1000",
    seed: Annotated[int, typer.Option(metavar="N", help="Draws another sample.")] = 0,
    scores: Annotated[Path | None, typer.Option(metavar="F.csv", help="Write each photo's scores.")] = None,
    report: Report = None,
    words: Words = None,
    theme: Annotated[str | None, typer.Option(help="Fix the theme instead of finding it.")] = None,
    axis: Annotated[list[str] | None, typer.Option(help="Fix an axis. May be repeated.")] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(help="Never give this phrase. May be repeated.")
    ] = None,
    photo: Annotated[Path | None, typer.Option(metavar="FILE", help="Also caption this photo.")] = None,
    radar: Annotated[
        Path | None, typer.Option(metavar="F.svg", help="Write the radar plot of --photo.")
    ] = None,
    method: Annotated[
        str, typer.Option(metavar="fast|paper", help="paper: Textual-PCA as published.")
    ] = "fast",
    paper: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A constant of --method paper. May be repeated."),
    ] = None,
    model: ModelName = None,
    device: Device = "auto",
    precision: Precision = "auto",
    as_json: Json = False,
) -> None:
    """Say what a set of photos shows and how the photos vary."""
    if radar and not photo:
        raise InputError("--radar draws one photo: name it with --photo")
    if photo and not photo.is_file():
        raise InputError(f"no such photo: {photo}")
    check_outputs([(scores, "table"), (report, "report"), (radar, "plot")], [*photos, words, photo])
    options = None
    if paper:
        from eigenphrase.api.paper import PaperOptions

        options = PaperOptions.parse(paper)
    result = eigenphrase.describe(
        one_input(photos),
        k,
        sample=_sample(sample),
        seed=seed,
        words=words or (),
        theme=theme,
        axes=axis or (),
        exclude=exclude or (),
        method=method,
        paper=options,
        model=eigenphrase.Model(model, device, precision),
    )
    placement = result.place(photo) if photo else None
    if scores:
        result.save_scores(scores)
    if report:
        result.report(report)
    if placement and radar:
        placement.save_radar(radar)
    if as_json:
        print_json(result.to_dict() | ({"photo": vars(placement)} if placement else {}))
    else:
        print(f"{result}\n\n{placement}" if placement else result)


def _sample(text: str) -> int | Literal["all"]:
    if text.strip().lower() == "all":
        return "all"
    try:
        return int(text.replace(",", ""))
    except ValueError:
        raise InputError(f"--sample takes a number or 'all', not {text!r}") from None
