"""Turns, and references to them.

Words are stored once. A prompt or a post holds a reference in their place, which the core resolves when
it is used. That is how an edit reaches later prompts, how a seal holds, and how erasure finds every copy.
References are made of Unicode noncharacters, which `inert` strips from all that comes in, so neither a
person nor a model can forge one.
"""

import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field, is_dataclass, replace
from typing import Any, Literal

Audience = Literal["room", "backstage", "sealed"]
"""Posted for all to read; in the archive but not posted; or shown to nobody until it is published."""

PASSED = -1
"""The number of a pass, which is not a stored turn."""

REFERENCE = re.compile("\ufdd0(text|gist|by):([0-9]{1,9})(?::([0-9]{1,9}):([0-9]{1,9}))?\ufdd1")
_UNSAFE = re.compile("[\ufdd0-\ufdef\ud800-\udfff\x00-\x08\x0b-\x1f\x7f-\x9f]")


def shows(number: int, turns: Container[int], text_of: Callable[[int], str], *, names: bool = False) -> bool:
    """Whether a turn is one of these, or quotes one however indirectly. With `names`, naming its author counts."""
    quoted = (int(match[2]) for match in REFERENCE.finditer(text_of(number)) if names or match[1] != "by")
    return number in turns or any(shows(one, turns, text_of, names=names) for one in quoted)


def inert(text: str) -> str:
    """Text from outside, without control characters or anything that could pass for a reference."""
    return _UNSAFE.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def plain(text: str) -> str:
    return inert(text).strip()


def is_aside(text: str) -> bool:
    """Talk that is not meant for the panel: it starts with `//`, or is all in brackets."""
    return text.startswith("//") or bool(re.fullmatch(r"\([^()]*\)|\(\(.*\)\)", text, re.DOTALL))


def cleaned(value: Any, clean: Callable[[str], str] = inert) -> Any:
    """An event or some JSON with every string in it made inert, so that no way in has to remember to."""
    if isinstance(value, Mapping):
        return {cleaned(key): cleaned(item, clean) for key, item in value.items()}
    if isinstance(value, tuple | list | frozenset):
        return type(value)(cleaned(item, clean) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **cleaned(vars(value), clean))
    return clean(value) if isinstance(value, str) else value


def reference(kind: str, number: int, span: tuple[int, int] | None = None) -> str:
    if number == PASSED:
        return ""
    return f"\ufdd0{kind}:{number}{f':{span[0]}:{span[1]}' if span else ''}\ufdd1"


@dataclass(frozen=True)
class Author:
    id: str
    name: str
    kind: Literal["persona", "person", "bot"]

    @property
    def is_person(self) -> bool:
        return self.kind == "person"


BOT = Author("", "Panelist", "bot")


@dataclass(frozen=True)
class Turn:
    """Something said or written in a session. A pass is a turn with no text, and is false.

    Use `text` to compute with. In a prompt, a post or a result, write `ref`, `gist` or `byline` instead.
    """

    number: int
    author: Author = field(repr=False)  # A list of turns that strays into a prompt must name nobody.
    text: str
    kind: str = "speech"
    label: str = ""
    """What people call it, such as "#4" or "B"."""
    about: int | None = None
    """The number of the turn that this one reviews or answers."""
    parents: tuple[int, ...] = ()
    """The turns that it builds on or revises."""
    merged: tuple[int, ...] = ()
    """Duplicates folded into it, whose authors share the credit."""
    to: str = ""
    """The id of the persona that a person addressed."""
    span: tuple[int, int] | None = None
    """Set when this stands for only a stretch of the turn."""

    def __bool__(self) -> bool:
        return bool(self.text)

    def __str__(self) -> str:
        return self.ref

    @property
    def ref(self) -> str:
        """Stands for the words, as they are when the prompt is sent or the post is read."""
        return reference("text", self.number, self.span)

    @property
    def gist(self) -> str:
        """Stands for the opening words, on one line."""
        return reference("gist", self.number, self.span)

    @property
    def byline(self) -> str:
        """Stands for the authors' names, or for "Anonymous" until the reveal."""
        return reference("by", self.number)

    def labelled(self, label: str) -> "Turn":
        return replace(self, label=label)

    def merging(self, duplicates: Iterable["Turn"]) -> "Turn":
        return replace(self, merged=(*self.merged, *(turn.number for turn in duplicates)))

    def excerpt(self, start: int, stop: int) -> "Turn":
        """A stretch of this turn, such as a quotation, which is still passed by reference."""
        offset = self.span[0] if self.span else 0
        text = self.text[start:stop]
        return replace(self, text=text, span=(offset + start, offset + start + len(text)))


@dataclass(frozen=True)
class Item(Turn):
    """A turn on the thread's board. Its `label` is its number there, such as "#4"."""

    theme: str = ""
    comments: tuple[Turn, ...] = ()
    scores: Mapping[str, float] = field(default_factory=dict, hash=False)
    """The mean on each criterion: people's where they scored it, and else the panel's."""
    owner: Author | None = None
    warning: str = ""
