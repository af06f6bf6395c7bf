"""People's private answers to a wait: the form that each of them gets, and taking what they send."""

import re
from dataclasses import replace
from random import Random

from panelist import limits
from panelist.archive.names import handle_pattern
from panelist.archive.record import credit, gist
from panelist.errors import UsageError
from panelist.events import Answers
from panelist.sessions.ballots import ONLY_YOUR_OWN, OPTION_CHARACTERS, ballot_for
from panelist.sessions.forms import key_of
from panelist.sessions.letters import opened
from panelist.sessions.render import ticket
from panelist.sessions.state import SessionState
from panelist.sessions.uploads import check_length
from panelist.state import Wait, WaitField, WaitKind
from panelist.turns import Author, Turn, plain
from panelist.views import Attach, Choice, Field, Form, Text

_BULLET = re.compile(r"^\s*(?:[-*•◦]|\d+[.)])\s+")
_NAMED = " Your name is in it. Shown blind, a signature is hidden, but a link or a mention may give you away."
_OPENING = 30
_ASIDE = "aside"
_TOO_LONG_TO_FILL = "Your draft is too long for this form. Upload the new one as a file."


def form_for(state: SessionState, wait: Wait, author: Author) -> Form:
    fields: list[Field] = []
    if wait.kind is WaitKind.VOTE:
        fields = [ballot_for(state, wait, author)]
    elif wait.kind is WaitKind.FORM:
        fields = [_drawn(state, wait, field, author) for field in _asked(state, wait, author)]
    elif wait.kind is WaitKind.POLL:
        options = (gist(state.record.resolve(option), OPTION_CHARACTERS) for option in wait.options)
        before = state.ballots.get((wait.key, "person", author.id))
        chosen = tuple(map(str, before.picks)) if before else ()
        listed = tuple((str(index), option) for index, option in enumerate(options))
        fields = [Choice("picks", "Choose one", listed, chosen, required=False)]
    else:
        noun, topic = wait.entry_kind.capitalize(), gist(state.record.topic)
        if wait.turns:
            fields.append(_which(state, wait, author))
        if wait.many:
            fields.append(Text("text", f"{_plural(noun)}, one a line", hint=topic, long=True))
        else:
            hint = "" if wait.turns or wait.aside or wait.drafts else topic
            fields += _entry_fields(state, wait, author, Text("text", noun, "", hint, False, long=True))
    submit = "Vote" if wait.kind is WaitKind.VOTE else "Send"
    return Form(wait.button, "answer", f"{state.id}:{ticket(state, wait)}", tuple(fields), submit)


def answer_poll(state: SessionState, wait: Wait, author: Author, answers: Answers) -> str:
    chosen = set(answers.choices.get("picks", ()))
    if len(chosen) > 1 or not chosen <= set(map(str, range(len(wait.options)))):
        raise UsageError("Choose one of those listed.", "picks")
    state.cast_ballot(wait.key, author, list(map(int, chosen)))
    named = "".join(gist(state.record.resolve(wait.options[int(n)])) for n in chosen)
    return f"Your choice is in: {credit([named])}" if chosen else "You abstain."


def split_entries(text: str) -> list[str]:
    """One a line, without its bullet. A line that is indented under another is part of that one."""
    found: list[tuple[int, list[str]]] = []
    for line in filter(str.strip, text.expandtabs(4).splitlines()):
        depth, words = len(line) - len(line.lstrip()), _BULLET.sub("", line).strip()
        # One space is a slip of the thumb, or lines up "9." with "10.".
        if found and depth > found[-1][0] + 1:
            found[-1][1].append(line.rstrip()[found[-1][0] :])
        elif words:
            found.append((depth, [words]))
    return ["\n".join(lines) for _, lines in found]


def submit_entry(
    state: SessionState, wait: Wait, author: Author, answers: Answers, text: str, message: str | None = None
) -> str:
    """`message` is the one that it was typed in, if any. To delete that is to withdraw it."""
    transcript, noun = state.transcript, wait.entry_kind
    if not (lines := split_entries(text) if wait.many else [text.strip()] * bool(text.strip())):
        advice = "Write something first." if wait.many else "Write something, or upload a file."
        raise UsageError(advice, "text")
    about = _subjects(state, wait, author).get(answers.chosen("about"))
    if wait.turns and about is None:
        raise UsageError("Choose one of the entries that are not your own.", "about")
    mine = [turn for turn in transcript.entered_in(wait.key, author.id) if turn.about == about]
    aside = plain(answers.texts.get(_ASIDE, "")) if wait.aside else ""
    check_length(aside, limits.ASIDE_CHARACTERS, "That", _ASIDE)
    signed = _NAMED * bool(not wait.many and re.search(handle_pattern([author.name]), text, re.IGNORECASE))
    if mine and not wait.many:
        _keep_aside(state, wait, author, aside, mine[0].number)
        if wait.aside and lines[0] == mine[0].text:
            return f"Your {noun} is in, {'with' if aside else 'without'} a note."
        transcript.reword(mine[0].number, lines[0])
        return f"Your {noun} is replaced, and is still sealed.{signed}"
    lines = [line for line in dict.fromkeys(lines) if all(line != turn.text for turn in mine)]
    if (count := len(mine) + len(lines)) > limits.IDEAS_A_PERSON:
        raise UsageError(f"One person can add at most {limits.IDEAS_A_PERSON}.", "text")
    most = limits.IDEAS if wait.many else limits.ENTRIES
    if not wait.turns and transcript.rows.count_under(wait.key) + len(lines) > most:
        raise UsageError(f"This session is full: it takes {most:,} entries from people.", "text")
    for line in lines:
        number = transcript.add(noun, author, line, "sealed", key=wait.key, about=about, message=message)
        _keep_aside(state, wait, author, aside, number)
    yours = f"{noun} is" if count == 1 else f"{count} {_plural(noun)} are"
    return f"Your {yours} in, sealed for now.{signed}"


