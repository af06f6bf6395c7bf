"""What people do while a session waits for them.

To add a kind of act, write one function under `@act`. Words that go through `contribute` are checked for loss,
doubles and leaks. If the bot answers the act with a message that is no session's post, add it to `checks.REPLIES`.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from random import Random
from typing import NamedTuple

from evidence import FLOOD, Contribution, Evidence

from panelist import limits
from panelist.state import Wait, WaitKind
from panelist_storage.rows import SessionRow

_serial = count()


@dataclass
class Moment:
    """A session that is waiting, and that will go on waiting until every act is over."""

    evidence: Evidence
    row: SessionRow
    wait: Wait

    @property
    def has_board(self) -> bool:
        return self.row.method == "brainstorm" and self.wait.kind is WaitKind.VOTE

    def words(self) -> str:
        return f"Contribution {self.row.id} {next(_serial)} of many"

    async def say(self, text: str, *, guest: bool = False) -> None:
        await self.evidence.sides[self.row.platform].say(self.row, text, guest=guest)

    async def contribute(self, command: str = "") -> None:
        self.evidence.contributions.append(Contribution(self.row.id, words := self.words(), time.monotonic()))
        await self.say(f"{command} {words}".strip())


class Act(NamedTuple):
    run: Callable[[Moment], Awaitable[None]]
    chance: float
    when: Callable[[Moment], object]


ACTS: list[Act] = []


def act(chance: float, when: Callable[[Moment], object] = lambda _: True) -> Callable[..., None]:
    return lambda run: ACTS.append(Act(run, chance, when))


async def take_part(moment: Moment, random: Random) -> None:
    """Acts go in the order of this file. A remark is last, since it ends a wait for one."""
    for one in ACTS:
        if one.when(moment) and random.random() < one.chance:
            moment.evidence.done[one.run.__name__.replace("_", " ")] += 1
            await one.run(moment)


@act(1, lambda moment: moment.wait.kind is WaitKind.COLLECT and not moment.wait.turns)
async def private_entries(moment: Moment) -> None:
    evidence, words = moment.evidence, moment.words()
    side = evidence.sides[moment.row.platform]
    # A form can fail, or find the bot dead. The person sees that, so only a confirmed entry counts.
    with suppress(Exception):
        if await asyncio.wait_for(side.enter(moment.row, moment.wait.button, words), 3):
            evidence.contributions.append(Contribution(moment.row.id, words, 0.0))
    if moment.wait.among is not None:
        return  # The wait ends with this entry, which is then published.
    await moment.say("Chair, what do you expect of this?")
    await asyncio.sleep(1.5)
    shown = [*(text for _, text in side.posts(moment.row)), *evidence.prompts]
    if leaks := [text for text in shown if words in text]:
        print(f"Leaked, in {moment.row.id}: {leaks[0][:200]!r}")
    evidence.seen["sealed entries leaked"] += bool(leaks)


@act(0.8, lambda moment: moment.has_board)
async def late_ideas(moment: Moment) -> None:
    await moment.contribute("!idea")


@act(0.8, lambda moment: moment.has_board)
async def comments(moment: Moment) -> None:
    await moment.contribute("!comment #2")


@act(0.5, lambda moment: moment.has_board)
async def requests_for_more(moment: Moment) -> None:
    await moment.say("!more #3")


@act(0.5, lambda moment: moment.has_board)
async def removals(moment: Moment) -> None:
    await moment.say("!remove #5")


@act(0.8, lambda moment: moment.has_board)
async def presses_of_a_tool(moment: Moment) -> None:
    """Each is made twice, as by someone who saw no answer."""
    await moment.say("!decide Go ahead")  # Not an idea's words, since the whole channel remembers a decision.
    for _ in range(2):
        await asyncio.sleep(1)
        with suppress(Exception):
            side = moment.evidence.sides[moment.row.platform]
            await asyncio.wait_for(side.enter(moment.row, "File it", moment.row.id), 1.5)


@act(0.3)
async def pauses(moment: Moment) -> None:
    await moment.say("!pause")
    await asyncio.sleep(0.5)
    await moment.say("!resume")


@act(0.5, lambda moment: moment.row.method == "review" and moment.wait.kind is WaitKind.COLLECT)
async def floods(moment: Moment) -> None:
    for n in range(limits.REQUESTS_A_MINUTE + 5):
        await moment.say(f"Chair, {FLOOD} {next(_serial)}: {'and what then? ' * 60}{n}", guest=True)
    await asyncio.sleep(2)


@act(1)
async def remarks(moment: Moment) -> None:
    await moment.contribute()
