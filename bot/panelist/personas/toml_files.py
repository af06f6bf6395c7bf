"""A folder of personas: ID.toml for each, and panels.toml for the named panels."""

import os
import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, TypeAdapter

from panelist import limits
from panelist.errors import UsageError
from panelist.files.documents import read_document
from panelist.files.names import slug
from panelist.files.schema import (
    CommaList,
    FileName,
    FileNames,
    Flag,
    Id,
    Number,
    Text,
    by_id,
    many,
    section,
    validate,
)
from panelist.files.text import read_bytes
from panelist.files.toml import TomlFile, read_toml
from panelist.persona import Panel, Passage, Persona
from panelist.personas.knowledge import split

PANELS = "panels"
"""The one file name that is not a persona's."""

SUFFIX = re.compile(r"\.toml(\.txt|\.rtf)?$", re.IGNORECASE)
SYNONYMS = {"specialty": "speciality", "bio": "biography", "avatar": "picture", "members": "personas"}
KEYS: dict[str, Any] = {
    **dict.fromkeys(("name", "prompt", "emoji", "speciality", "biography", "voice", "model"), Text),
    "traits": CommaList,
    "tools": CommaList,
    "examples": many(Text),
    "picture": FileName,
    "provider": Id,
    "temperature": Annotated[Number, Field(ge=0, le=2)],
    "knowledge": FileNames,
    "passages": many(section(dict, text=Text, keys=CommaList, constant=Flag, source=Text)),
    "generated": Flag,
    "id": Id,
}
_PERSONA: TypeAdapter[dict[str, Any]] = TypeAdapter(section(dict, **KEYS))
SERVER_EMOJI = {"<:name:id>": r"<a?:\w{1,32}:\d{13,20}>", ":name:": r":[\w+-]{1,100}:"}
"""The pattern of each `Output.emoji_form`."""
_PANEL: Any = Annotated[
    section(partial(Panel, "", personas=()), personas=CommaList, description=Text),
    BeforeValidator(lambda value: value if isinstance(value, dict) else {"personas": value}),
]
_PANELS: TypeAdapter[dict[str, Panel]] = TypeAdapter(by_id(_PANEL))

Watch = Callable[[Path], object]
"""Called with each file or folder that a persona depends on, before it is read."""


def load_personas(folder: Path) -> list[Persona]:
    """Every persona in a folder. A broken file raises `UsageError`."""
    return [read_persona(path) for path in toml_files(folder) if file_id(path) != PANELS]


def load_panels(folder: Path) -> list[Panel]:
    """The panels in a folder's panels.toml, if it has one. A broken file raises `UsageError`."""
    return [panel for path in toml_files(folder) if file_id(path) == PANELS for panel in read_panels(path)]


def toml_files(folder: Path) -> list[Path]:
    """Editors' lock files and backups are skipped. Notepad adds .txt to a name, and TextEdit .rtf."""
    try:
        paths = sorted(folder.iterdir())
    except FileNotFoundError:
        return []
    except OSError as error:
        raise UsageError(f"{folder} cannot be read: {error.strerror}.") from None
    return [p for p in paths if SUFFIX.search(p.name) and p.name[0] not in ".~#"]


def file_id(path: Path) -> str:
    return slug(SUFFIX.sub("", path.name))


def read_persona(path: Path, watch: Watch = lambda path: None) -> Persona:
    file = read_toml(path, SYNONYMS)
    persona, documents, _ = as_written(file)
    if not file_id(path):
        raise UsageError(f"{path}: the file's name is the persona's id, so it needs a letter or a digit.")
    picture = _picture(file, persona.picture, watch)
    knowledge = (*persona.knowledge, *_knowledge(file, documents, watch))
    return replace(persona, id=file_id(path), picture=picture, knowledge=knowledge)


