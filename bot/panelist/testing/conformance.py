"""Check a platform against the contract in `panelist.output`, by what its threads really show.

Each check opens a session of its own and writes numbered words, such as "k3fa9c1w0007". It then looks for
only those words, so a platform is free in how it formats, labels and splits a post.
"""

import asyncio
import base64
import re
import secrets
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, runtime_checkable

from panelist.events import Place
from panelist.output import Opened, Output
from panelist.views import Button, Card, File, Post, Speaker

_LONG = 1_200
"""Words in a long post: about 16,000 characters."""
_PERSONA = Speaker("ada", "Ada")
_MENTIONS = "@everyone @here @channel <!channel> <!here> <@U0123> <@123> <@&123>"
_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg=="
"""A PNG of one grey pixel."""


@dataclass(frozen=True)
class ShownMessage:
    """A message as people now see it."""

    id: str
    text: str
    buttons: tuple[str, ...] = ()
    """Their labels, in order."""


class ThreadReader(Protocol):
    """The test's own access to the chat. It should not go through the platform.

    More checks run if it is also a `PictureReader` or an `InboxReader`.
    """

    async def messages(self, place: Place) -> Sequence[ShownMessage]:
        """Those in a thread or, with no thread in `place`, in the channel itself. Oldest first."""

    async def pings(self) -> Sequence[object]:
        """Whatever the bot has sent that could notify someone."""

    async def say(self, place: Place, text: str) -> None:
        """Write there as a person."""

    async def delete(self, place: Place, message: ShownMessage) -> None:
        """Delete one of the bot's messages, as a moderator would."""


@runtime_checkable
class PictureReader(Protocol):
    async def pictures(self, place: Place) -> Sequence[bytes]:
        """Every picture that the thread shows."""


@runtime_checkable
class InboxReader(Protocol):
    person: str
    """The id of someone who takes direct messages."""

    async def inbox(self) -> Sequence[ShownMessage]:
        """What the bot has sent to that person alone."""


class _Session:
    """One check's card and thread."""

    opened: Opened

    def __init__(self, platform: Output, start: Place, reader: ThreadReader, tick: float) -> None:
        self.platform, self.start, self.reader, self.tick = platform, start, reader, tick
        self._tag, self._count = f"k{secrets.token_hex(3)}", 0
        self.card = Card(self._tag, "Test", self.words(1), "Host", (), "running", "", "", None, "")
        self.card = replace(self.card, created=time.time())

    @property
    def place(self) -> Place:
        return self.opened.place

    def words(self, count: int) -> str:
        """Words that have not been used yet, twenty to a paragraph."""
        first, self._count = self._count, self._count + count
        gaps = ("\n\n" if n % 20 == 19 else " " for n in range(count))
        return "".join(f"{self._tag}w{n:04d}{gap}" for n, gap in enumerate(gaps, first)).strip()

    def post(self, words: int, **fields: Any) -> Post:
        return Post(f"{self._tag}-{self._count}", self.words(words), created=time.time(), **fields)

    async def send(self, post: Post, *, again: bool = False) -> str:
        return await self.platform.send(self.place, post, again=again)

    async def revise(self, post: Post, receipt: str) -> str:
        return await self.platform.revise(self.place, post, receipt) or receipt

    async def posted(self) -> list[ShownMessage]:
        """The thread's messages that hold this check's words, apart from the card."""
        messages = await self.reader.messages(self.place)
        return [m for m in messages if self._tag + "w" in m.text and self.card.topic not in m.text]

    async def cards(self) -> list[ShownMessage]:
        seen = [m for place in {self.start, self.place} for m in await self.reader.messages(place)]
        return list({m.id: m for m in seen if self.card.topic in m.text}.values())

    async def expect(self, when: str, *posts: Post) -> None:
        """The thread shows these posts' words and buttons, once each and in order, and no others."""
        messages = await self.posted()
        shown, wanted = self.words_in(m.text for m in messages), self.words_in(p.text for p in posts)
        _require(
            shown == wanted,
            f"{when}, the thread should show {len(wanted)} words in order, but it shows {len(shown)}, "
            f"with {len(set(wanted) - set(shown))} missing, {len(set(shown) - set(wanted))} that should "
            f"be gone and {len(shown) - len(set(shown))} repeated",
        )
        buttons = [label for message in messages for label in message.buttons]
        labels = [button.label for post in posts for button in post.buttons]
        _require(buttons == labels, f"{when}, the buttons should be {labels}, but they are {buttons}")

    def words_in(self, texts: Iterable[str]) -> list[str]:
        return re.findall(rf"{self._tag}w\d+", "\n".join(texts))


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise AssertionError(problem)


