import sys
from typing import Annotated

import typer

import eigenphrase
from eigenphrase.cli.options import Device, ModelName, Precision, one_input


def open(
    source: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE", help="Any photos; a video, a camera or a time-lapse; or what Teach saved."
        ),
    ],
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, show_default=False, help="By default, any free one.")
    ] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    label: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of labels to check.")
    ] = None,
    split: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of train and test.")] = None,
    model: ModelName = None,
    device: Device = "auto",
    precision: Precision = "auto",
) -> None:
    """Explore photos, or teach a camera by pointing, in the browser."""
    from eigenphrase.app.server import Server
    from eigenphrase.app.workspace import Workspace

    server = Server(
        Workspace(one_input(source), eigenphrase.Model(model, device, precision), label, split), port
    )
    print(server.address, flush=True)
    print("The app is at this address until you press Ctrl-C. Labels are kept as you go.", file=sys.stderr)
    if not no_browser:
        server.open_browser()
    server.serve_until_stopped()
