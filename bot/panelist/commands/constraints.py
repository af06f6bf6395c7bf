"""Adding a constraint to a thread, and listing those that stand."""

from contextlib import suppress

from panelist.commands.command import Command, Context, session_of
from panelist.errors import UsageError
from panelist.events import Invoked
from panelist.sessions.actions import request_action
from panelist.sessions.constraints import add_constraints, listed
from panelist.sessions.transcript import author_of
from panelist.state import Kind
from panelist.views import Heard, Notice, Reply


async def _constraint(context: Context, event: Invoked) -> Reply:
    async with session_of(context, event, origin=True) as (run, text), run.links.numbering():
        state = run.state
        if not text:
            standing = state.record.resolve(listed(state.transcript.of_kind(Kind.CONSTRAINT, core=True)))
            return Notice(
                standing or "There are no constraints here. Add one: `!constraint no budget`", public=True
            )
        if not state.note_event(event.id, "constraint", event.person):
            return None
        if not (kept := add_constraints(state.transcript, author_of(event.person), text, event.id)):
            return Notice("That is already a constraint here.", public=True)
        state.announce(f"{listed(kept)}\nThe panel keeps to this from now on.")
        await state.commit()
        has_board = bool(state.record.turns.on_board())
    if has_board:
        await _run_what_follows(context, event)
    return Heard()


async def _run_what_follows(context: Context, event: Invoked) -> None:
    for session, action in (await context.finder.actions(event.place)).values():
        if action.after == "constraint":
            async with context.sessions.hold(session) as run:
                with suppress(UsageError):  # Their queue is full. The constraint is kept all the same.
                    request_action(run.state, action, author_of(event.person), {}, event, asked=False)
                    run.wake()


COMMANDS = (
    Command(
        "constraint", _constraint, "Rule something out for the whole thread, or list what is", "the rule"
    ),
)
