"""A session's turns, sealed ones included, and the operations that change them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count
from typing import Any, cast, get_args

from panelist.archive.record import ANONYMOUS, SHORT_NAME, TOPIC, Record
from panelist.archive.turn_table import role_of
from panelist.clock import Clock
from panelist.errors import expect
from panelist.events import Person
from panelist.models import Picture
from panelist.state import Kind, TurnSnapshot
from panelist.turns import Audience, Author, Turn, plain, reference
from panelist_storage.rows import PictureRow, Row, TurnRow, WordingRow

_QUOTE = "Quote a turn by its `.ref`."


def author_of(person: Person) -> Author:
    return Author(person.id, plain(person.name), "person")


class Transcript:
    """Turns that the core made have no key, so whatever word a method files a turn under, it is not one."""

    def __init__(
        self, record: Record, pictures: Iterable[PictureRow], save: Callable[[Row], None], clock: Clock
    ) -> None:
        self.rows = record.turns
        self.pictures = {p.turn: Picture(p.media_type, p.content) for p in pictures}
        self._record, self._save, self._clock = record, save, clock
        self.characters = sum(len(text) for versions in record.wordings.values() for text in versions)
        taken = (row.position for row in self.rows.values() if row.position is not None)
        self._positions = count(1 + max(taken, default=-1))

    @property
    def topic(self) -> Turn:
        return self.turn(TurnSnapshot(TOPIC, 0, "", ()))

    @property
    def briefs(self) -> tuple[Turn, ...]:
        """The session's own files. A page that was removed keeps its place, so that a replay takes the same steps."""
        own = (row for row in self.rows.of(Kind.BRIEF) if not (row.key or row.source))
        return tuple(turn for row in own if (turn := self.current(row.number)))

    @property
    def memory(self) -> list[Turn]:
        """What the channel remembers: facts, then decisions, and of each the newest first."""
        kept = reversed(self.of_kind(Kind.MEMORY, core=True))
        standing = (turn for turn in kept if turn.about is None or not self.rows[turn.about].removed)
        return sorted(standing, key=lambda turn: turn.about is not None)

    def snapshot(self, number: int) -> TurnSnapshot:
        row = self.rows[number]
        return TurnSnapshot(number, len(self._record.wordings[number]) - 1, row.label, row.merged)

    def turn(self, snapshot: TurnSnapshot) -> Turn:
        number, version, label, merged = snapshot
        row = self.rows[number]
        author = Author(row.author_id, row.author_name, cast(Any, row.author_kind))
        text, kind, parents = self._record.wordings[number][version], role_of(row), tuple(row.parents)
        return Turn(number, author, text, kind, label, row.about, parents, tuple(merged), row.addressee)

    def current(self, number: int) -> Turn:
        return self.turn(self.snapshot(number))

    def title(self, number: int) -> str:
        """A reference to an idea's short name or, if it has none, to its opening words."""
        named = SHORT_NAME.match(self._record.wordings[number][-1])
        return reference("text", number, named.span(1)) if named else reference("gist", number)

    def of_kind(
        self, *kinds: str, core: bool = False, where: Callable[[TurnRow], object] = bool
    ) -> list[Turn]:
        """The one way to find turns by kind, so that no kind can bring out a sealed one."""
        standing = (
            row for row in filter(where, self.rows.of(*kinds)) if not row.removed and row.audience != "sealed"
        )
        return [self.current(row.number) for row in standing if not (core and row.key)]

    def entered_in(self, key: str, author: str | None = None) -> list[Turn]:
        """What people, or one of them, have written in answer to a wait."""
        return [self.current(row.number) for row in self.rows.under(key, author) if not row.removed]

    def wrote(self, who: Author, number: int) -> bool:
        """Whether the turn is this author's own, counting duplicates merged into it.

        What several people thought of is not any one's own, or the most popular idea would have the fewest voters.
        """
        credited = (self.rows[n] for n in (number, *self.rows[number].merged))
        alike = {row.author_id for row in credited if row.author_kind == who.kind}
        return alike == {who.id} if who.is_person else who.id in alike

    def draft_before(self, turn: Turn) -> TurnRow | None:
        """The turn that this one revises: the latest that was published under its label and kind."""
        if not turn.label or turn.about is not None:
            return None
        same = (row for row in self.rows.of(turn.kind) if (row.label, row.kind) == (turn.label, turn.kind))
        placed = (row for row in same if row.position is not None and row.number != turn.number)
        return max(placed, key=lambda row: row.position or 0, default=None)

    def add(
        self,
        kind: str,
        author: Author,
        text: str,
        audience: Audience = "backstage",
        *,
        key: str = "",
        held: bool = False,
        phase: str | None = None,
        label: str = "",
        about: int | None = None,
        parents: Iterable[int] = (),
        anonymous: bool = False,
        to: str = "",
        message: str | None = None,
        picture: Picture | None = None,
        data: dict[str, Any] | None = None,
    ) -> int:
        """Store a turn. Unless it is sealed or `held`, it takes the next place in the transcript."""
        expect(text, str, "The text", _QUOTE)
        if audience not in get_args(Audience):
            raise ValueError(f'"{audience}" is no audience. Use one of: {", ".join(get_args(Audience))}.')
        expect(
            author,
            Author,
            "The author",
            'A persona has one as `.author`. For a name, use Author(name, name, "person").',
        )
        session, number = self._record.row, len(self.rows)
        row = TurnRow(
            session.id,
            number,
            key,
            str(kind),
            session.phase if phase is None else phase,
            author.id,
            author.name,
            author.kind,
            audience,
            self._clock.now(),
            anonymous,
            None if held or audience == "sealed" else next(self._positions),
            label,
            about,
            list(parents),
            addressee=to,
            message_id=message,
            data=data,
        )
        self._put(row)
        self.reword(number, text)
        if picture:
            self.pictures[number] = picture
            self._save(PictureRow(session.id, number, picture.media_type, picture.data))
        return number

    def link(self, row: TurnRow, text: str) -> None:
        """Store a link to another session's turn, or bring one up to date. Its words stay in memory."""
        if row.number not in self.rows and row.position is not None:
            row = replace(row, position=next(self._positions))
        if row != self.rows.get(row.number):
            self._put(row)
        self._record.wordings[row.number] = [text]

    def reword(self, number: int, text: str) -> None:
        expect(text, str, "The text", _QUOTE)
        versions = self._record.wordings.setdefault(number, [])
        self._save(WordingRow(self._record.row.id, number, len(versions), text))
        versions.append(text)
        self.characters += len(text)

    def place(self, number: int) -> None:
        """Give a turn that was held its place."""
        self._put(replace(self.rows[number], position=next(self._positions)))

    def publish(
        self, turn: Turn, audience: Audience, phase: str, *, anonymous: bool, item: int | None = None
    ) -> None:
        if anonymous and self._record.row.revealed:
            self._begin_blind_round()
        row, position = self.rows[turn.number], next(self._positions)
        earlier = None if item else self.draft_before(turn)
        # A revision is linked here, and so for people and personas alike, lest the link show which is which.
        parents = row.parents or ([earlier.number] if earlier else [])
        row = replace(row, label=turn.label, merged=list(turn.merged), parents=parents, item=item or row.item)
        anonymous = anonymous or row.anonymous
        self._put(replace(row, position=position, audience=audience, phase=phase, anonymous=anonymous))
        if row.position is not None:
            self._move_in_tallies(row.position, position)

    def merge(self, number: int, duplicates: Iterable[int]) -> None:
        """Make these, and no others, the turn's duplicates."""
        if (merged := list(dict.fromkeys(duplicates))) != self.rows[number].merged:
            self._put(replace(self.rows[number], merged=merged))

    def mark(self, number: int, flag: str) -> None:
        self._put(replace(row := self.rows[number], data=(row.data or {}) | {flag: True}))

    def remove(self, number: int) -> None:
        self._put(replace(self.rows[number], removed=True))

    def _begin_blind_round(self) -> None:
        """A reveal is for those who entered before it. They stay named, and the rest await the next."""
        for row in [t for t in self.rows.values() if t.anonymous and t.author_name != ANONYMOUS]:
            self._put(replace(row, anonymous=False))
        self._record.row = replace(self._record.row, revealed=False)

    def _move_in_tallies(self, old: int, new: int) -> None:
        """A count names its entries by their places in the transcript."""
        for tally in self.rows.of(Kind.TALLY):
            if tally.data and any(entry["id"] == old for entry in tally.data["entries"]):
                entries = [e | {"id": new} if e["id"] == old else e for e in tally.data["entries"]]
                self._put(replace(tally, data=tally.data | {"entries": entries}))

    def _put(self, row: TurnRow) -> None:
        self.rows.put(row)
        self._save(row)
