"""What a persona looks up on its way to one turn. Each round of calls, and each result, is a saved step."""

import json
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from panelist import limits
from panelist.archive.record import credit
from panelist.models import Completion, ToolCall
from panelist.persona import Persona
from panelist.sessions.budget import Payer
from panelist.sessions.citations import headed
from panelist.sessions.job import Job
from panelist.sessions.own_tools import Archived, archive_tool, knowledge_tool
from panelist.sessions.prompts import Prompt
from panelist.sessions.state import SessionState
from panelist.sessions.tasks import together
from panelist.state import Kind
from panelist.toolbox.addresses import addresses_in, was_given
from panelist.toolbox.box import Outcome, Toolbox
from panelist.tools import Tool
from panelist.turns import BOT, Turn, plain

_STEP = "//tools/"
"""Follows the key of the turn, in the keys of its steps."""
_LONGEST_CALL = 2_000


def granted(job: Job, persona: Persona) -> list[str]:
    names = dict.fromkeys((*persona.tools, *job.toolbox.grants.everyone))
    return [name for name in names if name != "knowledge" or persona.knowledge]


def looked_up(state: SessionState, key: str) -> Iterator[int]:
    """The queries and sources behind the turn with this key, in order."""
    for n in count():
        if not (asked := state.steps.get(f"{key}{_STEP}{n}")):
            return
        for place, query in enumerate(asked.result):
            found = state.steps.get(f"{asked.key}/{place}")
            yield query
            yield from (
                one for one in (found.result if found else ()) if state.transcript.rows[one].about == query
            )


async def paid_tool_call(
    state: SessionState,
    toolbox: Toolbox,
    payer: Payer,
    tool: Tool,
    arguments: Mapping[str, Any],
    step: tuple[str, str, str],
    *,
    closing: bool,
) -> Outcome:
    """It counts as a call of one token, and costs its price however it ends. Raises `CapReached`."""
    reservation, began = await payer.reserve(1, tool.price, closing=closing), time.monotonic()
    try:
        return await toolbox.call(tool, arguments)
    finally:
        for row in reservation.settle(1, tool.price):
            state.save(row)
        call = Completion("", "", "tool", tool.name, 1, 0, seconds=time.monotonic() - began, cost=tool.price)
        state.add_call(step, Prompt(""), call, None)


@dataclass
class LookUps:
    job: Job
    persona: Persona
    key: str
    phase: str
    payer: Payer
    closing: bool
    sources: list[Turn] = field(default_factory=list)
    _tools: dict[str, Tool] = field(default_factory=dict)
    _log: list[str] = field(default_factory=list)
    _rounds: int = 0

    @property
    def offered(self) -> tuple[Tool, ...]:
        spent = self._rounds >= limits.TOOL_ROUNDS or len(self._log) >= limits.TOOL_CALLS
        return () if spent else tuple(self._tools.values())

    @property
    def so_far(self) -> str:
        """For the prompt."""
        lines = ["You have looked up:", *self._log] * bool(self._log)
        if self.offered:
            lines.append("Use your tools for any fact that you need and lack. Otherwise answer.")
        elif self._log:
            lines.append("Now answer with what you have, and say so if it was not found.")
        return "\n".join(lines)

    async def begin(self) -> None:
        """Find the persona's tools, and catch up with what was saved before a restart."""
        job, names = self.job, granted(self.job, self.persona)
        own = {"archive": lambda: archive_tool(job), "knowledge": lambda: knowledge_tool(self.persona)}
        found = await job.toolbox.find(name for name in names if name not in own)
        every = (*(own[name]() for name in names if name in own), *found.tools.values())
        self._tools = {tool.name: tool for tool in every if not tool.writes}
        for problem in found.problems:
            if (key := f"/no-tool/{problem}") not in job.state.steps:
                job.state.add_step(
                    key, "notice", job.state.announce(f"The panel goes on without a tool. {problem}")
                )
        for n in count():
            if not (saved := job.state.steps.get(f"{self.key}{_STEP}{n}")):
                break
            await self._run(saved.result)

    async def carry_out(self, calls: Sequence[ToolCall]) -> None:
        """Save these with whatever else is pending, and then make them."""
        key, author = f"{self.key}{_STEP}{self._rounds}", self.persona.author
        written = dict.fromkeys(
            plain(f"{_word(call.name)} {call.arguments}")[:_LONGEST_CALL] for call in calls
        )
        queries = [
            self.job.state.transcript.add(Kind.QUERY, author, text, key=key, held=True, phase=self.phase)
            for text in list(written)[: limits.TOOL_CALLS - len(self._log)]
        ]
        await self._run(await self.job.save(key, "tools", queries))

    async def _run(self, queries: Sequence[int]) -> None:
        transcript, key = self.job.state.transcript, f"{self.key}{_STEP}{self._rounds}"
        results = await together(*(self._result(f"{key}/{n}", query) for n, query in enumerate(queries)))
        self._rounds += 1
        for query, numbers in zip(queries, results, strict=True):
            found = [transcript.current(number) for number in numbers]
            sources = [turn for turn in found if turn.kind == Kind.SOURCE]
            told = [turn.ref for turn in found if turn.kind != Kind.SOURCE]
            self.sources += sources
            outcome = " ".join(["See the background."] * bool(sources) + told) or "Nothing was found."
            self._log.append(f"- {transcript.current(query).ref} {outcome}")

    async def _result(self, key: str, query: int) -> list[int]:
        state = self.job.state
        if saved := state.steps.get(key):
            return list(saved.result)
        name, _, written = state.record.text(query).partition(" ")
        outcome = await self._outcome(key, name, written)
        texts = (
            one.linked if isinstance(one, Archived) else headed(one.title or name, one.url, one.text)
            for one in outcome.sources
        )
        numbers = [
            state.transcript.add(Kind.SOURCE, BOT, text, key=key, held=True, phase=self.phase, about=query)
            for text in texts
        ]
        if outcome.problem:
            numbers.append(
                state.announce(credit([f"{self.persona.name} tried {name}, but {outcome.problem}."]))
            )
        await self.job.save(key, "tool", numbers)
        return numbers

    async def _outcome(self, key: str, name: str, written: str) -> Outcome:
        if not (tool := self._tools.get(name)):
            return Outcome(problem="has no such tool")
        try:
            arguments = json.loads(written)
        except (ValueError, RecursionError):
            arguments = None
        if not isinstance(arguments, dict):
            return Outcome(problem="its arguments could not be read")
        if not all(was_given(address, self._said()) for address in addresses_in(arguments)):
            return Outcome(problem="it may only be sent an address that a person or a source gave")
        step = (key, self.phase, self.persona.id)
        return await paid_tool_call(
            self.job.state, self.job.toolbox, self.payer, tool, arguments, step, closing=self.closing
        )

    def _said(self) -> Iterator[tuple[str, bool]]:
        record = self.job.state.record
        for number, row in record.turns.items():
            if row.audience != "sealed" and not row.removed:
                yield record.wordings[number][-1], row.author_kind != "person" and row.kind != Kind.SOURCE


def _word(name: str) -> str:
    return re.sub(r"[^\w-]", "", name)[:64] or "a-tool"
