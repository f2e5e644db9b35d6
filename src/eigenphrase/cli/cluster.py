from typing import Annotated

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
    check_outputs,
    one_input,
    show,
)


def cluster(
    photos: Photos,
    clusters: Annotated[
        int | None, typer.Option(metavar="N", help="How many groups; chosen from the photos if left out.")
    ] = None,
    depth: Annotated[int, typer.Option(metavar="N", help="The most levels in the tree.")] = 3,
    k: Count = 5,
    report: Report = None,
    model: ModelName = None,
    device: Device = "auto",
    precision: Precision = "auto",
    as_json: Json = False,
) -> None:
    """Sort a mixed collection into a tree of groups, each described."""
    check_outputs([(report, "report")], photos)
    result = eigenphrase.cluster(
        one_input(photos), clusters, depth=depth, k=k, model=eigenphrase.Model(model, device, precision)
    )
    show(result, report, as_json)
