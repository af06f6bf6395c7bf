"""The host's say over what is shown: reading and admitting held entries, and removing anything."""

import re
from collections.abc import Sequence

from panelist.archive.record import credit, gist
from panelist.archive.turn_table import role_of
from panelist.commands.command import Command, Context, is_host, require_moderator, session_of
from panelist.commands.forms import filled
from panelist.commands.items import few
from panelist.errors import UsageError
from panelist.events import Invoked
from panelist.sessions import held
from panelist.sessions.board import draw_board, number_items
from panelist.sessions.follow_ups import find_label, split_labels
from panelist.sessions.removal import take_out
from panelist.sessions.state import SessionState
from panelist.state import Kind, WaitKind
from panelist.views import Button, Choice, File, Form, Heard, Notice, Reply

_PAGE = 15
_ALL_BY = re.compile(r"(?:all|everything) (?:by|from) @?(.+)", re.IGNORECASE)
_SAID = (Kind.REMARK, Kind.COMMENT)
_STILL_SEALED = (
    "What is sent in this round is sealed until it closes, so try again then, or `!remove all held`."
)
_ALL_HELD = "What is held has no name on it, and `!remove all held` drops that."
_BY_LABEL = "Give labels, as `!board` lists them."
_THE_REST = "I cannot kick anyone or delete their own messages. An admin can block them in `settings`."
_NOT_YET_SCREENED = (
    "Nothing is held yet. Ideas stay sealed until this round closes. Any screening is done then, "
    "before they are posted."
)


async def _held(context: Context, event: Invoked) -> Reply:
    """The host reads them all, without their authors. Anyone else reads their own."""
    async with session_of(context, event, origin=True) as (run, offset):
        host, start = (
            is_host(context, run, event.person) or context.moderates(event.person, event.place),
            int(offset) if offset.isdecimal() else 0,
        )
        waiting = [one for one in held.waiting(run.state) if host or one.turn.author.id == event.person.id]
        if not waiting and any(wait.many for wait in run.state.waits):
            return Notice(_NOT_YET_SCREENED)
        if not waiting:
            return Notice("Nothing is held." if host else "Nothing of yours is held.")
        waiting.sort(key=lambda one: not one.why)
        page = waiting[start : start + _PAGE] or waiting[:_PAGE]
        # As code, so that a link is neither live nor unfurled.
        lines = [
            f"- **{one.label}**{f' ({one.why})' if one.why else ''} `{gist(one.turn.text, 400)}`"
            for one in page
        ]
        lines += [held.CAN_ERR] if any(one.why for one in page) else []
        lines += ["Senders are not named, since what they sent is sealed."] * host
        if not host:
            return Notice("\n".join(["These of yours wait for the host:", *lines]))
        lines.append(
            f"`!admit {page[0].label}` puts one on the board, and `!remove {page[0].label}` drops it."
            + " `!remove all held` drops all that are flagged." * (sum(bool(one.why) for one in waiting) > 1)
        )
        buttons = [Button("Admit some", "admit", run.id, opens_form=True)]
        if start + _PAGE < len(waiting):
            buttons.append(
                Button(f"Next ({len(waiting) - start - _PAGE:,} more)", "held", f"{run.id}:{start + _PAGE}")
            )
        whole = "\n".join(f"{one.label} {one.why and f'({one.why}) '}{one.turn.text}" for one in waiting)
        files = (File("held.txt", whole.encode()),) if len(waiting) > _PAGE and not start else ()
        return Notice("\n".join(lines), tuple(buttons), files)


async def _admit(context: Context, event: Invoked) -> Reply:
    async with session_of(context, event, origin=True) as (run, typed), run.links.numbering():
        require_moderator(context, run, event.person, "admit an entry")
        state, waiting = run.state, sorted(held.waiting(run.state), key=lambda one: not one.why)
        if not waiting:
            raise UsageError("Nothing is held.")
        if not (typed or event.answers):
            options = tuple((one.label, gist(f"{one.label} {one.turn.text}", 300)) for one in waiting[:100])
            return Form(
                "Admit", "admit", run.id, (Choice("held", "Put on the board", options, most=len(options)),)
            )
        labels = filled(event.answers).get("held", "") if event.answers else typed
        chosen = (
            waiting
            if labels.casefold() == "all"
            else [_one_held(waiting, one) for one in split_labels(state.record, labels)]
        )
        if not state.note_event(event.id, "admit", event.person):
            return None
        hidden = state.setup.options.get("authors") == "hidden" and not state.row.revealed
        number_items(state, [one.turn for one in chosen], state.row.phase, anonymous=hidden)
        draw_board(state, context.methods.actions(state.row.method).values())
        held.redraw(state)
        await state.commit()
        numbers = ", ".join(state.transcript.rows[one.turn.number].label for one in chosen)
        return Notice(f"On the board, as {gist(numbers, 300)}.", public=True)


