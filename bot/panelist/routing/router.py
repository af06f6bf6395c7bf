"""The one way in. Every event is checked for access, dropped if it is a repeat, and sent where it belongs."""

import asyncio
import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from panelist.access import refusal
from panelist.archive.record import Record, gist
from panelist.commands import Command, archive, controls, entries, personas, start
from panelist.errors import PanelistError, UsageError, nearest
from panelist.events import Deleted, Edited, Gone, Incoming, Invoked, Person, Place, Said, Start
from panelist.options import split_options
from panelist.sessions import following, listening, starting
from panelist.sessions.drawing import title
from panelist.turns import plain
from panelist.views import Button, Heard, Home, Listing, Notice, Reply
from panelist_storage import listings, lookups, tables
from panelist_storage.database import StorageError
from panelist_storage.rows import SessionRow

if TYPE_CHECKING:
    from panelist.app import Panelist

log = logging.getLogger("panelist.sessions")

DEFAULT_METHOD = "brainstorm"
QUESTION_METHOD = "ask"
_MOST_QUOTED = 200


class Router:
    def __init__(self, app: "Panelist") -> None:
        self._app = app
        self.methods = app.registry.methods
        modules = (start, controls, entries, archive, personas)
        self.commands: Mapping[str, Command] = {c.name: c for module in modules for c in module.COMMANDS}
        self._locks: WeakValueDictionary[tuple[str, ...], asyncio.Lock] = WeakValueDictionary()

    async def handle(self, event: Incoming) -> Reply:
        """Deal with an event and give the reply, if there is one. A refusal or a fault is a `Notice`."""
        try:
            return await self._dispatch(event)
        except PanelistError as error:
            # Where the operator keeps things is nothing to those in a chat.
            return Notice(str(error).replace(f"{self._app.config.home}{os.sep}", ""), error=True)
        except StorageError as error:
            log.error("%s", error)
            return Notice(
                "Panelist could not save that. Its operator will find the reason in the log.", error=True
            )
        except Exception:
            log.exception("An event could not be handled.")
            return Notice(
                "Something went wrong in Panelist. Its operator will find it in the log.", error=True
            )

    async def start(self, event: Start, *, subject: int | None = None) -> str:
        """Start a session and give its id, or raise a `PanelistError`. A repeat gives the same id."""
        self._admit(event.person, event.place)
        async with self._lock("start", event.place, event.place.thread or event.id):
            if repeat := await self._seen(event.place, event.id):
                return repeat
            latest = await self.latest(event.place)
            before = await self._app.record(latest) if latest else None
            if before and before.row.ended is None:
                raise UsageError("This thread already has an open session. Stop it, or start elsewhere.")
            return await starting.start(self._app, event, await self._parent(event, before), subject=subject)

    async def started(self, event: Start, *, subject: int | None = None) -> Notice:
        record = await self._app.record(await self.start(event, subject=subject))
        link = f" [Open the thread]({record.row.url})" if record.row.url and not event.place.thread else ""
        return Notice(f"{title(record)} started.{link}")

    async def latest(self, place: Place) -> str | None:
        """The id of a thread's open session, or else of its newest."""
        if not place.thread:
            return None
        return await self._app.store.run(tables.latest_in, place.platform, place.channel, place.thread)

    async def origin(self, place: Place) -> str | None:
        """The id of the session that a thread is about, looking past a question that followed it."""
        if not (latest := await self.latest(place)):
            return None
        row = (await self._app.store.run(listings.sessions, [latest])).get(latest)
        return (row and _asked_about(row)) or latest

    async def missed(self, said: Said) -> None:
        """Deal with a message that came while the bot was down. If it is input, say so; the rest is stale."""
        try:
            if isinstance(reply := await self._said(said, live=False), Heard):
                await self._app.manager.platform(said.place.platform).answer(said, reply)
        except PanelistError as error:
            log.info("A missed message was not taken: %s", error)

    async def home(self, person: Person, place: Place) -> Home:
        app = self._app
        # Home is in no channel, so only the rules about people and spaces apply.
        access = replace(app.config.access, allow=replace(app.config.access.allow, channels=()))
        if refused := refusal(access, person, place):
            return Home((), (), (), refused)
        hosted = await app.store.aside(lookups.hosted_by, place.platform, place.space, person.id, 10)
        records = [await app.record(session) for session in hosted]
        catalogue = await app.roster.catalogue(place)
        return Home(
            tuple(
                Listing(r.row.id, title(r), gist(r.topic), r.row.status, r.row.url, r.row.created)
                for r in records
            ),
            tuple((p.speaker, p.speciality or gist(p.prompt)) for p in catalogue.personas.values()),
            (Button("Start a session", "start", style="primary", opens_form=True),),
        )

    async def seatable(self, person: Person, place: Place) -> dict[str, str]:
        """What this person could give as `panel` here, each with a few words about it."""
        if refusal(self._app.config.access, person, place):
            return {}
        catalogue = await self._app.roster.catalogue(place)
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
                async with self._lock("said", event.place, event.place.thread):
                    if session := await self._seen(event.place, event.id):
                        async with self._app.manager.hold(session) as run:
                            listening.amend(
                                run, event.id, plain(event.text) if isinstance(event, Edited) else None
                            )
            case Gone(place, reason):
                for session in await self._app.store.run(
                    tables.open_in, place.platform, place.channel, place.thread
                ):
                    async with self._app.manager.hold(session) as run:
                        run.end("stopped", reason)
        return None

    async def _invoke(self, event: Invoked) -> Reply:
        name = event.command.casefold() or "start"
        if method := self._app.registry.methods.get(name):
            topic, options = split_options(event.argument, method.all_options)
            return await self.started(Start(event.id, event.place, event.person, name, topic, options))
        if name not in self.commands:
            known = [*self._app.registry.methods, *(c.name for c in self.commands.values() if c.help)]
            raise UsageError(f'There is no method or command "{event.command}"{nearest(name, known)}')
        if name != "forget":  # Someone who has lost access can still take their words back.
            self._admit(event.person, event.place)
        return await self.commands[name].run(self._app, event)

    async def _said(self, said: Said, *, live: bool) -> Reply:
        said = replace(said, text=plain(said.text))
        if listening.is_aside(said.text) or not (said.text or said.uploads or said.mentioned):
            return None
        while True:
            async with self._lock("said" if live else "missed", said.place, said.place.thread or said.id):
                session = await self.latest(said.place)
                to_bot = said.mentioned or (said.place.direct and not session)
                if not (session or to_bot):
                    return None
                if session and live:
                    await self._app.manager.caught_up(session)
                if await self._seen(said.place, said.id):
                    return None
                if refused := refusal(self._app.config.access, said.person, said.place):
                    return Notice(refused, error=True) if to_bot else None
                if not session:
                    return await self._outside(said)
                if not (live and await self._must_queue(said, session)):
                    return await self._in_thread(said, session)
            await self._app.manager.settled(session)  # Outside the lock, so that "stop" gets through.

    async def _must_queue(self, said: Said, session: str) -> bool:
        """Whether an earlier question is still being answered, which would swallow this one as a remark."""
        async with self._app.manager.hold(session) as run:
            row = run.ledger.row
        spoken = listening.spoken_command(said.text, self.commands, to_bot=said.mentioned)
        answering = _asked_about(row) and row.status == "running"
        return bool(answering) and not (spoken and spoken[0] in self.commands)

    async def _in_thread(self, said: Said, session: str) -> Reply:
        methods = self._app.registry.methods
        async with self._app.manager.hold(session) as run:
            ended = not run.ledger.is_open
            to_bot = said.mentioned or (ended and said.place.direct)
            spoken = listening.spoken_command(
                said.text, {*self.commands, *(methods if ended else ())}, to_bot=to_bot
            )
            if spoken and spoken[0] not in methods:
                try:
                    return await self._invoke(Invoked(said.id, said.place, said.person, *spoken))
                finally:
                    run.ledger.add_event(said.id, "said", said.person)
            if not (ended or spoken):
                if not (said.text or said.uploads):
                    return None
                await listening.take_remark(run, said)
                return Heard()
        record = await self._past_question(await self._app.record(session))
        word, _, rest = said.text.partition(" ")
        if spoken or (word.casefold() in methods and following.find_label(record, rest) is not None):
            return await self._start_spoken(said, *(spoken or (word.casefold(), rest)))
        to = listening.addressee(said, record.panel) or ("chair" if said.mentioned and said.text else "")
        if to:
            asked = Start(
                said.id, said.place, said.person, QUESTION_METHOD, said.text, {"panel": to}, said.uploads
            )
            await self.start(replace(asked, parent=record.row.id))
            return Heard()
        return await start.show_help(self._app, said) if to_bot else None

    async def _outside(self, said: Said) -> Reply:
        methods = self._app.registry.methods
        spoken = listening.spoken_command(said.text, {*self.commands, *methods}, to_bot=True)
        if spoken and spoken[0] not in methods:
            return await self._invoke(Invoked(said.id, said.place, said.person, *spoken))
        in_discussion = bool(said.place.thread) and not said.place.direct
        if not (spoken or (said.mentioned and (said.text or said.uploads or in_discussion))):
            return await start.show_help(self._app, said)
        history = (
            await self._app.manager.platform(said.place.platform).history(said.place, 0.0)
            if in_discussion
            else ()
        )
        quoted = [
            earlier for earlier in history if earlier.id != said.id and not listening.is_aside(earlier.text)
        ]
        return await self._start_spoken(
            said, *(spoken or (DEFAULT_METHOD, said.text)), tuple(quoted[-_MOST_QUOTED:])
        )

    async def _start_spoken(self, said: Said, method: str, text: str, quoted: tuple[Said, ...] = ()) -> Heard:
        topic, options = split_options(text, self._app.registry.method(method).all_options)
        await self.start(
            Start(said.id, said.place, said.person, method, topic, options, said.uploads, quoted)
        )
        return Heard()

    async def _parent(self, event: Start, before: Record | None) -> Record | None:
        if event.parent:
            parent = await self._app.record(event.parent)
            if parent.row.ended is None:
                raise UsageError(f"Session {event.parent} has not ended yet.")
            return parent
        if before is None:
            return None
        parent = await self._past_question(before)
        # A DM is one endless thread, so a session there is a follow-up only if it points back.
        points_back = not (event.topic.strip() or event.uploads or event.quoted)
        points_back = points_back or following.subject_of(parent, event.topic.strip()) is not None
        return parent if points_back or not event.place.direct else None

    async def _past_question(self, latest: Record) -> Record:
        return await self._app.record(about) if (about := _asked_about(latest.row)) else latest

    async def _seen(self, place: Place, event_id: str) -> str | None:
        event = await self._app.store.run(tables.event, place.platform, place.channel, event_id)
        return event.session if event else None

    def _admit(self, person: Person, place: Place) -> None:
        if refused := refusal(self._app.config.access, person, place):
            raise UsageError(refused)

    def _lock(self, purpose: str, place: Place, what: str) -> asyncio.Lock:
        return self._locks.setdefault((purpose, place.platform, place.channel, what), asyncio.Lock())


def _asked_about(row: SessionRow) -> str | None:
    """If this session is a question about an earlier one, that one's id."""
    return row.parent if row.method == QUESTION_METHOD else None
