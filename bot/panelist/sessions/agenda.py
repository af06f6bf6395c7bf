"""What the core does round every method: cast the panel, answer people, and post the result or the fault."""

import asyncio
import json
import logging
from typing import TYPE_CHECKING

from panelist.access import TERMINAL
from panelist.errors import PanelistError
from panelist.methods import FollowUp, Result
from panelist.models import Outage
from panelist.sessions import asking
from panelist.sessions.calling import Question
from panelist.sessions.drawing import closing_buttons
from panelist.sessions.session import Session
from panelist.turns import BOT, Turn
from panelist.views import Button

if TYPE_CHECKING:
    from panelist.sessions.run import Run

ANSWER = "A person asks you: {question}\nAnswer them directly."


async def conduct(run: "Run") -> None:
    """Run the method from the top, to its end or to a fault."""
    try:
        if run.method.version != run.ledger.row.method_version:
            raise PanelistError(f"The {run.method.name} method has changed since this session began.")
        session = Session(run)
        if not run.panel:
            await _cast(run, session)
        async with asyncio.TaskGroup() as run.aside:
            answer_people(run)
            outcome = await run.method.run(session)
            run.aside = None
        _finish(run, outcome)
    except (Exception, SystemExit) as raised:
        if run.ledger.fault or run.halted:
            return
        error: BaseException = raised
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, Outage):
            run.pause(f"Paused: {error} Nothing is lost; resume once that is mended.")
        elif isinstance(error, PanelistError):
            run.end("failed", f"{error} The session ends here, and keeps what it has.")
        else:
            run.log(logging.ERROR, "The %s method failed.", run.ledger.row.method, exc_info=True)
            run.end(
                "failed", f"The {run.ledger.row.method} method failed ({type(error).__name__}). See the log."
            )
    await run.ledger.commit()


def answer_people(run: "Run") -> None:
    """Have each persona that was addressed by name answer, beside whatever the method is doing."""
    if run.aside is None or run.method.conversational:
        return
    ledger = run.ledger
    seated = {persona.id: persona for persona in (run.chair, *run.panel)}
    for remark in ledger.of_kind("remark"):
        key = f"/answer/{remark.number}"
        if remark.to in seated and key not in run.answering:
            run.answering.add(key)
            public = [
                t
                for t in ledger.turns.values()
                if t.audience == "room" and t.position and t.author_kind != "bot"
            ]
            seeing = [
                ledger.turn(ledger.pin(t.number)) for t in sorted(public, key=lambda t: t.position or 0)
            ]
            prompt = ANSWER.format(question=remark.ref)
            question = Question(
                key, seated[remark.to], prompt, "Question", seeing, kind="answer", about=remark
            )
            run.aside.create_task(asking.ask(run, question))


async def _cast(run: "Run", session: Session) -> None:
    from panelist.sessions.generated_panel import cast

    session.phase("Casting")
    personas = await cast(session, run.ledger.row.setup["cast"])
    if len(personas) < run.method.min_panel:
        raise PanelistError("The model could not cast a panel for this topic. Name the personas instead.")
    run.seat(personas)
    lines = [f"- {p.speaker}: {p.speciality or p.prompt}" for p in personas]
    # In a terminal, `panelist personas save` does it.
    save = [] if run.platform.name == TERMINAL else [Button("Save these personas", "persona-save", run.id)]
    run.ledger.announce("\n".join(["The panel, generated for this topic:", *lines]), save)
    await run.ledger.commit()


def _finish(run: "Run", outcome: Result | Turn | str) -> None:
    ledger = run.ledger
    if isinstance(outcome, Turn):
        outcome = Result(outcome.ref, [outcome])
    result = Result(outcome) if isinstance(outcome, str) else outcome
    if not isinstance(result, Result):
        raise PanelistError(f"The {ledger.row.method} method must return a Result, a Turn or a str.")
    items = [item.number for item in result.items if item]
    # A result that is just a turn which the room has read, as an answer is, is not posted a second time.
    repeat = (
        len(items) == 1 and result.text == result.items[0].ref and ledger.turns[items[0]].audience == "room"
    )
    text = result.text or "The session ended with nothing to report."
    data = json.loads(
        json.dumps(dict(result.data))
    )  # What is not JSON fails the method, and not the archive.
    number = ledger.add_turn(
        "", "result", BOT, text, "backstage" if repeat else "room", parents=items, data=data
    )
    if not repeat:
        buttons = [
            _button(run, step) for step in result.follow_ups if step.method in run.app.registry.methods
        ]
        ledger.add_post([number], [*buttons, *closing_buttons(ledger)])
    run.end("finished")


def _button(run: "Run", step: FollowUp) -> Button:
    position = run.ledger.turns[step.about.number].position if step.about else None
    return Button(step.label, "follow", f"{run.id}:{step.method}:{position or ''}")
