"""The personas and panels available in one place, and looking them up by name."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import chain, count

from panelist import limits
from panelist.errors import UsageError, nearest
from panelist.files.names import MAX_ID_LENGTH, slug
from panelist.persona import Panel, Persona
from panelist.personas.toml_files import PANELS

RESERVED = ("auto", PANELS)
"""Ids that no persona may have."""
_ROLE = re.compile(r"(?:an?|the|some|one)\s+(.*\w.*)", re.IGNORECASE)
"""An article asks for someone of that kind. A bare word that is unknown is more likely a typo."""


@dataclass(frozen=True)
class Catalogue:
    personas: Mapping[str, Persona] = field(default_factory=dict)
    panels: Mapping[str, Panel] = field(default_factory=dict)
    broken: Mapping[str, str] = field(default_factory=dict)
    """The error of each file that cannot be read, by the id that it would have had."""

    def under(self, other: "Catalogue") -> "Catalogue":
        """The two merged, with `other` winning a clash. A broken file hides what it was meant to replace."""
        personas = {key: persona for key, persona in self.personas.items() if key not in other.broken}
        broken = {key: error for key, error in self.broken.items() if key not in other.personas}
        return Catalogue(
            {**personas, **other.personas}, {**self.panels, **other.panels}, {**broken, **other.broken}
        )

    def for_members(self) -> "Catalogue":
        """Without the errors' words, which name and quote the operator's files."""
        advice = "The bot's operator can find out why with `panelist personas check`."
        return replace(self, broken={key: f'"{key}" cannot be loaded. {advice}' for key in self.broken})

    @property
    def problems(self) -> tuple[str, ...]:
        """A message for each broken file, and for each panel that cannot be seated."""
        return tuple(dict.fromkeys([*self.broken.values(), *self.unseatable(self.panels.values())]))

    def unseatable(self, panels: Iterable[Panel]) -> Iterator[str]:
        """A message for each panel that has an unknown member, includes itself or has a persona's id."""
        for panel in panels:
            if panel.id in self.personas:
                yield f'The panel "{panel.id}" is hidden by the persona of that name. Rename one.'
            try:
                list(self._members(panel, ()))
            except UsageError as error:
                yield str(error)

    def seat(self, names: Sequence[str]) -> list[Persona]:
        """The personas meant by these ids, display names or panels, in order and once each."""
        seated = (persona for name in names if name.strip() for persona in self._find(name.strip(), ()))
        return list({persona.id: persona for persona in seated}.values())

    def names_in(self, text: str) -> list[str]:
        """The names in "Wren, MD, artist and a lawyer". A comma or an "and" inside a known name divides nothing."""
        parts, names = re.split(r"( ?[,;] ?(?:and )?| (?:and|&) )", " ".join(text.split())), []
        if len(parts) > 2 * limits.NAMED_AT_ONCE:
            raise UsageError(f"That is too many names: a panel has at most {limits.PANEL}.", "panel")
        while parts:
            ends = range(min(len(parts), 7), 0, -2)
            end = next((end for end in ends if self._knows("".join(parts[:end]))), 1)
            names.append("".join(parts[:end]))
            del parts[: end + 1]
        return [name for name in names if name]

    def as_seat(self, name: str) -> str:
        """A name that `names_in` will keep whole, and that `seat` will find or else cast."""
        if self._knows(name):
            return name
        role = re.sub(r" ?[,;&] ?| and ", "/", " ".join(name.split()))
        return role if _ROLE.match(role) else f"a {role}"

    def _knows(self, name: str) -> bool:
        key = slug(name) or name
        return self.is_taken(key) or any(
            key == (slug(one.name) or one.name) for one in self.personas.values()
        )

    def is_taken(self, key: str) -> bool:
        return key in (*RESERVED, *self.personas, *self.panels, *self.broken)

    def free_id(self, wanted: str, *besides: str) -> str:
        keys = chain([wanted], (f"{wanted[: MAX_ID_LENGTH - 4]}-{n}" for n in count(2)))
        return next(key for key in keys if key not in besides and not self.is_taken(key))

    def admitting(self, personas: Sequence[Persona]) -> list[Persona]:
        """The personas that are not in the catalogue yet, each given an unused id."""
        admitted: list[Persona] = []
        for persona in personas:
            if all(replace(known, id=persona.id) != persona for known in self.personas.values()):
                admitted.append(replace(persona, id=self.free_id(persona.id, *(p.id for p in admitted))))
        return admitted

    def _find(self, name: str, within: tuple[str, ...]) -> Iterator[Persona]:
        key = slug(name)
        if persona := self.personas.get(name) or self.personas.get(key):
            yield persona
        elif key in self.broken:
            raise UsageError(self.broken[key], "panel")
        elif panel := self.panels.get(name) or self.panels.get(key):
            yield from self._members(panel, within)
        elif (role := _ROLE.fullmatch(name)) and not (within or self._knows(name)):
            yield from self._find(role[1], within) if self._knows(role[1]) else [_cast(role[1])]
        else:
            yield self._by_name(name, within)

    def _members(self, panel: Panel, within: tuple[str, ...]) -> Iterator[Persona]:
        if panel.id in within:
            raise UsageError(f'The panel "{panel.id}" includes itself.', "panel")
        for name in panel.personas:
            yield from self._find(name, (*within, panel.id))

    def _by_name(self, name: str, within: tuple[str, ...]) -> Persona:
        key = slug(name) or name
        found = [p for p in self.personas.values() if key in (slug(p.name) or p.name, slug(p.id))]
        if len(found) == 1:
            return found[0]
        if found:
            ids = " or ".join(persona.id for persona in found)
            raise UsageError(f'Several personas are called "{name}". Use an id: {ids}.', "panel")
        where = f' in the panel "{within[-1]}"' if within else ""
        known = {*self.personas, *self.panels, *self.broken} - {PANELS}
        message = f'Unknown persona "{name[:80]}"{where}{nearest(key, known)}'
        if self.broken and not get_close_matches(key, known):
            message += "\n".join([" It may be one that cannot be loaded:", *self.broken.values()][:4])
        raise UsageError(message, "panel")


def _cast(role: str) -> Persona:
    name = " ".join(role.split())[:40]
    prompt = (
        f"Your role: {' '.join(role.split())[:200]}. Speak from what such a person knows and cares about."
    )
    return Persona(slug(name), name[0].upper() + name[1:], prompt, "👤", generated=True)
