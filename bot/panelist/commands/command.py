"""What a chat command is, and what it is given.

A slash command, a button, a submitted form and a command typed in a thread all arrive as one `Invoked`.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Literal

from panelist.access import is_admin, refusal
from panelist.archive.exporter import Exporter
from panelist.archive.record import Record, credit
from panelist.clock import Clock
from panelist.config import Config
from panelist.errors import UsageError
from panelist.events import Invoked, Person, Place
from panelist.files.documents import Readers
from panelist.methods import Methods
from panelist.models import Models
from panelist.personas.roster import Roster
from panelist.sessions.budget import Budget
from panelist.sessions.erasure import Eraser
from panelist.sessions.finder import Finder
from panelist.sessions.manager import Manager
from panelist.sessions.run import Run
from panelist.sessions.scheduler import Scheduler
from panelist.spaces import Spaces
from panelist.toolbox.box import Toolbox
from panelist.views import Notice, Reply
from panelist_storage import lookups
from panelist_storage.rows import SessionRow
from panelist_storage.store import Store


@dataclass(frozen=True)
class Command:
    """The router has checked access before `run`, and shows any `PanelistError` that it raises."""

    name: str
    run: Callable[["Context", Invoked], Awaitable[Reply | str]]
    """A `str` is a private notice."""
    help: str = ""
    argument: str = ""
    """What may follow the name, for help: "the words to find"."""
    slash: bool = False
    """Offered as `/panel NAME`. Any command with help can also be typed in a thread, as `!NAME`."""
    opens_form: bool = False
    open_to_all: bool = False
    """It runs even for someone who may not use the bot."""
    final: bool = False
    """It cannot be undone, so a request for it in plain words waits for a press."""
    only_for: Literal["", "host", "moderator"] = ""
    """Only spares others that press, so `run` must check too. A host and an admin may do all that a moderator may."""
    moderation: bool = False
    """A moderator can use it even in a channel that an admin has closed."""


@dataclass(frozen=True)
class Context:
    """Plugins can rely on `config`, `record`, `start` and `is_admin`."""

    config: Config
    methods: Methods
    commands: Mapping[str, Command]
    exporters: Mapping[str, Exporter]
    toolbox: Toolbox
    spaces: Spaces
    budget: Budget
    sessions: Manager
    finder: Finder
    eraser: Eraser
    roster: Roster
    store: Store
    clock: Clock
    scheduler: Scheduler
    start: Callable[..., Awaitable[Notice]]
    """Takes a `Start`, and gives the notice that says where the session is."""
    models: Models
    readers: Readers

    async def record(self, place: Place) -> Record | None:
        """The session that a thread is about, if there is one."""
        session = await self.finder.origin(place)
        return await self.finder.record(session) if session else None

    async def actions(self, place: Place) -> dict[str, str]:
        """The help of each action that can be asked for in a thread, by how it is typed."""
        every = (action for _, action in (await self.finder.actions(place)).values())
        return {f"{action.name} {action.usage}".strip(): action.help for action in every}

    def is_admin(self, person: Person) -> bool:
        return is_admin(self.config.access, person)

    def moderates(self, person: Person, place: Place) -> bool:
        return self.is_admin(person) or self.spaces.rules(place).moderates(person)

    def default_method(self, place: Place) -> str:
        chosen = self.spaces.rules(place).default("method")
        return chosen if chosen in self.methods else self.methods.in_role("default")

    def refusal(self, person: Person, place: Place, command: Command | None = None) -> str:
        """Why this person may not use the bot here, by the operator's rules or an admin's; empty if they may."""
        platform = self.sessions.platforms.get(place.platform)
        if (platform and platform.local) or (command and command.open_to_all):
            return ""
        if command and command.moderation and self.moderates(person, place):
            return refusal(self.config.access, person, place)
        return refusal(self.config.access, person, place) or self.spaces.rules(place).refusal(person, place)


@asynccontextmanager
async def session_of(
    context: Context, event: Invoked, *, origin: bool = False
) -> AsyncIterator[tuple[Run, str]]:
    """The session that a button names, or else the thread's, and the rest of the argument.

    With `origin`, the thread's session is never a question that followed it.
    """
    place, finder = event.place, context.finder
    named, _, rest = event.argument.partition(":")
    row = await finder.row(named) if named.isalnum() else None
    if row and (row.platform, row.space) == (place.platform, place.space):
        outside = row.channel != place.channel or (row.setup.get("private") and row.thread != place.thread)
        if outside and row.host_id != event.person.id:
            raise UsageError("That session is in another channel or a private thread.")
        session = named
    elif not row and named.isalnum() and await context.store.run(lookups.ever_held, named):
        raise UsageError("That session has been erased.")
    elif latest := await (finder.origin(place) if origin else finder.steered(place)):
        session, rest = latest, event.argument
    else:
        raise UsageError(f"There is no session here. Type `!{event.command}` in a session's thread.")
    async with context.sessions.hold(session) as run:
        yield run, rest.strip()


def is_host(context: Context, run: Run, person: Person) -> bool:
    return person.id == run.state.row.host_id or context.is_admin(person)


def only_the_host(row: SessionRow, doing: str, *, moderators: bool = False) -> UsageError:
    return UsageError(
        f"Only the host ({credit([row.host_name])}){', a moderator' * moderators} or an admin can {doing}."
    )


def require_host(context: Context, run: Run, person: Person, doing: str) -> None:
    if not is_host(context, run, person):
        raise only_the_host(run.state.row, doing)


def require_moderator(context: Context, run: Run, person: Person, doing: str) -> None:
    if not (context.moderates(person, run.state.record.place) or is_host(context, run, person)):
        raise only_the_host(run.state.row, doing, moderators=True)
