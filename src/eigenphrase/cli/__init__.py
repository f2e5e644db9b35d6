"""The command line: arguments in, one API call, rendering out.

A command's module imports only Typer at the top, so that `--help` does not wait for NumPy.
"""

import io
import logging
import re
import sys
import warnings
from collections.abc import Sequence

import typer

from eigenphrase.cli.cache import cache
from eigenphrase.cli.classify import classify
from eigenphrase.cli.cluster import cluster
from eigenphrase.cli.compare import compare
from eigenphrase.cli.demo import demo
from eigenphrase.cli.describe import describe
from eigenphrase.cli.embed import embed
from eigenphrase.cli.find import find
from eigenphrase.cli.learn import learn
from eigenphrase.cli.watch import watch
from eigenphrase.errors import InputError

_PARAMETER = re.compile(r"`([a-z_]+)(?:=([^`]+))?`")

app = typer.Typer(
    help="Say in words what is in a set of photos, and learn and watch the state of a thing.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (demo, describe, find, cluster, compare, learn, classify, watch, embed, cache):
    app.command()(command)


def main(arguments: Sequence[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    warnings.filterwarnings("ignore", module="PIL")  # about damaged EXIF in photos that decode well
    log = logging.getLogger("eigenphrase")
    log.handlers = [_Stderr()]
    log.setLevel(logging.INFO)
    try:
        app(arguments, prog_name="eigenphrase")
    except InputError as error:
        log.error("error: %s", error)
        sys.exit(2)


class _Stderr(logging.Handler):
    """Looks stderr up each time, because a progress bar replaces it while it runs."""

    def emit(self, record: logging.LogRecord) -> None:
        from eigenphrase.report.terminal import printable

        print(printable(_PARAMETER.sub(_as_flag, record.getMessage())), file=sys.stderr)


def _as_flag(parameter: re.Match[str]) -> str:
    """The library's `same_above=1` is --same-above 1 here."""
    flag = "--" + parameter[1].replace("_", "-")
    commands = getattr(typer.main.get_command(app), "commands", {}).values()
    if any(flag in option.opts for command in commands for option in command.params):
        return f"{flag} {parameter[2]}" if parameter[2] else flag
    return parameter[0]
