"""What the page may call: methods marked with `action`, whose arguments are checked against their types."""

import inspect
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Protocol, TypeVar

import msgspec

from eigenphrase.report.templating import Templates

F = TypeVar("F", bound=Callable[..., Any])
Text = Annotated[str, msgspec.Meta(max_length=200)]
Count = Annotated[int, msgspec.Meta(ge=0)]

templates = Templates("eigenphrase.app", "eigenphrase.report")


class Tab(Protocol):
    """Explore or Teach."""

    def picture(self, number: int, size: int, region: str | None) -> bytes:
        """A JPEG file. The page names a photo by its number alone, so it cannot ask for any other file."""


@dataclass(frozen=True)
class Download:
    name: str
    content: bytes


@dataclass(frozen=True)
class Action:
    title: str
    """What the page says while it runs."""
    method: Callable[..., Any]
    arguments: type[msgspec.Struct]

    def bind(self, given: object) -> Callable[[], Any]:
        checked = msgspec.structs.asdict(msgspec.convert(given, self.arguments))
        return lambda: self.method(**checked)


def action(title: str = "Working") -> Callable[[F], F]:
    def mark(method: F) -> F:
        method.__dict__["title"] = title
        return method

    return mark


def actions_of(owner: object) -> dict[str, Action]:
    actions = {}
    for name, function in vars(type(owner)).items():
        if inspect.isfunction(function) and "title" in vars(function):
            method, types = getattr(owner, name), typing.get_type_hints(function, include_extras=True)
            fields: list[Any] = [
                (one.name, types[one.name], msgspec.NODEFAULT if one.default is one.empty else one.default)
                for one in inspect.signature(method).parameters.values()
            ]
            actions[name] = Action(vars(function)["title"], method, msgspec.defstruct(name, fields))
    return actions
