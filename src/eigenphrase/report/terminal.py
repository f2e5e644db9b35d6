"""Pieces of terminal output that the commands share."""

import re

# Python reads a file name that is not UTF-8 as surrogates; XML forbids the last two.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """A file name or a user's word on one line, fit for any encoder and unable to steer a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def bar(share: float, width: int = 12) -> str:
    """`share` of `width` cells filled, and at least one."""
    return ("█" * max(1, round(share * width))).ljust(width)


def percent(confidence: float) -> str:
    return f"{min(confidence, 0.99):.0%}"  # rounding must not claim certainty


def rate(share: float) -> str:
    """A share in percent. Only none is "0%" and only all is "100%"."""
    return "<1%" if 0 < share <= 0.005 else f"{min(share, 0.99) if share < 1 else 1:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def p_value_text(p_value: float) -> str:
    return "p < 0.0001" if p_value < 1e-4 else f"p = {p_value:.2g}"
