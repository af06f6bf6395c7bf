"""Erasing sessions, or what one person wrote.

Each session is erased in one transaction, together with the copies that linked sessions hold. Any session
that changes is stopped and has its epoch raised, so no process can write the old words back.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from panelist.archive.record import ANONYMOUS, REMOVED
from panelist.archive.redaction import Redactor
from panelist.state import Kind, Status
from panelist_storage import erasure, listings, tables
from panelist_storage.database import Database, StorageError, transaction
from panelist_storage.rows import OPEN, SessionRow, TurnRow
from panelist_storage.tables import Saved

STOPPED = "Stopped, because some of it was erased."
REMAINS = "Personas' paraphrases, the chat's own messages, and earlier exports and backups remain."


@dataclass(frozen=True)
class Erasure:
    """These sessions whole or, given a person, all of that person's part in them."""

    sessions: Sequence[str]
    platform: str = ""
    person: str = ""
    name: str = ""
    """What they are called now. Each session also knows what they were called then."""

    @classmethod
    def of_person(cls, db: Database, platform: str, person: str, name: str) -> "Erasure":
        return cls(erasure.joined_by(db, platform, person), platform, person, name)

    def touches(self, db: Database) -> list[SessionRow]:
        """The sessions that it would delete or change."""
        touched = set() if self.person else set(self.sessions)
        for session in self.sessions:
            linked = {session, *erasure.descendants(db, session), *erasure.recalling(db, session)}
            linked |= set(erasure.linking(db, session))
            if linked - touched and (source := tables.load(db, session)):
                touched |= {saved.session.id for saved in self._changes(db, source)}
        return list(listings.sessions(db, touched).values())

    def stops(self, db: Database) -> list[SessionRow]:
        return [row for row in self.touches(db) if row.status in OPEN]

    def apply(self, db: Database, now: float) -> None:
        """Take the words out of the tables. They stay in the file's bytes until `sweep`."""
        unseated: set[str] = set()
        for session in self.sessions:
            with transaction(db):
                if not (source := tables.load(db, session)):
                    continue
                for saved in self._changes(db, source):
                    erasure.rewrite(db, _closed(saved, now))
                if not self.person:
                    erasure.delete(db, session)
                    unseated |= {persona.hash for persona in source.personas}
                erasure.mark(db)
        with transaction(db):
            erasure.unseat(db, unseated)
            if self.person:
                erasure.unname(db, self.platform, self.person)
            if self.sessions:  # Another process may have swept since the last mark.
                erasure.mark(db)

    def _changes(self, db: Database, source: Saved) -> list[Saved]:
        """The new rows of each session that is to stay, but not as it is."""
        origin = source.session.id
        family = [saved for child in erasure.descendants(db, origin) if (saved := tables.load(db, child))]
        if self.person:
            before = [source, *family]
            redactor = _words_of(self.person, self.name, source)
            after = [_redacted(_without(self.person, saved), redactor) for saved in before]
        else:
            before = family
            redactor = Redactor(_texts(source, lambda turn: turn.author_kind != "bot"))
            after = [_redacted(_orphaned(saved, origin), redactor) for saved in before]
        changed = {new.session.id: new for old, new in zip(before, after, strict=True) if new != old}
        for session in set(erasure.linking(db, origin)) - {saved.session.id for saved in family}:
            if (saved := tables.load(db, session)) and (after_all := self._unlinked(saved, source)) != saved:
                changed[session] = after_all
        # Of all that people wrote, a reminder quotes only the decision.
        reminders_stand = self.person and _decisions(source) == _decisions(changed.get(origin, source))
        for session in () if reminders_stand else erasure.recalling(db, origin):
            if saved := changed.get(session) or tables.load(db, session):
                changed[session] = _removed(
                    saved,
                    lambda turn: turn.kind == Kind.RECALL and (turn.data or {}).get("session") == origin,
                )
        return list(changed.values())

    def _unlinked(self, saved: Saved, source: Saved) -> Saved:
        """An earlier session knows of a later one only what it links to, so only that is looked for."""
        origin = source.session.id
        linked = {turn.source_turn for turn in saved.turns if turn.source == origin}
        # A remembered decision names its topic, which others in the channel may well have taken up too.
        linked -= {turn.number for turn in source.turns if turn.kind == Kind.TOPIC}

        def going(turn: TurnRow) -> bool:
            return _wrote(self.person, turn) if self.person else True

        redactor = Redactor(
            _texts(source, lambda t: t.number in linked and going(t) and t.author_kind != "bot")
        )
        return _redacted(_removed(saved, lambda turn: turn.source == origin and going(turn)), redactor)


