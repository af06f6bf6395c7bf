"""The seam between the core and a place where people talk.

A platform only translates and draws. It turns what happens into `panelist.events`, hands them to the
router, and shows the reply. It raises `PlatformError` for a fault that may pass and `PlaceGone` for one
that will not. For one session, the core calls `open` and then `send` one post at a time, in order.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from panelist.config import Config
from panelist.events import Person, Place, Said
from panelist.views import Card, Post, Preview, Reply

if TYPE_CHECKING:
    from panelist.app import Panelist


@dataclass(frozen=True)
class Opened:
    """A session's home: its thread, the receipt for its card, and a link to it."""

    place: Place
    card: str
    url: str = ""
    private: bool = False
    """Fewer people can read the thread than its channel, so its ideas are not recalled outside it."""


class Platform(ABC):
    name: str
    attended: bool = True
    """Whether anyone can answer. If not, every wait for people is skipped."""
    resumes: bool = True
    """Whether attaching it carries on all of its open sessions. A terminal resumes one, when asked."""
    slash: str = "/panel"
    """The command that starts a session, as help should name it."""
    card_interval: float = 2.0
    """The least number of seconds between two edits of one card."""

    @abstractmethod
    async def run(self, app: "Panelist") -> None:
        """Connect, call `await app.attach(self)` once able to post, and feed `app.router` until cancelled."""

    @abstractmethod
    async def open(self, place: Place, card: Card, *, again: bool) -> Opened:
        """Post the card, and open a thread on it unless `place` is one already.

        With `again`, an earlier attempt may have got some of the way: look before posting.
        """

    @abstractmethod
    async def send(self, place: Place, post: Post, *, again: bool) -> str:
        """Post, in as many parts as it takes, and return a receipt.

        With `again`, an earlier attempt may have posted some or all of it: leave exactly one copy.
        """

    @abstractmethod
    async def show(self, place: Place, receipt: str, card: Card) -> None:
        """Redraw the card."""

    def preview(self, place: Place, preview: Preview) -> None:  # noqa: B027
        """Show a reply as it is written, if the platform can. Called many times a second, so only take note."""

    async def revise(self, place: Place, post: Post, receipt: str) -> None:  # noqa: B027
        """Redraw a post in place, if the platform can. It has lost its buttons or some of its words."""

    async def retract(self, place: Place, post: Post, receipt: str) -> None:  # noqa: B027
        """Take a post down, every part of it, if the platform can."""

    async def history(self, place: Place, since: float) -> Sequence[Said]:
        """People's messages in a thread since a time, oldest first."""
        return ()

    async def answer(self, said: Said, reply: Reply) -> None:  # noqa: B027
        """Show the reply to a message from `history` that has only now been dealt with."""

    async def can_read(self, person: Person, place: Place) -> bool:
        """Whether the person could read that thread in the chat itself."""
        return False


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
