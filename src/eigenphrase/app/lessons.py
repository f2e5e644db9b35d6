"""The zones that the user has drawn and the labels of their frames, as the notes keep them."""

import secrets
from collections.abc import Iterable, Mapping

import msgspec

from eigenphrase.app.notes import Notes
from eigenphrase.collection.tables import state_key
from eigenphrase.errors import InputError
from eigenphrase.media.region import Region
from eigenphrase.watching.config import check_names
from eigenphrase.watching.observations import OFFLINE, UNKNOWN


class TaughtZone(msgspec.Struct, frozen=True):
    name: str
    region: Region | None = None
    """None for the whole picture."""
    one_state: bool = False
    """Whether the user has said that one state is all there is to teach."""
    id: str = msgspec.field(default_factory=lambda: secrets.token_hex(4))


class Lessons:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes

    def zones(self) -> list[TaughtZone]:
        return msgspec.convert(list(self._notes.read("zones").values()), list[TaughtZone])

    def zone(self, id: str) -> TaughtZone:
        for zone in self.zones():
            if zone.id == id:
                return zone
        raise InputError("that zone has been removed: reload the page")

    def keep(self, zone: TaughtZone) -> None:
        check_names([zone.name, *(other.name for other in self.zones() if other.id != zone.id)])
        self._notes.write({zone.id: msgspec.to_builtins(zone)}, "zones")

    def remove(self, id: str) -> None:
        self._notes.write({id: None}, "zones")

    def labels(self, zone: str) -> dict[str, str]:
        """The state of each labelled frame, by the frame's key."""
        return self._notes.read("labels", zone)

    def labelled(self) -> set[str]:
        return {key for zone in self.zones() for key in self.labels(zone.id)}

    def label(self, zone: str, keys: Iterable[str], state: str | None) -> None:
        """A name that differs from a known one only in case or spacing is that state. None removes labels."""
        keys = set(keys)
        if state is not None:
            if not (state := " ".join(state.split())):
                raise InputError("type a name for the state, such as open")
            if state_key(state) in (UNKNOWN, OFFLINE):
                raise InputError(f"watch says {state!r} by itself: choose another name")
            others = (name for key, name in self.labels(zone).items() if key not in keys)
            state = {state_key(name): name for name in others}.get(state_key(state), state)
        self.relabel(zone, dict.fromkeys(keys, state))

    def relabel(self, zone: str, labels: Mapping[str, str | None]) -> None:
        self._notes.write(labels, "labels", zone)
