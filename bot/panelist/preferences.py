"""What an admin has set in chat, for a server or for one of its channels. It can only tighten config.toml."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from panelist.config import Cap
from panelist.events import Person, Place


@dataclass(frozen=True)
class Preferences:
    """Whatever is empty is not set."""

    channels: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    people: tuple[str, ...] = ()
    blocked: tuple[str, ...] = ()
    moderators: tuple[str, ...] = ()
    moderating: tuple[str, ...] = ()
    """People, beside those roles."""
    direct: Literal["", "yes", "no"] = ""
    off: bool = False
    method: str = ""
    panel: str = ""
    language: str = ""
    wait: str = ""
    day: Cap = field(default_factory=Cap)
    person_day: Cap = field(default_factory=Cap)
    session: Cap = field(default_factory=Cap)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        def read(value: Any) -> Any:
            if isinstance(value, dict):
                return Cap(**value)
            return tuple(value) if isinstance(value, list) else value

        return cls(**{name: read(value) for name, value in data.items()})

    def admits(self, person: Person) -> bool:
        named = person.id in self.people or not person.roles.isdisjoint(self.roles)
        return named or not (self.roles or self.people)


@dataclass(frozen=True)
class Rules:
    """All that holds in one place. A channel's defaults replace its server's, and its limits add to them."""

    server: Preferences = field(default_factory=Preferences)
    channel: Preferences = field(default_factory=Preferences)

    def refusal(self, person: Person, place: Place) -> str:
        """Why this person may not use the bot here; empty if they may."""
        server = self.server
        if place.direct:
            if server.direct == "no" or (server.channels and not server.direct):
                return "An admin has switched Panelist off in direct messages."
        elif self.channel.off or (server.channels and place.channel and place.channel not in server.channels):
            return "An admin has switched Panelist off in this channel."
        if person.id in server.blocked and not person.admin:
            return "An admin has blocked you from using Panelist here."
        if not (
            (server.admits(person) and self.channel.admits(person)) or person.admin or self.moderates(person)
        ):
            return "An admin has opened Panelist only to certain roles and people here."
        return ""

    def moderates(self, person: Person) -> bool:
        named = (one for each in (self.server, self.channel) for one in (*each.moderators, *each.moderating))
        appointed = person.moderator or not {person.id, *person.roles}.isdisjoint(named)
        return appointed and person.id not in self.server.blocked

    def default(self, name: str) -> str:
        """The method, panel, language or wait, as it would be typed."""
        return str(getattr(self.channel, name) or getattr(self.server, name))


def tightest(*caps: Cap) -> Cap:
    return Cap(
        min((cap.tokens for cap in caps if cap.tokens), default=0),
        min((cap.dollars for cap in caps if cap.dollars), default=0.0),
    )
