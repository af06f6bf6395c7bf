"""Merging a board's items, and undoing that. No wording, number or vote is lost either way."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from panelist.archive.board import entries, note_on
from panelist.archive.record import ANONYMOUS, Record, credit
from panelist.commands.command import Command, Context, require_host, session_of
from panelist.commands.forms import filled, with_error
from panelist.commands.items import items_field, named_items
from panelist.errors import UsageError
from panelist.events import Invoked
from panelist.sessions.state import SessionState
from panelist.state import Kind
from panelist.turns import BOT
from panelist.views import Form, Heard, Reply, Text


class _Plan(NamedTuple):
    duplicates: Mapping[int, Sequence[int]]
    """What each item's duplicates are to be, by the numbers of their turns."""
    done: str


def _merge(record: Record, named: Sequence[int]) -> _Plan:
    """An item that joins another keeps its own list of duplicates, so that a split restores it whole."""
    folded = record.folded()
    kept, *others = (record.turns[number] for number in dict.fromkeys(folded.get(n, n) for n in named))
    if not others:
        raise UsageError("Name two or more different ideas, as in `!merge #2 #7`. The first keeps its place.")
    if len({record.authors(row.number) == (ANONYMOUS,) for row in (kept, *others)}) > 1:
        raise UsageError("Some of those have hidden authors, whom a merge would name.")
    joining = [number for row in others for number in (row.number, *row.merged)]
    done = f"merged {_labels(record, [row.number for row in others])} into {kept.label}"
    return _Plan({kept.number: [*kept.merged, *joining]}, f"{done}. `!split {others[0].label}` undoes that")


def _split(record: Record, named: Sequence[int]) -> _Plan:
    """A duplicate leaves the item that it joined. An item that has duplicates loses them all."""
    folded, rows = record.folded(), record.turns
    if whole := [number for number in named if number not in folded and number not in folded.values()]:
        raise UsageError(
            f"{rows[whole[0]].label} is not merged with anything. If it holds several ideas, "
            "its author can add each with `!idea`, and the host can then `!remove` it."
        )
    changes = {}
    for row in (row for row in rows.values() if row.item):
        leaving = {n for one in named if one in row.merged for n in (one, *rows[one].merged)}
        if leaving or (row.number in named and row.number not in folded):
            changes[row.number] = [n for n in row.merged if leaving and n not in leaving]
    parted = [n for n, item in folded.items() if n in named or item in named]
    return _Plan(
        changes, f"split {_labels(record, parted)} from {_labels(record, [folded[n] for n in parted])}"
    )


def _labels(record: Record, numbers: Sequence[int]) -> str:
    return ", ".join(dict.fromkeys(record.turns[number].label for number in numbers))


def _form(record: Record, name: str) -> Form:
    if name == "merge":
        field = items_field(record, "items", "Which are the same idea?", many=True)
    else:
        field = Text("items", "Which?", hint="#4 frees all that was merged into #4. `!board #4` lists those")
    return Form(name.capitalize(), name, record.row.id, (field,), name.capitalize())


def _command(name: str, plan_for: Callable[[Record, Sequence[int]], _Plan], text: str, usage: str) -> Command:
    async def regroup(context: Context, event: Invoked) -> Reply:
        async with session_of(context, event, origin=True) as (run, typed), run.links.numbering():
            state, record = run.state, run.state.record
            require_host(context, run, event.person, f"{name} ideas")
            if not (typed or event.answers):
                return _form(record, name)
            try:
                plan = plan_for(
                    record,
                    named_items(record, filled(event.answers).get("items", "") if event.answers else typed),
                )
            except UsageError as error:
                if event.answers:
                    return with_error(_form(record, name), event.answers, error)
                raise
            if not state.note_event(event.id, name, event.person):
                return None
            _pass_on_themes(state, plan)
            state.announce(f"{credit([event.person.name])} {plan.done}.")
            for number, duplicates in plan.duplicates.items():
                # An item's duplicates are stored with it, in the session where it was written.
                items = [record.turns[n].item for n in (number, *duplicates)]
                async with context.sessions.hold(record.turns[number].source or run.id) as home:
                    await home.links.sync()
                    _set_duplicates(home.state, *items)
            return Heard()

    return Command(name, regroup, text, usage, opens_form=True)


def _pass_on_themes(state: SessionState, plan: _Plan) -> None:
    """What is split off stays under the theme where people last saw it."""
    for entry in entries(state.record):
        row, theme = state.record.turns[entry.turn], note_on(state.record, entry, Kind.THEME)
        for number in row.merged if theme else ():
            if state.record.turns[number].item and number not in plan.duplicates.get(entry.turn, row.merged):
                state.transcript.add(Kind.THEME, BOT, theme, about=number)


def _set_duplicates(state: SessionState, item: int | None, *duplicates: int | None) -> None:
    """All go by their numbers on the board. A persona that thought of it too has none, and keeps its credit."""
    rows = state.transcript.rows
    turns = {row.item: row.number for row in rows.values() if row.item}
    unnumbered = [number for number in rows[turns[item or 0]].merged if not rows[number].item]
    state.transcript.merge(turns[item or 0], [*unnumbered, *(turns[one] for one in duplicates if one)])
    state.amended([turns[item or 0]])


COMMANDS = (
    _command("merge", _merge, "Make one idea of several, with all of their authors and votes", "#2 #7"),
    _command("split", _split, "Undo a merge", "#4"),
)
