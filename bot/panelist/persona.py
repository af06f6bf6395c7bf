"""A persona is data, or data with behaviour of its own."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from panelist.turns import Author
from panelist.views import Speaker


@dataclass(frozen=True)
class Passage:
    """A piece of knowledge. It joins a prompt when constant, when a key occurs or, with no keys, when apt."""

    text: str
    keys: tuple[str, ...] = ()
    constant: bool = False


@dataclass(frozen=True)
class Cue:
    """A persona's turn to speak, with only what it is allowed to see."""

    topic: str
    instruction: str
    prompt: str
    """All that the model would be shown."""
    ask_model: Callable[[str], Awaitable[str]]
    """Have the model answer as this persona, given some extra context."""


Behaviour = Callable[[Cue], Awaitable[str]]


@dataclass(frozen=True)
class Persona:
    id: str
    name: str
    prompt: str = ""
    emoji: str = ""
    speciality: str = ""
    biography: str = ""
    traits: tuple[str, ...] = ()
    voice: str = ""
    examples: tuple[str, ...] = ()
    picture: str = ""
    """An https address or an absolute path."""
    provider: str = ""
    model: str = ""
    temperature: float | None = None
    knowledge: tuple[Passage, ...] = ()
    generated: bool = False
    behaviour: Behaviour | None = field(default=None, compare=False)
    """Speaks in place of the model. A blank reply, an exception or a hang passes the turn."""
    bundled: bool = False
    """Panelist's own, unedited. Nobody is counting on its wording, so a method may shorten it."""
    tools: tuple[str, ...] = ()
    """The names of the tools and MCP servers with which it may look things up."""

    @property
    def speaker(self) -> Speaker:
        return Speaker(self.id, self.name, self.emoji, self.picture)

    @property
    def author(self) -> Author:
        return Author(self.id, self.name, "persona")

    def describe(self, *, brief: bool = False) -> str:
        """What the model is told about who it is. Small models copy examples, so `brief` leaves them out."""
        introduced = re.match(rf"You are {re.escape(self.name)}[.,]", self.prompt)
        lines = [self.prompt if introduced else f"You are {self.name}. {self.prompt}".strip()]
        details = {
            "Speciality": self.speciality,
            "Background": self.biography,
            "Traits": ", ".join(self.traits),
            "Voice": self.voice,
        }
        lines += [f"{heading}: {text}" for heading, text in details.items() if text]
        if self.examples and not brief:
            lines += ["How you sound:", *(f"- {example}" for example in self.examples)]
        return "\n".join(lines)

    def to_data(self) -> dict[str, Any]:
        """The persona as JSON, which can say only whether it has behaviour."""
        return asdict(replace(self, behaviour=None)) | {"behaviour": self.behaviour is not None}

    @classmethod
    def from_data(cls, data: Mapping[str, Any], behaviour: Behaviour | None = None) -> "Persona":
        knowledge = tuple(Passage(p["text"], tuple(p["keys"]), p["constant"]) for p in data["knowledge"])
        tuples = {name: tuple(data.get(name, ())) for name in ("traits", "examples", "tools")}
        return cls(**{**data, **tuples, "knowledge": knowledge, "behaviour": behaviour})


@dataclass(frozen=True)
class Panel:
    """A named list of persona ids, usable wherever a persona's id is."""

    id: str
    personas: tuple[str, ...]
    description: str = ""
