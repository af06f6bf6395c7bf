"""Recording what was decided, who owns it, and by when, and looking that up."""

import re
from datetime import UTC, date, datetime, timedelta
from functools import partial

from dateutil import parser
from dateutil.relativedelta import relativedelta

from panelist import limits
from panelist.archive.board_text import spelt
from panelist.archive.decisions import in_channel
from panelist.archive.record import Record, credit, gist
from panelist.archive.vote_text import winners
from panelist.commands.command import Command, Context, require_host, session_of
from panelist.commands.forms import filled, with_error
from panelist.commands.items import named_items
from panelist.commands.tools import offers
from panelist.errors import UsageError
from panelist.events import Invoked
from panelist.sessions.decisions import close_decision, record_decision
from panelist.sessions.transcript import author_of
from panelist.sessions.uploads import check_length
from panelist.state import DONE, DROPPED
from panelist.turns import plain
from panelist.views import Choice, Field, Form, Heard, Notice, Reply, Text
from panelist_storage.rows import TurnRow
from panelist_storage.words import words as words_in

_SETTING = re.compile(r"(?<![\s,;])[\s,;]*\b(owner|due|replaces)\s*[=:]\s*", re.IGNORECASE)
_ITEM = re.compile(r"(#\d+|\d+$)[\s,:.]*")
_SEVERAL = re.compile(r"#\d+[\s,&]+(?:and )?#\d")
_ITEMS = re.compile(r"(?:(?:#\d++|\d++(?=[\s,&]*+(?:and |#|\d|$)))(?:[\s,&:.]|and\b)*+)++")
_LONGEST_NAME = 80
_RECALLED = 5


async def _decide(context: Context, event: Invoked) -> Reply:
    async with session_of(context, event, origin=True) as (run, typed):
        require_host(context, run, event.person, "record the decision")
        await run.links.sync()
        if not (typed or event.answers):
            return _form(run.state.record)
        texts = filled(event.answers) if event.answers else _split(run.state.record, typed)
        today = datetime.fromtimestamp(context.clock.now(), UTC).date()
        undated = ""
        try:
            item, words, owner, due = _checked(run.state.record, texts, today)
        except UsageError as error:
            if event.answers:
                return with_error(_form(run.state.record), event.answers, error, otherwise="decision")
            if error.field != "due":
                raise
            undated = f"It has no date yet. {credit([str(error)])}"
            item, words, owner, due = _checked(run.state.record, texts | {"due": ""}, today)
        record, by = run.state.record, author_of(event.person)
        replaced = _named(record, texts["replaces"]) if texts.get("replaces") else []
        if not run.state.note_event(event.id, "decide", event.person):
            return None
        for row in (row for row in replaced if item is None or row.about != item):
            close_decision(run.state, by, row, DROPPED, "")
        owner = event.person.name if owner.casefold() == "me" else owner
        buttons = offers(context, run, "" if item is None else record.turns[item].label)
        record_decision(run.state, by, item, words, owner, due, buttons)
        if texts.get("replaces") and not replaced:
            run.state.announce("It replaces nothing, since no decision stands on that.")
        if undated:
            run.state.announce(undated)
        return Heard()


async def _close(how: str, context: Context, event: Invoked) -> Reply:
    """`#4 it failed its test`, some of a decision's words, or nothing for the latest."""
    async with session_of(context, event, origin=True) as (run, typed):
        require_host(context, run, event.person, f"mark a decision as {how}")
        check_length(typed, limits.MESSAGE_CHARACTERS, "That", "decision")
        await run.links.sync()
        items = _ITEMS.match(typed)
        if not (going := _named(run.state.record, items[0] if items else typed)):
            raise UsageError(f"No decision {'on that ' * bool(typed)}stands in this thread.")
        if not run.state.note_event(event.id, how, event.person):
            return None
        for row in going:
            close_decision(
                run.state, author_of(event.person), row, how, plain(typed[items.end() :]) if items else ""
            )
        return Heard()


def _named(record: Record, named: str) -> list[TurnRow]:
    """The standing decisions on these ideas, or else the latest of those that have most of these words."""
    made = record.turns.undropped_decisions()
    if _ITEMS.fullmatch(named):
        items = {record.folded().get(number, number) for number in named_items(record, named)}
        return [row for row in made if row.about in items]
    wanted = set(words_in(named))
    shared = {row.number: len(wanted.intersection(words_in(record.text(row.number)))) for row in made}
    return sorted(
        (row for row in made if 2 * shared[row.number] >= len(wanted)), key=lambda r: shared[r.number]
    )[-1:]


