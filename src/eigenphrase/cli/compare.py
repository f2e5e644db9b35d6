import logging
from pathlib import Path
from typing import Annotated

import typer

import eigenphrase
from eigenphrase.cli.options import (
    Alpha,
    Count,
    Device,
    Json,
    ModelName,
    Precision,
    Report,
    SameAbove,
    Words,
    check_outputs,
    show,
)
from eigenphrase.cli.selection import selected

log = logging.getLogger(__name__)


def compare(
    a: Annotated[
        str, typer.Argument(help="A folder, a quoted glob, a list of paths, or a file that embed wrote.")
    ],
    b: Annotated[str, typer.Argument(help="The other set, given in any of the same ways.")],
    k: Count = 7,
    fail_on_difference: Annotated[
        bool,
        typer.Option("--fail-on-difference", help="Exit with status 1 if the sets differ or share photos."),
    ] = False,
    alpha: Alpha = 0.05,
    same_above: SameAbove = None,
    csv: Annotated[Path | None, typer.Option(metavar="F.csv", help="Write the phrases.")] = None,
    report: Report = None,
    words: Words = None,
    model: ModelName = None,
    device: Device = "auto",
    precision: Precision = "auto",
    as_json: Json = False,
) -> None:
    """Say in words how two sets of photos differ."""
    check_outputs([(csv, "table"), (report, "report")], [a, b, words])
    result = eigenphrase.compare(
        selected(a),
        selected(b),
        k,
        alpha=alpha,
        same_above=same_above,
        words=words or (),
        model=eigenphrase.Model(model, device, precision),
    )
    if csv:
        result.to_csv(csv)
    show(result, report, as_json)
    if fail_on_difference and (result.differs or result.leaks):
        log.error("failed, since the sets %s", "differ" if result.differs else "share photos")
        raise typer.Exit(1)
