"""The command line: arguments in, one API call, rendering out.

A command's module imports only Typer at the top, so that `--help` does not wait for NumPy.
"""

import codecs
import io
import logging
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import eigenphrase
from eigenphrase.cli.audit import audit
from eigenphrase.cli.cache import cache
from eigenphrase.cli.classify import classify
from eigenphrase.cli.cluster import cluster
from eigenphrase.cli.compare import compare
from eigenphrase.cli.demo import demo
from eigenphrase.cli.describe import describe
from eigenphrase.cli.embed import embed
from eigenphrase.cli.explain import explain
from eigenphrase.cli.find import find
from eigenphrase.cli.learn import learn
from eigenphrase.cli.open import open
from eigenphrase.cli.selection import with_selection
from eigenphrase.cli.watch import watch
from eigenphrase.errors import InputError
from eigenphrase.outputs import forget_files

_PARAMETER = re.compile(r"`([a-z_]+)(?:=([^`]+))?`")
_ASCII = str.maketrans(
    dict(zip("█×·–−─│└├“”", '#x----|`+""', strict=True)) | {"→": "->", "←": "<-", "↔": "<->", "…": "..."}
)


class _Command(TyperCommand):
    """Refuses an option that takes one value and is given twice, where Typer would keep only the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option in given:
            if given.count(option) > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                raise InputError(f"{option.opts[0]} takes one value, and was given more than once")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # with its number, Typer would exit with 1, as if a gate had failed
            raise BrokenPipeError from None


app = typer.Typer(
    help="Say in words what is in a set of photos, and learn and watch the state of a thing.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"eigenphrase {eigenphrase.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    pass


for command in (
    demo,
    describe,
    find,
    cluster,
    compare,
    audit,
    explain,
    learn,
    classify,
    watch,
    open,
    embed,
    cache,
):
    # Given a short help, Typer wraps it and does not cut it off.
    register = app.command(cls=_Command, short_help=(command.__doc__ or "").partition("\n")[0])
    register(command if command in (demo, watch, cache) else with_selection(command))


def main(arguments: Sequence[str] | None = None) -> None:
    codecs.register_error("eigenphrase", _in_ascii)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="eigenphrase")
    warnings.filterwarnings("ignore", module="PIL|pydicom")  # about odd metadata in photos that decode well
    log = logging.getLogger("eigenphrase")
    log.handlers = [_Stderr()]
    log.setLevel(logging.INFO)
    forget_files()
    # Given the arguments, Typer leaves them alone. On Windows it would expand even a quoted glob.
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        status = app(arguments, prog_name="eigenphrase", standalone_mode=not arguments)
        sys.stdout.flush()
    except (InputError, typer.TyperException, OSError, MemoryError) as error:
        if not isinstance(error, BrokenPipeError):  # `| head` has read enough
            log.error("error: %s", _cause(error))
        status = 2
        try:
            sys.stdout.flush()
        except OSError:  # Python would try again as it exits, and print a traceback
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status or 0)


def _cause(error: Exception) -> str:
    if isinstance(error, typer.TyperException):
        return f"{error.format_message()} (see --help)"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return "not enough memory" if isinstance(error, MemoryError) else str(error)


def _in_ascii(error: UnicodeError) -> tuple[str, int]:
    """Stand-ins for what the output's encoding lacks, such as bars in a redirected file on Windows."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end].translate(_ASCII)
    return lacking.encode("ascii", "backslashreplace").decode(), error.end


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