def as_written(file: TomlFile) -> tuple[Persona, tuple[str, ...], list[str]]:
    """The persona, the documents that it names, and the source of each of its passages. Nothing is opened."""
    values = validate(file, _PERSONA)
    passages, documents = values.pop("passages", ()), values.pop("knowledge", ())
    for number, passage in enumerate(passages):
        if not passage.get("text"):
            raise file.error('this passage has no "text".', "passages", number, "text")
    sources = [passage.pop("source", "") for passage in passages]
    values["name"] = " ".join(values.get("name", "").split())
    persona = Persona(values.pop("id", ""), **values, knowledge=tuple(Passage(**one) for one in passages))
    if not persona.name:
        raise file.error('"name" is missing; add a line such as name = "Night Nurse".', "name")
    if not (persona.prompt or persona.speciality or persona.biography):
        raise file.error('"prompt" is missing; add a line such as prompt = "You ask who pays."', "prompt")
    if len(persona.describe()) > limits.MESSAGE_CHARACTERS:
        advice = 'move the detail to a "knowledge" file'
        raise file.error(f"the persona is over {limits.MESSAGE_CHARACTERS:,} characters; {advice}.", "prompt")
    if persona.emoji and not is_emoji(persona.emoji, *SERVER_EMOJI):
        raise file.error('"emoji" must be one emoji, such as "🌙", in a file saved as UTF-8.', "emoji")
    return persona, documents, sources


def is_emoji(text: str, *forms: str) -> bool:
    """A loose test, since new emoji appear every year. It catches the "??" of a lossy encoding.

    A server's own emoji passes if it is written in one of `forms`.
    """
    if any(re.fullmatch(SERVER_EMOJI[form], text) for form in forms if form in SERVER_EMOJI):
        return True
    kinds = {unicodedata.category(c) for c in text.replace("ℹ", "")}
    pictured = "\ufe0f" in text or not kinds.isdisjoint(("So", "Cn"))
    return (
        pictured and len(text) <= 16 and "\ufffd" not in text and kinds.isdisjoint(("Lu", "Ll", "Lo", "Zs"))
    )


def read_panels(path: Path) -> list[Panel]:
    file = read_toml(path, SYNONYMS)
    panels = validate(file, _PANELS)
    for name, panel in panels.items():
        if not 0 < len(panel.personas) <= limits.PANEL:
            cause = f'panel "{name}" needs 1 to {limits.PANEL} personas, like ["artist", "skeptic"].'
            raise file.error(cause, name)
    return [replace(panel, id=name) for name, panel in panels.items()]


def _local_path(file: TomlFile, key: str, name: str, watch: Watch) -> Path:
    """Persona files get passed around, so one may not reach outside its folder for, say, a .env file."""
    folder = Path(os.path.normpath(file.path.parent.absolute()))
    path = Path(os.path.normpath(folder / name.replace("\\", "/")))
    if name.startswith("~") or folder not in path.parents:
        raise file.error(f'"{key}" must name a file inside {folder}; copy or link it there.', key)
    watch(path)
    return path


def _picture(file: TomlFile, name: str, watch: Watch) -> str:
    if not name or name.lower().startswith("https://"):
        return name
    if name.startswith("data:"):  # From an export in chat. It has no path to be drawn from.
        return ""
    if "://" in name:
        raise file.error('"picture" must be an https address or the name of a file.', "picture")
    path = _local_path(file, "picture", name, watch)
    try:
        if not read_document(name, read_bytes(path)).picture:
            raise UsageError(f"{name} is not a picture.")
    except UsageError as error:
        raise file.error(f'"picture": {error}', "picture") from None
    return str(path)


def _knowledge(file: TomlFile, names: tuple[str, ...], watch: Watch) -> list[Passage]:
    passages = []
    for name in names:
        path = _local_path(file, "knowledge", name, watch)
        try:
            for source in _files_at(path):
                watch(source)
                document = read_document(source.name, read_bytes(source))
                if document.picture:
                    raise UsageError(f"{source.name} is a picture, and knowledge must be text.")
                passages += split(document.text)
        except UsageError as error:
            raise file.error(f'"knowledge": {error}', "knowledge") from None
    return passages


def _files_at(path: Path) -> list[Path]:
    try:
        if not path.is_dir():
            return [path]
        return sorted(file for file in path.iterdir() if file.is_file() and file.name[0] not in ".~")
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
