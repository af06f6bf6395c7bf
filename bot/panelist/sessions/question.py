"""What a method asks of a persona."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from panelist.persona import Persona
from panelist.sessions.budget import Payer
from panelist.turns import Audience, Turn


class How(TypedDict, total=False):
    """The keyword arguments of `Session.ask`."""

    seeing: Sequence[Turn]
    """The conversation so far, with its speakers' names. Condensed if it does not fit."""
    quoting: Sequence[Turn]
    """Pieces to work on, quoted as data under their labels and with no author."""
    pictures: Sequence[Turn]
    """Pictures from `draw` to look at. A persona whose model cannot see passes, in silence and at no cost."""
    blind: bool
    """Name nobody, even where a text names its own author."""
    audience: Audience
    closing: bool
    """Needed for the result, so it is asked even after a wrap-up, a skip or a spending cap."""
    words: int
    """The length to ask for. By default, the session's."""
    elastic: bool
    """Be as long as the question needs, up to five times `words`. A small model keeps to `words`."""
    max_tokens: int
    """A hard limit in place of `words`, for a prompt that says how long the reply should be."""
    temperature: float
    kind: str
    label: str
    about: Turn
    parents: Sequence[Turn]
    check: Callable[[str], str]
    """Gives the text to keep, or raises ValueError saying what is wrong, for one more try."""
    schema: Mapping[str, Any]
    """A JSON schema, for the servers that enforce one."""
    tools: bool
    """Whether a persona with tools may use them. By default it may when it speaks to the room."""


@dataclass(frozen=True)
class Question:
    """One ask. `How` explains the fields."""

    key: str
    persona: Persona
    prompt: str
    phase: str
    seeing: Sequence[Turn] = ()
    quoting: Sequence[Turn] = ()
    blind: bool = False
    audience: Audience = "room"
    closing: bool = False
    words: int | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    kind: str = "speech"
    label: str = ""
    about: Turn | None = None
    parents: Sequence[Turn] = ()
    check: Callable[[str], str] | None = None
    schema: Mapping[str, Any] | None = None
    payer: Payer | None = None
    """Whoever asked, if that is not the job's own payer."""
    tools: bool | None = None
    elastic: bool = False
    pictures: Sequence[Turn] = ()
