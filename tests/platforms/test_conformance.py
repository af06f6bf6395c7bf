"""The conformance test passes a correct platform, and each of its checks catches a faulty one."""

import re
import time
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import count
from types import SimpleNamespace

import pytest

from panelist.events import Person, Place, Said
from panelist.output import Output
from panelist.platforms.kit import Delivery, Opened, split
from panelist.platforms.terminal.platform import Terminal
from panelist.platforms.terminal.screen import Screen
from panelist.testing import PLATFORM_CHECKS, FakeClock, ShownMessage, check_platform
from panelist.testing.chat import MemoryChat

MAYA = Person("1", "Maya")
CHANNEL = Place("wall", "", "general")


@dataclass
class Note:
    text: str
    buttons: tuple
    mark: tuple | None
    at: float
    picture: bytes = b""


class Wall:
    """A small chat service, which is also the test's reader."""

    person = MAYA.id

    def __init__(self):
        self.threads, self.pinged, self._ids = defaultdict(dict), [], count()

    def write(self, thread, text, buttons=(), mark=None, over=None):
        assert len(text) <= 3000
        self.pinged += [text] * ("@everyone" in text)
        key = over or str(next(self._ids))
        picture = self.threads[thread][over].picture if over in self.threads[thread] else b""
        self.threads[thread][key] = Note(text, tuple(b.label for b in buttons), mark, time.time(), picture)
        return key

    async def messages(self, place):
        return [ShownMessage(key, n.text, n.buttons) for key, n in self.threads[place.thread].items()]

    async def pings(self):
        return list(self.pinged)

    async def pictures(self, place):
        return [note.picture for note in self.threads[place.thread].values() if note.picture]

    async def inbox(self):
        return await self.messages(replace(CHANNEL, thread=f"dm/{self.person}"))

    async def say(self, place, text):
        self.write(place.thread, text)

    async def delete(self, place, message):
        del self.threads[place.thread][message.id]


def quiet(text):
    return text.replace("@", "@\u200b")


class WallParts:
    def __init__(self, wall, place, post):
        self.wall, self.thread, self.post = wall, place.thread, post
        self.notes, self.texts = wall.threads[place.thread], split(quiet(post.text), 3000)
        self.key, self.count, self.live = post.key, len(self.texts), post.live

    async def find(self):
        return [(n.mark[1], key) for key, n in self.notes.items() if n.mark and n.mark[0] == self.key]

    async def create(self, number, over=None):
        buttons = self.post.buttons * (number == self.count - 1)
        key = self.wall.write(self.thread, self.texts[number], buttons, (self.key, number), over)
        if self.post.picture and number == 0:
            self.notes[key].picture = self.post.picture.data
        return key

    async def edit(self, number, message):
        return message in self.notes and bool(await self.create(number, message))

    async def delete(self, message):
        self.notes.pop(message, None)


class Minimal(Output):
    name = "wall"
    parts = WallParts

    def __init__(self, wall):
        self.wall, self.delivery = wall, Delivery()

    async def open(self, place, card, *, again):
        earlier = [key for key, note in self.wall.threads[""].items() if note.mark == (card.session, 0)]
        key = (
            earlier[0] if again and earlier else self.wall.write("", quiet(card.topic), (), (card.session, 0))
        )
        return Opened(replace(place, thread=key), key)

    async def show(self, place, receipt, card):
        self.wall.write(
            "",
            quiet(f"{card.topic} {card.activity} {card.outcome}"),
            card.buttons,
            (card.session, 0),
            receipt,
        )

    async def send(self, place, post, *, again):
        return await self.delivery.send(self.parts(self.wall, place, post), again=again)


