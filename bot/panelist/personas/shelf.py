"""A server's own personas, its panels and its editors' drafts, as settings in the archive.

A persona's row holds its words, and is read for every message. Each knowledge file and picture is a *part*: a
row of its own, named for its content, which goes when no persona or draft of that server lists it.
"""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from panelist import limits
from panelist.errors import UsageError
from panelist.events import Invoked, Place
from panelist.persona import Panel, Persona
from panelist.personas.bundle import Bundle, KnowledgeFile
from panelist_storage import tables

if TYPE_CHECKING:
    from panelist_storage.database import Database
    from panelist_storage.store import Store

Row = dict[str, Any]

DRAFT = "~"
"""Begins a draft's key, and no id."""
DRAFT_DAYS = 7
_SAVED, _DRAFTS, _PARTS = "personas", "persona-drafts", "persona-parts"
_UPLOADS = "uploads"


class Conflict(UsageError):
    """The saved persona of that id is not the one that a draft began from."""


@dataclass(frozen=True)
class Draft:
    key: str
    bundle: Bundle
    base: str = ""
    """The `version` of the saved persona that it is to replace."""


class Shelf:
    def __init__(self, store: "Store") -> None:
        self._store = store

    async def changed(
        self, place: Place, known: Mapping[str, Row]
    ) -> tuple[dict[str, Row], dict[str, Bundle]]:
        """Every saved row, and in full each persona whose row is not as in `known`."""

        def read(db: "Database") -> tuple[dict[str, Row], dict[str, Bundle]]:
            rows = tables.settings(db, _scope(_SAVED, place))
            fresh = {key: row for key, row in rows.items() if not is_panel(row) and row != known.get(key)}
            return rows, {key: _bundle(db, place, row) for key, row in fresh.items()}

        return await self._store.run(read)

    async def bundle(self, place: Place, key: str) -> Bundle | None:
        return await self._store.run(_saved, place, key)

    async def add(self, place: Place, made: Sequence[Persona | Panel], most: int) -> None:
        """Save all of these, or none if an id is taken or the server would have over `most`."""

        def add(db: "Database") -> None:
            for one in made:
                if tables.setting(db, _scope(_SAVED, place), one.id):
                    raise UsageError(f'The name "{one.id}" is taken. Choose another.', "name")
                _save(db, place, Bundle.of(one) if isinstance(one, Persona) else one, most)

        await self._store.run(add)

    async def save(self, place: Place, changed: Bundle | Panel, most: int) -> None:
        await self._store.run(_save, place, changed, most)

    async def remove(self, place: Place, key: str) -> None:
        await self._store.run(_set, _SAVED, place, key, None)

    async def drafts(self, editor: Invoked, now: float) -> dict[str, str]:
        """The name of each of this person's drafts, by its key."""
        return {key: row["name"] for key, row in (await self._store.run(_drafts, editor, now)).items()}

    async def draft(self, editor: Invoked, key: str, now: float) -> Draft | None:
        def read(db: "Database") -> Draft | None:
            row = _drafts(db, editor, now).get(key)
            return Draft(key, _bundle(db, editor.place, row), row[_UPLOADS]["base"]) if row else None

        return await self._store.run(read)

    async def keep_draft(self, editor: Invoked, draft: Draft, now: float) -> None:
        def keep(db: "Database") -> None:
            check_room(_drafts(db, editor, now).keys() - {draft.key})
            row = _row(db, editor.place, draft.bundle)
            row[_UPLOADS] |= {"base": draft.base, "editor": tables.alias(editor.person.id), "changed": now}
            _set(db, _DRAFTS, editor.place, draft.key, row)

        await self._store.run(keep)

    async def discard(self, place: Place, draft: Draft) -> None:
        await self._store.run(_set, _DRAFTS, place, draft.key, None)

    async def publish(self, place: Place, draft: Draft, most: int, *, over: bool) -> None:
        """Make a draft the saved persona. Without `over`, raises `Conflict` rather than undo another's work."""

        def publish(db: "Database") -> None:
            saved = _saved(db, place, draft.bundle.words.id)
            if saved and not over and saved != draft.bundle and version(saved) != draft.base:
                how = "has been changed since you began" if draft.base else "is here already"
                raise Conflict(f'"{saved.words.id}" {how}.')
            _save(db, place, draft.bundle, most)
            _set(db, _DRAFTS, place, draft.key, None)

        await self._store.run(publish)


