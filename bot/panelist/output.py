"""What sessions ask of a platform: to draw, and to read a thread back.

An output raises `PlatformError` for a fault that may pass and `PlaceGone` for one that will not. For one
session, the core calls `open` and then `send` one post at a time, in order.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from panelist.events import Person, Place, Said
from panelist.views import Card, Post, Preview, Reply


@dataclass(frozen=True)
class Opened:
    """A session's home: its thread, the receipt for its card, and a link to it."""

    place: Place
    card: str
    url: str = ""
    private: bool = False
    """Fewer people can read the thread than its channel, so its ideas are not recalled outside it."""


class Output(ABC):
    name: str
    attended: bool = True
    """Whether anyone can answer. If not, every wait for people is skipped."""
    resumes: bool = True
    """Whether attaching it carries on all of its open sessions. A terminal resumes one, when asked."""
    local: bool = False
    """Its one person is the operator, so access rules and limits on open sessions do not apply."""
    slash: str = "/panel"
    """The command that starts a session, as help should name it."""
    card_interval: float = 2.0
    """The least number of seconds between two edits of one card."""
    picks: bool = False
    """Whether its forms can hold a `Pick`. If not, people type ids."""
    emoji_form: str = ""
    """How a server's own emoji is written, if there are any: "<:name:id>" or ":name:"."""
    attaches: bool = False
    """Whether it shows a post's `file`. If not, a long piece is posted whole."""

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

    async def beside(self, said: Said) -> Opened | None:
        """Where one persona's answer to this message goes, with no card. Nothing is posted yet.

        The place's thread is the message's own id for an answer under it, or the channel again for one in the
        channel. With None, the question gets a card and a thread, as any session does.
        """
        return None

    def preview(self, place: Place, preview: Preview) -> None:  # noqa: B027
        """Show a reply as it is written, if the platform can. Called many times a second, so only take note."""

    async def revise(self, place: Place, post: Post, receipt: str) -> str | None:  # noqa: B027
        """Redraw a post in place, if the platform can. Give a new receipt if the old one no longer fits.

        A live post may have grown or shrunk by whole messages. The core may ask twice for one change.
        """

    @property
    def revises(self) -> bool:
        """Whether `revise` does anything. If not, a live post is sent afresh at each change."""
        return type(self).revise is not Output.revise

    async def retract(self, place: Place, post: Post, receipt: str) -> None:  # noqa: B027
        """Take a post down, every part of it, if the platform can."""

    async def alert(self, place: Place, person: str, post: Post, *, openly: bool) -> None:  # noqa: B027
        """Tell one person, by their id, of something in the thread at `place`, so that they are notified.

        Nobody else may see it. Only with `openly`, and only if there is no private way to reach them, mention
        them in the thread instead. Someone who cannot be reached is no error. The core may ask twice.
        """

    async def history(self, place: Place, since: float) -> Sequence[Said]:
        """People's messages in a thread since a time, oldest first."""
        return ()

    async def answer(self, said: Said, reply: Reply) -> None:  # noqa: B027
        """Show the reply to a message from `history` that has only now been dealt with."""

    async def member(self, place: Place, person: str) -> Person | None:
        """The person with this id as they are now, if they belong to the space and can see any channel named."""
        return None

    @property
    def knows_members(self) -> bool:
        return type(self).member is not Output.member

    async def names(self, space: str, ids: Sequence[str]) -> Mapping[str, str]:
        """The names of those of a space's channels, roles and people that it can find, as in "#general"."""
        return {}

    async def can_read(self, person: Person, place: Place) -> bool:
        """Whether the person could read that thread in the chat itself."""
        return False
