"""The one way in. Every event is checked for access, dropped if it is a repeat, and sent where it belongs."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import replace
from weakref import WeakValueDictionary

from panelist.access import refusal
from panelist.archive.record import gist
from panelist.commands.command import Context
from panelist.commands.start import START_BUTTON
from panelist.errors import PanelistError, UsageError, nearest
from panelist.events import Deleted, Edited, Gone, Incoming, Invoked, Person, Place, Said, Start
from panelist.options import split_options
from panelist.routing.messages import addressee, is_aside, plain_request, spoken_command
from panelist.sessions.follow_ups import find_label
from panelist.sessions.remarks import amend, take_remark
from panelist.sessions.removal import withdraw_post
from panelist.sessions.render import ACTION_COMMAND, listing, title
from panelist.sessions.start import Starter
from panelist.sessions.tasks import log
from panelist.sessions.waits import find_wait
from panelist.state import Status, WaitKind
from panelist.turns import cleaned
from panelist.views import Heard, Home, Notice, Reply
from panelist_storage import lookups, tables
from panelist_storage.database import StorageError

_MOST_QUOTED = 200
_IN_THE_LOG = "Its operator will find the reason in the log."


class Router:
    def __init__(self, make_context: Callable[..., Context], starter: Starter) -> None:
        """Commands start sessions through the router, so it completes their context."""
        self._context = context = make_context(start=self.started)
        self.methods, self.commands = context.methods, context.commands
        self.latest, self.origin = context.finder.latest, context.finder.origin
        self.actions = context.actions
        self._sessions, self._finder, self._starter = context.sessions, context.finder, starter
        self._actions = {action.name for method in self.methods.values() for action in method.actions}
        self._locks: WeakValueDictionary[tuple[object, ...], asyncio.Lock] = WeakValueDictionary()

    async def handle(self, event: Incoming) -> Reply:
        """Deal with an event and give the reply, if there is one. A refusal or a fault is a `Notice`."""
        try:
            return await self._dispatch(cleaned(event))
        except PanelistError as error:
            # Where the operator keeps things is nothing to those in a chat.
            return Notice(str(error).replace(f"{self._context.config.home}{os.sep}", ""), error=True)
        except StorageError as error:
            log.error("%s", error)
            return Notice(f"Panelist could not save that. {_IN_THE_LOG}", error=True)
        except Exception:
            log.exception("An event could not be handled.")
            return Notice(f"Something went wrong in Panelist. {_IN_THE_LOG}", error=True)

    async def start(self, event: Start, *, subject: int | None = None) -> str:
        """Start a session and give its id, or raise a `PanelistError`. A repeat gives the same id."""
        self._admit(event.person, event.place)
        return await self._starter.start(cleaned(event), subject)

    async def started(self, event: Start, *, subject: int | None = None) -> Notice:
        record = await self._finder.record(await self.start(event, subject=subject))
        link = f" [Open the thread]({record.row.url})" if record.row.url and not event.place.thread else ""
        return Notice(f"{title(record)} started.{link}")

    async def missed(self, said: Said) -> None:
        """Deal with a message that came while the bot was down. If it is input, say so; the rest is stale."""
        try:
            if isinstance(reply := await self._said(cleaned(said), live=False), Heard):
                await self._sessions.platform(said.place.platform).answer(said, reply)
        except PanelistError as error:
            log.info("A missed message was not taken: %s", error)

    async def home(self, person: Person, place: Place) -> Home:
        context, access = self._context, self._context.config.access
        # Home is in no channel, so only the rules about people and spaces apply.
        if refused := refusal(replace(access, allow=replace(access.allow, channels=())), person, place):
            return Home((), (), (), refused)
        hosted = await context.store.aside(lookups.hosted_by, place.platform, place.space, person.id, 10)
        sessions = [listing(await self._finder.record(session)) for session in hosted]
        catalogue = await context.roster.catalogue(place)
        personas = [(p.speaker, p.speciality or gist(p.prompt)) for p in catalogue.personas.values()]
        return Home(tuple(sessions), tuple(personas), (START_BUTTON,))

    async def seatable(self, person: Person, place: Place) -> dict[str, str]:
        """What this person could give as `panel` here, each with a few words about it."""
        if refusal(self._context.config.access, person, place):
            return {}
        catalogue = await self._context.roster.catalogue(place)
        panels = {key: panel.description or "a panel" for key, panel in catalogue.panels.items()}
        personas = {key: str(persona.speaker) for key, persona in catalogue.personas.items()}
        return panels | personas | {"auto": "a panel chosen for the topic"}

    async def _dispatch(self, event: Incoming) -> Reply:
        match event:
            case Said():
                return await self._said(event, live=True)
            case Start():
                return await self.started(event)
            case Invoked():
                return await self._invoke(event)
            case Edited() | Deleted():
                text = event.text.strip() if isinstance(event, Edited) else None
                text = None if text and is_aside(text) else text
                name, rules = spoken_command(text or "", self.commands, to_bot=True) or ("", "")
                async with self._lock(True, event.place, event.id):
                    if session := await self._finder.seen(event.place, event.id):
                        async with self._sessions.hold(session) as run:
                            amend(run.state, event.id, text, rules if name == "constraint" else "")
                    elif isinstance(event, Deleted) and event.place.thread:
                        await self._withdraw(event)
            case Gone(place, reason):
                where = (place.platform, place.channel, place.thread)
                for session in await self._context.store.run(tables.open_in, *where):
                    async with self._sessions.hold(session) as run:
                        run.stop(reason)
        return None

    async def _withdraw(self, event: Deleted) -> None:
        where = (event.place.platform, event.place.channel, event.place.thread)
        if session := await self._context.store.run(lookups.posted_by, *where, event.id):
            async with self._sessions.hold(session) as run:
                withdraw_post(run.state, event.id)

    async def _invoke(self, event: Invoked) -> Reply:
        """A name is a method's before it is an action's, and an action's, in its thread, before a command's."""
        name = event.command.casefold() or "start"
        # A button names its session, and so means the command even where a plugin's method has that name.
        shadowed = name in self.commands and (name in self.methods or name in self._actions)
        pressed = shadowed and await self._finder.row(event.argument.partition(":")[0])
        if not pressed and (method := self.methods.get(name)):
            topic, options = split_options(event.argument, method.all_options)
            return await self.started(Start(event.id, event.place, event.person, name, topic, options))
        if (
            not pressed
            and name in self._actions
            and (offered := (await self._finder.actions(event.place)).get(name))
        ):
            name, event = ACTION_COMMAND, replace(event, argument=f"{offered[0]}:{name} {event.argument}")
        if not (command := self.commands.get(name)):
            raise self._unknown(event.command)
        if not command.open_to_all:
            self._admit(event.person, event.place)
        reply = await command.run(self._context, event)
        return Notice(reply) if isinstance(reply, str) else reply

    def _unknown(self, typed: str) -> UsageError:
        name = typed.casefold()
        if offering := [method for method in self.methods if name in self.methods.actions(method)]:
            return UsageError(f"`!{name}` works in the thread of a {' or a '.join(offering)}.")
        known = [*self.methods, *self._actions, *(c.name for c in self.commands.values() if c.help)]
        return UsageError(f'There is no method or command "{typed}"{nearest(name, known)}')

    async def _said(self, said: Said, *, live: bool) -> Reply:
        said = replace(said, text=said.text.strip())
        if is_aside(said.text) or not (said.text or said.uploads or said.mentioned):
            return None
        while True:
            async with self._lock(live, said.place, said.id):
                session = await self.latest(said.place, acting=True)
                to_bot = said.mentioned or (said.place.direct and not session)
                if not (session or to_bot):
                    return None
                if session and live:
                    await self._sessions.missed.caught_up(session)
                if await self._finder.seen(said.place, said.id):
                    return None
                if refused := self._refusal(said.person, said.place):
                    return Notice(refused, error=True) if to_bot else None
                if not session:
                    return await self._outside(said)
                if not (live and await self._must_queue(said, session)):
                    return await self._in_thread(said, session)
            await self._sessions.settled(session)  # Outside the lock, so that "stop" gets through.

    async def _must_queue(self, said: Said, session: str) -> bool:
        """Whether an earlier question is still being answered, which would swallow this one as a remark."""
        async with self._sessions.hold(session) as run:
            answering = self._finder.asked_about(run.state.row) and run.state.record.status is Status.RUNNING
        spoken = spoken_command(said.text, known := {*self.commands, *self._actions}, to_bot=said.mentioned)
        return bool(answering) and not (spoken and spoken[0] in known)

    async def _in_thread(self, said: Said, session: str) -> Reply:
        async with self._sessions.hold(session) as run:
            state = run.state
            ended = not state.record.is_open
            to_bot = said.mentioned or (ended and said.place.direct)
            meant = plain_request(said.text)
            actions = await self._finder.actions(said.place) if to_bot or meant else {}
            known = {*self.commands, *actions, *(self.methods if ended else ())}
            spoken = spoken_command(said.text, known, to_bot=to_bot)
            if meant and (
                meant[0] in actions or (meant[0] == "vote" and find_wait(state, "", WaitKind.VOTE))
            ):
                spoken = meant
            if spoken and spoken[0] not in self.methods:
                try:
                    return await self._invoke(Invoked(said.id, said.place, said.person, *spoken, typed=True))
                finally:
                    if not await self._finder.seen(said.place, said.id):
                        state.note_event(said.id, "said", said.person)
            if not spoken and (not ended or any(wait.kind is WaitKind.HEAR for wait in state.waits)):
                if not (said.text or said.uploads):
                    return None
                await take_remark(run, said, addressee(said, (*run.seats.panel, run.seats.chair)))
                return Heard()
        record = await self._finder.record(await self.origin(said.place) or session)
        word, _, rest = said.text.partition(" ")
        if spoken or (word.casefold() in self.methods and find_label(record, rest) is not None):
            return await self._start_spoken(said, *(spoken or (word.casefold(), rest)))
        if to := addressee(said, record.panel) or ("chair" if said.mentioned and said.text else ""):
            question = (self.methods.in_role("question"), said.text, {"panel": to}, said.uploads)
            await self.start(Start(said.id, said.place, said.person, *question, parent=record.row.id))
            return Heard()
        return await self._invoke(Invoked(said.id, said.place, said.person, "help")) if to_bot else None

    async def _outside(self, said: Said) -> Reply:
        spoken = spoken_command(said.text, {*self.commands, *self.methods}, to_bot=True)
        in_discussion = bool(said.place.thread) and not said.place.direct
        if not (spoken or (said.mentioned and (said.text or said.uploads or in_discussion))):
            spoken = ("help", "")
        if spoken and spoken[0] not in self.methods:
            return await self._invoke(Invoked(said.id, said.place, said.person, *spoken))
        quoted = []
        if in_discussion:
            history = await self._sessions.platform(said.place.platform).history(said.place, 0.0)
            quoted = [earlier for earlier in history if earlier.id != said.id and not is_aside(earlier.text)]
        method, text = spoken or (self.methods.in_role("default"), said.text)
        return await self._start_spoken(said, method, text, tuple(quoted[-_MOST_QUOTED:]))

    async def _start_spoken(self, said: Said, method: str, text: str, quoted: tuple[Said, ...] = ()) -> Heard:
        topic, options = split_options(text, self.methods.named(method).all_options)
        await self.start(
            Start(said.id, said.place, said.person, method, topic, options, said.uploads, quoted)
        )
        return Heard()

    def _refusal(self, person: Person, place: Place) -> str:
        platform = self._sessions.platforms.get(place.platform)
        return "" if platform and platform.local else refusal(self._context.config.access, person, place)

    def _admit(self, person: Person, place: Place) -> None:
        if refused := self._refusal(person, place):
            raise UsageError(refused)

    def _lock(self, live: bool, place: Place, message: str) -> asyncio.Lock:
        """One message at a time in a thread. Live ones wait for missed ones, so each kind has its own lock."""
        thread = (place.platform, place.channel, place.thread or message)
        return self._locks.setdefault((live, *thread), asyncio.Lock())
