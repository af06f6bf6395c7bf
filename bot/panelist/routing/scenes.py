"""What the interpreter is told of where a message was written."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain, islice
from math import ceil

from dateutil.relativedelta import relativedelta

from panelist import limits
from panelist.archive.answers import answers_in
from panelist.archive.record import TOPIC, Record, Shown, byline, gist
from panelist.archive.turn_table import is_vote
from panelist.commands.command import Context
from panelist.events import Said
from panelist.routing.meanings import Scene
from panelist.state import Kind, Wait, WaitKind, waits_from_json
from panelist_storage.rows import TurnRow

_ITEMS, _RECENT, _RANKED = 40, 5, 10
_ANSWERS = 10
_BY_ID = (
    "What has been written here, newest first. To send one of these as a file, use !export answer and its id. "
    "Of several versions, they mean the newest."
)
_SEARCHED = 100
"""The latest posts are among this many of the newest turns, since one may be published long after it is written."""
_WAITING = {
    WaitKind.HEAR: "The panel is waiting for people to speak.",
    WaitKind.COLLECT: "People are handing in private entries.",
    WaitKind.VOTE: "A vote is open.",
}


async def scene_of(context: Context, said: Said, record: Record | None, *, addressed: bool) -> Scene:
    offered = (c for c in context.commands.values() if c.help and (record or c.slash))
    commands = {
        f"{c.name} {c.argument}".strip(): c.help for c in offered if c.name not in ("start", "constraint")
    }
    if record:
        personas = {"chair": "Chair"} | {one.id: one.name for one in await context.finder.panellists(record)}
        commands = await context.actions(said.place) | commands
        saved = (await context.roster.own(said.place)).personas
        unseated = [f"{key} ({gist(one.name, 40)})" for key, one in saved.items() if key not in personas]
        situation = [f"The group's own personas, who are not seated: {', '.join(unseated[:_ITEMS])}"] * bool(
            unseated
        )
        situation += _situation(context, record, await context.finder.with_entries(record))
        situation += await _answers(context, record)
    else:
        personas = {
            key: one.name for key, one in (await context.roster.catalogue(said.place)).personas.items()
        }
        situation = [_outside(said), _typed_as(context, said), *_usual(context, said)]
    attached = [
        *(upload.name for upload in said.uploads),
        *said.unread,
        *["a forwarded message"] * len(said.quoted),
    ]
    return Scene(
        [] if record and record.is_open else list(context.methods.values()),
        commands,
        personas,
        situation,
        gist(said.person.name, 40),
        said.text,
        addressed,
        attached,
        f"{said.reply.person.name}: “{gist(said.reply.text, 300)}”" if said.reply else "",
    )


async def _answers(context: Context, record: Record) -> list[str]:
    """So that "send me the current plan" can be told from a request for the whole report, or for the old plan."""
    found = [] if record.is_open else await context.store.run(answers_in, record.row, _ANSWERS)
    listed = (f"{one.session} “{gist(one.topic, 80)}”: {gist(one.text, 100)}" for one in found)
    return ["", _BY_ID, *listed] * bool(found[1:])


def _outside(said: Said) -> str:
    discussion = said.place.thread and not said.place.direct
    return "There is no session here." + " This is a thread, whose messages a new session would read." * bool(
        discussion
    )


def _typed_as(context: Context, said: Said) -> str:
    slash = context.sessions.platform(said.place.platform).slash
    return f"Outside a thread, people type a command as `{slash} NAME`, since `!NAME` is not heard."


def _usual(context: Context, said: Said) -> list[str]:
    chosen = context.spaces.rules(said.place).default("method")
    return [f"Unless the message calls for another, the method here is {chosen}."] * bool(chosen)


def _situation(context: Context, record: Record, entered: Record) -> list[str]:
    row, method = record.row, context.methods.get(record.row.method)
    lines = [
        f"This is the thread of a {row.method} session, which is {row.status}. Its topic: {gist(record.topic, 300)}"
    ]
    lines.append(
        f"Today is {datetime.fromtimestamp(context.clock.now(), UTC):%A %d %B %Y}. Give a due date as 15 Jan."
    )
    for wait in (wait for wait in waits_from_json(row.wait) if wait.kind in _WAITING):
        left = relativedelta(minutes=ceil(max(wait.ends - context.clock.now(), 0) / 60))
        lines.append(
            f"{_WAITING[wait.kind]} It closes in {left.days}d {left.hours}h {left.minutes}m, "
            f"and {len(wait.answered)} have answered. {_rules(wait)}".strip()
        )
    if method and record.is_open:
        chosen = ((one, record.setup.options.get(one.name)) for one in method.options)
        lines += [f"{one.name}={value} ({one.help})" for one, value in chosen if value not in (None, "")]
    counts = [one.data for one in record.turns.of(Kind.TALLY) if one.data and is_vote(one)]
    for count in counts[-1:]:
        votes = (f"{e['label']} ({e['people']}, {e['panel']})" for e in count["entries"][:_RANKED])
        lines.append(f"The last vote, best first, with people's and the panel's votes: {', '.join(votes)}")
    if record.is_open and method and method.conversational:
        lines.append(
            "It is a conversation with the panel, so whatever carries it on is a remark, questions included."
        )
    elif not record.is_open:
        lines.append(
            "Once it is over, a new session can follow it up. Its topic can be empty, or name an entry's label."
        )
    lines += ["There is no board here, so a question about an entry is for the chair."] * (
        not record.turns.on_board()
    )
    lines += [f"Decided: {gist(record.text(one.number), 160)}" for one in record.turns.decisions()[-_RANKED:]]
    rows, folded = record.turns.labelled(), record.folded()
    items = sorted(
        (row for row in rows if row.item and row.number not in folded), key=lambda row: row.item or 0
    )
    entries = _posted(row for row in entered.turns.labelled() if row.about is None and not row.item)
    labelled = islice(chain(_shown(record, items), _shown(entered, entries)), _ITEMS)
    rules = _shown(record, (row for row in rows if row.label[:1] == "C"))
    listed = {turn.label: _described(turn) for turn in (*labelled, *rules)}
    lines += ["", "Entries and constraints:", *(f"{label} {text}" for label, text in listed.items())] * bool(
        listed
    )
    spoken = (row for row in record.turns.newest() if row.kind not in ("idea", Kind.PASS, Kind.RECALL))
    talk = _shown(record, _posted(islice(filter(_is_posted, spoken), _SEARCHED))[-_RECENT:])
    return [*lines, "", "Lately:", *(f"{turn.speaker}: {gist(turn.text, 160)}" for turn in talk)]


def _rules(wait: Wait) -> str:
    """What people ask about a wait."""
    if wait.kind is WaitKind.VOTE:
        own = "their own included" if wait.own else "but none that is theirs alone"
        if len(wait.turns) > limits.BALLOT:
            return f"Each person is dealt hands, and backs any in them, {own}. The best go to a run-off."
        return f"Each picks up to {wait.picks}, {own}, and can vote again to change that."
    if wait.kind is WaitKind.HEAR:
        return "An answer to what it last asked is a remark, even one that only says that they are ready."
    if wait.many:
        return f"Each can send up to {limits.IDEAS_A_PERSON} by its button, and add more, but not change one."
    return "An entry is text, with links but no pictures. Sending again by its button replaces it." * (
        wait.kind is WaitKind.COLLECT
    )


def _described(turn: Shown) -> str:
    """A person's entry has their name, if the room knows it, so that "my piece" can be found."""
    return gist(turn.text, 70) + f" (by {gist(byline(turn.authors), 60)})" * (turn.speaker_kind == "person")


def _is_posted(row: TurnRow) -> bool:
    return row.audience == "room" and row.position is not None and not row.removed and row.number != TOPIC


def _posted(rows: Iterable[TurnRow]) -> list[TurnRow]:
    return sorted(filter(_is_posted, rows), key=lambda row: row.position or 0)


def _shown(record: Record, rows: Iterable[TurnRow]) -> Iterator[Shown]:
    return filter(None, (record.show(row.number) for row in rows))