def _has(platform: Output, verb: str) -> bool:
    return getattr(type(platform), verb) is not getattr(Output, verb)


def _buttons(*labels: str) -> tuple[Button, ...]:
    return tuple(Button(label, "test", str(n)) for n, label in enumerate(labels))


async def _open_once(s: _Session) -> None:
    again = await s.platform.open(s.start, s.card, again=True)
    _require(len(cards := await s.cards()) == 1, f"opening with `again` left {len(cards)} cards")
    _require(again == s.opened, f"opening with `again` gave {again}, not {s.opened}")


async def _card(s: _Session) -> None:
    for activity, labels in ((s.words(1), ("Pause", "Stop")), (s.words(1), ("Export",))):
        await s.platform.show(
            s.place, s.opened.card, replace(s.card, activity=activity, buttons=_buttons(*labels))
        )
        shown = [(activity in card.text, card.buttons) for card in await s.cards()]
        _require(
            shown == [(True, labels)], "`show` should redraw the one card, with its activity and buttons"
        )


async def _outcome(s: _Session) -> None:
    await s.platform.show(s.place, s.opened.card, replace(s.card, outcome=(outcome := s.words(1))))
    _require([outcome in card.text for card in await s.cards()] == [True], "the card should show its outcome")


async def _send_once(s: _Session) -> None:
    posts = (s.post(3), s.post(3, speaker=_PERSONA), s.post(_LONG), s.post(_LONG, speaker=_PERSONA))
    for post in posts:
        await s.send(post)
        await s.send(post, again=True)
    await s.expect("after sending each post a second time with `again`", *posts)


async def _send_again(s: _Session) -> None:
    first = s.post(3, speaker=_PERSONA)
    twin = replace(first, key=f"{first.key}b")
    await s.send(first)
    await s.send(twin, again=True)
    await s.expect("after `again` for a post that never arrived, with the same words as another", first, twin)


async def _long_text(s: _Session) -> None:
    posts = (s.post(_LONG, speaker=_PERSONA), s.post(_LONG, buttons=_buttons("Vote")))
    for post in posts:
        await s.send(post)
    await s.expect("after two long posts", *posts)


async def _order(s: _Session) -> None:
    posts = [s.post(2, speaker=_PERSONA if n % 2 else None) for n in range(6)]
    for post in posts:
        await s.send(post)
    await s.expect("after six posts", *posts)


async def _many_buttons(s: _Session) -> None:
    await s.send(post := s.post(2, buttons=_buttons(*["More", "Vote", "More"] * 4)))
    await s.expect("after a post with twelve buttons", post)


async def _no_pings(s: _Session) -> None:
    before, loud = len(await s.reader.pings()), Speaker("loud", _MENTIONS)
    card = replace(s.card, session=f"{s.card.session}b", topic=_MENTIONS, host=_MENTIONS, panel=(loud,))
    await s.platform.show(
        s.place, s.opened.card, replace(card, session=s.card.session, activity=_MENTIONS, outcome=_MENTIONS)
    )
    await s.platform.open(s.start, card, again=False)
    for speaker in (loud, None):
        post = replace(s.post(1, speaker=speaker), text=_MENTIONS)
        await s.revise(replace(post, text=f"Now {_MENTIONS}"), await s.send(post))
    pings = (await s.reader.pings())[before:]
    _require(not pings, f"mentions should stay text, but these could notify someone: {pings}")


