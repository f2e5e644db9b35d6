import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

import eigenphrase
from eigenphrase.cli.options import Device, ModelName, Precision, Report, check_outputs
from eigenphrase.errors import InputError

_INTERRUPTED, _BROKEN = 130, 2


def watch(
    source: Annotated[
        str, typer.Argument(help='A video, a folder of frames, an rtsp:// or http:// address, or "webcam".')
    ],
    learned: Annotated[
        Path | None, typer.Option("--learned", metavar="F.states", help="States that learn wrote.")
    ] = None,
    states: Annotated[
        str | None, typer.Option("--states", metavar="A,B", help="States known by their names alone.")
    ] = None,
    object: Annotated[
        str | None, typer.Option("--object", metavar="TEXT", help='What --states are states of: "door".')
    ] = None,
    region: Annotated[
        str | None, typer.Option("--region", metavar="X,Y,W,H", help="Look at this part only, in pixels.")
    ] = None,
    hold: Annotated[
        str | None,
        typer.Option(
            "--hold",
            metavar="SECONDS",
            help="How long a state must last, such as 5 or 10m. Default: 1.5, and two frames at least.",
        ),
    ] = None,
    fps: Annotated[
        float | None, typer.Option("--fps", metavar="N", help="Frames a second, for a folder of frames.")
    ] = None,
    retry: Annotated[
        str | None,
        typer.Option(
            "--retry", metavar="SECONDS", help="Give up on a lost stream after this. Default: never."
        ),
    ] = None,
    every_frame: Annotated[
        bool, typer.Option("--every-frame", help="Encode every frame, which is much slower.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON an event.")] = False,
    table: Annotated[
        Path | None, typer.Option("--table", metavar="F.csv", help="Write the segments.")
    ] = None,
    frames: Annotated[
        Path | None,
        typer.Option("--frames", metavar="FOLDER", help="Write a picture before and after each change."),
    ] = None,
    plot: Annotated[Path | None, typer.Option("--plot", metavar="F.svg", help="Draw the timeline.")] = None,
    report: Report = None,
    model: ModelName = None,
    device: Device = "auto",
    precision: Precision = "auto",
) -> None:
    """Report when a video, a camera or a time-lapse changes state.

    With neither --learned nor --states, it says in words what changed.
    """
    from eigenphrase.report.timeline_text import event_line, timeline_text

    check_outputs([(table, "table"), (plot, "plot"), (report, "report")], [source])
    _check_outputs(source, frames, {table: (".csv",), plot: (".svg",), report: (".html", ".htm")})
    events = eigenphrase.watch(
        source,
        learned=learned,
        states=states,
        object=object,
        region=region,
        hold=hold,
        fps=fps,
        retry=retry,
        every_frame=every_frame,
        progress=True,
        model=eigenphrase.Model(model, device, precision),
    )
    over_the_bar = "\r\x1b[K" if sys.stdout.isatty() and sys.stderr.isatty() else ""
    status = 0
    try:
        with events, _stopping_on_sigterm():
            for event in events:
                if frames:  # first, so that whoever reads the line finds the pictures
                    event.save_pictures(frames)
                line = json.dumps(event.to_dict()) if as_json else event_line(event, events.timed)
                print(over_the_bar + line, flush=True)
    except KeyboardInterrupt:
        status = 0 if events.live else _INTERRUPTED

    timeline = events.timeline()
    for path, write in ((table, timeline.to_csv), (plot, timeline.plot), (report, timeline.report)):
        if path:
            write(path)
    if not as_json:
        print(timeline_text(timeline))
    raise typer.Exit(_BROKEN if timeline.broken else status)


def _check_outputs(source: str, frames: Path | None, files: dict[Path | None, tuple[str, ...]]) -> None:
    from eigenphrase.outputs import check_writable

    for path, endings in files.items():
        if path and path.suffix.lower() not in endings:
            raise InputError(f"cannot write {path}: its name must end in {endings[0]}")
    if frames:
        if frames.resolve().is_relative_to(os.path.realpath(os.path.expanduser(source))):
            raise InputError(f"cannot write pictures to {frames}: they would become frames of {source}")
        try:
            frames.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {frames}: {str(error.strerror).lower()}") from error
        check_writable(frames / "000000-after.webp")


@contextmanager
def _stopping_on_sigterm() -> Iterator[None]:
    """A service manager's stop counts as Ctrl-C, so that the table and the report are still written."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
