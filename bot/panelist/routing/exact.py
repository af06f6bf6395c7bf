"""Carrying out a message as it stands, with no model to read it."""

from dataclasses import replace
from difflib import get_close_matches
from typing import Protocol

from panelist.archive.record import Record
from panelist.commands.command import Context
from panelist.events import Invoked, Said, Start
from panelist.options import split_options
from panelist.routing.messages import (
    addressee,
    is_labels,
    plain_request,
    spoken_command,
)
from panelist.sessions.follow_ups import find_label
from panelist.sessions.remarks import take_remark
from panelist.sessions.state import SessionState
from panelist.sessions.waits import find_wait
from panelist.state import WaitKind
from panelist.views import Heard, Reply


class Routes(Protocol):
    async def invoke(self, event: Invoked) -> Reply: ...

    async def start(self, event: Start) -> str: ...


class ExactRequests:
    def __init__(self, context: Context, router: Routes) -> None:
        self._context, self._router = context, router
        self._methods, self._commands = context.methods, context.commands
        self._sessions, self._finder = context.sessions, context.finder
        self._actions = self._methods.action_names

    async def is_exact(self, said: Said, record: Record | None, addressed: bool) -> bool:
        if spoken_command(said.text, (), to_bot=False):
            return True
        actions = await self._finder.actions(said.place)
        if record and (meant := plain_request(said.text)) and meant[0] in ("vote", *actions):
            return True
        if record and addressee(said, (*await self._finder.panellists(record), record.chair)):
            return True
        word, _, rest = said.text.partition(" ")
        if method := self._methods.get(word.casefold().rstrip(":,")):
            plain = not method.everyday_name or bool(split_options(rest, method.all_options)[1])
            follows_up = bool(record and rest and is_labels(rest))
            return not (record and record.is_open) and (follows_up or (addressed and plain))
        return addressed and word.casefold() in (*self._commands, *actions) and is_labels(rest)

    async def in_thread(self, said: Said, session: str) -> Reply:
        async with self._sessions.hold(session) as run:
            state = run.state
            ended = not state.record.is_open
            to_bot = said.mentioned or (ended and said.place.direct)
            meant = plain_request(said.text)
            actions = await self._finder.actions(said.place) if to_bot or meant else {}
            known = {*self._commands, *actions, *(self._methods if ended else ())}
            spoken = spoken_command(said.text, known, to_bot=to_bot)
            if meant and (meant[0] in actions or (meant[0] == "vote" and _takes_votes(state))):
                spoken = meant
            if spoken and not (to_bot or said.place.direct or self._is_ours(spoken[0])):
                return None
            if spoken and spoken[0] not in self._methods:
                return await self._router.invoke(
                    Invoked(said.id, said.place, said.person, *spoken, typed=True)
                )
            if not spoken and (not ended or find_wait(state, "", WaitKind.HEAR)):
                to = addressee(said, (*run.seats.at_table, run.seats.chair))
                return (
                    await take_remark(run, said, to)
                    if said.text or said.uploads or said.quoted or said.unread
                    else None
                )
        record = await self._finder.record(await self._finder.origin(said.place) or session)
        word, _, rest = said.text.partition(" ")
        if spoken or (word.casefold() in self._methods and find_label(record, rest) is not None):
            return await self._start_spoken(said, *(spoken or (word.casefold(), rest)))
        if to := addressee(said, (*await self._finder.panellists(record), record.chair)) or (
            "chair" if said.mentioned and said.text else ""
        ):
            return await self.ask(said, to, record)
        return (
            await self._router.invoke(Invoked(said.id, said.place, said.person, "help")) if to_bot else None
        )

    def _is_ours(self, name: str) -> bool:
        """Other bots' commands open with "!" too. One that is nearly ours is taken for a typo."""
        return bool(get_close_matches(name, [*self._commands, *self._actions, *self._methods], 1, 0.8))

    async def outside(self, said: Said) -> Reply:
        spoken = spoken_command(said.text, {*self._commands, *self._methods}, to_bot=True)
        in_discussion = bool(said.place.thread) and not said.place.direct
        pointing = said.uploads or said.quoted or said.reply or in_discussion
        if not (spoken or (said.mentioned and (said.text or pointing))):
            spoken = ("help", "")
        if spoken and spoken[0] not in self._methods:
            return await self._router.invoke(Invoked(said.id, said.place, said.person, *spoken))
        return await self._start_spoken(
            said, *(spoken or (self._context.default_method(said.place), said.text))
        )

    async def _start_spoken(self, said: Said, method: str, text: str) -> Heard:
        return await self.start(said, method, *split_options(text, self._methods.named(method).all_options))

    async def ask(self, said: Said, persona: str, record: Record) -> Heard:
        persona = record.at_table[0].id if persona == "chair" and record.setup.reply_to else persona
        return await self.start(
            said, self._methods.in_role("question"), said.text, {"panel": persona}, record.row.id
        )

    async def start(
        self, said: Said, method: str, topic: str, options: dict[str, str], parent: str = ""
    ) -> Heard:
        event = Start(
            said.id, said.place, said.person, method, topic, options, said.uploads, said.quoted, parent
        )
        await self._router.start(replace(event, message=said))
        return Heard()


def _takes_votes(state: SessionState) -> bool:
    """In the middle of a discussion with nothing on the board, "I vote B" is only an opinion."""
    waiting = find_wait(state, "", WaitKind.VOTE, WaitKind.COLLECT)
    return bool(waiting or not state.record.is_open or state.record.turns.on_board())
