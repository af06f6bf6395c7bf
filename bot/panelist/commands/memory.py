"""Asking a channel to remember a fact, and listing and deleting what it remembers."""

from panelist import limits
from panelist.archive.memory import Kept
from panelist.archive.record import credit, gist
from panelist.commands.command import Command, Context
from panelist.errors import UsageError
from panelist.events import Invoked, Place
from panelist.sessions.memory import fact_rows, remembered, remind
from panelist.sessions.removal import take_out
from panelist.sessions.start import new_id
from panelist.turns import plain
from panelist.views import Button, Notice, Reply
from panelist_storage import listings, tables
from panelist_storage.database import Database

_PAGE = 8
_DELETE, _FROM = "delete:", "from:"


async def _remember(context: Context, event: Invoked) -> Reply:
    place, text = event.place, " ".join(plain(event.argument).split())
    if not text:
        raise UsageError("Say what to remember, as in: remember Our customers are mostly schools")
    if len(text) > limits.FACT_CHARACTERS:
        raise UsageError(f"That is {len(text):,} characters, and a fact can have {limits.FACT_CHARACTERS}.")
    private, session = await _may_be_private(context, place), new_id()
    [chair] = (await context.roster.catalogue(place)).seat(["chair"])
    rows = fact_rows(session, event, text, chair, context.clock.now(), private=private)

    def keep(db: Database) -> bool:
        if tables.event(db, place.platform, place.channel, event.id):
            return False
        if len(listings.facts(db, place.platform, place.channel, place.thread, 0.0)) >= limits.FACTS:
            raise UsageError(
                f"{limits.FACTS} facts are kept here, which is the limit. `memory` can delete one."
            )
        tables.create(db, rows)
        return True

    if any(one.is_fact and one.record.topic == text for one in await _kept(context, place)):
        return (
            None if await context.finder.seen(place, event.id) else Notice("That is already remembered here.")
        )
    if not await context.store.run(keep):
        return None
    if here := await context.finder.origin(place):
        async with context.sessions.hold(here) as run:
            remind(run, [one for one in await _kept(context, place) if one.record.row.id == session])
    scope = "this thread only" if private else "this conversation" if place.direct else "this channel"
    undo = Button("Delete", "memory", f"{_DELETE}{session}:0")
    return Notice(f"Remembered for {scope}: {credit([text])}", (undo,), public=True)


async def _may_be_private(context: Context, place: Place) -> bool:
    """Only a session finds out who can read its thread."""
    if place.direct or not place.thread:
        return False
    record = await context.record(place)
    return not record or record.setup.private


async def _memory(context: Context, event: Invoked) -> Reply:
    kept = await _kept(context, event.place)
    if event.argument.startswith(_DELETE):
        return await _delete(context, event, kept)
    if not kept:
        return Notice("Nothing is remembered here. `remember` keeps a fact for later sessions.", public=True)
    offset = event.argument.removeprefix(_FROM) if event.argument.startswith(_FROM) else ""
    start = int(offset) if offset in map(str, range(len(kept))) else 0
    page = list(enumerate(kept, 1))[start : start + _PAGE]
    buttons = [Button(f"Delete {n}", "memory", _name(one)) for n, one in page]
    if more := len(kept[start + _PAGE :]):
        buttons.append(Button(f"Next ({more} more)", "memory", f"{_FROM}{start + _PAGE}"))
    lines = [f"**{n}.** {_described(one)}" for n, one in page]
    return Notice("\n".join(["Later sessions here will know:", *lines]), tuple(buttons), public=True)


async def _delete(context: Context, event: Invoked, kept: list[Kept]) -> Reply:
    if not (one := next((one for one in kept if _name(one) == event.argument), None)):
        raise UsageError("That is no longer remembered here.")
    turn = one.record.turns[one.turn]
    if turn.author_id != event.person.id and not context.is_admin(event.person):
        raise UsageError(f"Only its author ({credit([turn.author_name])}) or an admin can delete that.")
    async with context.sessions.hold(one.record.row.id) as run:
        take_out(run.state, [one.turn])
    context.sessions.outdate_links()
    return Notice("Deleted. No session will be told it again.", public=True)


async def _kept(context: Context, place: Place) -> list[Kept]:
    return await remembered(context.store, context.config, place, context.clock.now())


def _name(one: Kept) -> str:
    return f"{_DELETE}{one.record.row.id}:{one.turn}"


def _described(one: Kept) -> str:
    record = one.record
    words, by = (
        credit([gist(record.text(one.turn), limits.FACT_CHARACTERS)]),
        credit(record.authors(one.turn)),
    )
    about = "" if one.is_fact else f"Decided on “{credit([gist(record.topic, 60)])}”: "
    return f"{about}{words} ({by}{', this thread only' * record.setup.private})"


COMMANDS = (
    Command(
        "remember",
        _remember,
        "Keep a fact, word for word, for later sessions in this channel",
        "the fact",
        slash=True,
    ),
    Command("memory", _memory, "List or delete what this channel remembers", slash=True),
)
