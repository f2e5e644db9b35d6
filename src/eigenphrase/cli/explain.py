from pathlib import Path
from typing import Annotated

import typer

import eigenphrase
from eigenphrase.cli.options import (
    Alpha,
    Device,
    Json,
    ModelName,
    Photos,
    Precision,
    Report,
    SameAbove,
    Words,
    check_outputs,
    one_input,
    show,
)


def explain(
    photos: Photos,
    by: Annotated[
        str, typer.Option(metavar="COLUMN", help="Yes or no, a category, a number or a date for each photo.")
    ],
    k: Annotated[int, typer.Option("-k", metavar="N", help="The most slices to give.")] = 10,
    alpha: Alpha = 0.05,
    same_above: SameAbove = None,
    csv: Annotated[Path | None, typer.Option(metavar="F.csv", help="Write the photos of each slice.")] = None,
    report: Report = None,
    words: Words = None,
    model: ModelName = None,
    device: Device = "auto",
    precision: Precision = "auto",
    as_json: Json = False,
) -> None:
    """Say in words which photos have a high or low value in a column, such as a model's errors."""
    check_outputs([(csv, "table"), (report, "report")], [*photos, words])
    result = eigenphrase.explain(
        one_input(photos),
        by,
        k,
        alpha=alpha,
        same_above=same_above,
        words=words or (),
        model=eigenphrase.Model(model, device, precision),
    )
    if csv:
        result.to_csv(csv)
    show(result, report, as_json)
