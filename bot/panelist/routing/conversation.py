"""What becomes of a person's message: a command, a session, a remark, or nothing.

A message that is exact is carried out as it stands. Any other goes to the interpreter, which only picks among
things that the sender could have typed, so every check of rights is the command's own.
"""

import asyncio
from dataclasses import replace
from difflib import get_close_matches
from typing import Protocol
from weakref import WeakValueDictionary

from panelist.archive.record import Record, credit, gist
from panelist.commands.command import Context
from panelist.errors import UsageError
from panelist.events import Invoked, Place, Said, Start
from panelist.options import split_options
from panelist.routing import offers
from panelist.routing.interpreter import Interpreter, Unread
from panelist.routing.meanings import Meaning
from panelist.routing.meant_commands import MeantCommands, joined, not_done
from panelist.routing.messages import (
    addressee,
    is_chatter,
    is_greeting,
    is_labels,
    plain_request,
    spoken_command,
)
from panelist.routing.refusals import Refusals
from panelist.routing.scenes import scene_of
from panelist.routing.talks import Question, Talks
from panelist.sessions.budget import AFRESH, CapReached, TooFast
from panelist.sessions.follow_ups import find_label
from panelist.sessions.remarks import take_remark
from panelist.sessions.waits import find_wait
from panelist.state import Status, WaitKind
from panelist.turns import is_aside
from panelist.views import Button, Heard, Notice, Reply
from panelist_storage.database import StorageError

HELLO = (
    "Hello! Tell me what you would like to brainstorm, debate or have reviewed, and I will convene a panel."
)
_DOWN = (
    "The model is not answering, so for now plain words are only kept as remarks. Commands and buttons work."
)
_NO_SEAT = "This kind of session seats only {most}, so it has started without {who}."
_EXPORT_LATER = "Once it is written, press this for a page to forward."
_MOST_NAMED = 5
_LACKING = "I cannot do this part: {what}. If words would do, mention me and ask for it separately."
_STILL = "Votes and other simple commands still work, and `{slash} forget` erases your words."
_CAPPED = "{cap} So I could not read that{kept}."
_KEPT = ", and passed it to the panel as it is"
_HELP = Button("What can it do?", "help")


class _Router(Protocol):
    async def invoke(self, event: Invoked) -> Reply: ...

    async def start(self, event: Start) -> str: ...


