"""A folder of personas: ID.toml for each, and panels.toml for the named panels."""

import os
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from panelist import limits
from panelist.errors import UsageError
from panelist.files.documents import read_document
from panelist.files.names import slug
from panelist.files.text import read_bytes
from panelist.files.toml import Table, read_toml
from panelist.persona import Panel, Passage, Persona
from panelist.personas.knowledge import split

PANELS = "panels"
"""The one file name that is not a persona's."""

_KEYS = (
    *("name", "prompt", "emoji", "speciality", "biography", "traits", "voice", "examples", "picture"),
    *("provider", "model", "temperature", "knowledge", "passages", "generated"),
)
_SUFFIX = re.compile(r"\.toml(\.txt|\.rtf)?$", re.IGNORECASE)
_ALIASES = {"specialty": "speciality", "bio": "biography", "avatar": "picture"}

Watch = Callable[[Path], object]
"""Told of each file or folder that a persona depends on, before it is read."""


def load_personas(folder: Path) -> list[Persona]:
    """Every persona in a folder. A broken file raises `UsageError`."""
    return [read_persona(path) for path in toml_files(folder) if file_id(path) != PANELS]


def load_panels(folder: Path) -> list[Panel]:
    """The panels in a folder's panels.toml, if it has one. A broken file raises `UsageError`."""
    return [panel for path in toml_files(folder) if file_id(path) == PANELS for panel in read_panels(path)]


def toml_files(folder: Path) -> list[Path]:
    """Editors' lock files and backups are passed over. Notepad adds .txt to a name, and TextEdit .rtf."""
    try:
        paths = sorted(folder.iterdir())
    except FileNotFoundError:
        return []
    except OSError as error:
        raise UsageError(f"{folder} cannot be read: {error.strerror}.") from None
    return [p for p in paths if _SUFFIX.search(p.name) and p.name[0] not in ".~#"]


def file_id(path: Path) -> str:
    return slug(_SUFFIX.sub("", path.name))


def read_persona(path: Path, watch: Watch = lambda path: None) -> Persona:
    table = read_toml(path).expect(_KEYS, _ALIASES)
    if not file_id(path):
        raise UsageError(f"{path}: the file's name is the persona's id, so it needs a letter or a digit.")
    persona = Persona(
        id=file_id(path),
        name=" ".join(table.text("name").split()),
        prompt=table.text("prompt"),
        emoji=table.text("emoji"),
        speciality=table.text("speciality"),
        biography=table.text("biography"),
        traits=table.texts("traits", commas=True),
        voice=table.text("voice"),
        examples=table.texts("examples"),
        picture=_picture(table, watch),
        provider=slug(table.text("provider")),
        model=table.text("model"),
        temperature=table.number("temperature", 0, 2),
        knowledge=(*map(_passage, table.tables("passages")), *_knowledge(table, watch)),
        generated=bool(table.flag("generated")),
    )
    if not persona.name:
        raise table.error("name", '"name" is missing; add a line such as name = "Night Nurse".')
    if not (persona.prompt or persona.speciality or persona.biography):
        raise table.error("prompt", '"prompt" is missing; add a line such as prompt = "You ask who pays."')
    if len(persona.describe()) > limits.MESSAGE_CHARACTERS:
        advice = 'move the detail to a "knowledge" file'
        raise table.error(
            "prompt", f"the persona is over {limits.MESSAGE_CHARACTERS:,} characters; {advice}."
        )
    if persona.emoji and not is_emoji(persona.emoji):
        raise table.error("emoji", '"emoji" must be one emoji, such as "🌙", in a file saved as UTF-8.')
    return persona


def is_emoji(text: str) -> bool:
    """Loosely, since new ones appear every year. An encoding that has no emoji leaves "??" in their place."""
    kinds = {unicodedata.category(c) for c in text.replace("ℹ", "")}
    pictured = "\ufe0f" in text or not kinds.isdisjoint(("So", "Cn"))
    return (
        pictured and len(text) <= 16 and "\ufffd" not in text and kinds.isdisjoint(("Lu", "Ll", "Lo", "Zs"))
    )


def read_panels(path: Path) -> list[Panel]:
    top = read_toml(path)
    top = top.named({key: slug(key) for key in top.values})
    panels = []
    for name, value in top.values.items():
        if isinstance(value, dict):
            table = top.table(name).expect(("personas", "description"), {"members": "personas"})
            panel = Panel(name, table.texts("personas", commas=True), table.text("description"))
        else:
            panel = Panel(name, top.texts(name, commas=True))
        if not 0 < len(panel.personas) <= limits.PANEL:
            raise top.error(
                name, f'panel "{name}" needs 1 to {limits.PANEL} personas, like ["artist", "skeptic"].'
            )
        panels.append(panel)
    return panels


def _passage(table: Table) -> Passage:
    table = table.expect(("text", "keys", "constant"))
    if not table.text("text"):
        raise table.error("text", 'this passage has no "text".')
    return Passage(table.text("text"), table.texts("keys", commas=True), bool(table.flag("constant")))


def _beside(table: Table, key: str, name: str, watch: Watch) -> Path:
    """Persona files get passed around, so one may not reach outside its folder for, say, a .env file."""
    folder = Path(os.path.normpath(table.path.parent.absolute()))
    path = Path(os.path.normpath(folder / name.replace("\\", "/")))
    if name.startswith("~") or folder not in path.parents:
        raise table.error(key, f'"{key}" must name a file inside {folder}; copy or link it there.')
    watch(path)
    return path


def _picture(table: Table, watch: Watch) -> str:
    name = next(iter(table.paths("picture")), "")
    if not name or name.lower().startswith("https://"):
        return name
    if "://" in name:
        raise table.error("picture", '"picture" must be an https address or the name of a file.')
    path = _beside(table, "picture", name, watch)
    try:
        if not read_document(name, read_bytes(path)).picture:
            raise UsageError(f"{name} is not a picture.")
    except UsageError as error:
        raise table.error("picture", f'"picture": {error}') from None
    return str(path)


def _knowledge(table: Table, watch: Watch) -> list[Passage]:
    passages = []
    for name in table.paths("knowledge"):
        path = _beside(table, "knowledge", name, watch)
        try:
            for file in _files_at(path):
                watch(file)
                document = read_document(file.name, read_bytes(file))
                if document.picture:
                    raise UsageError(f"{file.name} is a picture, and knowledge must be text.")
                passages += split(document.text)
        except UsageError as error:
            raise table.error("knowledge", f'"knowledge": {error}') from None
    return passages


def _files_at(path: Path) -> list[Path]:
    try:
        if not path.is_dir():
            return [path]
        return sorted(file for file in path.iterdir() if file.is_file() and file.name[0] not in ".~")
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
