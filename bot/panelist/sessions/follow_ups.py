"""What a session is told of the one that it follows, beyond the thread's brief and board."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from panelist.archive.record import ANONYMOUS, TOPIC, Record, gist
from panelist.errors import UsageError
from panelist.sessions.links import Links
from panelist.sessions.state import SessionState
from panelist.state import Kind
from panelist.turns import BOT, Author, reference

_LONGEST_TOPIC = 400
_LABEL = re.compile(r"(?:idea\s+)?(#\s?\d+)", re.IGNORECASE)


class Subject(NamedTuple):
    """The turn that a follow-up is about, and the session that holds it."""

    record: Record
    turn: int


def find_label(record: Record, text: str) -> int | None:
    """The latest turn that people know by this label: "#4", "4", "Entry B" or "b". The session's own come first."""
    wanted = _bare(match[1] if (match := _LABEL.fullmatch(text.strip())) else text)
    labelled = (t for t in record.turns.values() if t.label and (t.item or t.about is None))
    named = (t for t in labelled if wanted in (_bare(t.label), _bare(t.label.split()[-1])))
    matching = [t for t in named if record.show(t.number)]
    return max(matching, key=lambda turn: (not turn.source, turn.position or 0)).number if matching else None


def _bare(label: str) -> str:
    return label.strip().lstrip("# ").casefold()


def subject_of(records: Sequence[Record], topic: str) -> Subject | None:
    """The turn that a follow-up's topic names, if it is only a label."""
    for record in records if topic else ():
        if (number := find_label(record, topic)) is not None:
            return Subject(record, number)
    if _LABEL.fullmatch(topic):
        raise UsageError(f"This thread has no {topic}.", "topic")
    return None


def carry_topic(state: SessionState, subject: Subject) -> None:
    """Make an earlier turn the new session's topic. It is copied under its own author, for erasure to find."""
    record, number = subject
    row, text = record.turns[number], record.text(number)
    nameless = record.authors(number) == (ANONYMOUS,)
    author = Author(row.author_id, ANONYMOUS if nameless else row.author_name, cast(Any, row.author_kind))
    long = number != TOPIC and len(text) > _LONGEST_TOPIC
    state.transcript.add(Kind.TOPIC, author, gist(text, 200) if long else text, anonymous=nameless)
    if long:
        state.transcript.add(Kind.BRIEF, author, text, anonymous=nameless)


def carry_context(state: SessionState, links: Links, parent: Record, mentioned: str, persona: str) -> None:
    """Bring along the parent's topic and result, any entries that `mentioned` names, and a persona's own turns."""
    lines = [f"This follows an earlier session on: {reference('text', links.link(parent, TOPIC))}"]
    own = [n for n in parent.turns if (t := parent.show(n)) and t.posted and persona and t.persona == persona]
    quoted = {links.link(parent, number): parent.turns[number].label for number in own[-4:]}
    for label in _LABEL.findall(mentioned):
        if (number := find_label(parent, label)) is not None:
            quoted[links.link(parent, number)] = label
        elif (number := find_label(state.record, label)) is not None:
            quoted[number] = label
    lines += [f"{label} {reference('by', n)}: {reference('text', n)}".strip() for n, label in quoted.items()]
    for turn in parent.turns.values():
        if turn.kind == Kind.RESULT and not (turn.key or turn.removed):
            lines.append(f"It ended with:\n{reference('text', links.link(parent, turn.number))}")
    state.transcript.add(Kind.CONTEXT, BOT, "\n".join(lines))