def is_panel(row: Row) -> bool:
    return "personas" in row


def version(bundle: Bundle) -> str:
    return digest([bundle.words.to_data(), [file.to_data() for file in bundle.files], bundle.avatar])


def digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:24]


def check_room(drafts: Collection[str]) -> None:
    if len(drafts) >= limits.PERSONA_DRAFTS:
        raise UsageError(f"You have {len(drafts)} drafts. Save or discard one first: `personas` lists them.")


def _scope(kind: str, place: Place) -> str:
    return f"{kind}:{place.platform}:{place.space}"


def _saved(db: "Database", place: Place, key: str) -> Bundle | None:
    row = tables.setting(db, _scope(_SAVED, place), key)
    return _bundle(db, place, row) if row and not is_panel(row) else None


def _bundle(db: "Database", place: Place, row: Row) -> Bundle:
    words = Persona.from_data({key: value for key, value in row.items() if key != _UPLOADS})
    if _UPLOADS not in row:  # As 0.1.0 saved it.
        return Bundle.of(words)
    parts = [tables.setting(db, _scope(_PARTS, place), key) for key in row[_UPLOADS]["parts"]]
    files = tuple(KnowledgeFile.from_data(part) for part in parts if "passages" in part)
    return Bundle(words, files, next((part["avatar"] for part in parts if "avatar" in part), ""))


def _row(db: "Database", place: Place, bundle: Bundle) -> Row:
    """The bundle's row, once its parts are written."""
    every = [file.to_data() for file in bundle.files] + [{"avatar": bundle.avatar}] * bool(bundle.avatar)
    parts, scope = {digest(part): part for part in every}, _scope(_PARTS, place)
    for key in parts.keys() - tables.setting_keys(db, scope):
        tables.set_setting(db, scope, key, parts[key])
    return bundle.words.to_data() | {_UPLOADS: {"parts": list(parts), "characters": bundle.characters}}


def _save(db: "Database", place: Place, one: Bundle | Panel, most: int) -> None:
    """The limits are checked in the job that writes, so that two people at once cannot pass them."""
    key, row = (one.id, asdict(one)) if isinstance(one, Panel) else (one.words.id, _row(db, place, one))
    rows = tables.settings(db, _scope(_SAVED, place))
    if is_panel(rows.get(key, row)) != is_panel(row):
        raise UsageError(f'The name "{key}" is taken. Choose another.', "name")
    if len(rows := rows | {key: row}) > most:
        raise UsageError(f"There can be at most {most} personas and panels made here. Remove one first.")
    total = sum(each[_UPLOADS]["characters"] for each in rows.values() if _UPLOADS in each)
    if total > limits.KNOWLEDGE_CHARACTERS_A_SPACE:
        raise UsageError(
            f"The personas here would have {total:,} characters of knowledge, and can have "
            f"{limits.KNOWLEDGE_CHARACTERS_A_SPACE:,}. Remove a file first."
        )
    _set(db, _SAVED, place, key, row)


def _drafts(db: "Database", editor: Invoked, now: float) -> dict[str, Row]:
    """This person's. Anyone's that is too old is deleted."""
    own = {}
    for key, row in tables.settings(db, _scope(_DRAFTS, editor.place)).items():
        if row[_UPLOADS]["changed"] < now - DRAFT_DAYS * 86_400:
            _set(db, _DRAFTS, editor.place, key, None)
        elif row[_UPLOADS]["editor"] == tables.alias(editor.person.id):
            own[key] = row
    return own


def _set(db: "Database", kind: str, place: Place, key: str, row: Row | None) -> None:
    tables.set_setting(db, _scope(kind, place), key, row)
    rows = (one for each in (_SAVED, _DRAFTS) for one in tables.settings(db, _scope(each, place)).values())
    used = {part for one in rows if _UPLOADS in one for part in one[_UPLOADS]["parts"]}
    for part in tables.setting_keys(db, _scope(_PARTS, place)) - used:
        tables.set_setting(db, _scope(_PARTS, place), part, None)