class Correct(Minimal):
    async def revise(self, place, post, receipt):
        return await self.delivery.revise(self.parts(self.wall, place, post), receipt)

    async def retract(self, place, post, receipt):
        await self.delivery.retract(self.parts(self.wall, place, post), receipt)

    async def alert(self, place, person, post, *, openly):
        await Minimal.send(self, replace(place, thread=f"dm/{person}"), post, again=True)

    async def history(self, place, since):
        notes = self.wall.threads[place.thread].items()
        return [Said(key, place, MAYA, n.text) for key, n in notes if not n.mark and n.at >= since]


def faulty(**verbs):
    return type("Faulty", (Correct,), verbs)


def faulty_parts(**verbs):
    return faulty(parts=type("FaultyParts", (WallParts,), verbs))


def sends(change):
    return faulty(send=lambda self, place, post, again: Correct.send(self, place, change(post), again=again))


async def nothing(*_):
    return []


async def finds_by_text(self):
    return [(self.texts.index(n.text), key) for key, n in self.notes.items() if n.text in self.texts]


async def posts_on_top(self, place, post, *, again):
    receipt = await Correct.send(self, place, post, again=again)
    self.wall.threads[place.thread] = dict(reversed(self.wall.threads[place.thread].items()))
    return receipt


async def keeps_buttons(self, number, message):
    self.notes[message].text = self.texts[number]
    return True


async def ignores_deletion(self, number, message):
    return await WallParts.edit(self, number, message) or True


async def edits_unescaped(self, number, message):
    return bool(self.wall.write(self.thread, self.post.text, over=message))


async def reposts(self, place, post, receipt):
    await self.retract(place, post, receipt)
    return await self.send(place, post, again=False)


async def loses_picture(self, number, message):
    self.notes[message].picture = b""
    return await WallParts.edit(self, number, message)


async def alerts_in_public(self, place, person, post, *, openly):
    await Correct.alert(self, place, person, post, openly=openly)
    await self.send(place, post, again=True)


async def newest_first(self, place, since):
    return (await Correct.history(self, place, since))[::-1]


async def hears_itself(self, place, since):
    return [Said(key, place, MAYA, note.text) for key, note in self.wall.threads[place.thread].items()]


FAULTS = [
    ("open once", faulty(open=lambda self, place, card, again: Correct.open(self, place, card, again=False))),
    ("card", faulty(show=nothing)),
    ("outcome", faulty(show=lambda s, at, ids, card: Correct.show(s, at, ids, replace(card, outcome="")))),
    ("picture", sends(lambda post: replace(post, picture=None))),
    ("picture", faulty_parts(edit=loses_picture)),
    ("alert", faulty_parts(find=nothing)),
    ("alert", faulty(alert=alerts_in_public)),
    ("send once", faulty_parts(find=nothing)),
    ("send again", faulty_parts(find=finds_by_text)),
    ("long text", sends(lambda post: replace(post, text=post.text[:3000]))),
    ("order", faulty(send=posts_on_top)),
    ("many buttons", sends(lambda post: replace(post, buttons=post.buttons[:5]))),
    ("no pings", faulty_parts(edit=edits_unescaped)),
    ("revise", faulty_parts(delete=nothing)),
    ("retract", faulty(retract=lambda self, at, post, ids: Correct.revise(self, at, post, ids))),
    (
        "live size",
        faulty(revise=lambda s, at, post, ids: Correct.revise(s, at, replace(post, live=False), ids)),
    ),
    ("live size", faulty(revise=reposts)),
    ("live buttons", faulty_parts(edit=keeps_buttons)),
    ("live repeat", faulty_parts(find=nothing)),
    ("live resend", sends(lambda post: replace(post, live=False))),
    ("live deleted", faulty_parts(edit=ignores_deletion)),
    ("history", faulty(history=newest_first)),
    ("history", faulty(history=hears_itself)),
    ("history since", faulty(history=lambda self, place, since: Correct.history(self, place, 0))),
]


async def run(kind, **how):
    wall = Wall()
    return await check_platform(kind(wall), CHANNEL, wall, **how)


async def test_a_platform_built_on_the_kit_passes_every_check():
    assert await run(Correct) == list(PLATFORM_CHECKS)


