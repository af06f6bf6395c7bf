"""Whether a person's message is for the bot, what it means, and when its turn comes.

A message that is exact is carried out as it stands. Any other goes to the interpreter, which only picks among
things that the sender could have typed, so every check of rights is the command's own.
"""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import replace
from weakref import WeakValueDictionary

from panelist.archive.record import Record
from panelist.commands.command import Context
from panelist.errors import UsageError
from panelist.events import Invoked, Place, Said
from panelist.routing import offers
from panelist.routing.exact import ExactRequests, Routes
from panelist.routing.interpreter import Interpreter, Unread
from panelist.routing.meanings import Meaning
from panelist.routing.meant import HELP, MeantRequests
from panelist.routing.messages import (
    is_chatter,
    is_greeting,
    spoken_command,
)
from panelist.routing.pending import Changed, Pending
from panelist.routing.refusals import Refusals
from panelist.routing.scenes import scene_of
from panelist.routing.talks import Question, Talks
from panelist.sessions.budget import AFRESH, CapReached, TooFast
from panelist.state import Status
from panelist.turns import is_aside
from panelist.views import Heard, Notice, Reply
from panelist_storage.database import StorageError

HELLO = (
    "Hello! Tell me what you would like to brainstorm, debate or have reviewed, and I will convene a panel."
)
_DOWN = (
    "The model is not answering, so for now plain words are only kept as remarks. Commands and buttons work."
)
_STILL = "Votes and other simple commands still work, and `{slash} forget` erases your words."
_CAPPED = "{cap} So I could not read that{kept}."
_KEPT = ", and passed it to the panel as it is"


