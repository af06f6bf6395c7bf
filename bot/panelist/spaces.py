"""Each server's preferences, and the record of who changed them. They are read once, and then kept in memory."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from panelist.events import Place
from panelist.preferences import Preferences, Rules
from panelist_storage import tables
from panelist_storage.database import Database
from panelist_storage.store import Store

_KEPT_CHANGES = 200


@dataclass(frozen=True)
class Change:
    when: float
    by: str
    """A person's id."""
    channel: str
    """Empty for the whole server."""
    values: Preferences
    names: Sequence[str]
    """The fields of `values` that changed."""


class Spaces:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[str, dict[str, Preferences]] = {}

    async def load(self, platform: str) -> None:
        if platform not in self._known:
            saved = await self._store.run(tables.settings, _scope(platform))
            self._known.setdefault(platform, {key: Preferences.from_json(one) for key, one in saved.items()})

    def rules(self, place: Place) -> Rules:
        known = self._known.get(place.platform, {}) if place.space else {}
        server, channel = (
            known.get(key, Preferences()) for key in (place.space, f"{place.space}/{place.channel}")
        )
        return Rules(server, channel)

    def open_to_dms(self, platform: str) -> list[str]:
        return [key for key, one in self._known.get(platform, {}).items() if one.direct == "yes"]

    def names_roles(self, platform: str, space: str) -> bool:
        own = (one for key, one in self._known.get(platform, {}).items() if key.partition("/")[0] == space)
        return any(one.roles or one.moderators for one in own)

    async def change(self, place: Place, change: Change) -> None:
        key = f"{place.space}/{change.channel}" if change.channel else place.space
        saved = await self._store.run(_save, place, key, change)
        self._known.setdefault(place.platform, {})[key] = saved

    async def history(self, place: Place) -> list[Change]:
        """The newest first."""
        saved = (await self._store.run(tables.settings, _history(place))).get("changes", ())
        return [Change(**one | {"values": Preferences.from_json(one["values"])}) for one in reversed(saved)]

    async def first_meeting(self, place: Place) -> bool:
        """True once for each server."""
        return await self._store.run(_meet, _history(place))


def _scope(platform: str) -> str:
    return f"preferences:{platform}"


def _history(place: Place) -> str:
    return f"history:{place.platform}:{place.space}"


def _save(db: Database, place: Place, key: str, change: Change) -> Preferences:
    """One database job, so that two admins who change different things both have their way."""
    changed = {name: value for name, value in asdict(change.values).items() if name in change.names}
    saved = (tables.setting(db, _scope(place.platform), key) or {}) | changed
    tables.set_setting(db, _scope(place.platform), key, saved)
    earlier = tables.setting(db, _history(place), "changes") or []
    tables.set_setting(
        db, _history(place), "changes", [*earlier, asdict(change) | {"values": changed}][-_KEPT_CHANGES:]
    )
    return Preferences.from_json(saved)


def _meet(db: Database, scope: str) -> bool:
    first = "welcomed" not in tables.settings(db, scope)
    tables.set_setting(db, scope, "welcomed", True)
    return first
