"""The seam between the core and a place where people talk.

A platform only translates and draws. It turns what happens into `panelist.events`, hands them to the
router, and shows the reply. `panelist.output` has the verbs that it draws with.
"""

from abc import abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from panelist.config import Config
from panelist.output import Opened as Opened
from panelist.output import Output

if TYPE_CHECKING:  # The command line lists platforms without loading the core.
    from panelist.archive.record import Record
    from panelist.routing.router import Router


class App(Protocol):
    """What a platform is given of the running `Panelist`."""

    @property
    def config(self) -> Config: ...

    @property
    def router(self) -> "Router": ...

    async def attach(self, platform: Output) -> None: ...

    async def record(self, session: str) -> "Record": ...


class Platform(Output):
    @abstractmethod
    async def run(self, app: App) -> None:
        """Connect, call `await app.attach(self)` once able to post, and feed `app.router` until cancelled."""


@dataclass(frozen=True)
class Check:
    """One line of `panelist doctor`. A failed check's `detail` says how to mend it."""

    ok: bool
    what: str
    detail: str = ""


@dataclass(frozen=True)
class PlatformKind:
    """How `panelist serve`, `setup` and `doctor` find a platform."""

    name: str
    needs: str
    """What to set to turn it on, such as "DISCORD_TOKEN"."""
    create: Callable[[Config], Platform | None]
    """Gives None when the platform is not configured."""
    setup: Callable[[Config], Awaitable[str]] | None = None
    """The steps to install the bot, as text."""
    doctor: Callable[[Config, str, bool], Awaitable[Sequence[Check]]] | None = None
    """Given a channel (or "") and whether to post a test message there. Empty when not configured."""
