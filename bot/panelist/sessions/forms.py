"""Waits with any fields. A choice is stored as a ballot, and text as a sealed turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from panelist import limits
from panelist.sessions.job import Job
from panelist.sessions.waits import wait_for
from panelist.state import Wait, WaitField
from panelist.turns import Author, Turn
from panelist.views import Choice, Text

_LONGEST_NAME = 80


@dataclass(frozen=True)
class Response:
    """One person's answers, by field name. A field that they left empty is absent."""

    author: Author
    texts: Mapping[str, Turn]
    """Sealed until they are published."""
    choices: Mapping[str, tuple[str, ...]]


def fields_of(fields: Sequence[Text | Choice]) -> list[WaitField]:
    names = [field.name for field in fields]
    if not 0 < len(set(names)) == len(names) <= limits.FORM_FIELDS or max(map(len, names)) > _LONGEST_NAME:
        raise ValueError(f"A form has 1 to {limits.FORM_FIELDS} fields, each with a short name of its own.")
    if not all(isinstance(f, Text) or (isinstance(f, Choice) and 0 < len(f.options) <= 100) for f in fields):
        raise ValueError("A form's field is a Text, or a Choice of 1 to 100 options.")
    if any(isinstance(option, str) for f in fields if isinstance(f, Choice) for option in f.options):
        raise TypeError('Each option of a Choice is a value and a label, as in ("good", "It went well").')
    return [
        WaitField(f.name, f.label, required=f.required, long=f.long, hint=f.hint, value=f.value)
        if isinstance(f, Text)
        else WaitField(f.name, f.label, f.options, f.most, f.required, value=f.value)
        for f in fields
    ]


def key_of(wait: Wait, field: WaitField) -> str:
    return f"{wait.key}/{field.name}"


async def hold_form(job: Job, wait: Wait, prompt: str) -> list[Response]:
    state = job.state

    def gather() -> list[list[Any]]:
        """Each answer's person, their name, its field, and its turn or its values."""
        fields = {key_of(wait, field): field for field in wait.fields}
        chosen = ((ballot, fields[ballot.vote]) for ballot in state.ballots.values() if ballot.vote in fields)
        written = (
            (t, f) for key, f in fields.items() if not f.options for t in state.transcript.entered_in(key)
        )
        answers: list[list[Any]] = [
            *([b.voter_id, b.voter_name, f.name, [f.options[n][0] for n in b.picks]] for b, f in chosen),
            *([t.author.id, t.author.name, f.name, state.transcript.snapshot(t.number)] for t, f in written),
        ]
        return sorted(answers, key=lambda answer: answer[0])

    written = {field.name for field in wait.fields if not field.options}
    people: dict[str, tuple[Author, dict[str, Turn], dict[str, tuple[str, ...]]]] = {}
    for person, name, field, answer in await wait_for(job, wait, prompt, gather):
        _, texts, choices = people.setdefault(person, (Author(person, name, "person"), {}, {}))
        if field in written:
            texts[field] = state.transcript.turn(answer)
        elif answer:
            choices[field] = tuple(answer)
    return [Response(*answers) for answers in people.values()]
