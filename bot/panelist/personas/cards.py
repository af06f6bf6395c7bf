"""A character card (V1, V2, V3 or the older form) as a persona, with a list of what was left out.

A card's system prompt only describes the persona. It never replaces the panel's rules.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from panelist.errors import UsageError
from panelist.files.names import slug
from panelist.files.pictures import read_picture
from panelist.models import Picture
from panelist.persona import Passage, Persona
from panelist.personas.card_containers import Unpacked, unpack
from panelist.personas.knowledge import split
from panelist.turns import plain

_LEGACY_KEYS = {
    "char_name": "name",
    "char_persona": "description",
    "char_greeting": "first_mes",
    "world_scenario": "scenario",
    "example_dialogue": "mes_example",
}
_UNUSED = {
    "a session has its own topic and opening": (
        *("scenario", "first_mes", "alternate_greetings", "group_only_greetings"),
    ),
    "the panel's rules have the last word": ("post_history_instructions",),
    "not meant for a prompt": (
        *("creator_notes", "creator_notes_multilingual", "tags", "creator", "character_version", "source"),
    ),
    "settings and scripts for other apps": ("extensions",),
}
_FIELD_CHARACTERS = 4_000
_EXAMPLES = 5
_EXAMPLE_CHARACTERS = 600
_AVATAR_PIXELS = 256
_USER = "the user"
_MACRO = re.compile(r"\{\{([^{}]*)\}\}")
_SPEAKER = r"\{\{char\}\}|<bot>|<char>"
_LISTENER = r"\{\{user\}\}|<user>"


@dataclass(frozen=True)
class Imported:
    persona: Persona
    picture: Picture | None
    left_out: tuple[str, ...]


def import_card(name: str, data: bytes) -> Imported:
    """Raises `UsageError` when the file is no card, or the card has no name."""
    unpacked = unpack(name, data)
    fields = _fields(unpacked.card)
    called = " ".join(_text(fields.get("name")).split())
    if not called:
        raise UsageError(f'{name}: the card has no "name".')
    reader = _Reader(_text(fields.get("nickname")) or called)
    prompt, biography, personality = (
        reader.bounded(key, fields.get(key)) for key in ("system_prompt", "description", "personality")
    )
    prompt = prompt.removeprefix(f"You are {called}.").strip()
    persona = Persona(
        id=slug(called) or "character",
        name=called[:200],
        prompt=prompt or ("" if biography else "Stay in character."),
        biography=biography,
        traits=(personality,) if personality else (),
        examples=reader.examples(_text(fields.get("mes_example")), called),
        knowledge=(*reader.lore(fields.get("character_book")), *reader.overflow),
    )
    picture = reader.avatar(unpacked, fields.get("assets"))
    unused = ((", ".join(key for key in keys if fields.get(key)), why) for why, keys in _UNUSED.items())
    left_out = [f"{keys}: {why}" for keys, why in unused if keys]
    left_out += [what if count == 1 else f"{what} ({count} times)" for what, count in reader.dropped.items()]
    return Imported(persona, picture, tuple(left_out))


def _fields(card: Mapping[str, Any]) -> dict[str, Any]:
    """Keys in `data` win over the V1 copies beside it, and those over the older names."""
    flat = _lowercase_keys(card)
    older = {new: flat[old] for old, new in _LEGACY_KEYS.items() if old in flat and not flat.get(new)}
    nested = flat["data"] if isinstance(flat.get("data"), dict) else {}
    return flat | older | _lowercase_keys(nested)


def _lowercase_keys(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in fields.items() if value is not None}


def _text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(plain(item) for item in value if isinstance(item, str))
    return plain(str(value)) if isinstance(value, str | int | float) and not isinstance(value, bool) else ""


def _records(value: object) -> list[dict[str, Any]]:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [_lowercase_keys(item) for item in items if isinstance(item, dict)]


def _true(value: object) -> bool:
    return str(value).lower() in ("true", "1")


def _order(entry: Mapping[str, Any]) -> float:
    try:
        return float(entry.get("insertion_order", 0))
    except (TypeError, ValueError, OverflowError):
        return 0


class _Reader:
    """Reads one card's fields, keeping count of what it drops."""

    def __init__(self, character: str) -> None:
        self._character = character[:200]
        self.dropped: Counter[str] = Counter()
        self.overflow: list[Passage] = []

    def expanded(self, value: object) -> str:
        text = re.sub(_SPEAKER, lambda _: self._character, _text(value), flags=re.IGNORECASE)
        text = re.sub(_LISTENER, _USER, text, flags=re.IGNORECASE)
        for _ in range(3):  # Macros nest, innermost first.
            text = _MACRO.sub(self._macro, text)
        return text.strip()

    def _macro(self, found: re.Match[str]) -> str:
        """Chance is settled once, on the first choice, so that a persona is the same in every session."""
        word, _, argument = found[1].strip().partition(":")
        word = word.strip().lower()
        if word in ("char", "user"):
            return self._character if word == "char" else _USER
        if word in ("original", "comment") or word.startswith("//"):
            return ""
        if word in ("random", "pick"):
            self.dropped[f"chance in {{{{{word}}}}}: the first choice stands"] += 1
            parting = "::" if argument.startswith(":") else r"(?<!\\),"
            return re.split(parting, argument.removeprefix(":"))[0].replace("\\,", ",").strip()
        if word == "roll":
            self.dropped["chance in {{roll}}: it is always 1"] += 1
            return "1"
        self.dropped[f"the macro {{{{{word[:30]}}}}}: not supported"] += 1
        return ""

    def bounded(self, key: str, value: object) -> str:
        """A field that joins every prompt. The tail of a long one becomes knowledge."""
        if isinstance(value, dict):
            self.dropped[f"{key}: not text"] += 1
        text = self.expanded(value)
        if len(text) <= _FIELD_CHARACTERS:
            return text
        ends = [found.end() for found in re.finditer(r"[.!?]\s|[。\n]", text[:_FIELD_CHARACTERS])]
        cut = ends[-1] if ends else _FIELD_CHARACTERS
        self.overflow += split(text[cut:])
        self.dropped[f"the end of a long {key}: kept as knowledge, which joins a prompt only when apt"] += 1
        return text[:cut].strip()

    def examples(self, dialogue: str, name: str) -> tuple[str, ...]:
        """The character's own lines. A model shown both sides goes on to write both."""
        own = rf"{_SPEAKER}|{re.escape(name)}|{re.escape(self._character)}"
        parts = re.split(rf"(?im)<start>|^[ \t]*({own}|{_LISTENER}|you|user)[ \t]*:", dialogue)
        turns = zip([None, *parts[1::2]], parts[::2], strict=True)
        spoken = (said for who, said in turns if not who or re.fullmatch(own, who, re.IGNORECASE))
        lines = [line for said in spoken if (line := " ".join(self.expanded(said).split()))]
        kept = [line for line in lines if len(line) <= _EXAMPLE_CHARACTERS][:_EXAMPLES]
        if len(kept) < len(lines):
            self.dropped[f"{len(lines) - len(kept)} of the example lines: too many or too long"] += 1
        return tuple(kept)

    def lore(self, book: object) -> list[Passage]:
        entries = _records(_lowercase_keys(book).get("entries") if isinstance(book, dict) else book)
        return [passage for entry in sorted(entries, key=_order) if (passage := self._passage(entry))]

    def _passage(self, entry: Mapping[str, Any]) -> Passage | None:
        if not _true(entry.get("enabled", True)) or _true(entry.get("disable")):
            self.dropped["a lore entry: switched off"] += 1
            return None
        content, decorators = re.subn(r"(?m)^[ \t]*@@.*\n?", "", _text(entry.get("content")))
        written = entry.get("keys", entry.get("key"))
        listed = written if isinstance(written, list) else _text(written).split(",")
        keys = [key for item in listed if (key := self.expanded(item))]
        words = tuple(key for key in keys if not re.fullmatch(r"/.+/[a-z]*", key))
        passage = Passage(self.expanded(content), words, _true(entry.get("constant")))
        losses = {
            "a lore decorator: not supported": decorators,
            "a lore key: regular expressions are not run": len(keys) - len(words),
            "a lore entry's secondary keys: its main keys suffice": bool(entry.get("secondary_keys")),
            "a lore entry's letter case: keys match in any case": _true(entry.get("case_sensitive")),
        }
        self.dropped += Counter({what: int(count) for what, count in losses.items()})
        if passage.text and (passage.keys or passage.constant):
            return passage
        self.dropped["a lore entry: it has no text or no usable key"] += 1
        return None

    def avatar(self, unpacked: Unpacked, listed: object) -> Picture | None:
        assets = _records(listed)
        icons = [asset for asset in assets if asset.get("type") == "icon"]
        icon = next((asset for asset in icons if asset.get("name") == "main"), icons[0] if icons else {})
        if others := len(assets) - bool(icon):
            self.dropped[f"{others} of the assets: only the avatar is used"] += 1
        uri = _text(icon.get("uri"))
        try:
            if data := unpacked.asset(uri) or unpacked.image:
                return read_picture("the avatar", data, _AVATAR_PIXELS)
        except UsageError:
            self.dropped["the avatar: it cannot be read"] += 1
            return None
        if uri and not uri.startswith("ccdefault:"):
            self.dropped["the avatar: it is not in the file, and nothing is fetched"] += 1
        return None