def _split(record: Record, typed: str) -> dict[str, str]:
    """`#1 and a pilot first owner=Tom due=jan 15`."""
    words, *settings = _SETTING.split(typed)
    texts = dict(zip(map(str.lower, settings[::2]), settings[1::2], strict=True))
    if len(texts) < len(settings[::2]):
        raise UsageError("That has several owners or dates. Record one decision at a time.")
    if record.board() and (item := _ITEM.match(words)) and not _SEVERAL.match(words):
        return texts | {"item": item[1], "decision": words[item.end() :]}
    return texts | {"decision": words}


def _checked(record: Record, texts: dict[str, str], today: date) -> tuple[int | None, str, str, str]:
    named, words, owner, due = (plain(texts.get(name, "")) for name in ("item", "decision", "owner", "due"))
    if not (named or words):
        raise UsageError("Write the decision.", "decision")
    check_length(words, limits.MESSAGE_CHARACTERS, "The decision", "decision")
    check_length(owner, _LONGEST_NAME, "The owner's name", "owner")
    [item] = named_items(record, named, "item", only_one=True) if named else [0]
    owner = " ".join(owner.strip('@"“”').split())
    return (
        record.folded().get(item, item) or None,
        words,
        owner,
        due and _date(due.strip('"“”'), today).isoformat(),
    )


def _date(text: str, today: date) -> date:
    """A day with no year or month is the next such day."""
    if (ahead := {"today": 0, "tomorrow": 1}.get(text.casefold())) is not None:
        return today + timedelta(ahead)
    if re.fullmatch(r"(0?[1-9]|1[0-2])[./-](0?[1-9]|1[0-2])([./-]\d+)?", text):
        raise UsageError(f'"{text}" could be two dates. Name the month, as in 15 January.', "due")
    try:
        for start in (today, today + relativedelta(months=1, day=1), today + relativedelta(years=1, day=1)):
            day: date = parser.parse(
                text.removeprefix("next "), default=datetime(*start.timetuple()[:3])
            ).date()
            if day >= today:
                return day
    except (ValueError, OverflowError):
        raise UsageError(
            f'"{gist(text, 40)}" is not a date. Write one such as 15 January, or Friday.', "due"
        ) from None
    raise UsageError(f'"{gist(text, 40)}" is in the past.', "due")


def _form(record: Record) -> Form:
    """The board's best are offered first."""
    board = {item.id: item for item in record.board()}
    ranked = [item["id"] for item in (record.result() or {}).get("items", ()) if item["id"] in board]
    best = [board[key] for key in dict.fromkeys([*ranked, *board])][: limits.BALLOT]
    options = tuple((item.label, gist(f"{item.label} {item.text}", 300)) for item in best)
    fields: list[Field] = [Choice("item", "Which idea?", options, required=False)] if options else []
    fields += [
        Text("decision", "What was decided?", long=True, required=not options),
        Text("owner", "Who owns it?", required=False),
        Text("due", "By when?", hint="Such as 15 January, or Friday", required=False),
    ]
    return Form("Record the decision", "decide", record.row.id, tuple(fields), "Record")


async def _recall(context: Context, event: Invoked) -> Reply:
    found = await context.store.aside(
        in_channel, event.place, event.argument, context.methods.in_role("question")
    )
    if not found:
        return Notice("There has been no session in this channel yet.", public=True)
    decided = [one for one in found if one.text][:_RECALLED]
    lines = ["In this channel:" if decided else "No decision was recorded. The latest sessions here were:"]
    undecided = [one for one in found if not one.text][:_RECALLED]
    won = {one.session.id: winners(await context.finder.record(one.session.id)) for one in undecided}
    voted = [one for one in undecided if won[one.session.id] or not decided]
    for one in sorted([*decided, *voted], key=lambda one: (-one.fit, -one.when)):
        day, url = spelt(datetime.fromtimestamp(one.when, UTC).date().isoformat()), one.session.url
        lines.append(f"- {f'[{day}]({url})' if url else day}, on “{credit([gist(one.topic, 60)])}”")
        if text := one.text or won[one.session.id]:
            lines[-1] += f": {credit([gist(text, 200)])}"
    return Notice("\n".join(lines), public=True)


COMMANDS = (
    Command(
        "decisions",
        _recall,
        "List what was decided, or won a vote, in this channel",
        "any subject",
        slash=True,
    ),
    Command(
        "decide",
        _decide,
        "Record one decision or task, or keep ideas for later: decide Shortlist: #4 #7",
        "#4 or words, owner=Tom due=15 Jan replaces=#2",
        opens_form=True,
    ),
    Command(
        "undecide",
        partial(_close, DROPPED),
        "Take back a decision or a task, as when a chosen idea is dropped",
        "#4 and why, or words of the decision",
        only_for="host",
    ),
    Command(
        "done",
        partial(_close, DONE),
        "Mark a decision or a task as done",
        "#4, or its words",
        only_for="host",
    ),
)
