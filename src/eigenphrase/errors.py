"""What goes wrong through the input, as opposed to through a bug."""

from numbers import Integral


class InputError(ValueError):
    """Input that cannot be used. The message is one line that names the cause and the remedy.

    It writes a parameter as `name` or `name=value`, in backticks, which the command line shows as its flag.
    """


class UnreadablePhoto(InputError):
    """One photo that cannot be decoded. The message is the reason alone."""


def check_count(name: str, value: object, most: int) -> None:
    if not (isinstance(value, Integral) and 1 <= int(value) <= most):
        raise InputError(f"{name} must be a whole number between 1 and {most:,}, not {value!r}")


def missing_extra(extra: str, purpose: str) -> InputError:
    """The error for a feature whose optional libraries are not installed."""
    return InputError(
        f'{purpose} needs the "{extra}" extra: run pip install ".[{extra}]" in the eigenphrase folder'
    )