@pytest.mark.parametrize(("check", "kind"), FAULTS)
async def test_a_faulty_platform_fails_the_check_for_its_fault(check, kind):
    with pytest.raises(AssertionError, match=f"contract:\n{check}: .*(should|left)"):
        await run(kind, checks=[check])


def test_every_check_has_a_fault_that_it_catches():
    assert {check for check, _ in FAULTS} == set(PLATFORM_CHECKS)


async def test_all_failures_are_reported_together():
    with pytest.raises(AssertionError, match=r"(?s)send once: .*repeated.*live repeat: "):
        await run(faulty_parts(find=nothing))


async def test_checks_of_verbs_that_a_platform_lacks_are_left_out_of_the_result():
    assert await run(Minimal) == [*PLATFORM_CHECKS[: PLATFORM_CHECKS.index("revise")], "picture"]


async def test_checks_that_a_reader_cannot_judge_are_left_out_of_the_result():
    wall = Wall()
    reader = SimpleNamespace(messages=wall.messages, pings=wall.pings, say=wall.say, delete=wall.delete)
    ran = await check_platform(Correct(wall), CHANNEL, reader)
    assert set(PLATFORM_CHECKS) - set(ran) == {"picture", "alert"}


async def test_a_misspelt_check_is_refused():
    with pytest.raises(ValueError, match='no check "lve size"'):
        await run(Correct, checks=["lve size"])


class MemoryReader:
    person = MAYA.id

    def __init__(self, chat):
        self.chat = chat

    async def messages(self, place):
        cards = [
            (key, f"{c[-1].topic} {c[-1].activity} {c[-1].outcome}", c[-1].buttons)
            for key, c in self.chat.cards.items()
        ]
        posts = [(post.key, post.text, post.buttons) for post in self.chat.posts[place.thread]]
        shown = posts if place.thread else cards
        return [ShownMessage(key, text, tuple(b.label for b in buttons)) for key, text, buttons in shown]

    async def pings(self):
        return []  # It has nobody to notify.

    async def pictures(self, place):
        return [post.picture.data for post in self.chat.posts[place.thread] if post.picture]

    async def inbox(self):
        return [ShownMessage(post.key, post.text) for _, post, _ in self.chat.alerts]

    async def say(self, place, text):
        self.chat.said[place.thread].append(Said(text, place, MAYA, text))
        self.chat.said_at[text] = time.time()

    async def delete(self, place, message):
        self.chat.posts[place.thread] = [p for p in self.chat.posts[place.thread] if p.key != message.id]


async def test_memory_chat_passes_every_check_that_it_is_meant_to():
    """It has nobody to ping, and it keeps a closed prompt's buttons so that a test can press one too late."""
    chat, checks = MemoryChat(), [name for name in PLATFORM_CHECKS if name not in ("no pings", "revise")]
    assert await check_platform(chat, Place("memory", "", "c"), MemoryReader(chat), checks=checks) == checks


class TerminalReader:
    """Takes each paragraph that was printed for a message, with the numbered buttons that follow it."""

    def __init__(self, capsys):
        self._capsys, self._printed = capsys, ""

    async def messages(self, place):
        self._printed += self._capsys.readouterr().err
        found = re.findall(r"((?:.+\n)+)\n((?:  /\d+  .*\n)*)", self._printed)
        return [
            ShownMessage(str(n), text, tuple(re.findall(r"/\d+  (.*)", buttons)))
            for n, (text, buttons) in enumerate(found)
        ]


async def test_the_terminal_passes_the_checks_that_need_nothing_unprinted(capsys):
    checks = ["open once", "send once", "send again", "long text", "order", "many buttons"]
    terminal = Terminal(Screen(reserved=True), FakeClock(), attended=True)
    place = Place("terminal", "", "terminal", "t")
    assert await check_platform(terminal, place, TerminalReader(capsys), checks=checks) == checks
