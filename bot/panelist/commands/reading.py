"""Reading in private: what a session has sent to one person, and the whole of a long piece."""

from panelist import limits
from panelist.archive.unmarking import unmarked
from panelist.commands.command import Command, Context, session_of
from panelist.errors import UsageError
from panelist.events import Invoked
from panelist.sessions import letters, long_pieces
from panelist.views import Button, File, Notice, Reply
from panelist_storage import listings

_AS_FILE = "file"


async def _inbox(context: Context, event: Invoked) -> Reply:
    """To have nothing is no error: an error may be posted, which would show who has not entered."""
    async with session_of(context, event, origin=True) as (run, rest):
        record, notice = run.state.record, "".join(filter(str.isdecimal, rest))
    found = letters.sent_to(record, event.person.id, notice)
    # The session that sent them may have been followed up since.
    earlier = [] if found or notice else await context.store.run(listings.family, record.row.id)
    while earlier and not found:
        record = await context.finder.record(earlier.pop().id)
        found = letters.sent_to(record, event.person.id)
    if not found:
        return Notice("There is nothing for you here.")
    text, session = "\n\n".join(letters.opened(record, number) for number in found), record.row.id
    if rest.endswith(_AS_FILE):
        page = "\n\n".join(map(unmarked, text.split("\n\n")))
        return Notice("Here it is.", files=(File(f"panelist-{session}-for-you.txt", page.encode()),))
    return Notice(text, (Button("As a file", letters.COMMAND, f"{session}:{notice} {_AS_FILE}"),))


async def _read_piece(context: Context, event: Invoked) -> Reply:
    async with session_of(context, event) as (run, place):
        record = run.state.record
        posted = (
            n for n, row in record.turns.items() if (str(row.position), row.audience) == (place, "room")
        )
        if (number := next(posted, None)) is None or not (turn := record.show(number)):
            raise UsageError("That piece has been removed.")
        if len(turn.text) > limits.MESSAGE_CHARACTERS:
            return Notice(
                "It is too long to show here.", files=(long_pieces.file_of(record, number, run.id),)
            )
        return Notice(f"**{turn.label}**\n{turn.text}" if turn.label else turn.text)


COMMANDS = (
    Command(letters.COMMAND, _inbox, "Read your private feedback or notes", "file, to get them as one"),
    Command(long_pieces.COMMAND, _read_piece),
)