class Conversation:
    def __init__(self, context: Context, router: _Router, interpreter: Interpreter) -> None:
        self._context, self._router, self.interpreter = context, router, interpreter
        self._methods, self._commands = context.methods, context.commands
        self._sessions, self._finder = context.sessions, context.finder
        self._actions = self._methods.action_names
        self._offers, self._talks = offers.Offers(), Talks(context)
        self._refusals, self._meant_commands = Refusals(context), MeantCommands(context, router.invoke)
        self._locks: WeakValueDictionary[tuple[object, ...], asyncio.Lock] = WeakValueDictionary()

    def lock(self, live: bool, place: Place, message: str, person: str = "") -> asyncio.Lock:
        """One message at a time in a thread. Live ones wait for missed ones, so each kind has its own lock."""
        thread = (place.platform, place.channel, place.thread or message)
        return self._locks.setdefault((live, person, *thread), asyncio.Lock())

    async def hear(self, said: Said, *, live: bool) -> Reply:
        try:
            return await self._hear(said, live=live)
        except StorageError:
            self._offers.forget(said)  # It was not saved, so to be given it again is no repeat.
            raise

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
            return Notice(_DOWN, (_HELP,), public=True)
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
            method = self._methods.in_role("question")
            await self._start(said, method, said.text, {"panel": question.persona}, question.parent)

    async def pressed(self, event: Invoked) -> Reply:
        """A press on one of the readings that a message was offered."""
        said, meaning = self._offers.take(event)
        # The sender's rights are as they are now. The message's own id may have been spent on the offer.
        said = replace(said, id=event.id, person=event.person, mentioned=True)
        return await self._in_turn(said, meaning, live=True, confirmed=True)

    async def _in_turn(
        self, said: Said, meaning: Meaning | None, *, live: bool, confirmed: bool = False
    ) -> Reply:
        while True:
            async with self.lock(live, said.place, said.id):
                if await self._finder.seen(said.place, said.id):
                    return None
                session = await self._finder.latest(said.place, acting=True)
                if not (session and live and await self._must_queue(said, meaning, session)):
                    return await self._handle(said, meaning, session, confirmed)
            await self._sessions.settled(session)  # Outside the lock, so that "stop" gets through.

    async def _must_queue(self, said: Said, meaning: Meaning | None, session: str) -> bool:
        """Whether an earlier question is still being answered, which would swallow this one as a remark."""
        async with self._sessions.hold(session) as run:
            answering = self._finder.asked_about(run.state.row) and run.state.record.status is Status.RUNNING
        spoken = spoken_command(said.text, known := {*self._commands, *self._actions}, to_bot=said.mentioned)
        return bool(answering) and not (
            meaning.kind == "command" if meaning else spoken and spoken[0] in known
        )

    async def _handle(
        self, said: Said, meaning: Meaning | None, session: str | None, confirmed: bool
    ) -> Reply:
        if not session:
            return await (self._meant(said, meaning, None, confirmed) if meaning else self._outside(said))
        async with self._sessions.hold(session) as run:
            reply = None
            try:
                if meaning:
                    reply = await self._meant(said, meaning, session, confirmed)
                else:
                    reply = await self._in_thread(said, session)
                return reply
            finally:
                # So that it is not dealt with again when the thread is next read for missed messages.
                if (meaning or reply or said.text[:1] in "!/") and not await self._finder.seen(
                    said.place, said.id
                ):
                    run.state.note_event(said.id, "said", said.person)

    # What it means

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
        if await self._is_exact(said, record, addressed):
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

    async def _is_exact(self, said: Said, record: Record | None, addressed: bool) -> bool:
        if spoken_command(said.text, (), to_bot=False):
            return True
        actions = await self._finder.actions(said.place)
        if record and (meant := plain_request(said.text)) and meant[0] in ("vote", *actions):
            return True
        if record and addressee(said, (*record.at_table, record.chair)):
            return True
        word, _, rest = said.text.partition(" ")
        if method := self._methods.get(word.casefold().rstrip(":,")):
            plain = not method.everyday_name or bool(split_options(rest, method.all_options)[1])
            follows_up = bool(record and rest and is_labels(rest))
            return not (record and record.is_open) and (follows_up or (addressed and plain))
        return addressed and word.casefold() in (*self._commands, *actions) and is_labels(rest)

    async def _meant(self, said: Said, meaning: Meaning, session: str | None, confirmed: bool) -> Reply:
        replies: list[Reply] = []
        if session and await self._meant_commands.is_a_guests_goodbye(said, meaning, session):
            meaning = Meaning("remark")
        if meaning.kind in ("ask", "start") and (
            later := [one for one in meaning.also if one.lstrip("!/ ").startswith("export")]
        ):
            meaning = replace(meaning, also=[one for one in meaning.also if one not in later])
            replies.append(
                Notice(_EXPORT_LATER, (Button("Export the answer", "export", "answer"),), public=True)
            )
        if besides := meaning.besides:
            try:
                replies.append(
                    await self._one_meant(replace(said, id=f"{said.id}+"), besides, session, False)
                )
            except UsageError as error:
                replies.append(not_done(besides.name, error))
        if meaning.lacking and meaning.kind in ("start", "command") and not confirmed:
            replies.append(
                Notice(_LACKING.format(what=credit([gist(meaning.lacking, 150).rstrip(".")])), public=True)
            )
        main = meaning if meaning.kind == "command" else replace(meaning, also=[])
        reply = await self._one_meant(said, main, session, confirmed)
        return joined([*replies, reply]) if replies else reply

    async def _one_meant(self, said: Said, meaning: Meaning, session: str | None, confirmed: bool) -> Reply:
        addressed = said.mentioned or said.place.direct
        meaning = replace(meaning, name=meaning.name.strip("!/@ ").casefold())
        if meaning.kind in ("chatter", "about") and not (session and (said.uploads or said.quoted)):
            answer = Notice(
                gist(meaning.text, 400) or "👍", (_HELP,) * (meaning.kind == "about"), public=True
            )
            return answer if addressed or meaning.kind == "about" else None
        if not confirmed and (choices := await self._to_confirm(said, meaning, session, addressed)):
            return self._offers.make(said, choices) if addressed or meaning.sure else None
        if meaning.kind == "start":
            return await self._start_meant(said, meaning)
        if meaning.kind == "command":
            return await self._meant_commands.run(said, meaning)
        if not session:
            return await self._start(
                said, self._methods.in_role("question"), said.text, {"panel": meaning.name}
            )
        if meaning.kind == "constraint":
            reply = await self._meant_commands.run(said, Meaning("command", "constraint", said.text))
            return Heard("📌") if isinstance(reply, Heard) else reply
        return await self._to_the_panel(said, meaning, session)

    async def _to_confirm(
        self, said: Said, meaning: Meaning, session: str | None, addressed: bool
    ) -> list[Meaning]:
        """The readings to offer, if this one is unsure, cannot be undone, or names what there is not."""
        offered = [name for name, command in self._commands.items() if command.help]
        names = {meaning.name, *(name for name, _ in meaning.commands)}
        final = bool(self._meant_commands.final(meaning))
        if not session:
            known = {"start": list(self._methods), "command": offered}.get(meaning.kind)
            if meaning.sure and (names.issubset(known) if known else meaning.kind == "ask"):
                return [meaning] * final
            first = [meaning] * bool(known and names.issubset(known))
            return offers.distinct([*first, *offers.starts(self._methods, said), Meaning("ask", "chair")])
        if meaning.kind not in ("start", "command"):
            return []
        known_here = (*offered, *await self._finder.actions(said.place))
        real = names.issubset(self._methods if meaning.kind == "start" else known_here)
        if not (real and meaning.sure):
            return [*[meaning] * real, Meaning("ask", "chair"), Meaning("remark")]
        if final:
            await self._meant_commands.before_the_press(said, meaning, session)
            return [meaning]
        # People who say "we should debate this" to each other have not yet asked for a session.
        return [meaning] * (meaning.kind == "start" and not addressed)

    async def _start_meant(self, said: Said, meaning: Meaning) -> Reply:
        method = self._methods.named(meaning.name)
        typed, options = split_options(said.text, method.all_options)
        options = split_options(meaning.options, method.all_options)[1] | options
        if seats := meaning.panel[: method.max_panel]:
            catalogue = await self._context.roster.catalogue(said.place)
            here: set[str] = set()
            if origin := await self._finder.origin(said.place):
                async with self._sessions.hold(origin) as run:
                    here = {persona.id for persona in run.seats.at_table}
            options["panel"] = ", ".join(one if one in here else catalogue.as_seat(one) for one in seats)
        started = await self._start(said, method.name, meaning.text or typed, options)
        left_out = credit(gist(one, 40) for one in meaning.panel[len(seats) :][:_MOST_NAMED])
        return Notice(_NO_SEAT.format(most=len(seats), who=left_out), public=True) if left_out else started

    async def _to_the_panel(self, said: Said, meaning: Meaning, session: str) -> Reply:
        async with self._sessions.hold(session) as run:
            state = run.state
            listening = state.record.is_open or find_wait(state, "", WaitKind.HEAR)
        origin = await self._finder.record(await self._finder.origin(said.place) or session)
        seated = [persona.id for persona in origin.at_table]
        to = (meaning.name if meaning.name in seated else "chair") if meaning.kind == "ask" else ""
        if not listening and (to or (meaning.kind == "remark" and said.mentioned)):
            return await self._ask(said, to or "chair", origin)
        if not listening and meaning.kind == "remark":
            return None
        async with self._sessions.hold(session if listening else origin.row.id) as run:
            chatter = meaning.kind in ("chatter", "about")
            return await take_remark(run, said, to, fact=chatter or meaning.kind == "fact", chatter=chatter)

    # As it stands

    async def _in_thread(self, said: Said, session: str) -> Reply:
        async with self._sessions.hold(session) as run:
            state = run.state
            ended = not state.record.is_open
            to_bot = said.mentioned or (ended and said.place.direct)
            meant = plain_request(said.text)
            actions = await self._finder.actions(said.place) if to_bot or meant else {}
            known = {*self._commands, *actions, *(self._methods if ended else ())}
            spoken = spoken_command(said.text, known, to_bot=to_bot)
            if meant and (
                meant[0] in actions or (meant[0] == "vote" and find_wait(state, "", WaitKind.VOTE))
            ):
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
        if to := addressee(said, (*record.at_table, record.chair)) or (
            "chair" if said.mentioned and said.text else ""
        ):
            return await self._ask(said, to, record)
        return (
            await self._router.invoke(Invoked(said.id, said.place, said.person, "help")) if to_bot else None
        )

    def _is_ours(self, name: str) -> bool:
        """Other bots' commands open with "!" too. One that is nearly ours is taken for a typo."""
        return bool(get_close_matches(name, [*self._commands, *self._actions, *self._methods], 1, 0.8))

    async def _outside(self, said: Said) -> Reply:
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
        return await self._start(said, method, *split_options(text, self._methods.named(method).all_options))

    async def _ask(self, said: Said, persona: str, record: Record) -> Heard:
        persona = record.at_table[0].id if persona == "chair" and record.setup.reply_to else persona
        return await self._start(
            said, self._methods.in_role("question"), said.text, {"panel": persona}, record.row.id
        )

    async def _start(
        self, said: Said, method: str, topic: str, options: dict[str, str], parent: str = ""
    ) -> Heard:
        event = Start(
            said.id, said.place, said.person, method, topic, options, said.uploads, said.quoted, parent
        )
        await self._router.start(replace(event, message=said))
        return Heard()
