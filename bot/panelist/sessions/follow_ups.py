"""What a session is told of the one that it follows, beyond the thread's brief and board."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, cast

from panelist.actions import Action
from panelist.archive import lookup
from panelist.archive.board import entries
from panelist.archive.names import name_pattern
from panelist.archive.record import ANONYMOUS, TOPIC, Record, gist
from panelist.archive.turn_table import is_vote
from panelist.errors import UsageError
from panelist.events import Place
from panelist.sessions import letters
from panelist.sessions.links import Links
from panelist.sessions.state import SessionState
from panelist.state import Kind
from panelist.turns import BOT, Author, reference
from panelist_storage import listings, lookups
from panelist_storage.database import Database
from panelist_storage.rows import TurnRow

REPLYING = "They are replying to this post:\n{post}"
_LONGEST_TOPIC = 400
_POSTS, _TURNS_A_POST = 3, 4
_ENTRIES = 8
_WHOLE_ITEMS, _MOST_ITEMS = 30, 60
_LABEL = re.compile(r"(?:idea\s+)?(#\s?\d+)", re.IGNORECASE)


class Subject(NamedTuple):
    """The turn that a follow-up is about, and the session that holds it."""

    record: Record
    turn: int
    asked: bool = False
    """The topic is a question about it, and not only its label."""


def find_label(record: Record, text: str) -> int | None:
    """The latest turn that people know by this label: "#4", "4", "Entry B" or "b". The session's own come first."""
    wanted = _bare(match[1] if (match := _LABEL.fullmatch(text.strip())) else text)
    labelled = (t for t in record.turns.values() if t.label and (t.item or t.about is None))
    named = (t for t in labelled if wanted in (_bare(t.label), _bare(t.label.split()[-1])))
    matching = [t for t in named if _stands(t)]
    return max(matching, key=lambda turn: (not turn.source, turn.position or 0)).number if matching else None


def _stands(row: TurnRow) -> bool:
    return row.position is not None and not row.removed


def _bare(label: str) -> str:
    return label.strip().lstrip("# ").casefold()


def labels_in(record: Record, text: str) -> list[str]:
    """The labels that a text mentions: any "#4", and any of the session's own, such as "Piece D"."""
    own = {row.label for row in record.turns.labelled() if " " in row.label and row.about is None}
    named = re.findall(name_pattern(own), text, re.IGNORECASE)
    return list(dict.fromkeys([*_LABEL.findall(text), *named]))


def split_labels(record: Record, text: str) -> list[str]:
    """A typed list, such as "4, #9 and Piece B", as its labels."""
    spaced = name_pattern({row.label for row in record.turns.labelled() if " " in row.label})
    found = re.findall(rf"{spaced}|[^\s,&#]+", text, re.IGNORECASE)
    return [label for label in found if label.casefold() != "and"]


def subject_of(records: Sequence[Record], topic: str, *, needs_piece: bool) -> Subject | None:
    """The turn that a follow-up's topic names, if it is only a label or if the method has nothing else to read."""
    for record in records if topic else ():
        if (number := find_label(record, topic)) is not None:
            return Subject(record, number)
    if _LABEL.fullmatch(topic):
        raise UsageError(f"This thread has no {topic}.", "topic")
    for record in records if needs_piece else ():
        for label in labels_in(record, topic):
            if (number := find_label(record, label)) is not None:
                return Subject(record, number, asked=True)
    return None


def carry_topic(state: SessionState, subject: Subject) -> None:
    """Make an earlier turn the new session's topic or piece. It is copied under its own author, for erasure to find."""
    record, number, asked = subject
    row, text = record.turns[number], record.text(number)
    nameless = record.authors(number) == (ANONYMOUS,)
    author = Author(row.author_id, ANONYMOUS if nameless else row.author_name, cast(Any, row.author_kind))
    long = number != TOPIC and len(text) > _LONGEST_TOPIC
    if not asked:
        state.transcript.add(Kind.TOPIC, author, gist(text, 200) if long else text, anonymous=nameless)
    if long or asked:
        state.transcript.add(Kind.BRIEF, author, text, anonymous=nameless)


def read_post(db: Database, place: Place, message: str) -> list[Subject]:
    """The turns that one of the bot's messages in this thread shows. For any other message, none."""
    found = lookups.posted_by(db, place.platform, place.channel, place.thread, message)
    if not found or not (row := listings.sessions(db, [found[0]]).get(found[0])):
        return []
    record = lookup.partial(db, row, found[1])
    return [Subject(record, number) for number in found[1][:_TURNS_A_POST] if record.show(number)]


