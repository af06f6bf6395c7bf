"""Every source of personas. Plugins give way to the personas folder, and that to a server's own."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from panelist.casting.catalogue import Catalogue
from panelist.casting.folder import Folder
from panelist.events import Place
from panelist.persona import Panel, Persona

if TYPE_CHECKING:
    from panelist_storage.store import Store

__all__ = ["Catalogue", "Roster"]


class Roster:
    def __init__(
        self, home: Path, personas: Mapping[str, Persona], panels: Mapping[str, Panel], store: "Store | None"
    ) -> None:
        self.folder = Folder(home / "personas")
        self._plugins = Catalogue(personas, panels)
        self._store = store

    async def catalogue(self, place: Place | None) -> Catalogue:
        """Who can be seated here, as of now."""
        shared = self._plugins.under(await asyncio.to_thread(self.folder.read))
        return shared.under(await self.own(place)) if place else shared

    async def own(self, place: Place) -> Catalogue:
        """What this server or workspace made in chat."""
        if not self._store or not place.space:
            return Catalogue()
        from panelist_storage import journal

        saved = (await self._store.run(journal.settings, _scope(place))).values()
        return Catalogue(
            {data["id"]: Persona.from_data(data) for data in saved if "personas" not in data},
            {
                d["id"]: Panel(d["id"], tuple(d["personas"]), d["description"])
                for d in saved
                if "personas" in d
            },
        )

    async def keep(self, place: Place, key: str, value: Persona | Panel | None) -> None:
        """Save one of a server's own personas or panels or, with None, remove it."""
        from panelist_storage import journal

        assert self._store, "Only a running bot changes a server's personas."
        data = value.to_data() if isinstance(value, Persona) else value and vars(value)
        await self._store.run(journal.set_setting, _scope(place), key, data)


def _scope(place: Place) -> str:
    return f"personas:{place.platform}:{place.space}"
