import json
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

import typer

import eigenphrase
from eigenphrase.cli.options import Device, ModelName, Precision, Report, check_outputs
from eigenphrase.errors import InputError

_INTERRUPTED, _BROKEN = 130, 2


def watch(
    source: Annotated[
        str | None,
        typer.Argument(help='A video, a folder of frames, an rtsp:// or http:// address, or "webcam".'),
    ] = None,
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
    zones: Annotated[
        list[str] | None,
        typer.Option(
            "--zone", metavar="NAME=F.states[@X,Y,W,H]", help="One of several things to watch. Repeat it."
        ),
    ] = None,
    config: Annotated[
        Path | None, typer.Option("--config", metavar="F.toml", help="Cameras and zones, in place of SOURCE.")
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
    offline_after: Annotated[
        str | None,
        typer.Option(
            "--offline-after",
            metavar="SECONDS",
            help="Say offline after this without a picture. Default: 12.",
        ),
    ] = None,
    follow: Annotated[
        bool | None,
        typer.Option(
            "--follow/--no-follow", help="Wait for a folder's new frames. Default: if it is growing."
        ),
    ] = None,
    insecure: Annotated[
        bool, typer.Option("--insecure", help="Accept any TLS certificate from a camera.")
    ] = False,
    mqtt: Annotated[
        str | None,
        typer.Option(
            "--mqtt", metavar="URL", help="Publish to mqtt://[USER:${PASSWORD}@]HOST[:PORT][/TOPIC]."
        ),
    ] = None,
    discovery: Annotated[
        str | None,
        typer.Option(
            "--discovery", metavar="PREFIX", help='Home Assistant\'s discovery prefix; "" for no discovery.'
        ),
    ] = None,
    doubtful: Annotated[
        Path | None,
        typer.Option(
            "--doubtful", metavar="FOLDER", help="Keep the frames in doubt, to label for learn --add."
        ),
    ] = None,
    doubtful_mb: Annotated[
        float | None,
        typer.Option("--doubtful-mb", metavar="N", help="The most to keep of them. Default: 200."),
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

    With neither --learned, --states nor --zone, it says in words what changed.
    In an address, ${NAME} stands for that environment variable.
    """
    from eigenphrase.report.timeline_text import event_line, timeline_text
    from eigenphrase.watching.config import read_config

    settings = read_config(config) if config else None
    sources = [camera.source for camera in settings.cameras] if settings else [source] if source else []
    check_outputs([(table, "table"), (plot, "plot"), (report, "report")], sources)
    _check_outputs(sources, frames, {table: (".csv",), plot: (".svg",), report: (".html", ".htm")})
    events = eigenphrase.watch(
        source,
        learned=learned,
        states=states,
        object=object,
        region=region,
        zones=zones or None,
        config=settings,
        hold=hold,
        fps=fps,
        retry=retry,
        offline_after=offline_after,
        follow=follow,
        insecure=insecure,
        mqtt=mqtt,
        discovery=discovery,
        doubtful=doubtful,
        doubtful_mb=doubtful_mb,
        every_frame=every_frame,
        progress=True,
        model=eigenphrase.Model(model, device, precision),
    )
    over_the_bar = "\r\x1b[K" if sys.stdout.isatty() and sys.stderr.isatty() else ""
    if table or plot or report:
        events.read_folders_once()
    status = None
    try:
        with _stopping_on_signals(), events:
            for event in events:
                if frames:  # first, so that whoever reads the line finds the pictures
                    event.save_pictures(frames)
                line = (
                    json.dumps(event.to_dict()) if as_json else event_line(event, events.timed, events.zones)
                )
                print(over_the_bar + line, flush=True)
        status = 0
    except KeyboardInterrupt:
        status = 0 if events.live else _INTERRUPTED
    finally:
        timeline = events.timeline(wait=False)
        # A run that fails before it sees anything leaves the files of an earlier run alone.
        if timeline.events or status is not None:
            files = (report, timeline.report), (plot, timeline.plot), (table, timeline.to_csv)
            with ExitStack() as writes:  # which goes on to the others if one fails
                for path, write in files:
                    if path:
                        writes.callback(write, path)
    if not as_json:
        print(timeline_text(timeline))
    raise typer.Exit(_BROKEN if timeline.broken else status)


def _check_outputs(
    sources: list[str], frames: Path | None, files: dict[Path | None, tuple[str, ...]]
) -> None:
    from eigenphrase.api.cameras import check_outside
    from eigenphrase.outputs import check_writable

    for path, endings in files.items():
        if path and path.suffix.lower() not in endings:
            raise InputError(f"cannot write {path}: its name must end in {endings[0]}")
    if frames:
        for source in sources:
            check_outside(frames, source)
        try:
            frames.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {frames}: {str(error.strerror).lower()}") from error
        check_writable(frames / "000000-after.webp")


@contextmanager
def _stopping_on_signals() -> Iterator[None]:
    """A service manager's stop or a closed terminal counts as Ctrl-C, so that the files are still written."""
    stops = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    heeded = [stop for stop in stops if signal.getsignal(stop) != signal.SIG_IGN]  # as under nohup
    previous = {stop: signal.signal(stop, signal.default_int_handler) for stop in heeded}
    try:
        yield
    finally:
        for stop, handler in previous.items():
            signal.signal(stop, handler)
