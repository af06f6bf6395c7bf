"""Who sits in a session, and which model speaks for each."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from math import inf

from panelist.archive.record import Record
from panelist.config import Config, ModelChoice
from panelist.persona import Cue, Persona
from panelist.turns import inert


class Seats:
    def __init__(self, record: Record, config: Config, installed: Mapping[str, Persona]) -> None:
        self._record, self._config, self._installed = record, config, installed
        self._persona = cache(self._revive)

    @property
    def panel(self) -> tuple[Persona, ...]:
        return tuple(map(self._persona, self._record.setup.panel))

    @property
    def at_table(self) -> tuple[Persona, ...]:
        return self.at(inf)

    def at(self, turn: float) -> tuple[Persona, ...]:
        """The panel with the host's changes up to the turn of this number."""
        return tuple(map(self._persona, self._record.setup.seated(turn)))

    def has_left(self, persona: Persona) -> bool:
        changed = (self._persona(key).id for _, key, _ in self._record.setup.seatings)
        return persona.id in changed and all(persona.id != other.id for other in (*self.at_table, self.chair))

    @property
    def chair(self) -> Persona:
        return self._persona(self._record.setup.chair)

    @property
    def names(self) -> list[str]:
        return [persona.name for persona in (*self.panel, *self.at_table, self.chair)]

    @property
    def model(self) -> ModelChoice:
        """The one that the whole session depends on."""
        default = self._config.default
        return replace(default, model=self._record.setup.chosen_model or default.model)

    @property
    def embeds_remotely(self) -> bool:
        return self._config.embeddings is not None

    def model_for(self, persona: Persona) -> ModelChoice:
        own = self._config.personas.get(persona.id) or ModelChoice(persona.provider, persona.model)
        if persona.id == self.chair.id and self._config.chair:
            own = self._config.chair
        if own.provider in ("", self.model.provider):
            return replace(self.model, model=own.model or self.model.model)
        return own

    def _revive(self, key: str) -> Persona:
        # A method may quote any field in a prompt, and a persona's file may be a stranger's.
        data = json.loads(inert(json.dumps(self._record.personas[key], ensure_ascii=False)))
        installed = self._installed.get(data["id"])
        behaviour = (installed and installed.behaviour) or _uninstalled
        return Persona.from_data(data, behaviour if data["behaviour"] else None)


async def _uninstalled(cue: Cue) -> str:
    raise LookupError("The plugin that gave this persona its behaviour is no longer installed.")
