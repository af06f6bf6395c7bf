"""Asking a persona, as a saved step.

A reply is saved as soon as it comes, but takes its place in the transcript only after the replies that
were asked for before it. The transcript is then the same however the calls race, and after any crash.
"""

import asyncio
from contextlib import nullcontext

from panelist.errors import PanelistError
from panelist.sessions.budget import CapReached
from panelist.sessions.job import CAPPED, Job
from panelist.sessions.look_ups import looked_up
from panelist.sessions.model_calls import Caller, Pass
from panelist.sessions.question import Question
from panelist.state import Kind, TurnSnapshot
from panelist.turns import BOT, PASSED, Turn

TOO_LONG = "Some of the material is longer than the model can read at once, so it was shown only parts of it."


async def ask(job: Job, question: Question) -> Turn:
    state, transcript = job.state, job.state.transcript
    saved = job.claim(question.key, "ask")
    with job.working(), job.queue_up(question.audience != "sealed") as ahead:
        snapshot: TurnSnapshot | None = saved.result if saved else await _answer(job, question)
        row = transcript.rows[snapshot[0]] if snapshot else None
        unplaced = row is not None and row.position is None and row.audience != "sealed"
        if row and unplaced:
            if ahead and not ahead.is_set():
                await state.commit()
                await ahead.wait()
            for number in (*looked_up(state, question.key), row.number):
                transcript.place(number)
            if row.audience == "room":
                state.post([row.number])
    if unplaced or not saved:
        await state.commit()
    if not (snapshot and row) or row.author_kind == BOT.kind:
        return Turn(PASSED, question.persona.author, "", question.kind)
    return transcript.turn(snapshot)


def check_answered(job: Job, *, has_items: bool) -> None:
    """A session whose every ask ended in a pass, or at a cap, is no success. Resuming would not help.

    Nor is one that came to nothing because only the chair could answer.
    """
    rows = job.state.transcript.rows
    asks = [step.result for step in job.state.steps.values() if step.kind == "ask"]
    authors = {(rows[number].author_kind, rows[number].author_id) for number, *_ in filter(None, asks)}
    failed = (BOT.kind, BOT.id) in authors or (asks and CAPPED in job.state.steps)
    unseated = {job.seats.chair.id} - {persona.id for persona in job.seats.at_table}
    answered = {who for kind, who in authors if kind != BOT.kind} - (set() if has_items else unseated)
    if failed and not answered:
        raise PanelistError("No persona could answer, for the reasons given above.")


async def _answer(job: Job, question: Question) -> TurnSnapshot | None:
    """Get the reply and store it. Work that the host or a cap cut off leaves no turn."""
    state, transcript, caller = job.state, job.state.transcript, Caller(job, question)
    key, phase, author = question.key, question.phase, question.persona.author
    text = problem = ""
    try:
        moot = question.about and transcript.rows[question.about.number].removed
        moot = moot or job.seats.has_left(question.persona)
        if not moot and (question.closing or not job.cut_off(phase)):
            async with asyncio.timeout(None) as limit:
                with nullcontext() if question.closing else job.interruptible(limit, phase):
                    text = await caller.reply()
    except TimeoutError:
        pass
    except Pass as reason:
        problem = str(reason)
    except CapReached as cap:
        if job.request:
            raise
        if question.payer:
            problem = str(cap).rstrip(".")
        else:
            job.wrap_up_at(cap)
            # Or the result would lack it for no known reason.
            problem = str(cap).rstrip(".") * question.closing
    finally:
        caller.preview(state.record.resolve(text), done=True)

    number = None
    if any(transcript.rows[picture.number].removed for picture in question.pictures if picture):
        text = ""
    if caller.cut and "/too-long" not in state.steps:
        state.add_step("/too-long", "notice", state.announce(TOO_LONG))
    if text:
        number = transcript.add(
            question.kind,
            author,
            text,
            question.audience,
            key=key,
            held=True,
            phase=phase,
            label=question.label,
            about=question.about.number if question.about else None,
            parents=[parent.number for parent in question.parents if parent],
        )
    caller.save_calls(number)
    if problem:
        who = "A panelist" if question.audience == "sealed" else author.name
        notice = f"{who} {'abstains' if question.kind == Kind.BALLOT else 'passes'}: {problem}."
        number = transcript.add(Kind.PASS, BOT, notice, "room", key=key, held=True, phase=phase)
    snapshot = None if number is None else transcript.snapshot(number)
    state.add_step(key, "ask", snapshot)
    return snapshot
