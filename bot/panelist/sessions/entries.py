"""People's private answers to a wait: the form that each of them gets, and taking what they send."""

import re
from random import Random

from panelist import limits
from panelist.archive.record import gist
from panelist.errors import UsageError
from panelist.events import Answers
from panelist.sessions.forms import key_of
from panelist.sessions.render import ticket
from panelist.sessions.state import SessionState
from panelist.sessions.uploads import check_length
from panelist.state import Wait, WaitField, WaitKind
from panelist.turns import Author, plain
from panelist.views import Attach, Choice, Field, Form, Text

_OPTION_CHARACTERS = 300
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
ONLY_YOUR_OWN = "There is nothing here but your own work, and nobody judges their own."


def form_for(state: SessionState, wait: Wait, author: Author) -> Form:
    options = _options(state, wait, author)
    if wait.turns and not options:
        raise UsageError(ONLY_YOUR_OWN)
    labelled = tuple(
        (value, gist(_label(state, wait, n), _OPTION_CHARACTERS)) for value, n in options.items()
    )
    fields: list[Field] = []
    if wait.kind is WaitKind.FORM:
        fields = [_drawn(state, wait, field, author) for field in _asked(state, wait, author)]
    elif wait.kind is WaitKind.COLLECT:
        noun, topic = wait.entry_kind.capitalize(), gist(state.record.topic)
        if wait.turns:
            fields.append(Choice("about", "Which one?", labelled))
        if wait.many:
            fields.append(Text("text", f"{noun}s, one a line", hint=topic, long=True))
        else:
            fields.append(Text("text", noun, hint=topic, required=False, long=True))
            fields.append(Attach("file", "Or upload a file"))
    else:
        before = state.ballots.get((wait.key, "person", author.id))
        chosen = tuple(value for value, n in options.items() if before and n in before.picks)
        most = min(wait.picks, len(options))
        label = "Choose one" if most == 1 else f"Choose up to {most}"
        fields.append(Choice("picks", label, labelled, chosen, most, required=False))
    submit = "Vote" if wait.kind is WaitKind.VOTE else "Send"
    return Form(wait.button, "answer", f"{state.id}:{ticket(state, wait)}", tuple(fields), submit)


def cast_ballot(state: SessionState, wait: Wait, author: Author, answers: Answers) -> str:
    options, rows = _options(state, wait, author), state.transcript.rows
    chosen = list(dict.fromkeys(answers.choices.get("picks", ())))
    if not options.keys() >= set(chosen):
        raise UsageError("You cannot choose your own entry, or one that is not on the ballot.", "picks")
    if len(chosen) > wait.picks:
        raise UsageError(f"You chose {len(chosen)}. Keep at most {wait.picks}.", "picks")
    picks = [options[value] for value in chosen]
    state.cast_ballot(wait.key, author, picks)
    if wait.kind is WaitKind.VOTE and (labels := [label for n in picks if (label := rows[n].label)]):
        return f"Your choice is in: {', '.join(labels)}."
    return "Your choice is in." if chosen else "You abstain."


def submit_entry(state: SessionState, wait: Wait, author: Author, answers: Answers, text: str) -> str:
    transcript, noun = state.transcript, wait.entry_kind
    if not text:
        advice = "Write something first." if wait.many else "Write something, or upload a file."
        raise UsageError(advice, "text")
    about = _options(state, wait, author).get(answers.chosen("about"))
    if wait.turns and about is None:
        raise UsageError("Choose one of the entries that are not your own.", "about")
    entered = transcript.entered_in(wait.key)
    mine = [turn for turn in entered if turn.author.id == author.id and turn.about == about]
    if mine and not wait.many:
        transcript.reword(mine[0].number, text)
        return f"Your {noun} is replaced, and is still sealed."
    lines = [_BULLET.sub("", line).strip() for line in text.splitlines()] if wait.many else [text]
    lines = [line for line in dict.fromkeys(lines) if line and all(line != turn.text for turn in mine)]
    if (count := len(mine) + len(lines)) > limits.IDEAS_A_PERSON:
        raise UsageError(f"One person can add at most {limits.IDEAS_A_PERSON}.", "text")
    if not wait.turns and len(entered) + len(lines) > limits.ENTRIES:
        raise UsageError(f"This session is full: it takes {limits.ENTRIES} entries from people.", "text")
    for line in lines:
        transcript.add(noun, author, line, "sealed", key=wait.key, about=about)
    yours = f"{noun} is" if count == 1 else f"{count} {noun}s are"
    return f"Your {yours} in, sealed for now."


