from pathlib import Path
from typing import Annotated

import typer

import eigenphrase
from eigenphrase.cli.options import (
    Device,
    Json,
    ModelName,
    Photos,
    Precision,
    Report,
    check_outputs,
    one_input,
    print_json,
)


def classify(
    states: Annotated[Path, typer.Argument(help="The file that learn wrote.")],
    photos: Photos,
    object: Annotated[
        str | None,
        typer.Option("--object", metavar="NOUN", help="Of several objects learnt, the one in these photos."),
    ] = None,
    region: Annotated[
        str | None,
        typer.Option("--region", metavar="X,Y,W,H", help="Look at these pixels, and not where learn did."),
    ] = None,
    nearest: Annotated[
        int, typer.Option("--nearest", metavar="N", help="Show the N examples behind each answer.")
    ] = 0,
    label_next: Annotated[
        int, typer.Option("--label-next", metavar="N", help="List the N photos most worth labelling.")
    ] = 0,
    csv: Annotated[
        Path | None, typer.Option("--csv", metavar="F.csv", help="Write the answers, and print only totals.")
    ] = None,
    report: Report = None,
    model: ModelName = None,
    device: Device = "auto",
    precision: Precision = "auto",
    as_json: Json = False,
) -> None:
    """Name the state of each photo."""
    from eigenphrase.parallel import batches
    from eigenphrase.report.states_text import classification_lines, classification_summary

    check_outputs([(csv, "table"), (report, "report")], [states, *photos])
    result = eigenphrase.classify(
        states,
        one_input(photos),
        object=object,
        region=region,
        nearest=nearest,
        label_next=label_next,
        model=eigenphrase.Model(model, device, precision),
    )
    if csv:
        result.to_csv(csv)
    if report:
        result.report(report)
    if as_json:
        print_json(result.to_dict())
        return
    for lines in () if csv else batches(classification_lines(result), 4096):
        print("\n".join(lines))
    if csv or len(result) > 1:
        print(classification_summary(result))
