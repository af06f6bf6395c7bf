"""Carrying a finished session's context into the one that follows it, through the read path."""

import re
from typing import Any, cast

from panelist.archive.record import ANONYMOUS, TOPIC, Record, gist
from panelist.errors import UsageError
from panelist.sessions.ledger import Ledger
from panelist.turns import BOT, REFERENCE, Author, reference

_LONGEST_TOPIC = 400
_LABEL = re.compile(r"(?:idea\s+)?(#\s?\d+)", re.IGNORECASE)


def find_label(record: Record, text: str) -> int | None:
    """The latest turn that people know by this label: "#4", "4", "Entry B" or "b"."""
    wanted = _bare(match[1] if (match := _LABEL.fullmatch(text.strip())) else text)
    labelled = (t for t in record.turns.values() if t.label and t.about is None and record.show(t.number))
    matching = [t for t in labelled if wanted in (_bare(t.label), _bare(t.label.split()[-1]))]
    return max(matching, key=lambda turn: turn.position or 0).number if matching else None


def _bare(label: str) -> str:
    return label.strip().lstrip("# ").casefold()


def subject_of(parent: Record, topic: str) -> int | None:
    """The turn that a follow-up's topic names, if it is only a label."""
    number = find_label(parent, topic) if topic else None
    if number is None and _LABEL.fullmatch(topic):
        raise UsageError(f"The last session here has no {topic}.", "topic")
    return number


def carry_topic(ledger: Ledger, parent: Record, subject: int | None) -> None:
    """Make the parent's topic, or one of its turns, the new session's topic."""
    number = TOPIC if subject is None else subject
    text = parent.text(number)
    if subject is None or len(text) <= _LONGEST_TOPIC:
        _copy(ledger, parent, number, "topic", text)
    else:
        _copy(ledger, parent, number, "topic", gist(text, 200))
        _copy(ledger, parent, number, "brief", text)


def carry_context(ledger: Ledger, parent: Record, mentioned: str, persona: str) -> None:
    """Bring along the parent's topic and result, any entries that `mentioned` names, and a persona's own turns."""

    def quoted(number: int) -> str:
        # Each turn is copied under its own author, so that erasing a person finds the copy too.
        return reference("text", _copy(ledger, parent, number, "quote", parent.text(number)))

    def carried(match: re.Match[str]) -> str:
        if match[1] == "by":
            return ", ".join(parent.authors(int(match[2])))  # As they are spelt, for erasure to find.
        return reference("text", _copy(ledger, parent, int(match[2]), "quote", parent.resolve(match[0])))

    lines = [f"This follows an earlier session on: {quoted(TOPIC)}"]
    named = (find_label(parent, label) for label in _LABEL.findall(mentioned))
    own = [n for n in parent.turns if (t := parent.show(n)) and t.posted and persona and t.persona == persona]
    for number in dict.fromkeys(n for n in (*own[-4:], *named) if n is not None):
        lines.append(
            f"{parent.turns[number].label} {', '.join(parent.authors(number))}: {quoted(number)}".strip()
        )
    for turn in parent.turns.values():
        if turn.kind == "result" and not turn.removed:
            lines.append(f"It ended with:\n{REFERENCE.sub(carried, parent.wordings[turn.number][-1])}")
        elif turn.kind == "decision" and not turn.removed:
            lines.append(f"The host decided: {quoted(turn.number)}")
    ledger.add_turn("", "context", BOT, "\n".join(lines), "backstage")


def _copy(ledger: Ledger, parent: Record, number: int, kind: str, text: str) -> int:
    row = parent.turns[number]
    nameless = parent.authors(number) == (ANONYMOUS,)
    author = Author(row.author_id, ANONYMOUS if nameless else row.author_name, cast(Any, row.author_kind))
    return ledger.add_turn("", kind, author, text, "backstage", anonymous=nameless)
