from pathlib import Path
from typing import Annotated

import typer

import eigenphrase
from eigenphrase.cli.options import Device, Json, ModelName, Precision, Report, check_outputs, print_json
from eigenphrase.cli.selection import selected
from eigenphrase.errors import InputError
from eigenphrase.states.methods import METHODS


def learn(
    examples: Annotated[
        str,
        typer.Argument(
            help="A folder with one folder a state (or its embed file), a CSV of path and state, or a video."
        ),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="F.states", help="The file to write.")
    ] = None,
    add: Annotated[
        Path | None,
        typer.Option(
            "--add", metavar="F.states", help="Add the examples to this file, or relabel them in it."
        ),
    ] = None,
    object: Annotated[
        str | None,
        typer.Option("--object", metavar="TEXT", help="What the photos show, such as 'coffee leaf'."),
    ] = None,
    method: Annotated[
        str | None, typer.Option("--method", metavar="NAME", help=f"{', '.join(METHODS)}.  [default: auto]")
    ] = None,
    order: Annotated[
        str | None,
        typer.Option(
            "--order", metavar="A,B,C", help="The states in the order in which they follow each other."
        ),
    ] = None,
    region: Annotated[
        str | None, typer.Option("--region", metavar="X,Y,W,H", help="Look only at this part, in pixels.")
    ] = None,
    at: Annotated[
        list[str] | None,
        typer.Option(
            "--at", metavar="STATE=TIMES", help='Examples from a video: "open=0:03,0:10-0:14". Repeatable.'
        ),
    ] = None,
    epochs: Annotated[
        int | None, typer.Option("--epochs", metavar="N", help="For --method bvm.  [default: 1000]")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option("--plot", metavar="F.svg", help="Draw the examples, BVM's basis vectors and its loss."),
    ] = None,
    no_detail: Annotated[
        bool, typer.Option("--no-detail", help="Use only the embeddings, as with an embed file.")
    ] = False,
    report: Report = None,
    model: ModelName = None,
    device: Device = "auto",
    precision: Precision = "auto",
    as_json: Json = False,
) -> None:
    """Learn the states of a thing from a few photos of each, or what is normal from good photos alone."""
    from eigenphrase.report.states_text import states_text

    if (output := output or add) is None:
        raise InputError("name the file to write with `output`, or the file to add to with `add`")
    if plot:
        from eigenphrase.report.basis_plot import check_plot_path

        check_plot_path(plot)
    check_outputs([(output, "states"), (plot, "plot"), (report, "report")], [examples])
    learned = eigenphrase.learn(
        selected(examples),
        output,
        add=add,
        object=object,
        method=method,
        order=order,
        region=region,
        at=at or (),
        epochs=epochs,
        detail=not no_detail,
        model=eigenphrase.Model(model, device, precision),
    )
    if plot:
        learned.plot(plot)
    if report:
        learned.report(report)
    if as_json:
        print_json(learned.to_dict())
    else:
        print(states_text(learned))
