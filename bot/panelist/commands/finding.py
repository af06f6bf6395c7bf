"""Which session a command is about, and whether the person may steer it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from panelist.access import is_admin
from panelist.archive.record import credit
from panelist.errors import UsageError
from panelist.events import Invoked
from panelist_storage import lookups

if TYPE_CHECKING:
    from panelist.app import Panelist
    from panelist.sessions.run import Run


@asynccontextmanager
async def session_of(
    app: "Panelist", event: Invoked, *, steering: str = "", origin: bool = False
) -> AsyncIterator[tuple["Run", str]]:
    """The session that a button names, or else the thread's, and the rest of the argument.

    With `steering`, which says what is being done, only the host or an admin gets through. With `origin`, the
    thread's session is never a question that followed it.
    """
    place, person = event.place, event.person
    named, _, rest = event.argument.partition(":")
    found = await app.store.run(lookups.last_heard, named) if named.isalnum() else None
    if found and (found[0].platform, found[0].space) == (place.platform, place.space):
        row = found[0]
        outside = row.channel != place.channel or (row.setup.get("private") and row.thread != place.thread)
        if outside and row.host_id != person.id:
            raise UsageError("That session is in another channel or a private thread.")
        session = named
    elif not found and named.isalnum() and await app.store.run(lookups.ever_held, named):
        raise UsageError("That session has been erased.")
    elif latest := await (app.router.origin if origin else app.router.latest)(place):
        session, rest = latest, event.argument
    else:
        raise UsageError(f"There is no session here. Type `!{event.command}` in a session's thread.")
    async with app.manager.hold(session) as run:
        row = run.ledger.row
        if steering and person.id != row.host_id and not is_admin(app.config.access, person):
            raise UsageError(f"Only the host ({credit([row.host_name])}) or an admin can {steering}.")
        yield run, rest.strip()
