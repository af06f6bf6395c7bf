"""The host's controls. Each is checked on every use, and stored as an event."""

from collections.abc import Callable
from dataclasses import replace

from panelist.archive.record import credit
from panelist.commands.command import (
    Command,
    Context,
    is_host,
    require_host,
    require_moderator,
    session_of,
)
from panelist.errors import UsageError
from panelist.events import Invoked
from panelist.options import WAIT
from panelist.sessions import publish
from panelist.sessions.render import CONTROLS_COMMAND, HOST_COMMANDS, draw_card
from panelist.sessions.run import Run
from panelist.sessions.tasks import session_log
from panelist.sessions.waits import find_wait
from panelist.views import Heard, Notice, Reply

Control = Callable[[Run, Invoked, str], Notice | None]
"""Gives None once it has been carried out."""

_MODERATED = ("pause", "resume", "stop")


def _control(
    name: str, doing: str, control: Control, text: str, argument: str = "", *, ended: bool = False
) -> Command:
    """`ended` says whether the session must be over or must be open."""

    async def run_control(context: Context, event: Invoked) -> Reply:
        async with session_of(context, event, origin=ended) as (run, rest):
            check = require_moderator if name in _MODERATED else require_host
            check(context, run, event.person, doing)
            acting = run.state.requests and control in (_stop, _skip, _extend)
            if not ended and not (run.state.record.is_open or acting):
                raise UsageError("This session is over.")
            if ended and run.state.record.is_open:
                raise UsageError(f"You can {doing} once the session is over.")
            fresh = run.state.note_event(event.id, name, event.person)
            session_log(run.id).info("%s by %s.", name, event.person.id)
            return (control(run, event, rest) or Heard()) if fresh else None

    final = name not in ("pause", "resume", "extend")
    command = Command(name, run_control, text, argument, final=final, only_for="host")
    return replace(command, only_for="moderator", moderation=True) if name in _MODERATED else command


def _who(event: Invoked) -> str:
    return credit([event.person.name])


def _stop(run: Run, event: Invoked, _: str) -> None:
    run.stop(f"Stopped by {_who(event)}.")


def _pause(run: Run, event: Invoked, _: str) -> None:
    run.pause(f"Paused by {_who(event)}.")


def _wrap_up(run: Run, event: Invoked, _: str) -> None:
    run.wrap_up(f"{_who(event)} asked to wrap up.")


def _skip(run: Run, event: Invoked, which: str) -> Notice | None:
    wait = find_wait(run.state, which if which.isdecimal() else "")
    if not wait and (which.isdecimal() or not run.state.record.is_open):
        return Notice("The session has already moved on.", public=True)
    run.skip(wait)
    return None


def _extend(run: Run, event: Invoked, typed: str) -> Notice | None:
    if not run.state.waits:
        raise UsageError("Nothing is waiting for people just now.")
    more = replace(WAIT, name="The time", minimum=1).parse(typed or "10m")
    run.state.extend(more)
    run.state.announce(f"{_who(event)} added {more}.")
    run.wake()
    return None


def _reveal(run: Run, event: Invoked, _: str) -> Notice | None:
    if run.state.setup.options.get("reveal") == "never":
        raise UsageError("People entered this session on the promise that authors are never revealed.")
    if run.state.row.revealed:
        return Notice("The authors are already known.", public=True)
    publish.reveal(run.state, reviews=True)
    return None


async def _offer_controls(context: Context, event: Invoked) -> Reply:
    """Those of the card's controls that this person may use. Each checks again when it is pressed."""
    async with session_of(context, event) as (run, _):
        require_moderator(context, run, event.person, "control this session")
        theirs = HOST_COMMANDS if is_host(context, run, event.person) else _MODERATED
        card = draw_card(run.state)
        buttons = tuple(button for button in card.buttons if button.command in theirs)
        return Notice(f"**{card.title}** · {card.status}" if buttons else "This session is over.", buttons)


COMMANDS = (
    Command(CONTROLS_COMMAND, _offer_controls, moderation=True),
    _control("pause", "pause it", _pause, "Pause the session"),
    _control("resume", "resume it", lambda run, *_: run.resume(), "Carry on after a pause"),
    _control("skip", "move on", _skip, "End this wait, or skip the rest of this phase"),
    _control("extend", "add time", _extend, "Give people more time to answer", "10m"),
    _control("wrapup", "wrap it up", _wrap_up, "Go straight to the result"),
    _control("stop", "stop it", _stop, "End the session now"),
    _control("reveal", "reveal the authors", _reveal, "Name the authors of blind entries", ended=True),
)