def submit_form(state: SessionState, wait: Wait, author: Author, answers: Answers) -> str:
    """All of it is taken, or none."""
    checked = [(field, _checked(field, answers)) for field in _asked(state, wait, author)]
    for field, answer in checked:
        key = key_of(wait, field)
        earlier = next(
            (turn for turn in state.transcript.entered_in(key) if turn.author.id == author.id), None
        )
        if isinstance(answer, list):
            state.cast_ballot(key, author, answer)
        elif earlier and not answer:
            state.transcript.remove(earlier.number)
        elif earlier and answer != earlier.text:
            state.transcript.reword(earlier.number, answer)
        elif answer and not earlier:
            state.transcript.add(field.name, author, answer, "sealed", key=key)
    return "Your answers are in."


def _checked(field: WaitField, answers: Answers) -> str | list[int]:
    text = plain(answers.texts.get(field.name, ""))
    chosen = dict.fromkeys(answers.choices.get(field.name, ()))
    values = [value for value, _ in field.options]
    check_length(text, limits.MESSAGE_CHARACTERS, "That", field.name)
    if field.required and not (chosen if values else text):
        raise UsageError("This needs an answer.", field.name)
    if len(chosen) > field.most or not set(values) >= chosen.keys():
        raise UsageError(f"Choose at most {field.most} of those listed.", field.name)
    return [values.index(value) for value in chosen] if values else text


def _options(state: SessionState, wait: Wait, author: Author) -> dict[str, int]:
    """What this person may choose, by the value that the form uses. Never their own entry."""
    if wait.kind is WaitKind.POLL:
        return {str(index): index for index in range(len(wait.options))}
    return {str(state.record.turns[n].position): n for n in wait.turns if _may_judge(state, author, n)}


def _label(state: SessionState, wait: Wait, option: int) -> str:
    if wait.kind is WaitKind.POLL:
        return state.record.resolve(wait.options[option])
    return f"{state.record.turns[option].label} {state.record.text(option)}"


def _may_judge(state: SessionState, author: Author, number: int) -> bool:
    row = state.record.turns[number]
    return row.position is not None and not row.removed and not state.transcript.wrote(author, number)


def _asked(state: SessionState, wait: Wait, author: Author) -> list[WaitField]:
    """This person's fields. Entries come in an order of their own, and only as many whole ones as fit a form."""
    groups: dict[int | None, list[WaitField]] = {}
    for field in wait.fields:
        groups.setdefault(field.about, []).append(field)
    asked = groups.pop(None, [])
    for number in Random(f"{state.setup.seed}/{wait.key}/{author.id}").sample(list(groups), len(groups)):
        if _may_judge(state, author, number or 0) and len(asked + groups[number]) <= limits.FORM_FIELDS:
            asked += groups[number]
    if not asked:
        raise UsageError(ONLY_YOUR_OWN)
    return asked


def _drawn(state: SessionState, wait: Wait, field: WaitField, author: Author) -> Field:
    """With whatever the person sent before."""
    resolve, key = state.record.resolve, key_of(wait, field)
    if not field.options:
        mine = (turn.text for turn in state.transcript.entered_in(key) if turn.author.id == author.id)
        sent = next(mine, resolve(str(field.value)))
        return Text(field.name, resolve(field.label), sent, resolve(field.hint), field.required, field.long)
    options = tuple((value, gist(resolve(label), _OPTION_CHARACTERS)) for value, label in field.options)
    before = state.ballots.get((key, "person", author.id))
    chosen = tuple(options[n][0] for n in before.picks) if before else tuple(field.value)
    return Choice(
        field.name, resolve(field.label), options, chosen, min(field.most, len(options)), field.required
    )
