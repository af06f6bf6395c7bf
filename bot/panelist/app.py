"""One running Panelist: its settings, plugins, archive, models and sessions, wired together."""

import asyncio
import logging
from typing import Self

from panelist.archive import retention
from panelist.archive.record import Record
from panelist.clock import Clock
from panelist.config import Config
from panelist.errors import PanelistError, UsageError
from panelist.models import Models
from panelist.output import Output
from panelist.personas.roster import Roster
from panelist.registry import Registry
from panelist.routing.router import Router
from panelist.sessions.budget import Budget
from panelist.sessions.manager import Manager
from panelist_storage import tables
from panelist_storage.database import StorageError
from panelist_storage.store import Store

log = logging.getLogger(__name__)


class Panelist:
    """Make it inside the event loop, and use it with `async with`. Leaving keeps open sessions for later."""

    def __init__(
        self,
        config: Config,
        *,
        models: Models | None = None,
        registry: Registry | None = None,
        clock: Clock | None = None,
        store: Store | None = None,
    ) -> None:
        if models is None:
            from panelist.models.pool import ModelPool

            models = ModelPool(config)
        self.config = config
        self.models = models
        self.clock = clock or Clock()
        self.registry = registry or Registry(config.home / "plugins")
        self.store = store or Store(config.archive)
        self.roster = Roster(config.home, self.registry.personas, self.registry.panels, self.store)
        self.budget = Budget(config.caps, self.store, self.clock)
        self.manager = Manager(self)
        self.router = Router(self)

    async def __aenter__(self) -> Self:
        self.manager.spawn(self._expire_hourly())
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.manager.close()
        await self.models.close()
        await self.store.close()

    async def attach(self, platform: Output) -> None:
        """Start posting through a platform, and carry on its open sessions in the background.

        Attach again after losing events, to have the open sessions' threads read for what was missed.
        """
        await self.manager.attach(platform)

    async def record(self, session: str) -> Record:
        if saved := await self.store.run(tables.load, session):
            return Record(saved)
        raise UsageError(f'There is no session "{session}".')

    async def _expire_hourly(self) -> None:
        while True:
            try:
                await retention.expire(self)
            except (PanelistError, StorageError) as error:
                log.warning("Old sessions were not erased: %s", error)
            due = asyncio.Event()
            self.clock.call_at(self.clock.now() + 3600, due.set)
            await due.wait()
