"""Opening a wait's form, sending it, and voting by typing."""

import re
from dataclasses import replace

from panelist.commands.command import Command, Context, session_of
from panelist.commands.forms import with_error
from panelist.errors import UsageError
from panelist.events import Answers, Invoked
from panelist.sessions.entries import cast_ballot, form_for, submit_entry, submit_form
from panelist.sessions.follow_ups import find_label
from panelist.sessions.render import ticket
from panelist.sessions.run import Run
from panelist.sessions.transcript import author_of
from panelist.sessions.uploads import read_uploads
from panelist.sessions.waits import find_wait, note_person
from panelist.state import WaitKind
from panelist.turns import plain
from panelist.views import Form, Heard, Notice, Reply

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
        for label in filter(None, re.split(r"[,\s]+", labels)):
            if (number := find_label(record, label)) is None:
                raise UsageError(f'There is no entry "{label}".')
            picks.append(str(record.turns[number].position))
        typed = replace(event, answers=Answers(choices={"picks": tuple(picks)}) if picks else None)
        reply = await _respond(context, run, typed, ticket(run.state, wait))
        if isinstance(reply, Form) and reply.fields[0].error:
            raise UsageError(reply.fields[0].error)
        return Heard() if isinstance(reply, Notice) and not reply.error else reply


async def _respond(context: Context, run: Run, event: Invoked, which: str) -> Reply:
    state, author, answers = run.state, author_of(event.person), event.answers
    entry = await _entry_text(run, event, answers) if answers else ""
    if not (wait := find_wait(state, which, *_WITH_FORMS)):
        written = "\n\n".join(filter(None, answers.texts.values())) if answers else ""
        kept = f" Here is what you wrote:\n\n{written}" if written else ""
        return Notice(f"That has closed.{kept}", error=True)
    if wait.among is not None and author.id not in wait.among:
        raise UsageError("This step is only for those who entered earlier.")
    form, taken = form_for(state, wait, author), ""
    if answers:
        if not state.note_event(event.id, "answer", event.person):
            return None
        try:
            if isinstance(entry, UsageError):
                raise entry
            if wait.kind is WaitKind.COLLECT:
                taken = submit_entry(state, wait, author, answers, entry)
            elif wait.kind is WaitKind.FORM:
                taken = submit_form(state, wait, author, answers)
            else:
                taken = cast_ballot(state, wait, author, answers)
        except UsageError as error:
            return with_error(form, answers, error)
    now = context.clock.now()
    if note_person(state, wait, author.id, now, answered=bool(answers and not answers.more)) > now:
        taken += _HOW_TO_CHANGE.get(wait.kind, "")
    run.wake()
    return Notice(taken) if answers else form


async def _entry_text(run: Run, event: Invoked, answers: Answers) -> str | UsageError:
    """Files are read before the wait is looked at, since it may close meanwhile."""
    try:
        documents = await read_uploads(run.readers, event.person, answers.uploads)
    except UsageError as error:
        return error
    if any(not document.text for document in documents):
        return UsageError("An entry must be text, not a picture.", "file")
    typed = plain(answers.texts.get("text", ""))
    return plain("\n\n".join([typed, *(document.text for document in documents)]))


COMMANDS = (
    Command("answer", answer, opens_form=True),
    Command("vote", vote, "Vote in the open, without the form", "labels", opens_form=True),
)