def still_to_write(state: SessionState, wait: Wait, author: Author) -> list[int]:
    """Those of the turns dealt to a person that they have yet to write about."""
    done = {turn.about for turn in _own(state, wait.key, author)}
    return [n for n in wait.dealt.get(author.id, ()) if n not in done and _may_judge(state, author, n)]


def submit_form(state: SessionState, wait: Wait, author: Author, answers: Answers) -> str:
    """All of it is taken, or none."""
    checked = [(field, _checked(field, answers)) for field in _asked(state, wait, author)]
    for field, answer in checked:
        key = key_of(wait, field)
        earlier = next(iter(_own(state, key, author)), None)
        if isinstance(answer, list):
            state.cast_ballot(key, author, answer)
        elif earlier and not answer:
            state.transcript.remove(earlier.number)
        elif earlier and answer != earlier.text:
            state.transcript.reword(earlier.number, answer)
        elif answer and not earlier:
            state.transcript.add(field.name, author, answer, "sealed", key=key)
    return "Your answers are in."


def _plural(noun: str) -> str:
    return re.sub(r"(?<=[^aeiou])y$", "ie", noun) + "e" * noun.endswith(("s", "x", "ch", "sh")) + "s"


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


def _subjects(state: SessionState, wait: Wait, author: Author) -> dict[str, int]:
    """What this person may write about, by the value that the form uses. Never their own entry."""
    hand = wait.dealt.get(author.id, wait.turns)
    offered = (n for n in wait.turns if n in hand and _may_judge(state, author, n))
    subjects = {str(state.record.turns[n].position): n for n in offered}
    if wait.turns and not subjects:
        raise UsageError(ONLY_YOUR_OWN)
    return subjects


def _which(state: SessionState, wait: Wait, author: Author) -> Choice:
    """The next that the person was dealt is chosen already."""
    record, subjects = state.record, _subjects(state, wait, author)
    beside = {record.turns[n].about: n for n in wait.beside if not record.turns[n].removed}

    def described(number: int) -> str:
        label = record.turns[number].label
        opening = f"{label} “{gist(record.text(number), _OPENING)}”"
        if number in beside:
            asks = " ".join(opened(record, beside[number]).split())
            return f"{opening} Its writer asks: {asks}"
        return opening if wait.beside else gist(f"{label} {record.text(number)}", OPTION_CHARACTERS)

    left = still_to_write(state, wait, author)
    options = tuple((value, described(number)) for value, number in subjects.items())
    return Choice("about", "Which one?", options, tuple(v for v, n in subjects.items() if n in left)[:1])


def _entry_fields(state: SessionState, wait: Wait, author: Author, entry: Text) -> list[Field]:
    """A draft of more than a message's length would take too many of a platform's boxes."""
    drafts = [state.transcript.current(n) for n in wait.drafts if not state.transcript.rows[n].removed]
    earlier = [turn for turn in drafts if turn.author.id == author.id]
    if (wait.drafts or wait.aside) and (mine := _own(state, wait.key, author) or earlier):
        fits = len(text := mine[-1].text) <= limits.MESSAGE_CHARACTERS
        entry = replace(entry, value=text) if fits else replace(entry, hint=_TOO_LONG_TO_FILL)
    asked = "".join(turn.text for turn in _own(state, wait.aside_key, author))
    aside: list[Field] = [Text(_ASIDE, wait.aside, asked, required=False)] if wait.aside else []
    return [entry, *aside, Attach("file", f"Or upload a file{', in its place' * bool(entry.value)}")]


def replaces_text(state: SessionState, wait: Wait, author: Author) -> bool:
    """Whether a file stands in place of the form's text, which we filled in, and is not added to it."""
    return bool(wait.drafts or (wait.aside and _own(state, wait.key, author)))


def _keep_aside(state: SessionState, wait: Wait, author: Author, text: str, entry: int) -> None:
    earlier = next(iter(_own(state, wait.aside_key, author)), None)
    if earlier:
        if text != earlier.text:
            state.transcript.reword(earlier.number, text)
    elif text:
        state.transcript.add(_ASIDE, author, text, "sealed", key=wait.aside_key, about=entry)


def _own(state: SessionState, key: str, author: Author) -> list[Turn]:
    return state.transcript.entered_in(key, author.id)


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
        mine = (turn.text for turn in _own(state, key, author))
        sent = next(mine, resolve(str(field.value)))
        return Text(field.name, resolve(field.label), sent, resolve(field.hint), field.required, field.long)
    options = tuple((value, gist(resolve(label), OPTION_CHARACTERS)) for value, label in field.options)
    before = state.ballots.get((key, "person", author.id))
    chosen = tuple(options[n][0] for n in before.picks) if before else tuple(field.value)
    return Choice(
        field.name, resolve(field.label), options, chosen, min(field.most, len(options)), field.required
    )
