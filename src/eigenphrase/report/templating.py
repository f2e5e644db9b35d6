"""The templates of the pages and plots, in which whatever a user wrote stays text."""

import functools
from typing import TYPE_CHECKING

from markupsafe import Markup

from eigenphrase.media.clock import clock
from eigenphrase.report.terminal import counted, printable

if TYPE_CHECKING:
    import jinja2


def render(template: str, **values: object) -> Markup:
    return Markup(_environment().get_template(template).render(values))


def verbatim(template: str) -> Markup:
    """A style sheet or a script, as it is written."""
    environment = _environment()
    assert environment.loader
    return Markup(environment.loader.get_source(environment, template)[0])


@functools.cache
def _environment() -> "jinja2.Environment":
    import jinja2  # most runs write no page

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("eigenphrase.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_legible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        clock=clock, counted=counted, number="{:,}".format, percent="{:.0%}".format, signed=signed
    )
    return environment


def _legible(value: object) -> object:
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return printable(value)


def signed(score: float) -> str:
    return "0.0" if abs(score) < 0.05 else f"{score:+.1f}".replace("-", "−")
