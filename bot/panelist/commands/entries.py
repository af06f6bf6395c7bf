"""Opening a wait's form, sending it, and voting by typing."""

from dataclasses import replace

from panelist.archive.record import credit
from panelist.commands.command import Command, Context, session_of
from panelist.commands.forms import with_error
from panelist.commands.items import few
from panelist.errors import UsageError
from panelist.events import Answers, Invoked
from panelist.sessions.ballots import cast_vote, in_hands
from panelist.sessions.entries import (
    answer_poll,
    form_for,
    replaces_text,
    still_to_write,
    submit_entry,
    submit_form,
)
from panelist.sessions.follow_ups import find_label, split_labels
from panelist.sessions.render import open_wait, ticket
from panelist.sessions.run import Run
from panelist.sessions.state import SessionState
from panelist.sessions.transcript import author_of
from panelist.sessions.uploads import read_uploads
from panelist.sessions.waits import find_wait, note_answer
from panelist.state import Wait, WaitKind
from panelist.turns import inert
from panelist.views import Heard, Notice, Reply

_WITH_FORMS = tuple(kind for kind in WaitKind if kind is not WaitKind.HEAR)
_HOW_TO_CHANGE = {
    WaitKind.VOTE: " Vote again to change it.",
    WaitKind.FORM: " Send the form again to change them.",
}


async def answer(context: Context, event: Invoked) -> Reply:
    """Give the form for an open wait, or take what was submitted in it."""
    async with session_of(context, event) as (run, which):
        return await _respond(context, run, event, which)


async def vote(context: Context, event: Invoked) -> Reply:
    """A ballot typed in the thread, as in `!vote 4 9`."""
    async with session_of(context, event) as (run, labels):
        record = run.state.record
        if not (wait := find_wait(run.state, "", WaitKind.VOTE)):
            raise UsageError("No vote is open.")
        picks = []
        for label in few(split_labels(record, labels)):
            if (number := find_label(record, label)) is None:
                raise UsageError(f'There is no entry "{label}".')
            picks.append(str(record.turns[number].position))
        if not picks:
            return await _respond(context, run, event, ticket(run.state, wait))
        return await _typed(context, run, event, wait, Answers(choices={"picks": tuple(picks)})) and Heard()


async def enter_openly(context: Context, run: Run, event: Invoked, wait: Wait, text: str) -> Reply:
    """Take an entry for a private round that was sent some other way than by its form."""
    answers = Answers({"text": text}, more=True)
    if not (text and event.typed):
        return await _respond(
            context, run, replace(event, answers=answers if text else None), ticket(run.state, wait)
        )
    taken = await _typed(context, run, event, wait, answers)
    if not taken or run.state.row.direct:
        return taken
    shown = open_wait(run.state, wait).answer
    text = (
        f"{credit([event.person.name])}, your {wait.entry_kind} counts. "
        "But everyone here could read it, and this round is meant to be private."
    )
    return Notice(text, (shown,) if shown else (), public=True)


async def _typed(context: Context, run: Run, event: Invoked, wait: Wait, answers: Answers) -> Reply:
    """What is typed has no form to come back in, so a fault is raised."""
    reply = await _respond(context, run, replace(event, answers=answers, typed=True), ticket(run.state, wait))
    if isinstance(reply, Notice) and reply.error:
        raise UsageError(reply.text)
    return reply


async def _respond(context: Context, run: Run, event: Invoked, which: str) -> Reply:
    state, author, answers = run.state, author_of(event.person), event.answers
    uploaded = await _uploaded(run, event, answers) if answers else []
    if not (wait := find_wait(state, which, *_WITH_FORMS)):
        written = "\n\n".join(filter(None, answers.texts.values())) if answers else ""
        kept = f" Here is what you wrote:\n\n{written}" if written else ""
        now_open = (open_wait(state, other).answer for other in state.waits[:3])
        return Notice(f"That has closed.{kept}", tuple(filter(None, now_open)), error=True)
    if wait.among is not None and author.id not in wait.among:
        hosts = [*wait.among] == [state.row.host_id] and wait.kind is WaitKind.FORM
        raise UsageError(f"This step is only for {'the host' if hosts else 'those who entered earlier'}.")
    if not answers:
        return form_for(state, wait, author)
    if not state.note_event(event.id, "answer", event.person):
        return None
    try:
        if isinstance(uploaded, UsageError):
            raise uploaded
        taken = _take(state, wait, event, answers, uploaded)
    except UsageError as error:
        if event.typed:
            raise
        return with_error(form_for(state, wait, author), answers, error)
    if left := still_to_write(state, wait, author):
        labels, again = ", ".join(state.transcript.rows[n].label for n in left), open_wait(state, wait).answer
        await state.commit()
        return Notice(f"{taken} Still to do: {labels}.", (again,) if again else ())
    now, dealt = context.clock.now(), wait.kind is WaitKind.VOTE and in_hands(state, wait)
    still_open = note_answer(state, wait, author.id, now, last=not (answers.more or dealt)) > now
    run.wake()
    if dealt:
        shown = open_wait(state, wait)
        return Notice(taken, (replace(shown.answer, label="Another hand"),) if shown.answer else ())
    return Notice(taken + _HOW_TO_CHANGE.get(wait.kind, "") * still_open)


def _take(state: SessionState, wait: Wait, event: Invoked, answers: Answers, uploaded: list[str]) -> str:
    author = author_of(event.person)
    if wait.kind is WaitKind.COLLECT:
        typed = "" if uploaded and replaces_text(state, wait, author) else answers.texts.get("text", "")
        entry = inert("\n\n".join([typed.rstrip(), *uploaded]))
        return submit_entry(state, wait, author, answers, entry, event.id if event.typed else None)
    if wait.kind is WaitKind.VOTE:
        return cast_vote(state, wait, author, answers.choices.get("picks", ()), typed=event.typed)
    return (submit_form if wait.kind is WaitKind.FORM else answer_poll)(state, wait, author, answers)


async def _uploaded(run: Run, event: Invoked, answers: Answers) -> list[str] | UsageError:
    """Files are read before the wait is looked at, since it may close meanwhile."""
    try:
        documents = await read_uploads(run.readers, event.person, answers.uploads)
    except UsageError as error:
        return error
    if any(not document.text for document in documents):
        return UsageError("An entry must be text. For a picture, put a link to it in the text.", "file")
    return [document.text for document in documents]


COMMANDS = (
    Command("answer", answer, opens_form=True),
    Command("vote", vote, "Vote in the open, without the form", "labels", opens_form=True),
)
