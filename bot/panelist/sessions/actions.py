"""Storing a request for an action, and carrying it out as keyed steps."""

from collections.abc import Mapping
from typing import Any

from panelist import limits
from panelist.actions import Action, Argument, Takes
from panelist.archive.board import Entry, entries
from panelist.errors import PanelistError, UsageError
from panelist.events import Invoked
from panelist.sessions.board import item_of
from panelist.sessions.job import Job
from panelist.sessions.session import Session
from panelist.sessions.state import SessionState
from panelist.state import ActionRequest, Kind
from panelist.turns import Audience, Author, Turn, reference


def request_action(
    state: SessionState,
    action: Action,
    asker: Author,
    given: Mapping[str, Any],
    event: Invoked,
    *,
    asked: bool = True,
) -> ActionRequest:
    """`given` holds text as it was written, board items as the numbers of their turns, and parsed values.

    A request that the core makes on someone's behalf is not `asked`, and is left out of the transcript.
    """
    transcript, values, shown = state.transcript, dict(given), [f"!{action.name}"]
    waiting = sum(transcript.rows[request.turn].author_id == asker.id for request in state.requests)
    if waiting >= limits.ACTIONS_WAITING_A_PERSON:
        raise UsageError(f"{waiting} of your requests are not done yet. Ask again when they are.")
    for argument in (argument for argument in action.arguments if argument.name in given):
        name, value = argument.name, given[argument.name]
        if argument.takes in (Takes.WORDS, Takes.TEXT):
            kind = "argument" if name in tuple(Kind) else name
            audience: Audience = "sealed" if action.private else "backstage"
            values[name] = transcript.add(
                kind, asker, value, audience, key="/words", phase=action.name, message=event.id
            )
            shown.append(reference("gist", values[name]))
        elif argument.takes is Takes.VALUE:
            shown.append(str(value))
        else:
            shown += [transcript.rows[number].label for number in value]
    number = 1 + sum(not (row.key or row.source) for row in transcript.rows.of(Kind.ACTION))
    turn = transcript.add(
        Kind.ACTION, asker, " ".join(shown), phase=action.name, held=action.private or not asked
    )
    private = action.private and not (event.typed or state.row.direct)
    state.queue_action(request := ActionRequest(number, action.name, turn, values, private))
    return request


async def run_action(job: Job, request: ActionRequest) -> str:
    """Run the action from the top, and give its answer."""
    action = {action.name: action for action in job.method.actions}.get(request.name)
    if not action or job.method.version != job.state.row.method_version:
        raise PanelistError(f"The {job.method.name} method has changed since this session began.")
    try:
        if action.arguments or not action.private:  # A private question changes nothing, so need not queue.
            await job.take_floor()
        await job.links.sync()
        given = (argument for argument in action.arguments if argument.name in request.values)
        values = {one.name: await _value(job, one, request.values[one.name]) for one in given}
        outcome = await action.run(Session(job), **values)
    finally:
        job.yield_floor()
    if not isinstance(outcome, Turn | str | None):
        raise PanelistError("An action must return a Turn, a str or nothing.")
    if isinstance(outcome, Turn):
        return outcome.ref if outcome and job.state.transcript.rows[outcome.number].audience != "room" else ""
    return outcome or ""


async def _value(job: Job, argument: Argument, stored: Any) -> Any:
    state = job.state
    if argument.takes is Takes.VALUE:
        return type(argument.option.default)(stored)
    if argument.takes in (Takes.WORDS, Takes.TEXT):
        turn = state.transcript.current(stored)
        return turn if argument.takes is Takes.WORDS else turn.text

    def read() -> list[dict[str, Any]]:
        board = {entry.turn: entry for entry in entries(state.record)}
        board |= {duplicate: board[item] for duplicate, item in state.record.folded().items()}
        if gone := [state.transcript.rows[number].label for number in stored if number not in board]:
            raise PanelistError(f"{gone[0]} has been removed.")
        return list({board[number].turn: vars(board[number]) for number in stored}.values())

    items = [
        item_of(state, Entry(**one)) for one in await job.step(job.key(f"/{argument.name}"), "board", read)
    ]
    return items if argument.takes is Takes.ITEMS else items[0]
