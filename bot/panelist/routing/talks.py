"""Just talking to one persona: which messages are for it, and which earlier answer they carry on from.

A talk is a chain of questions with no card. It takes no model call to tell that a message belongs to one.
"""

from typing import NamedTuple

from panelist.archive.record import Record
from panelist.commands.command import Context
from panelist.errors import UsageError
from panelist.events import Said
from panelist.routing.messages import addressee, is_chatter, spoken_command
from panelist.state import Status
from panelist_storage import lookups, tables
from panelist_storage.rows import SessionRow

_FRESH_SECONDS = 86400
"""A DM never ends, so naming a persona there carries on only a recent talk."""
NOT_SEATED = (
    "That persona is not on this panel. The host can `!seat {persona}`, or you can ask once it is over."
)


class Question(NamedTuple):
    persona: str
    parent: str = ""


def is_talk(row: SessionRow | None) -> bool:
    return bool(row and row.setup.get("reply_to"))


class Talks:
    def __init__(self, context: Context) -> None:
        self._context, self._finder = context, context.finder

    async def is_overheard(self, said: Said, latest: str) -> bool:
        """To ask a persona something in people's own thread does not make the rest of it the bot's business."""
        if said.mentioned or said.place.direct or said.replying_to or said.text.startswith("!"):
            return False
        row = await self._finder.row(latest)
        return bool(row and is_talk(row) and not await self._began_its_thread(row))

    async def question(self, said: Said, latest: str | None) -> Question | None:
        """`latest` is the session of the message's thread."""
        methods = self._context.methods
        known = {*self._context.commands, *methods} - {methods.in_role("question")}
        if not said.text or is_chatter(said.text) or spoken_command(said.text, known, to_bot=said.mentioned):
            return None
        row = await self._finder.row(latest) if latest else None
        addressed = said.mentioned or said.place.direct or said.replying_to
        personas = (await self._context.roster.catalogue(said.place)).personas.values()
        if row and not is_talk(row):
            # "Customer, ..." may open any sentence, but a persona that the group made is surely meant.
            meant = (one for one in personas if not one.bundled or (addressed and row.ended is not None))
            guest = await self._guest(addressee(said, meant), said)
            if guest and row.ended is None:
                raise UsageError(NOT_SEATED.format(persona=guest.persona))
            return guest
        named = addressee(said, personas)
        if answer := await self._replied_to(said):
            return Question(named or answer.at_table[0].id, _first(answer.row))
        if not row:
            return Question(named) if named else None
        last = (await self._finder.record(row.id)).at_table[0].id
        if await self._began_its_thread(row):
            # Where a thread is the only way to reply, whoever asked last need not say the name again.
            goes_on = said.person.id == row.host_id and not said.text.startswith("@")
            return Question(named or last, _first(row)) if named or goes_on else None
        fresh = named == last and row.created > self._context.clock.now() - _FRESH_SECONDS
        return Question(named, _first(row) if fresh else "") if named else None

    async def earlier_answers(self, said: Said, question: Question) -> None:
        """Return once they are out, so that this one is given them."""
        for session in filter(None, (question.parent, await self._finder.latest(said.place))):
            if (row := await self._finder.row(session)) and is_talk(row) and row.status == Status.RUNNING:
                await self._context.sessions.settled(session)

    async def _guest(self, named: str, said: Said) -> Question | None:
        """After a session, its own panel is asked as ever. Any other persona can be called in."""
        if not (named and (origin := await self._context.record(said.place))):
            return None
        return (
            None
            if addressee(said, (*await self._finder.panellists(origin), origin.chair))
            else Question(named)
        )

    async def _replied_to(self, said: Said) -> Record | None:
        if not (said.reply and said.replying_to):
            return None
        place = said.place
        where = (place.platform, place.channel, place.thread or place.channel)
        found = await self._context.store.run(lookups.posted_by, *where, said.reply.id)
        if not found and (latest := await self._context.store.run(tables.latest_in, *where)):
            if is_talk(await self._finder.row(latest)):  # A reply can overtake the receipt of its post.
                await self._context.sessions.settled(latest)
            found = await self._context.store.run(lookups.posted_by, *where, said.reply.id)
        record = await self._finder.record(found[0]) if found else None
        return record if record and is_talk(record.row) else None

    async def _began_its_thread(self, row: SessionRow) -> bool:
        first = await self._finder.row(_first(row))
        return bool(first and first.setup.get("reply_to") == row.thread)


def _first(row: SessionRow) -> str:
    return row.parent or row.id
