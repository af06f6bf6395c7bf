"""Every source of personas. A server's own override the personas folder, which overrides plugins."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from panelist.config import Grants
from panelist.errors import UsageError
from panelist.events import Place
from panelist.persona import Panel, Persona
from panelist.personas.catalogue import Catalogue
from panelist.personas.folder import Folder
from panelist_storage import tables

if TYPE_CHECKING:
    from panelist_storage.database import Database
    from panelist_storage.store import Store

__all__ = ["Catalogue", "Roster"]


class Roster:
    def __init__(
        self,
        home: Path,
        personas: Mapping[str, Persona],
        panels: Mapping[str, Panel],
        store: "Store | None",
        grants: Grants | None = None,
    ) -> None:
        self._folder = Folder(home / "personas")
        self._plugins = Catalogue(personas, panels)
        self._store, self._grants = store, grants or Grants()

    async def catalogue(self, place: Place | None) -> Catalogue:
        """The personas and panels available in this place now."""
        shared = self._plugins.under(await asyncio.to_thread(self._folder.read))
        return shared.under(await self.own(place)) if place else shared

    async def own(self, place: Place) -> Catalogue:
        """The personas and panels that this server or workspace created in chat."""
        if not self._store or not place.space:
            return Catalogue()
        saved = (await self._store.run(tables.settings, _scope(place))).values()
        made = (Persona.from_data(data) for data in saved if "personas" not in data)
        offered = self._grants.offered_in(place.space)
        return Catalogue(
            {
                one.id: replace(one, tools=tuple(name for name in one.tools if name in offered))
                for one in made
            },
            {
                d["id"]: Panel(d["id"], tuple(d["personas"]), d["description"])
                for d in saved
                if "personas" in d
            },
        )

    async def add(self, place: Place, made: Sequence[Persona | Panel], most: int) -> None:
        """Save all of these for a server, or none if an id is taken or it would have over `most`."""
        await self._writable_store.run(_add, _scope(place), made, most)

    async def keep(self, place: Place, changed: Persona | Panel) -> None:
        await self._writable_store.run(_put, _scope(place), changed)

    async def remove(self, place: Place, key: str) -> None:
        await self._writable_store.run(tables.set_setting, _scope(place), key, None)

    @property
    def _writable_store(self) -> "Store":
        assert self._store, "Only a running bot changes a server's personas."
        return self._store


def _scope(place: Place) -> str:
    return f"personas:{place.platform}:{place.space}"


def _add(db: "Database", scope: str, made: Sequence[Persona | Panel], most: int) -> None:
    """One database job, so that two people who submit at once cannot overwrite each other."""
    owned = tables.settings(db, scope)
    if len(owned) + len(made) > most:
        raise UsageError(f"There can be at most {most} personas and panels made here. Remove one first.")
    for one in made:
        if one.id in owned:
            raise UsageError(f'The name "{one.id}" is taken. Choose another.', "name")
        _put(db, scope, one)


def _put(db: "Database", scope: str, one: Persona | Panel) -> None:
    tables.set_setting(db, scope, one.id, one.to_data() if isinstance(one, Persona) else asdict(one))