def sweep(db: Database, now: float, *, unless_since: float | None = None) -> None:
    """Take whatever has been erased out of the file's bytes."""
    try:
        erasure.sweep(db, now, unless_since=unless_since)
    except StorageError as error:
        unfinished = "The words are erased, but may still be in the file's bytes until the next `forget`."
        raise StorageError(f"{unfinished} {error}") from error


def _wrote(person: str, turn: TurnRow) -> bool:
    return turn.author_kind == "person" and turn.author_id == person


def _texts(saved: Saved, chosen: Callable[[TurnRow], bool]) -> list[str]:
    numbers = {turn.number for turn in saved.turns if chosen(turn)}
    return [wording.text for wording in saved.wordings if wording.turn in numbers]


def _decisions(saved: Saved) -> list[str]:
    return _texts(saved, lambda turn: turn.kind == Kind.DECISION)


def _words_of(person: str, name: str, saved: Saved) -> Redactor:
    texts = _texts(saved, lambda turn: _wrote(person, turn))
    names = {name} | {turn.author_name for turn in saved.turns if _wrote(person, turn)}
    names |= {b.voter_name for b in saved.ballots if (b.voter_kind, b.voter_id) == ("person", person)}
    if saved.session.host_id == person:
        names.add(saved.session.host_name)
        options = saved.session.setup.get("options", {}).values()
        texts += [value for value in options if isinstance(value, str) and " " in value]
    names -= {ANONYMOUS}
    # Personas say "Maya" for both "maya" and "Maya Chen".
    short = {name.split()[0] for name in names if name.strip()}
    return Redactor(texts, {person, *names, *short, *(name.capitalize() for name in short)})


def _without(person: str, saved: Saved) -> Saved:
    row = saved.session
    saved = _removed(saved, lambda turn: _wrote(person, turn))
    return replace(
        saved,
        session=replace(row, host_id="", host_name=REMOVED) if row.host_id == person else row,
        ballots=[b for b in saved.ballots if (b.voter_kind, b.voter_id) != ("person", person)],
    )


def _orphaned(saved: Saved, parent: str) -> Saved:
    def carried(turn: TurnRow) -> bool:
        if turn.source:
            return turn.source == parent
        return turn.kind in (Kind.CONTEXT, Kind.QUOTE) and saved.session.parent == parent

    return _removed(saved, carried)


def _removed(saved: Saved, chosen: Callable[[TurnRow], bool]) -> Saved:
    """The rows stay, emptied, since others point at them. With no message id, an edit cannot refill one."""
    gone = {turn.number for turn in saved.turns if chosen(turn)}
    return replace(
        saved,
        turns=[
            replace(t, removed=True, author_id="", author_name=REMOVED, message_id=None, data=None)
            if t.number in gone
            else t
            for t in saved.turns
        ],
        wordings=[replace(w, text="") if w.turn in gone else w for w in saved.wordings],
        pictures=[picture for picture in saved.pictures if picture.turn not in gone],
    )


def _redacted(saved: Saved, redactor: Redactor) -> Saved:
    text, data, row = redactor.text, redactor.json, saved.session
    options = row.setup.get("options", {})
    # `reveal` is one of our own words, and a promise to those who entered.
    setup = row.setup | {"options": {k: v if k == "reveal" else data(v) for k, v in options.items()}}
    return replace(
        saved,
        session=replace(row, setup=setup, reason=text(row.reason), phase=text(row.phase)),
        personas=[replace(p, data=data(p.data)) if p.data.get("generated") else p for p in saved.personas],
        turns=[
            replace(t, key=text(t.key), phase=text(t.phase), label=text(t.label), data=data(t.data))
            for t in saved.turns
        ],
        wordings=[replace(wording, text=text(wording.text)) for wording in saved.wordings],
        steps=[replace(s, result=data(s.result)) if s.kind == "step" else s for s in saved.steps],
        pieces=[replace(piece, text=text(piece.text)) for piece in saved.pieces],
        calls=[
            replace(
                c, key=text(c.key), phase=text(c.phase), reply=data(c.reply), parameters=data(c.parameters)
            )
            for c in saved.calls
        ],
        posts=[replace(p, buttons=[b | {"label": text(b["label"])} for b in p.buttons]) for p in saved.posts],
    )


def _closed(saved: Saved, now: float) -> Saved:
    """Steps serve only to run a session again, and may hold anything derived from its words, so they go."""
    row = saved.session
    if row.status in OPEN:
        row = replace(row, status=Status.STOPPED, reason=STOPPED, ended=now, paused_at=None)
    return replace(
        saved, session=replace(row, wait=None, deadline=None, actions=None, epoch=row.epoch + 1), steps=[]
    )
