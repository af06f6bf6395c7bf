"""People's private answers to a wait: entries, reviews, ballots and polls."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from panelist import limits
from panelist.archive.record import gist
from panelist.commands import Command
from panelist.commands.finding import session_of
from panelist.commands.forms import with_error
from panelist.errors import UsageError
from panelist.events import Answers, Invoked
from panelist.sessions.following import find_label
from panelist.sessions.ledger import Ledger, author_of
from panelist.sessions.uploads import read_uploads
from panelist.sessions.waiting import Wait, address, note_person, open_wait
from panelist.turns import Author, plain
from panelist.views import Attach, Choice, Field, Form, Heard, Notice, Reply, Text

if TYPE_CHECKING:
    from panelist.app import Panelist
    from panelist.sessions.run import Run

_OPTION_CHARACTERS = 300
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")


async def answer(app: "Panelist", event: Invoked) -> Reply:
    """Give the form for the open wait, or take what was submitted in it."""
    async with session_of(app, event) as (run, which):
        return await _respond(run, event, which)


async def vote(app: "Panelist", event: Invoked) -> Reply:
    """A ballot typed in the thread, as in `!vote 4 9`."""
    async with session_of(app, event) as (run, labels):
        wait = open_wait(run.ledger)
        if not wait or wait.kind != "vote":
            raise UsageError("No vote is open.")
        picks = []
        for label in filter(None, re.split(r"[,\s]+", labels)):
            if (number := find_label(run.ledger, label)) is None:
                raise UsageError(f'There is no entry "{label}".')
            picks.append(str(run.ledger.turns[number].position))
        reply = await _respond(
            run, replace(event, answers=Answers(choices={"picks": tuple(picks)}) if picks else None), ""
        )
        if isinstance(reply, Form) and reply.fields[0].error:
            raise UsageError(reply.fields[0].error)
        return Heard() if isinstance(reply, Notice) and not reply.error else reply


async def _respond(run: "Run", event: Invoked, which: str) -> Reply:
    ledger, author, answers = run.ledger, author_of(event.person), event.answers
    fault: UsageError | None = None
    text = plain(answers.texts.get("text", "")) if answers else ""
    try:
        documents = await read_uploads(answers.uploads if answers else ())
        if any(not document.text for document in documents):
            raise UsageError("An entry must be text, not a picture.", "file")
        text = plain("\n\n".join([text, *(document.text for document in documents)]))
    except UsageError as error:
        fault = error

    wait = open_wait(ledger)
    if not wait or wait.kind == "hear" or which not in ("", str(ledger.turns[wait.prompt].position)):
        kept = (
            f" Here is what you wrote:\n\n{answers.texts['text']}"
            if answers and answers.texts.get("text")
            else ""
        )
        return Notice(f"That has closed.{kept}", error=True)
    if wait.among is not None and author.id not in wait.among:
        raise UsageError("This step is only for those who entered earlier.")
    form, reply = _form(ledger, wait, author), None
    if answers:
        if not ledger.add_event(event.id, "answer", event.person):
            return None
        try:
            if fault:
                raise fault
            taken = (
                _enter(ledger, wait, author, text, answers)
                if wait.kind == "collect"
                else _cast(ledger, wait, author, answers)
            )
            reply = Notice(taken)
        except UsageError as error:
            return with_error(form, answers, error)
    note_person(ledger, wait, author.id, run.app.clock.now(), answered=bool(answers and not answers.more))
    run.wake()
    return reply or form


def _options(ledger: Ledger, wait: Wait, author: Author) -> dict[str, int]:
    """What this person may choose, by the value that the form uses. Never their own entry."""
    if wait.kind == "poll":
        return {str(index): index for index in range(len(wait.options))}
    return {str(shown.id): n for n in wait.turns if (shown := ledger.show(n)) and not ledger.wrote(author, n)}


def _form(ledger: Ledger, wait: Wait, author: Author) -> Form:
    options = _options(ledger, wait, author)
    if (wait.turns or wait.kind == "vote") and not options:
        raise UsageError("There is nothing here but your own work, and nobody judges their own.")
    labelled = tuple(
        (
            value,
            gist(
                ledger.resolve(wait.options[n])
                if wait.kind == "poll"
                else f"{ledger.turns[n].label} {ledger.text(n)}",
                _OPTION_CHARACTERS,
            ),
        )
        for value, n in options.items()
    )
    fields: list[Field] = []
    if wait.kind == "collect":
        noun, topic = wait.entry_kind.capitalize(), gist(ledger.topic)
        if wait.turns:
            fields.append(Choice("about", "Which one?", labelled))
        if wait.many:
            fields.append(Text("text", f"{noun}s, one a line", hint=topic, long=True))
        else:
            fields += [
                Text("text", noun, hint=topic, required=False, long=True),
                Attach("file", "Or upload a file"),
            ]
    else:
        before = ledger.ballots.get((wait.key, "person", author.id))
        chosen = tuple(value for value, n in options.items() if before and n in before.picks)
        most = min(wait.picks, len(options))
        label = "Choose one" if most == 1 else f"Choose up to {most}"
        fields.append(Choice("picks", label, labelled, chosen, most, required=False))
    return Form(
        wait.button, "answer", address(ledger, wait), tuple(fields), "Vote" if wait.kind == "vote" else "Send"
    )


def _cast(ledger: Ledger, wait: Wait, author: Author, answers: Answers) -> str:
    options = _options(ledger, wait, author)
    chosen = list(dict.fromkeys(answers.choices.get("picks", ())))
    if not options.keys() >= set(chosen):
        raise UsageError("You cannot choose your own entry, or one that is not on the ballot.", "picks")
    if len(chosen) > wait.picks:
        raise UsageError(f"You chose {len(chosen)}. Keep at most {wait.picks}.", "picks")
    picks = [options[value] for value in chosen]
    ledger.add_ballot(wait.key, author, picks)
    if labels := [ledger.turns[n].label for n in picks if wait.kind == "vote" and ledger.turns[n].label]:
        return f"Your choice is in: {', '.join(labels)}. Vote again to change it."
    return "Your choice is in." if chosen else "You abstain."


def _enter(ledger: Ledger, wait: Wait, author: Author, text: str, answers: Answers) -> str:
    if not text:
        raise UsageError(
            "Write something first." if wait.many else "Write something, or upload a file.", "text"
        )
    about = _options(ledger, wait, author).get(answers.chosen("about"))
    if wait.turns and about is None:
        raise UsageError("Choose one of the entries that are not your own.", "about")
    entered = [
        t for t in ledger.turns.values() if t.key == wait.key and t.author_kind == "person" and not t.removed
    ]
    mine = [turn.number for turn in entered if turn.author_id == author.id and turn.about == about]
    if mine and not wait.many:
        ledger.reword(mine[0], text)
        return f"Your {wait.entry_kind} is replaced, and is still sealed."
    lines = (
        [line for raw in text.splitlines() if (line := _BULLET.sub("", raw).strip())] if wait.many else [text]
    )
    had = {ledger.wordings[number][-1] for number in mine}
    lines = [line for line in dict.fromkeys(lines) if line not in had]
    if len(mine) + len(lines) > limits.IDEAS_A_PERSON:
        raise UsageError(f"One person can add at most {limits.IDEAS_A_PERSON}.", "text")
    if not wait.turns and len(entered) + len(lines) > limits.ENTRIES:
        raise UsageError(f"This session is full: it takes {limits.ENTRIES} entries from people.", "text")
    for line in lines:
        ledger.add_turn(wait.key, wait.entry_kind, author, line, "sealed", about=about)
    count = len(mine) + len(lines)
    return (
        f"Your {wait.entry_kind} is in, sealed for now."
        if count == 1
        else f"Your {count} {wait.entry_kind}s are in, sealed for now."
    )


COMMANDS = (
    Command("answer", answer, opens_form=True),
    Command("vote", vote, "Vote in the open, without the form", "labels", opens_form=True),
)
