"""The one way in. Every event is checked for access, dropped if it is a repeat, and sent where it belongs."""

from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from typing import TypeVar

from panelist.access import refusal
from panelist.archive.record import gist
from panelist.commands.command import Context
from panelist.commands.settings import welcome
from panelist.commands.start import START_BUTTON
from panelist.errors import PanelistError, UsageError, nearest
from panelist.events import Deleted, Edited, Gone, Incoming, Invoked, Joined, Person, Place, Said, Start
from panelist.options import split_options
from panelist.routing import offers
from panelist.routing.conversation import Conversation
from panelist.routing.interpreter import Interpreter
from panelist.routing.messages import plain_request, spoken_command
from panelist.sessions.edits import amend
from panelist.sessions.removal import withdraw_post
from panelist.sessions.render import ACTION_COMMAND, listing, title
from panelist.sessions.start import Starter
from panelist.sessions.tasks import log
from panelist.turns import cleaned, is_aside
from panelist.views import Heard, Home, Notice, Reply
from panelist_storage import listings, lookups, tables
from panelist_storage.database import StorageError

_E = TypeVar("_E", bound=Said | Start | Invoked)
_IN_THE_LOG = "Its operator will find the reason in the log."


class Router:
    def __init__(
        self, make_context: Callable[..., Context], starter: Starter, interpreter: Interpreter
    ) -> None:
        """Commands start sessions through the router, so it completes their context."""
        self._context = context = make_context(start=self.started)
        self.methods, self.commands = context.methods, context.commands
        self.latest, self.origin = context.finder.latest, context.finder.origin
        self.actions, self.refusal = context.actions, context.refusal
        self._sessions, self._finder, self._starter = context.sessions, context.finder, starter
        self._actions = self.methods.action_names
        self.conversation = Conversation(context, self, interpreter)

    async def handle(self, event: Incoming) -> Reply:
        """Deal with an event and give the reply, if there is one. A refusal or a fault is a `Notice`."""
        try:
            return await self._dispatch(cleaned(event))
        except PanelistError as error:
            return Notice(self._context.config.without_home(str(error)), error=True)
        except StorageError as error:
            log.error("%s", error)
            return Notice(f"Panelist could not save that. {_IN_THE_LOG}", error=True)
        except Exception:
            log.exception("An event could not be handled.")
            return Notice(f"Something went wrong in Panelist. {_IN_THE_LOG}", error=True)

    def foresee(self, change: Edited | Deleted) -> None:
        """Tell of a change at once, where `handle` must wait for the message's own turn to end."""
        self.conversation.pending.note(cleaned(change))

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
            if isinstance(
                reply := await self.conversation.hear(await self._as_member(cleaned(said)), live=False), Heard
            ):
                await self._sessions.platform(said.place.platform).answer(said, reply)
        except PanelistError as error:
            log.info("The missed message %s was not taken (%s).", said.id, type(error).__name__)

    async def home(self, person: Person, place: Place) -> Home:
        context, access = self._context, self._context.config.access
        # Home is in no channel, so only the rules about people and spaces apply.
        refused = refusal(replace(access, allow=replace(access.allow, channels=())), person, place)
        if refused := refused or context.spaces.rules(place).refusal(
            person, replace(place, direct=False, channel="")
        ):
            return Home((), (), (), refused)
        hosted = await context.store.aside(lookups.hosted_by, place.platform, place.space, person.id, 10)
        sessions = [listing(await self._finder.record(session)) for session in hosted]
        catalogue = await context.roster.catalogue(place)
        personas = [(p.speaker, p.speciality or gist(p.prompt)) for p in catalogue.personas.values()]
        return Home(tuple(sessions), tuple(personas), (START_BUTTON,))

    async def seatable(self, person: Person, place: Place) -> dict[str, str]:
        """What this person could give as `panel` here, each with a few words about it."""
        if self._context.refusal(person, place):
            return {}
        catalogue = await self._context.roster.catalogue(place)
        panels = {key: panel.description or "a panel" for key, panel in catalogue.panels.items()}
        personas = {key: str(persona.speaker) for key, persona in catalogue.personas.items()}
        return panels | personas | {"auto": "a panel chosen for the topic"}

    async def _dispatch(self, event: Incoming) -> Reply:
        if isinstance(event, Said | Start | Invoked):
            event = await self._as_member(event)
        match event:
            case Joined():
                self._admit(event.person, event.place)
                return await welcome(self._context, event)
            case Said():
                return await self.conversation.hear(event, live=True)
            case Start():
                return await self.started(event)
            case Invoked(command=offers.COMMAND):
                self._admit(event.person, event.place)
                return await self.conversation.pressed(event)
            case Invoked():
                return await self.invoke(event)
            case Edited() | Deleted():
                await self._changed(event)
            case Gone(place, reason):
                where = (place.platform, place.channel, place.thread)
                for session in await self._context.store.run(tables.open_in, *where):
                    async with self._sessions.hold(session) as run:
                        run.stop(reason)
        return None

    async def _changed(self, event: Edited | Deleted) -> None:
        self.foresee(event)
        text = event.text.strip() if isinstance(event, Edited) and not is_aside(event.text.strip()) else None
        # Any other command needs its "!", since its name may be the first word of an idea or a rule.
        request = plain_request(text or "") or spoken_command(text or "", ("constraint",), to_bot=True)
        async with self.conversation.lock(True, event.place, event.id):
            if session := await self._finder.seen(event.place, event.id):
                for one in await self._context.store.run(listings.made_from, session, event.id):
                    async with self._sessions.hold(one) as run:
                        await amend(run, event.id, text, request)
            elif isinstance(event, Deleted) and event.place.thread:
                await self._withdraw(event)

    async def _withdraw(self, event: Deleted) -> None:
        where = (event.place.platform, event.place.channel, event.place.thread)
        if found := await self._context.store.run(lookups.posted_by, *where, event.id):
            async with self._sessions.hold(found[0]) as run:
                withdraw_post(run.state, event.id)

    async def invoke(self, event: Invoked) -> Reply:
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
        if refused := self._context.refusal(event.person, event.place, command):
            raise UsageError(refused)
        reply = await command.run(self._context, event)
        return Notice(reply) if isinstance(reply, str) else reply

    def _unknown(self, typed: str) -> UsageError:
        name = typed.casefold()
        if offering := [method for method in self.methods if name in self.methods.actions(method)]:
            return UsageError(f"`!{name}` works in the thread of a {' or a '.join(offering)}.")
        known = [*self.methods, *self._actions, *(c.name for c in self.commands.values() if c.help)]
        hint = nearest(name, known) if get_close_matches(name, known) else ". `!help` lists them."
        return UsageError(f'There is no method or command "{gist(typed, 40)}"{hint}')

    def names_roles(self, place: Place) -> bool:
        """Whether any rule in this space depends on people's roles, for a platform that must look those up."""
        access = self._context.config.access
        named = (access.allow.roles, access.deny.roles, access.admins, access.persona_editors)
        return any(named) or self._context.spaces.names_roles(place.platform, place.space)

    async def _as_member(self, event: _E) -> _E:
        """A DM that belongs to no server is taken to be in one that the person is in, if its admin allows that."""
        context, place = self._context, event.place
        if not place.direct or place.space or not context.refusal(event.person, place):
            return event
        for space in context.spaces.open_to_dms(place.platform):
            home = replace(place, space=space)
            member = await self._sessions.platform(place.platform).member(
                Place(place.platform, space), event.person.id
            )
            if member and not context.refusal(member, home):
                return replace(event, place=home, person=member)
        return event

    def _admit(self, person: Person, place: Place) -> None:
        if refused := self._context.refusal(person, place):
            raise UsageError(refused)
