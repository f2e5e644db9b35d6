import logging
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
    Words,
    check_outputs,
    one_input,
    show,
)
from eigenphrase.errors import InputError

log = logging.getLogger(__name__)


def audit(
    photos: Photos,
    label: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The labels. By default, the folders' names.")
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The splits. By default, folders such as train and test."),
    ] = None,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND,...",
            help="Exit with status 1 if there are duplicates, leaks, labels, strays, faults or shortcuts.",
        ),
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="F.csv", help="Write every finding.")] = None,
    keep: Annotated[
        Path | None, typer.Option(metavar="F.csv", help="Write the list of photos to keep.")
    ] = None,
    report: Report = None,
    words: Words = None,
    model: ModelName = None,
    device: Device = "auto",
    precision: Precision = "auto",
    as_json: Json = False,
) -> None:
    """Find a data set's duplicates, leaks, wrong labels, strays, faults and shortcuts."""
    from eigenphrase.results.audit import KINDS

    gates = {kind.strip().lower() for given in fail_on or () for kind in given.split(",")}
    if unknown := sorted(gates.difference(KINDS)):
        raise InputError(f"--fail-on does not know {unknown[0]!r}: choose from {', '.join(KINDS)}")
    check_outputs([(csv, "table"), (keep, "table"), (report, "report")], [*photos, words])
    result = eigenphrase.audit(
        one_input(photos),
        label=label,
        split=split,
        words=words or (),
        model=eigenphrase.Model(model, device, precision),
    )
    if csv:
        result.to_csv(csv)
    if keep:
        result.write_keep_list(keep)
    show(result, report, as_json)
    if failed := [
        f"{kind} ({len(found):,})" for kind, found in result.findings.items() if found and kind in gates
    ]:
        log.error("failed on %s", ", ".join(failed))
        raise typer.Exit(1)
    # A set without splits has no leaks, but one whose pixels are unknown may well have faults.
    if "faults" in gates & result.unchecked.keys():
        raise InputError(f"--fail-on cannot check faults: {result.unchecked['faults']}")
    for kind in sorted(gates & result.unchecked.keys()):
        log.warning("--fail-on did not check %s: %s", kind, result.unchecked[kind])
