"""The host's controls. Each is checked on every use, and stored as an event."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from panelist import limits
from panelist.commands import Command
from panelist.commands.finding import session_of
from panelist.errors import UsageError
from panelist.events import Invoked
from panelist.sessions.drawing import draw_post
from panelist.sessions.following import find_label
from panelist.sessions.ledger import author_of
from panelist.sessions.uploads import check_length
from panelist.sessions.waiting import open_wait
from panelist.turns import plain, reference
from panelist.views import Form, Heard, Notice, Reply, Text

if TYPE_CHECKING:
    from panelist.app import Panelist
    from panelist.sessions.run import Run

Control = Callable[["Run", Invoked, str], Reply]


def _command(
    name: str, doing: str, control: Control, text: str, *, argument: str = "", ended: bool | None = False
) -> Command:
    """`ended` says whether the session must be over or must be open; None takes either."""

    async def run_control(app: "Panelist", event: Invoked) -> Reply:
        async with session_of(app, event, steering=doing, origin=ended is not False) as (run, rest):
            if ended is False and not run.ledger.is_open:
                raise UsageError("This session is over.")
            if ended and run.ledger.is_open:
                raise UsageError(f"You can {doing} once the session is over.")
            return control(run, event, rest) if run.ledger.add_event(event.id, name, event.person) else None

    return Command(name, run_control, text, argument, opens_form=control is _decide)


def _stop(run: "Run", event: Invoked, _: str) -> Reply:
    run.end("stopped", f"Stopped by {plain(event.person.name)}.")
    return Heard()


def _pause(run: "Run", event: Invoked, _: str) -> Reply:
    run.pause(f"Paused by {plain(event.person.name)}.")
    return Heard()


def _resume(run: "Run", event: Invoked, _: str) -> Reply:
    run.resume()
    return Heard()


def _skip(run: "Run", event: Invoked, which: str) -> Reply:
    wait = open_wait(run.ledger)
    if which.isdecimal() and not (wait and run.ledger.turns[wait.prompt].position == int(which)):
        return Notice("The session has already moved on.", public=True)
    run.resume()
    run.skip()
    return Heard()


def _wrap_up(run: "Run", event: Invoked, _: str) -> Reply:
    run.wrap_up(f"{plain(event.person.name)} asked to wrap up.")
    return Heard()


def _reveal(run: "Run", event: Invoked, _: str) -> Reply:
    if run.ledger.row.setup["options"].get("reveal") == "never":
        raise UsageError("People entered this session on the promise that authors are never revealed.")
    if run.ledger.row.revealed:
        return Notice("The authors are already known.", public=True)
    run.reveal(reviews=True)
    return Heard()


def _remove(run: "Run", event: Invoked, label: str) -> Reply:
    ledger = run.ledger
    number = find_label(ledger, label) if label else None
    if number is None:
        raise UsageError(f'There is no entry "{label}". Name one by its label, as in: !remove #4')
    name = ledger.turns[number].label
    drafts = {turn.number for turn in ledger.turns.values() if turn.label == name and turn.about is None}
    before = [draw_post(ledger, post) for post in ledger.posts]
    for draft in drafts:
        ledger.change_turn(draft, removed=True)
    for post, drawn in zip(ledger.posts, before, strict=True):
        if drawn and drawn != draw_post(ledger, post):  # Its own post, and any that quote it.
            run.outbox.revise(post.number, drawn)
    ledger.announce(f"{plain(event.person.name)} removed {name}.")
    return Heard()


def _decide(run: "Run", event: Invoked, typed: str) -> Reply:
    text = plain(event.answers.texts.get("decision", "") if event.answers else typed)
    if not text:
        field = Text(
            "decision", "What was decided?", long=True, error="Write the decision." if event.answers else ""
        )
        return Form("Record the decision", "decide", run.id, (field,), "Record")
    check_length(text, limits.MESSAGE_CHARACTERS, "The decision", "decision")
    number = run.ledger.add_turn("", "decision", author_of(event.person), text, "backstage")
    run.ledger.announce(f"**Decision** ({reference('by', number)}): {reference('text', number)}")
    return Heard()


COMMANDS = (
    _command("pause", "pause it", _pause, "Pause the session"),
    _command("resume", "resume it", _resume, "Carry on after a pause"),
    _command("skip", "move on", _skip, "End this wait, or skip the rest of this phase"),
    _command("wrapup", "wrap it up", _wrap_up, "Go straight to the result"),
    _command("stop", "stop it", _stop, "End the session now"),
    _command("remove", "remove an entry", _remove, "Take an entry out", argument="its label", ended=None),
    _command("reveal", "reveal the authors", _reveal, "Name the authors of blind entries", ended=True),
    _command(
        "decide",
        "record the decision",
        _decide,
        "Record what was decided",
        argument="the decision",
        ended=None,
    ),
)
