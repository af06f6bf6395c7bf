"""Writing a persona to the personas folder, as a file that a person can go on to edit."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import tomlkit

from panelist.errors import PanelistError
from panelist.models import Picture
from panelist.persona import Persona
from panelist.personas.toml_files import PANELS, file_id, toml_files


def save_persona(folder: Path, persona: Persona, picture: Picture | None = None) -> Path:
    """Replaces any file that has this persona's id."""
    assert persona.id != PANELS
    existing = (path for path in toml_files(folder) if file_id(path) == persona.id)
    path = next(existing, folder / f"{persona.id}.toml")
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if picture:
            persona = replace(
                persona, picture=f"pictures/{persona.id}.{picture.media_type.partition('/')[2]}"
            )
            write_whole(folder / persona.picture, picture.data)
        write_whole(path, to_toml(persona).encode())
    except OSError as error:
        raise PanelistError(f"{path} cannot be written: {error.strerror}.") from None
    except UnicodeEncodeError:
        raise PanelistError(
            f"{path} cannot be named in this locale. Set LANG=C.UTF-8, or another --id."
        ) from None
    return path


def write_whole(path: Path, data: bytes) -> None:
    """Atomic, since a running bot may read the folder at any moment."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.write_bytes(data)
    draft.replace(path)


def to_toml(persona: Persona, sources: Sequence[str] = (), *, with_id: bool = False) -> str:
    """`sources` names the file that each passage came from."""
    values = asdict(replace(persona, behaviour=None, bundled=False))
    values["id"] *= with_id
    values["picture"] = values.pop("picture")  # Last, since it may be the picture itself.
    sourced = zip_longest(values.pop("knowledge"), sources)
    passages = [{"passages": [_set_values(passage | {"source": source})]} for passage, source in sourced]
    # One at a time: tomlkit takes quadratic time over a long list of tables.
    text = "\n".join(map(tomlkit.dumps, [_set_values(values), *passages]))
    return "\n".join(map(_escaped, text.split("\n")))


def _escaped(line: str) -> str:
    """Reading a file tidies its spaces and accents, but not those that are written as escapes."""
    if unicodedata.is_normalized("NFC", line) and not re.search("[\x85\xa0\u2028\u2029\ufeff]", line):
        return line
    return "".join(c if c.isascii() else f"\\U{ord(c):08X}" for c in line)


def _set_values(values: dict[str, Any]) -> dict[str, Any]:
    """Without what is unset. A temperature of 0 is set."""
    return {key: _item(value) for key, value in values.items() if value or isinstance(value, float)}


def _item(value: Any) -> Any:
    if isinstance(value, tuple):
        return tomlkit.item(list(value)).multiline(sum(map(len, value)) > 80)
    return tomlkit.string(value, multiline="\n" in value) if isinstance(value, str) else value
