"""Asking a persona, as a saved step.

A reply is saved as soon as it comes, but takes its place in the transcript only after the replies that
were asked for before it. The transcript is then the same however the calls race, and after any crash.
"""

import asyncio
from typing import TYPE_CHECKING

from panelist.sessions.budget import CapReached
from panelist.sessions.calling import Caller, Pass, Question
from panelist.sessions.ledger import Pin
from panelist.turns import BOT, PASSED, Author, Turn

if TYPE_CHECKING:
    from panelist.sessions.run import Run

TOO_LONG = "Some of the material is longer than the model can read at once, so it was shown only the opening."


async def ask(run: "Run", question: Question) -> Turn:
    ledger = run.ledger
    saved = run.claim(question.key, "ask")
    author = Author(question.persona.id, question.persona.name, "persona")
    with run.working(), run.queue_up(question.audience != "sealed") as ahead:
        pin: Pin | None = saved.result if saved else await _answer(run, question, author)
        row = ledger.turns[pin[0]] if pin else None
        unplaced = row is not None and row.position is None and row.audience != "sealed"
        if row and unplaced:
            if ahead and not ahead.is_set():
                await ledger.commit()
                await ahead.wait()
            ledger.change_turn(row.number, place=True)
            if row.audience == "room":
                ledger.add_post([row.number])
    if unplaced or not saved:
        await ledger.commit()
    if pin is None or ledger.turns[pin[0]].kind == "pass":
        return Turn(PASSED, author, "", question.kind)
    return ledger.turn(pin)


async def _answer(run: "Run", question: Question, author: Author) -> Pin | None:
    """Get the reply and add it to the ledger. Work that the host or a cap cut off leaves no turn."""
    ledger, caller = run.ledger, Caller(run, question)
    text = problem = ""
    try:
        moot = question.about and ledger.turns[question.about.number].removed
        if not (moot or run.cut_off(question.phase, question.closing)):
            async with asyncio.timeout(None) as limit:
                with run.interruptible(limit, question):
                    text = await caller.reply()
    except TimeoutError:
        pass
    except Pass as reason:
        problem = str(reason)
    except CapReached as cap:
        run.wrap_up(f"{cap} Wrapping up with what we have.", interrupt=False)
    finally:
        caller.preview(text, done=True)

    number = None
    if any(prompt.cut for prompt, _ in caller.calls) and "/too-long" not in ledger.steps:
        ledger.add_step("/too-long", "notice", ledger.announce(TOO_LONG))
    if text:
        number = ledger.add_turn(
            question.key,
            question.kind,
            author,
            text,
            question.audience,
            held=True,
            phase=question.phase,
            label=question.label,
            about=question.about.number if question.about else None,
            parents=[parent.number for parent in question.parents if parent],
        )
    for prompt, completion in caller.calls:
        ledger.add_call(
            [(prompt.system, None, None, None, None)],
            prompt.pieces,
            key=question.key,
            phase=question.phase,
            persona=author.id,
            provider=completion.provider,
            model=completion.model,
            parameters=dict(completion.parameters),
            turn=number,
            reply=None if text and completion.raw == text else completion.raw,
            input_tokens=completion.input_tokens,
            output_tokens=completion.output_tokens,
            cached_tokens=completion.cached_tokens,
            cost=completion.cost,
            seconds=completion.seconds,
            created=run.app.clock.now(),
        )
    if problem:
        who = "A panelist" if question.audience == "sealed" else author.name
        notice = f"{who} {'abstains' if question.kind == 'ballot' else 'passes'}: {problem}."
        number = ledger.add_turn(question.key, "pass", BOT, notice, "room", held=True, phase=question.phase)
    pin = None if number is None else ledger.pin(number)
    ledger.add_step(question.key, "ask", pin)
    return pin