async def _revise(s: _Session) -> None:
    post, after = s.post(_LONG, buttons=_buttons("Vote")), s.post(2)
    receipt = await s.send(post)
    await s.send(after)
    await s.revise(post := replace(post, text=s.words(2), buttons=()), receipt)
    await s.expect("after a long post was revised to a short one with no buttons", post, after)


async def _retract(s: _Session) -> None:
    before, post, after = s.post(2), s.post(_LONG), s.post(2)
    _, receipt, _ = [await s.send(each) for each in (before, post, after)]
    for _ in range(2):
        await s.platform.retract(s.place, post, receipt)
        await s.expect("after a long post was retracted", before, after)


async def _live_size(s: _Session) -> None:
    receipt = await s.send(post := s.post(2, live=True))
    for words in (3, _LONG // 2, _LONG, _LONG // 2, 2):
        before = await s.posted()
        receipt = await s.revise(post := replace(post, text=s.words(words)), receipt)
        await s.expect(f"after a live post changed to {words} words", post)
        after = await s.posted()
        _require(
            after[0].id == before[0].id or len(after) > len(before),
            "a live post should stay where it is, unless it needs another message",
        )


async def _live_buttons(s: _Session) -> None:
    receipt = await s.send(post := s.post(2, live=True, buttons=_buttons("Add")))
    for words, labels in ((2, ("Vote", "Add")), (_LONG, ("Vote",)), (2, ("More",)), (2, ())):
        receipt = await s.revise(
            post := replace(post, text=s.words(words), buttons=_buttons(*labels)), receipt
        )
        await s.expect("after a live post's buttons changed", post)


async def _live_repeat(s: _Session) -> None:
    receipt = await s.send(post := s.post(2, live=True))
    long, short = replace(post, text=s.words(_LONG)), replace(post, text=s.words(2))
    # The first receipt every time, as if the core had died before it saved another.
    for revision in (long, long, short):
        await s.revise(revision, receipt)
        await s.expect("after a live post was revised with an out-of-date receipt", revision)


async def _live_resend(s: _Session) -> None:
    await s.send(post := s.post(_LONG, live=True))
    await s.send(post := replace(post, text=s.words(2)), again=True)
    await s.expect("after `again` for a live post that had changed meanwhile", post)


async def _live_deleted(s: _Session) -> None:
    receipt = await s.send(post := s.post(2, live=True))
    for words in (2, _LONG, _LONG):
        await s.reader.delete(s.place, (await s.posted())[0])
        receipt = await s.revise(post := replace(post, text=s.words(words)), receipt)
        await s.expect("after a live post's first message was deleted, and the post revised", post)


async def _picture(s: _Session) -> None:
    picture, reader = File("chart.png", base64.b64decode(_PIXEL)), s.reader
    assert isinstance(reader, PictureReader)

    async def expect(when: str, *posts: Post) -> None:
        await s.expect(when, *posts)
        shown = list(await reader.pictures(s.place))
        wanted = [picture.data] * len(posts)
        _require(shown == wanted, f"{when}, there should be {len(wanted)} pictures, not {len(shown)}")

    await s.send(post := s.post(_LONG, picture=picture))
    receipt = await s.send(post, again=True)
    await expect("after a post with a picture was sent a second time with `again`", post)
    if s.platform.revises:
        receipt = await s.revise(post := replace(post, text=s.words(2), picture=None), receipt)
        await expect("after that post was revised", post)
    if _has(s.platform, "retract"):
        await s.platform.retract(s.place, post, receipt)
        await expect("after that post was retracted")


async def _alert(s: _Session) -> None:
    reader = s.reader
    assert isinstance(reader, InboxReader)
    before, first, second = len(await s.reader.pings()), s.post(2), s.post(2)
    first = replace(first, text=f"{first.text} {_MENTIONS}")
    for post, openly in ((first, False), (first, False), (second, True), (second, True)):
        await s.platform.alert(s.place, reader.person, post, openly=openly)
    got = s.words_in(message.text for message in await reader.inbox())
    _require(got == s.words_in((first.text, second.text)), f"each alert should arrive once, not as {got}")
    await s.expect("after alerts to someone who takes direct messages")
    _require(not (await s.reader.pings())[before:], "mentions in an alert should stay text")


async def _history(s: _Session) -> None:
    await s.reader.say(s.place, first := s.words(1))
    await s.send(s.post(1))
    await s.send(s.post(1, speaker=_PERSONA))
    await s.reader.say(s.place, second := s.words(1))
    heard = s.words_in(said.text for said in await s.platform.history(s.place, 0))
    _require(heard == [first, second], f"`history` should give what people said, oldest first, not {heard}")


async def _history_since(s: _Session) -> None:
    await s.reader.say(s.place, s.words(1))
    await asyncio.sleep(s.tick)
    since = time.time()
    await asyncio.sleep(s.tick)
    await s.reader.say(s.place, later := s.words(1))
    heard = s.words_in(said.text for said in await s.platform.history(s.place, since))
    _require(heard == [later], f"`history` should give only what was said since the time, not {heard}")


# Each with the verb that it tests.
_CHECKS: dict[str, tuple[str, Callable[[_Session], Awaitable[None]]]] = {
    "open once": ("open", _open_once),
    "card": ("show", _card),
    "outcome": ("show", _outcome),
    "send once": ("send", _send_once),
    "send again": ("send", _send_again),
    "long text": ("send", _long_text),
    "order": ("send", _order),
    "many buttons": ("send", _many_buttons),
    "no pings": ("send", _no_pings),
    "revise": ("revise", _revise),
    "retract": ("retract", _retract),
    "live size": ("revise", _live_size),
    "live buttons": ("revise", _live_buttons),
    "live repeat": ("revise", _live_repeat),
    "live resend": ("revise", _live_resend),
    "live deleted": ("revise", _live_deleted),
    "picture": ("send", _picture),
    "alert": ("alert", _alert),
    "history": ("history", _history),
    "history since": ("history", _history_since),
}
_READERS: dict[str, type] = {"picture": PictureReader, "alert": InboxReader}
PLATFORM_CHECKS = tuple(_CHECKS)


async def check_platform(
    platform: Output,
    place: Place,
    reader: ThreadReader,
    *,
    checks: Iterable[str] = PLATFORM_CHECKS,
    tick: float = 0.02,
) -> list[str]:
    """Run the checks on a connected platform, starting each one's session in `place`.

    Returns the names of those that ran: one for a verb that the platform does not override is skipped,
    and so is one that the reader cannot judge.
    Raises an `AssertionError` that names every failure. `tick` is the precision of the chat's clock, in seconds.
    """
    ran, failures = [], []
    for name in checks:
        if name not in _CHECKS:
            raise ValueError(f'There is no check "{name}"; choose from {", ".join(_CHECKS)}.')
        verb, check = _CHECKS[name]
        if not (_has(platform, verb) and isinstance(reader, _READERS.get(name, object))):
            continue
        ran.append(name)
        session = _Session(platform, place, reader, tick)
        try:
            session.opened = await platform.open(place, session.card, again=False)
            await check(session)
        except AssertionError as failure:
            failures.append(f"{name}: {failure}.")
        except Exception as error:
            error.add_note("\n".join([f'Raised in the check "{name}".', *failures]))
            raise
    _require(not failures, "\n".join([f"{platform.name} breaks the platform contract:", *failures]))
    return ran