class Conversation:
    def __init__(self, context: Context, router: Routes, interpreter: Interpreter) -> None:
        self._context, self._router, self.interpreter = context, router, interpreter
        self._methods, self._commands = context.methods, context.commands
        self._sessions, self._finder = context.sessions, context.finder
        self._actions = self._methods.action_names
        self._offers, self._talks, self._refusals = offers.Offers(), Talks(context), Refusals(context)
        self.pending = Pending()
        self._exact = ExactRequests(context, router)
        self._meant = MeantRequests(context, router, self._exact, self._offers)
        self._locks: WeakValueDictionary[tuple[object, ...], asyncio.Lock] = WeakValueDictionary()

    def lock(self, live: bool, place: Place, message: str, person: str = "") -> asyncio.Lock:
        """One message at a time in a thread. Live ones wait for missed ones, so each kind has its own lock."""
        thread = (place.platform, place.channel, place.thread or message)
        return self._locks.setdefault((live, person, *thread), asyncio.Lock())

    async def hear(self, said: Said, *, live: bool) -> Reply:
        latest = self.pending.follow(said)
        while latest.text is not None:
            try:
                return await self._hear(replace(said, text=latest.text), live=live)
            except Changed:
                self._offers.forget(said)
            except StorageError:
                self._offers.forget(said)  # It was not saved, so to be given it again is no repeat.
                raise
        return None

    async def _hear(self, said: Said, *, live: bool) -> Reply:
        said = replace(said, text=said.text.strip())
        empty = not (said.text or said.uploads or said.quoted or said.unread or said.mentioned)
        if empty or said.person.bot or is_aside(said.text):
            return None
        # The model is asked outside the thread's lock, so that it keeps only this person's messages waiting.
        async with self.lock(live, said.place, said.id, said.person.id):
            session = await self._finder.latest(said.place, acting=True)
            to_bot = said.mentioned or (not session and bool(said.place.direct or said.replying_to))
            if not (session or to_bot) or (session and await self._talks.is_overheard(said, session)):
                return None
            if session and live:
                await self._sessions.missed.caught_up(session)
            if await self._finder.seen(said.place, said.id) or self._offers.has_met(said):
                return None
            if refused := self._context.refusal(said.person, said.place):
                return await self._despite(refused, said, to_bot)
            said = await self.interpreter.transcribed(said)
            question = await self._talks.question(said, session)
            if not (question or session or said.mentioned or said.place.direct):
                return None
            meaning, cap = (None, "") if question else await self._meaning(said)
        if question:
            await self._talk(said, question, live=live)
            return None  # The answer is the acknowledgement.
        reply = await self._in_turn(said, meaning, live=live)
        kept = isinstance(reply, Heard) and reply.remark
        if cap and (kept or not reply) and (said.mentioned or self._refusals.is_news(said, cap)):
            return Notice(f"{_CAPPED.format(cap=cap, kept=_KEPT * kept)} {self._still(said)}", public=True)
        unread = not meaning and isinstance(reply, Heard) and not spoken_command(said.text, (), to_bot=False)
        if unread and (
            self.interpreter.is_news(said.place) or (kept and said.mentioned and self.interpreter.is_down)
        ):
            return Notice(_DOWN, (HELP,), public=True)
        return reply

    def _still(self, said: Said) -> str:
        return _STILL.format(slash=self._sessions.platform(said.place.platform).slash)

    async def _despite(self, refused: str, said: Said, to_bot: bool) -> Reply:
        """No model reads the message of someone who may not use the bot here, but some exact commands still work."""
        spoken = spoken_command(said.text, self._commands, to_bot=to_bot)
        command = self._commands.get(spoken[0]) if spoken else None
        if spoken and command and not self._context.refusal(said.person, said.place, command):
            return await self._router.invoke(Invoked(said.id, said.place, said.person, *spoken, typed=True))
        if not (to_bot and self._refusals.is_news(said, refused)):
            return None
        return await self._refusals.told(said, refused)

    async def _talk(self, said: Said, question: Question, *, live: bool) -> None:
        """Questions queue on a lock of their own, so that "stop" gets through."""
        async with self.lock(live, said.place, said.id, "/talk"):
            await self._talks.earlier_answers(said, question)
            self.pending.check(said)
            method = self._methods.in_role("question")
            await self._exact.start(said, method, said.text, {"panel": question.persona}, question.parent)

    async def pressed(self, event: Invoked) -> Reply:
        """A press on one of the readings that a message was offered."""
        said, meaning = self._offers.take(event)
        # The sender's rights are as they are now. The message's own id may have been spent on the offer.
        said = replace(said, id=event.id, person=event.person, mentioned=True)
        return await self._in_turn(said, meaning, live=True, confirmed=True)

    async def _in_turn(
        self, said: Said, meaning: Meaning | None, *, live: bool, confirmed: bool = False
    ) -> Reply:
        """A question waits in line while an earlier one is answered, which would swallow it as a remark."""
        line, queued = self.lock(live, said.place, said.id, "/line"), False
        can_wait = live and not self._is_command(said, meaning)
        async with AsyncExitStack() as place_in_line:
            while True:
                async with self.lock(live, said.place, said.id):
                    if await self._finder.seen(said.place, said.id):
                        return None
                    session = await self._finder.latest(said.place, acting=True)
                    behind = line.locked() and not queued
                    if not (session and can_wait and (behind or await self._is_answering(session))):
                        self.pending.check(said)
                        return await self._handle(said, meaning, session, confirmed)
                # Outside the thread's lock, so that "stop" gets through.
                if queued:
                    await self._sessions.settled(session)
                else:
                    await place_in_line.enter_async_context(line)
                    queued = True

    def _is_command(self, said: Said, meaning: Meaning | None) -> bool:
        if meaning:
            return meaning.kind == "command"
        spoken = spoken_command(said.text, known := {*self._commands, *self._actions}, to_bot=said.mentioned)
        return bool(spoken and spoken[0] in known)

    async def _is_answering(self, session: str) -> bool:
        async with self._sessions.hold(session) as run:
            return bool(self._finder.asked_about(run.state.row)) and run.state.record.status is Status.RUNNING

    async def _handle(
        self, said: Said, meaning: Meaning | None, session: str | None, confirmed: bool
    ) -> Reply:
        if not session:
            return await (
                self._meant.carry_out(said, meaning, None, confirmed)
                if meaning
                else self._exact.outside(said)
            )
        async with self._sessions.hold(session) as run:
            reply = None
            try:
                if meaning:
                    reply = await self._meant.carry_out(said, meaning, session, confirmed)
                else:
                    reply = await self._exact.in_thread(said, session)
                return reply
            finally:
                # So that it is not dealt with again when the thread is next read for missed messages.
                if (meaning or reply or said.text[:1] in "!/") and not await self._finder.seen(
                    said.place, said.id
                ):
                    run.state.note_event(said.id, "said", said.person)

    async def _meaning(self, said: Said) -> tuple[Meaning | None, str]:
        """None if the message is to be taken as it stands, and then any cap that kept it from being read."""
        if not (said.text and self.interpreter.is_on):
            return None, ""
        if origin := await self._finder.origin(said.place):
            async with self._sessions.hold(origin) as run:
                await run.links.sync()
                record: Record | None = run.state.record
        else:
            record = None
        addressed = said.mentioned or (said.place.direct and not (record and record.is_open))
        method = self._methods.get(record.row.method) if record else None
        if record and not (method and method.is_interpreted) and (record.is_open or not addressed):
            return None, ""
        if is_chatter(said.text) and not (said.uploads or said.quoted):
            return Meaning("chatter", text=HELLO if is_greeting(said.text) else "👍"), ""
        if await self._exact.is_exact(said, record, addressed):
            return None, ""
        try:
            if not await self.interpreter.can_read():
                raise Unread
            self._offers.meet(said)
            scene = await scene_of(self._context, said, record, addressed=addressed)
            return await self.interpreter.read(said, scene), ""
        except Unread as unread:
            # In a thread, to take it as it stands starts no more than one answer.
            plainly = record or spoken_command(
                said.text, {*self._methods, *self._commands} - {"help"}, to_bot=True
            )
            cap = unread.__cause__ if isinstance(unread.__cause__, CapReached) else None
            if cap and (not plainly or (record and addressed and not record.is_open)):
                raise UsageError(
                    str(cap) if isinstance(cap, TooFast) else f"{cap} {AFRESH} {self._still(said)}"
                ) from cap
            if plainly:
                return None, str(cap or "")
            return Meaning("start", self._context.default_method(said.place), sure=False), ""
