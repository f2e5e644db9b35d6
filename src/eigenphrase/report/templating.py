"""The templates of the pages and plots, in which whatever a user wrote stays text."""

import base64
import functools
import hashlib
import itertools
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from markupsafe import Markup

from eigenphrase.media.clock import clock
from eigenphrase.report.terminal import counted, printable, rate

if TYPE_CHECKING:
    import jinja2

_LONGEST_NAME = 28


class Templates:
    """The files in the `templates` folders of some packages."""

    def __init__(self, *packages: str) -> None:
        self._packages = packages

    def render(self, template: str, /, **values: object) -> Markup:
        return Markup(_environment(self._packages).get_template(template).render(values))

    def verbatim(self, *templates: str) -> Markup:
        """Style sheets or scripts, as they are written."""
        environment = _environment(self._packages)
        assert environment.loader
        return Markup("\n".join(environment.loader.get_source(environment, name)[0] for name in templates))


_REPORTS = Templates("eigenphrase.report")
render, verbatim = _REPORTS.render, _REPORTS.verbatim


def script_digest(script: str) -> str:
    """How a Content-Security-Policy names the one inline script that may run."""
    return f"sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}"


def short_names(paths: Sequence[str]) -> list[str]:
    """File names that fit under a thumbnail. A long one keeps the part where it differs from the others."""
    names = [os.path.basename(path) for path in paths]
    ordered = sorted(set(names))
    shared = dict.fromkeys(ordered, 0)
    for pair in itertools.pairwise(ordered):  # the name most like it is its neighbour in this order
        for name in pair:
            shared[name] = max(shared[name], len(os.path.commonprefix(pair)))  # noqa: RUF071

    def short(name: str) -> str:
        if len(name) <= _LONGEST_NAME:
            return name
        start = min(max(shared[name] - _LONGEST_NAME // 2, 0), len(name) - _LONGEST_NAME)
        end = start + _LONGEST_NAME
        return "…" * (start > 0) + name[start:end] + "…" * (end < len(name))

    return list(map(short, names))


@functools.cache
def _environment(packages: tuple[str, ...]) -> "jinja2.Environment":
    import jinja2  # most runs write no page

    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in packages]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_legible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        clock=clock,
        counted=counted,
        number="{:,}".format,
        percent=rate,
        short_names=short_names,
        signed=signed,
        variety=variety,
    )
    return environment


def _legible(value: object) -> object:
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return printable(value)


def variety(explained_variance: float) -> str:
    """In words that cannot be taken for a share of the photos."""
    return f"accounts for {explained_variance:.1%} of the variety"


def signed(score: float) -> str:
    return "0.0" if abs(score) < 0.05 else f"{score:+.1f}".replace("-", "−")
