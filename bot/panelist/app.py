"""One running Panelist: its settings, plugins, archive, models and sessions, wired together."""

from functools import partial
from typing import Self

from panelist.archive.record import Record
from panelist.clock import Clock
from panelist.commands.command import Context
from panelist.config import Config
from panelist.events import Place
from panelist.files.documents import Readers
from panelist.models import Models
from panelist.output import Output
from panelist.personas.roster import Roster
from panelist.registry import Registry
from panelist.routing.interpreter import Interpreter
from panelist.routing.router import Router
from panelist.sessions.budget import Budget
from panelist.sessions.erasure import Eraser
from panelist.sessions.finder import Finder
from panelist.sessions.listeners import Listeners
from panelist.sessions.manager import Manager
from panelist.sessions.run import Services
from panelist.sessions.scheduler import Scheduler
from panelist.sessions.start import Starter
from panelist.sessions.tasks import Tasks
from panelist.spaces import Spaces
from panelist.toolbox.box import Toolbox
from panelist.web.fetched import Fetch
from panelist.web.reader import Web
from panelist_storage.store import Store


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
        fetch: Fetch | None = None,
    ) -> None:
        if models is None:
            from panelist.models.pool import ModelPool

            models = ModelPool(config)
        self.config, self.models = config, models
        self.clock = clock = clock or Clock()
        self.registry = plugins = registry or Registry(config.home / "plugins")
        self.store = store = store or Store(config.archive)
        self.roster = Roster(
            config.home, plugins.personas, plugins.panels, store, config.tools, self._is_local
        )
        self.spaces = spaces = Spaces(store)
        tasks, budget = Tasks(), Budget(config.caps, store, clock, spaces)
        web = Web(config.links, readers := Readers(), fetch)
        self.toolbox = Toolbox(config, plugins.tools, models, clock)
        services = Services(
            config,
            plugins.methods,
            plugins.personas,
            models,
            store,
            clock,
            budget,
            tasks,
            self.toolbox,
            readers,
            web,
        )
        self._listeners = Listeners(plugins.listeners, store, clock, tasks)
        self._finder = Finder(store, plugins.methods)
        self.manager = Manager(services, self._listeners, plugins.emit if plugins.observers else None)
        self.eraser = Eraser(self.manager, store, clock, config.retention_days)
        starter = Starter(services, self.manager, self._finder, self.roster, spaces)
        self._scheduler = Scheduler(services, self.manager, self._finder, starter)
        context = partial(
            Context,
            config=config,
            methods=plugins.methods,
            commands=plugins.commands,
            exporters=plugins.exporters,
            toolbox=self.toolbox,
            spaces=spaces,
            budget=budget,
            sessions=self.manager,
            finder=self._finder,
            eraser=self.eraser,
            roster=self.roster,
            store=store,
            clock=clock,
            scheduler=self._scheduler,
            models=models,
            readers=readers,
        )
        self.router = Router(context, starter, Interpreter(services))

    async def __aenter__(self) -> Self:
        self.manager.spawn(self.eraser.expire_hourly())
        self._listeners.deliver()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.manager.close()
        await self.toolbox.close()
        await self.models.close()
        await self.store.close()

    async def attach(self, platform: Output) -> None:
        """Start posting through a platform, and carry on its open sessions in the background.

        Attach again after losing events, to have the open sessions' threads read for what was missed.
        """
        await self.spaces.load(platform.name)
        await self.manager.attach(platform, self.router.missed)
        self._scheduler.attach(platform, self.router.refusal)

    async def record(self, session: str) -> Record:
        return await self._finder.record(session)

    def _is_local(self, place: Place) -> bool:
        platform = self.manager.platforms.get(place.platform)
        return bool(platform and platform.local)