async def _remove(context: Context, event: Invoked) -> Reply:
    """All that are named go, or none."""
    async with session_of(context, event, origin=True) as (run, typed):
        await run.links.sync()
        state, record = run.state, run.state.record
        if not typed:
            require_moderator(context, run, event.person, "remove an entry")
        rows = [record.turns[number] for number in _named(state, typed)]
        # An entry is removed where it was written, and by that session's host.
        homes = dict.fromkeys(row.source or run.id for row in rows)
        for session in homes:
            async with context.sessions.hold(session) as home:
                # Whoever asks a question in a thread does not become its host.
                asked = context.finder.asked_about(home.state.row)
                require_moderator(context, run if asked else home, event.person, "remove an entry")
        if not state.note_event(event.id, "remove", event.person):
            return None
        if shown := dict.fromkeys(row.label or "messages" for row in rows if row.audience != "sealed"):
            state.announce(f"{credit([event.person.name])} removed {', '.join(shown)}.")
        rows += [record.turns[n] for n, item in record.folded().items() if record.turns[item] in rows]
        for session in dict.fromkeys(row.source or run.id for row in rows):
            async with context.sessions.hold(session) as home:
                own = (row for row in rows if (row.source or run.id) == session)
                take_out(home.state, [row.source_turn or row.number for row in own])
        return Heard()


def _named(state: SessionState, typed: str) -> list[int]:
    record = state.record
    if typed.casefold() in ("held", "all held"):
        if not (flagged := [one.turn.number for one in held.waiting(state) if one.why]):
            raise UsageError("Nothing is held as spam or abuse.")
        return flagged
    if not (whose := _ALL_BY.fullmatch(typed)):
        labels = (
            [typed]
            if not typed or find_label(record, typed) is not None
            else few(split_labels(record, typed))
        )
        return list(dict.fromkeys(_find(state, label) for label in labels))
    # Only by a name that the room can see, or this would show who wrote a blind entry.
    shown = ((n, record.show(n)) for n, row in record.turns.items() if row.label or role_of(row) in _SAID)
    theirs = {
        n: record.turns[n].author_id
        for n, turn in shown
        if turn
        and turn.speaker_kind == "person"
        and [*map(str.casefold, turn.authors)] == [whose[1].casefold()]
    }
    if len(set(theirs.values())) != 1:
        problem = "Several people here are called" if theirs else "Nothing here is under the name"
        sealed = any(wait.kind is WaitKind.COLLECT for wait in state.waits)
        advice = _STILL_SEALED if sealed else _ALL_HELD if held.waiting(state) else _BY_LABEL
        raise UsageError(f'{problem} "{credit([gist(whose[1], 40)])}". {advice} {_THE_REST}')
    return list(theirs)


def _one_held(waiting: Sequence[held.Held], label: str) -> held.Held:
    if found := next((one for one in waiting if label.upper() in (one.label, one.label[1:])), None):
        return found
    raise UsageError(f'"{gist(label, 40)}" is not held. `!held` lists what is.')


def _find(state: SessionState, label: str) -> int:
    if label and (number := find_label(state.record, label)) is not None:
        return number
    if re.fullmatch(r"[Hh]\d+", label):
        return _one_held(held.waiting(state), label).turn.number
    named = f"#{label}" if label.isdecimal() else gist(label, 40)
    raise UsageError(f'There is no entry "{named}". Name one by its label, as in: !remove #4')


COMMANDS = (
    Command(
        "remove",
        _remove,
        "Take out entries or constraints",
        "their labels, all by NAME, or all held",
        final=True,
        only_for="moderator",
        moderation=True,
    ),
    Command("held", _held, "Read what is held for the host", moderation=True),
    Command(
        "admit",
        _admit,
        "Put held entries on the board",
        "H1 H3, or all",
        opens_form=True,
        final=True,
        only_for="moderator",
    ),
)