def carry_context(
    state: SessionState,
    links: Links,
    parent: Record,
    entered: Record,
    mentioned: str,
    persona: str,
    post: Sequence[Subject],
    actions: Iterable[Action],
) -> None:
    """Bring along the parent's topic and result, the board, and what a question may be about.

    That is any entry that `mentioned` names, the `post` that it replies to, a persona's own turns, and the
    last things that were posted. The least likely to matter comes last, where a short context cuts it.
    `entered` has the thread's entries, and `actions` are the parent's.
    """
    lines = [f"This follows an earlier session on: {reference('text', links.link(parent, TOPIC))}"]
    lines += [REPLYING.format(post=reference("text", links.link(one.record, one.turn))) for one in post]
    lines += [f"The question is from {reference('by', TOPIC)}."] * bool(persona and not state.setup.small)
    lines += filter(None, [persona and letters.unseen(parent, actions)])
    spoken = (n for n, row in parent.turns.items() if persona and row.author_id == persona)
    own = [n for n in spoken if (t := parent.show(n)) and t.posted and t.persona == persona]
    quoted = {links.link(parent, number): parent.turns[number].label for number in own[-4:]}
    for label in labels_in(entered, mentioned)[:_WHOLE_ITEMS]:
        if (number := find_label(entered, label)) is not None:
            quoted[links.link(entered, number)] = label
        elif (number := find_label(state.record, label)) is not None:
            quoted[number] = label
    lines += [f"{label} {reference('by', n)}: {reference('text', n)}".strip() for n, label in quoted.items()]
    for turn in parent.turns.values():
        if turn.kind == Kind.RESULT and not (turn.key or turn.removed):
            lines.append(f"It ended with:\n{reference('text', links.link(parent, turn.number))}")
    if not state.setup.small:
        lines += [*_count(links, parent), *_lately(links, parent)] if persona else []
        lines += _board(state, credited=bool(persona))
        lines += [*_entries(links, entered, set(quoted)), *_drafts(links, entered)] if persona else []
    state.transcript.add(Kind.CONTEXT, BOT, "\n".join(lines))


def _count(links: Links, parent: Record) -> list[str]:
    counts = [row for row in parent.turns.of(Kind.TALLY) if _stands(row) and is_vote(row)]
    return [f"Its last vote: {reference('text', links.link(parent, row.number))}" for row in counts[-1:]]


def _lately(links: Links, parent: Record) -> Iterator[str]:
    posted = (row for row in parent.turns.values() if row.audience == "room" and _stands(row))
    talk = sorted(
        (row for row in posted if row.kind not in (Kind.PROMPT, Kind.RESULT)), key=lambda r: r.position or 0
    )
    for place, row in enumerate(talk[-_POSTS:]):
        heading, number = "" if place else "The last things posted were:\n", links.link(parent, row.number)
        yield f"{heading}{row.label} {reference('by', number)}: {reference('text', number)}"


def _entries(links: Links, parent: Record, given: set[int]) -> Iterator[str]:
    """What the result ranked, in full, if that is not the board. The result itself has only their openings."""
    ranked = [parent.turns[n] for row in parent.turns.of(Kind.RESULT) if not row.key for n in row.parents]
    for row in [row for row in ranked if row.label and not row.item and _stands(row)][:_ENTRIES]:
        if (number := links.link(parent, row.number)) not in given:
            yield f"{row.label} in full, by {reference('by', number)}: {reference('text', number)}"


def _drafts(links: Links, record: Record) -> Iterator[str]:
    entered = [row for row in record.turns.labelled() if row.about is None and not row.item and _stands(row)]
    replaced = {
        number for row in entered for number in row.parents if record.turns[number].label == row.label
    }
    for row in [row for row in entered if row.number in replaced][:_ENTRIES]:
        yield f"{row.label}, before it was revised: {reference('text', links.link(record, row.number))}"


def _board(state: SessionState, *, credited: bool) -> Iterator[str]:
    """Only a question is told the authors, since any other session may be blind."""
    found = entries(state.record)
    for place, entry in enumerate(found[-_MOST_ITEMS:]):
        words = reference("text" if len(found) <= _WHOLE_ITEMS else "gist", entry.turn)
        noted = [
            *(entry.notes[kind] for kind in (Kind.THEME, Kind.WARNING, Kind.SCORE) if kind in entry.notes),
            *entry.comments,
        ]
        notes = "".join(f" [{reference('text', number)}]" for number in noted)
        notes += f" [owner: {reference('by', entry.notes[Kind.OWNER])}]" if Kind.OWNER in entry.notes else ""
        notes += f" (by {reference('by', entry.turn)})" * credited
        heading = "" if place else "The board:\n"
        yield f"{heading}{state.transcript.rows[entry.turn].label} {words}{notes}"
