"""What the core does round every method: cast the panel, answer people, and post the result."""

import asyncio
import inspect
import json
from dataclasses import replace
from functools import partial

from panelist.archive.board import BOARD
from panelist.archive.record import credit
from panelist.errors import PanelistError
from panelist.methods import Methods, Result
from panelist.persona import Persona
from panelist.sessions import letters
from panelist.sessions.follow_ups import REPLYING
from panelist.sessions.job import Job
from panelist.sessions.persona_turns import ask, check_answered
from panelist.sessions.question import Question
from panelist.sessions.render import action_buttons, board_buttons, closing_buttons, follow_up_button
from panelist.sessions.session import Session
from panelist.state import Kind
from panelist.turns import BOT, Audience, Turn, reference
from panelist.views import Button

ANSWER = "A person asks you: {question}\nAnswer them directly."


async def run_method(job: Job, methods: Methods) -> None:
    """Run the method from the top, and post its result."""
    if job.method.version != job.state.row.method_version:
        raise PanelistError(f"The {job.method.name} method has changed since this session began.")
    with job.working():
        if await job.pages.of_request() and job.method.check:
            job.method.check(Session(job).options, job.state.transcript.briefs)
    session = Session(job)
    if not session.panel:
        await _cast(job, session)
    async with asyncio.TaskGroup() as beside:
        try:
            if not job.method.conversational:
                job.on_nudge = partial(_answer_people, job, beside, set())
                job.on_nudge()
            if not inspect.isawaitable(running := job.method.run(session)):
                raise TypeError(f"The {job.method.name} method must be an async function.")
            outcome = await running
        finally:
            job.on_nudge = lambda: None
    check_answered(job, has_items=bool(_post_result(job, outcome, methods)))


def _answer_people(job: Job, beside: asyncio.TaskGroup, answered: set[int]) -> None:
    """Have each persona that was addressed by name answer, beside whatever the method is doing."""
    transcript = job.state.transcript
    seated = {persona.id: persona for persona in (job.seats.chair, *job.seats.at_table)}
    for remark in transcript.of_kind(Kind.REMARK):
        if remark.to in seated and remark.number not in answered:
            answered.add(remark.number)
            beside.create_task(_answer(job, remark, seated[remark.to]))


async def _answer(job: Job, remark: Turn, persona: Persona) -> None:
    """Whoever asks pays, so that no guest can use up the host's session."""
    transcript, key = job.state.transcript, f"/answer/{remark.number}"
    await job.pages_of([remark])
    posted = [row for row in transcript.rows.values() if row.audience == "room" and row.position]
    posted.sort(key=lambda row: row.position or 0)
    seeing = [transcript.current(row.number) for row in posted if row.author_kind != "bot"]
    prompt = ANSWER.format(question=remark.ref) if remark.author.is_person else remark.ref
    if remark.about is not None:
        prompt = f"{REPLYING.format(post=reference('text', remark.about))}\n{prompt}"
    if unseen := letters.unseen(job.state.record, job.method.actions):
        prompt = f"{unseen}\n{prompt}"
    guest = remark.author.is_person and remark.author.id != job.state.row.host_id
    payer = replace(job.payer, own=None, person=remark.author.id) if guest else None
    question = Question(
        key, persona, prompt, "Question", seeing, kind=Kind.ANSWER, about=remark, payer=payer, elastic=True
    )
    if (answer := await ask(job, question)) and remark.author.is_person:
        await job.step(f"{key}/kept", "note", lambda: _remember(job, remark, answer))


def _remember(job: Job, question: Turn, answer: Turn) -> None:
    text = f"Earlier, {question.byline} asked: {question.ref}\n{answer.byline} answered: {answer.ref}"
    job.state.transcript.add(Kind.EXCHANGE, BOT, text, held=True)


async def _cast(job: Job, session: Session) -> None:
    from panelist.sessions.generated_panel import cast  # Pydantic is slow to import.

    session.phase("Casting")
    personas = await cast(session, job.state.setup.cast)
    if len(personas) < job.method.min_panel:
        raise PanelistError("The model could not cast a panel for this topic. Name the personas instead.")
    job.state.seat(personas)
    lines = [f"- {credit([str(p.speaker)])}: {p.speciality or p.prompt}" for p in personas]
    # The operator has `panelist personas save`.
    save = [] if job.outbox.platform.local else [Button("Save these personas", "persona-save", session.id)]
    job.state.announce("\n".join(["The panel, generated for this topic:", *lines]), save)
    await job.state.commit()


def _post_result(job: Job, outcome: Result | Turn | str, methods: Methods) -> list[int]:
    """Gives its items."""
    state, rows = job.state, job.state.transcript.rows
    if isinstance(outcome, Turn):
        outcome = Result(outcome.ref, [outcome])
    result = Result(outcome) if isinstance(outcome, str) else outcome
    if not isinstance(result, Result):
        raise PanelistError(f"The {job.method.name} method must return a Result, a Turn or a str.")
    items = [item.number for item in result.items if item]
    if items and job.method.role == "question":
        _remember(job, state.transcript.topic, result.items[0])
    # A result that is just a turn which the room has read, as an answer is, is not posted a second time.
    repeat = len(items) == 1 and result.text == result.items[0].ref and rows[items[0]].audience == "room"
    text = result.text or "The session ended with nothing to report."
    # What is not JSON fails the method, and not the archive.
    data = json.loads(json.dumps(dict(result.data)))
    audience: Audience = "backstage" if repeat else "room"
    number = state.transcript.add(Kind.RESULT, BOT, text, audience, parents=items, data=data)
    if not repeat:
        buttons = [follow_up_button(state, step) for step in result.follow_ups if step.method in methods]
        has_board = any(post.live == BOARD for post in state.posts)
        buttons += (board_buttons if has_board else action_buttons)(state.id, job.method.actions)
        state.post([number], [*buttons, *closing_buttons(state.record)])
    return items
