"""The process that reads an uploaded character card or TOML file. It opens no other file and fetches nothing."""

import re
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from panelist import limits
from panelist.errors import UsageError
from panelist.files import worker
from panelist.files.formats import format_of
from panelist.files.names import slug
from panelist.files.text import decode
from panelist.files.toml import parse_toml
from panelist.personas.bundle import NAME_CHARACTERS, Bundle, avatar_of
from panelist.personas.card_containers import Unpacked
from panelist.personas.cards import import_card
from panelist.personas.toml_files import KEYS, SUFFIX, SYNONYMS, as_written
from panelist.turns import cleaned

_NOTES = 15
_OPERATORS = {
    "knowledge": "a file cannot name other files. Add them with Picture and files",
    "provider": "only the bot's operator chooses that",
    "model": "only the bot's operator chooses that",
}


def read_upload(name: str, data: bytes, _: str | None = None) -> dict[str, Any]:
    bundle, left_out = _toml(name, data) if _is_toml(name, data) else _card(name, data)
    words = bundle.words
    if len(words.name) > NAME_CHARACTERS:
        words = replace(words, name=words.name[:NAME_CHARACTERS].strip())
        left_out.append(f"the end of the name: it can have {NAME_CHARACTERS} characters")
    if len(words.describe()) > limits.MESSAGE_CHARACTERS:
        raise UsageError(f"{name}: the persona is over {limits.MESSAGE_CHARACTERS:,} characters.")
    if len(left_out) > _NOTES:
        left_out[_NOTES:] = [f"and {len(left_out) - _NOTES} more"]
    reply = {
        "words": replace(words, id=words.id or slug(words.name) or "character").to_data(),
        "files": [file.to_data() for file in bundle.checked().files],
        "avatar": bundle.avatar,
        "left_out": left_out,
    }
    return dict(cleaned(reply))


def _is_toml(name: str, data: bytes) -> bool:
    """By its name, or else by a line that no JSON has."""
    if SUFFIX.search(name):
        return True
    is_text = format_of(name, data) == "text" and not name.lower().endswith((".json", ".charx"))
    return is_text and bool(re.search(r"(?im)^[ \t]*name[ \t]*=", decode(name, data)))


def _card(name: str, data: bytes) -> tuple[Bundle, list[str]]:
    found = import_card(name, data)
    avatar = avatar_of(name, found.picture.data) if found.picture else ""
    return Bundle.of(found.persona, avatar=avatar), list(found.left_out)


def _toml(name: str, data: bytes) -> tuple[Bundle, list[str]]:
    file = parse_toml(Path(name), data, SYNONYMS)
    known = {file.normalize(key): key for key in KEYS}
    kept: dict[str, Any] = {}
    left_out: list[str] = []
    for key, value in file.values.items():
        meant = known.get(file.normalize(key), "")
        if meant in _OPERATORS:
            left_out.insert(0, f"{meant}: {_OPERATORS[meant]}")
        elif meant:
            kept[key] = value
        else:
            close = get_close_matches(key[:40].casefold(), KEYS, n=1)
            why = f'unknown; did you mean "{close[0]}"?' if close else "it cannot be set from chat"
            left_out.append(f"{key[:40]}: {why}")
    persona, _, sources = as_written(replace(file, values=kept))
    avatar = ""
    if persona.picture.startswith("data:"):
        try:
            avatar = avatar_of(name, Unpacked({}).asset(persona.picture))
        except UsageError:
            left_out.insert(0, "picture: it cannot be read")
    elif persona.picture:
        left_out.insert(0, "picture: no file is opened and nothing is fetched. Add it with Picture and files")
    return Bundle.of(persona, sources, avatar), left_out


if __name__ == "__main__":
    worker.main(read_upload)
