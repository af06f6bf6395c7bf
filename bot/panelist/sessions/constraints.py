"""A thread's standing constraints. Each has a label, by which the host can remove it."""

import re

from panelist import limits
from panelist.errors import UsageError
from panelist.sessions.transcript import Transcript
from panelist.state import Kind
from panelist.turns import Author, Turn, plain


def read_constraints(text: str) -> list[str]:
    found = list(dict.fromkeys(filter(None, map(plain, re.split(r"\||\n", text)))))
    if len(found) > limits.CONSTRAINTS or any(len(one) > limits.CONSTRAINT_CHARACTERS for one in found):
        most = f"{limits.CONSTRAINTS} constraints, each of at most {limits.CONSTRAINT_CHARACTERS} characters"
        raise UsageError(f"A thread can have {most}. Put anything longer in a file.", "constraints")
    return found


def add_constraints(
    transcript: Transcript, author: Author, text: str, message: str | None = None
) -> list[Turn]:
    """Gives those that are new. Call it with the session's links up to date."""
    standing = [turn.text for turn in transcript.of_kind(Kind.CONSTRAINT, core=True)]
    new = [one for one in read_constraints(text) if one not in standing]
    if len(standing + new) > limits.CONSTRAINTS and message:
        raise UsageError(f"This thread has {len(standing)} constraints. The host can `!remove` one.")
    used = [
        int(row.label[1:])
        for row in transcript.rows.values()
        if not row.key and re.fullmatch(r"C\d+", row.label)
    ]
    numbered = enumerate(new, 1 + max(used, default=0))
    return [
        transcript.current(transcript.add(Kind.CONSTRAINT, author, one, label=f"C{n}", message=message))
        for n, one in numbered
    ]


def listed(constraints: list[Turn]) -> str:
    return "\n".join(f"📌 **{turn.label}** {turn.ref}" for turn in constraints)
