from typing import Annotated

import typer

import eigenphrase
from eigenphrase.cli.options import (
    Count,
    Device,
    Json,
    ModelName,
    Precision,
    Report,
    Words,
    check_outputs,
    print_json,
)
from eigenphrase.cli.selection import selected


def compare(
    a: Annotated[
        str, typer.Argument(help="A folder, a quoted glob, a list of paths, or a file that embed wrote.")
    ],
    b: Annotated[str, typer.Argument(help="The other set, given in any of the same ways.")],
    k: Count = 7,
    fail_on_difference: Annotated[
        bool, typer.Option("--fail-on-difference", help="Exit with status 1 if the sets differ.")
    ] = False,
    alpha: Annotated[float, typer.Option(metavar="P", help="The accepted chance of a false alarm.")] = 0.05,
    same_above: Annotated[
        float | None,
        typer.Option(metavar="COSINE", help="Photos more alike count once; 1 for exact copies only."),
    ] = None,
    report: Report = None,
    words: Words = None,
    model: ModelName = None,
    device: Device = "auto",
    precision: Precision = "auto",
    as_json: Json = False,
) -> None:
    """Say in words how two sets of photos differ."""
    check_outputs([(report, "report")], [a, b, words])
    result = eigenphrase.compare(
        selected(a),
        selected(b),
        k,
        alpha=alpha,
        same_above=same_above,
        words=words or (),
        model=eigenphrase.Model(model, device, precision),
    )
    if report:
        result.report(report)
    if as_json:
        print_json(result.to_dict())
    else:
        print(result)
    if fail_on_difference and result.differs:
        raise typer.Exit(1)
