"""Every source of personas. A server's own override the personas folder, which overrides plugins."""

import asyncio
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from panelist.config import Grants
from panelist.events import Place
from panelist.persona import Panel, Persona
from panelist.personas.avatars import Avatars
from panelist.personas.bundle import Bundle
from panelist.personas.catalogue import Catalogue
from panelist.personas.folder import Folder
from panelist.personas.shelf import Row, Shelf, is_panel

if TYPE_CHECKING:
    from panelist_storage.store import Store

__all__ = ["Catalogue", "Roster"]

_CACHED_CHARACTERS = 50_000_000
"""Of knowledge and pictures. Past it, the servers that have been quiet longest are read again when they speak."""


@dataclass(frozen=True)
class _Loaded:
    """One server's personas, and the rows that they were made from."""

    rows: Mapping[str, Row] = field(default_factory=dict)
    bundles: Mapping[str, Bundle] = field(default_factory=dict)
    catalogue: Catalogue = field(default_factory=Catalogue)
    characters: int = 0


class Roster:
    def __init__(
        self,
        home: Path,
        personas: Mapping[str, Persona],
        panels: Mapping[str, Panel],
        store: "Store | None",
        grants: Grants | None = None,
        is_local: Callable[[Place], bool] = lambda place: False,
    ) -> None:
        self._home, self._folder = home, Folder(home / "personas")
        self._plugins = Catalogue(personas, panels)
        self._shelf, self._grants, self._is_local = store and Shelf(store), grants or Grants(), is_local
        self._loaded: OrderedDict[tuple[str, str], _Loaded] = OrderedDict()
        self._loading: defaultdict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)

    @property
    def shelf(self) -> Shelf:
        assert self._shelf, "Only a running bot changes a server's personas."
        return self._shelf

    async def catalogue(self, place: Place | None) -> Catalogue:
        """The personas and panels available in this place now. Only the operator is told why a file is broken."""
        shared = self._plugins.under(await asyncio.to_thread(self._folder.read))
        if not place:
            return shared
        return (shared if self._is_local(place) else shared.for_members()).under(await self.own(place))

    async def own(self, place: Place) -> Catalogue:
        """The personas and panels that this server or workspace created in chat.

        This runs for every message, so it reads knowledge and pictures only for a persona that has changed.
        """
        if not self._shelf or not place.space:
            return Catalogue()
        async with self._loading[server := (place.platform, place.space)]:
            loaded = before = self._loaded.get(server) or _Loaded()
            rows, fresh = await self.shelf.changed(place, before.rows)
            avatars = Avatars(self._home, place)
            if changed := rows != before.rows:
                loaded = await asyncio.to_thread(self._load, place, before, rows, fresh, avatars)
                # Nobody waits for this: a large server's knowledge takes seconds.
                asyncio.get_running_loop().run_in_executor(None, _index, fresh)
            personas = loaded.catalogue.personas
            pictures = {
                personas[key].picture: one.avatar for key, one in loaded.bundles.items() if one.avatar
            }
            if pictures or changed:
                await asyncio.to_thread(avatars.write, pictures, prune=changed)
            self._loaded[server] = loaded
            self._loaded.move_to_end(server)
            while changed and sum(one.characters for one in self._loaded.values()) > _CACHED_CHARACTERS:
                self._loaded.popitem(last=False)
            return loaded.catalogue

    def _load(
        self, place: Place, before: _Loaded, rows: dict[str, Row], fresh: dict[str, Bundle], avatars: Avatars
    ) -> _Loaded:
        offered = self._grants.offered_in(place.space)

        def seatable(bundle: Bundle) -> Persona:
            tools = tuple(name for name in bundle.words.tools if name in offered)
            return replace(bundle.persona, tools=tools, picture=avatars.path(bundle.avatar))

        bundles = {key: fresh.get(key) or before.bundles[key] for key in rows if not is_panel(rows[key])}
        personas = {
            key: seatable(fresh[key]) if key in fresh else before.catalogue.personas[key] for key in bundles
        }
        panels = {
            key: Panel(key, tuple(row["personas"]), row["description"])
            for key, row in rows.items()
            if is_panel(row)
        }
        characters = sum(one.characters + len(one.avatar) for one in bundles.values())
        return _Loaded(rows, bundles, Catalogue(personas, panels), characters)


def _index(bundles: Mapping[str, Bundle]) -> None:
    for bundle in bundles.values():
        bundle.index()
