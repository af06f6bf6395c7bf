"""Erasing sessions, or what one person wrote.

A thread's new rows are worked out with no lock held, and written in one transaction. Any session that changes
has its epoch raised, so no process can write the old words back. One that is open carries on if it can.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from panelist.archive.copies import Chosen, Circle
from panelist.archive.digests import condensed_from
from panelist.archive.names import name_pattern
from panelist.archive.record import ANONYMOUS, REMOVED, TOPIC
from panelist.archive.redaction import Redactor
from panelist.archive.sketches import drawn_from
from panelist.archive.themes import without_vectors
from panelist.state import SUBJECT, Kind, Status, waits_from_json, waits_to_json
from panelist.turns import shows
from panelist_storage import erasure, schedules
from panelist_storage.database import Database, StorageError, transaction
from panelist_storage.rows import OPEN, SessionRow, TurnRow
from panelist_storage.tables import Saved

STOPPED = "Stopped, because some of it was erased."
REMAINS = (
    "Personas' paraphrases, people's own messages, direct messages, the bot's direct replies (such as lists), "
    "an erased session's posts, and old exports and backups remain."
)
_TRIES = 3
_OUR_DATA = ("kind", "decided_by", "session", "due", "stage", SUBJECT)


class Touched(NamedTuple):
    row: SessionRow
    carries_on: bool


class _Redactors(NamedTuple):
    whole: Redactor
    gentle: Redactor
    """For what other people wrote, where a short line in common is no copy."""
    notices: Redactor
    keys: Redactor
    """For what a session runs by, which no choice of a name or a common word may change."""
    authors: set[str]
    """The people whose words are going."""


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

    def touches(self, db: Database) -> list[Touched]:
        """The sessions that it would delete or change."""
        touched = []
        for _, circle in self._circles(db):
            touched += [Touched(circle.sessions[key].session, False) for key in self._deleted(circle)]
            touched += [Touched(old.session, _has_work(new)) for old, new in self._changes(circle, 0.0)]
        return touched

    def stops(self, db: Database) -> list[SessionRow]:
        return [row for row, carries_on in self.touches(db) if row.status in OPEN and not carries_on]

    def apply(self, db: Database, now: float) -> None:
        """Take the words out of the tables. They stay in the file's bytes until `sweep`."""
        unseated: set[str] = set()
        for session, circle in self._circles(db):
            self._apply_to(db, session, circle, now)
            unseated |= {p.hash for key in self._deleted(circle) for p in circle.sessions[key].personas}
        with transaction(db):
            erasure.unseat(db, unseated)
            if self.person:
                erasure.unname(db, self.platform, self.person)
            unscheduled = self.person and schedules.forget(db, self.platform, self.person)
            if self.sessions or unscheduled:  # Another process may have swept since the last mark.
                erasure.mark(db)

    def _apply_to(self, db: Database, session: str, circle: Circle, now: float) -> None:
        """Only a thread that another process keeps changing is worked on under the lock."""
        for tries_left in reversed(range(_TRIES)):
            changes = self._changes(circle, now)
            for key in self._deleted(circle):
                erasure.unindex_long(db, key, (turn.number for turn in circle.sessions[key].turns))
            for _, new in changes:
                erasure.unindex_long(db, new.session.id, (turn.number for turn in new.turns if turn.removed))
            with transaction(db):
                if (latest := Circle.round(db, session)) != circle:
                    circle = latest
                    if tries_left:
                        continue
                    changes = self._changes(circle, now)
                for old, new in changes:
                    erasure.rewrite(db, old, new)
                for key in self._deleted(circle):
                    erasure.delete(db, key)
                erasure.mark(db)
                return

    def _circles(self, db: Database) -> Iterator[tuple[str, Circle]]:
        done: set[str] = set()
        for session in self.sessions:
            if session not in done:
                yield session, (circle := Circle.round(db, session))
                done.update(circle.family)

    def _deleted(self, circle: Circle) -> list[str]:
        return [] if self.person else [key for key in circle.family if key in self.sessions]

    def _changes(self, circle: Circle, now: float) -> list[tuple[Saved, Saved]]:
        """The old and new rows of each session that is to stay, but not as it is."""
        deleted = self._deleted(circle)
        staying = [saved for key, saved in (circle.sessions | circle.reminded).items() if key not in deleted]
        if not staying:
            return []

        def going(turn: TurnRow) -> bool:
            if self.person:
                return (turn.author_kind, turn.author_id) == ("person", self.person)
            return (turn.source or turn.session) in deleted

        redactors = self._redactors(circle, going)
        further = redactors if self.person else self._beyond_the_thread(circle, going)
        # Of all that people wrote, a reminder quotes only the decision.
        decisions = ((turn, text) for turn, text in circle.written if turn.kind == Kind.DECISION)
        recalled = {
            *deleted,
            *(t.session for t, text in decisions if going(t) or redactors.gentle.text(text) != text),
        }

        def changed(old: Saved) -> Saved:
            inside, follows = old.session.id in circle.sessions, old.session.parent in deleted

            def goes(turn: TurnRow) -> bool:
                if turn.kind == Kind.RECALL and (turn.data or {}).get("session") in recalled:
                    return True
                carried = follows and not turn.source and turn.kind in (Kind.CONTEXT, Kind.QUOTE)
                return carried or (inside and going(turn))

            new, fitting = _removed(old, goes), redactors if old.session.id in circle.family else further
            new = _redacted(_without(self.person, new), fitting) if inside else new
            if new == old and not (inside and self._is_listed(old)):
                return old
            new = replace(new, session=replace(new.session, epoch=old.session.epoch + 1))
            new = _to_redraw(old, new)
            if _has_work(old) and _can_carry_on(old, new, fitting.keys):
                return _carried_on(old, new, self.person, fitting)
            return _closed(new, now)

        return [(old, new) for old in staying if (new := changed(old)) is not old]

    def _is_listed(self, saved: Saved) -> bool:
        waits = waits_from_json(saved.session.wait)
        return any(self.person in (*wait.answered, *(wait.among or ()), *wait.dealt) for wait in waits)

    def _beyond_the_thread(self, circle: Circle, going: Chosen) -> _Redactors:
        """Another thread knows only what it links to, such as a decision and its topic, and may share that topic."""
        others = [saved for key, saved in circle.sessions.items() if key not in circle.family]
        linked = {(turn.source, turn.source_turn) for saved in others for turn in saved.turns}
        topics = [wording.text for saved in others for wording in saved.wordings if wording.turn == TOPIC]
        return self._redactors(circle, lambda t: going(t) and (t.session, t.number) in linked, topics)

    def _redactors(self, circle: Circle, going: Chosen, spared: Sequence[str] = ()) -> _Redactors:
        words = circle.words_of(
            going=lambda turn: going(turn) and turn.author_kind != "bot" and turn.author_name != REMOVED,
            stays=lambda turn: turn.author_kind == "person",
            source=going,
        )
        words.spare(spared)
        hosted = (saved.session for saved in circle.sessions.values() if saved.session.host_id == self.person)
        options = (value for row in hosted if self.person for value in row.setup.get("options", {}).values())
        words.add(value for value in options if isinstance(value, str) and " " in value)
        ids = {self.person} - {""}
        names = ids | (self._names(circle, going) if self.person else set())
        whole = words.naming(names)
        return _Redactors(
            whole,
            whole.without_short_lines(),
            words.naming(names | ({self.name} - _others_names(circle, self.person))),
            words.naming(ids).without_short_lines(),
            {turn.author_id for turn, _ in circle.written if going(turn)},
        )

    def _names(self, circle: Circle, going: Chosen) -> set[str]:
        """What the thread called them, less any name or word that was someone else's before they came."""
        names = {name for person, name in _people(circle) if person == self.person} - {ANONYMOUS}
        # Personas say "Maya" for both "maya" and "Maya Chen".
        short = {name.split()[0] for name in names if name.strip()}
        names |= {*short, *(name.capitalize() for name in short)}
        arrival = next((n for n, (turn, _) in enumerate(circle.written) if going(turn)), len(circle.written))
        earlier = (text for turn, text in circle.written[:arrival] if turn.kind != Kind.NOTICE)
        theirs = "\n".join([*_others_names(circle, self.person), *earlier])
        return {name for name in names if not re.search(name_pattern([name]), theirs, re.IGNORECASE)}


def sweep(db: Database, now: float, *, unless_since: float | None = None) -> None:
    """Take whatever has been erased out of the file's bytes."""
    try:
        erasure.sweep(db, now, unless_since=unless_since)
    except StorageError as error:
        unfinished = "The words are erased, but may still be in the file's bytes until the next `forget`."
        raise StorageError(f"{unfinished} {error}") from error


def _people(circle: Circle) -> Iterator[tuple[str, str]]:
    for saved in circle.sessions.values():
        yield saved.session.host_id, saved.session.host_name
        yield from ((t.author_id, t.author_name) for t in saved.turns if t.author_kind == "person")
        yield from ((b.voter_id, b.voter_name) for b in saved.ballots if b.voter_kind == "person")


def _others_names(circle: Circle, person: str) -> set[str]:
    personas = (persona.data["name"] for saved in circle.sessions.values() for persona in saved.personas)
    return {*personas, *(name for other, name in _people(circle) if other != person)}


def _without(person: str, saved: Saved) -> Saved:
    row = saved.session
    return replace(
        saved,
        session=replace(row, host_id="", host_name=REMOVED) if row.host_id == person != "" else row,
        ballots=[b for b in saved.ballots if (b.voter_kind, b.voter_id) != ("person", person)],
    )


def _removed(saved: Saved, chosen: Chosen) -> Saved:
    """The rows stay, emptied, since others point at them. With no message id, an edit cannot refill one."""
    gone = {turn.number for turn in saved.turns if chosen(turn)}
    gone |= drawn_from(saved.turns, gone) | condensed_from(saved.turns, gone)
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


def _redacted(saved: Saved, redactors: _Redactors) -> Saved:
    row, text, data = saved.session, redactors.whole.text, redactors.whole.json
    # What follows from the choices of a host who stays was there before anyone else came.
    chosen = data if not row.host_id else redactors.keys.json
    # `reveal` is one of our own words, and a promise to those who entered.
    options = {k: v if k == "reveal" else chosen(v) for k, v in row.setup.get("options", {}).items()}

    def suiting(turn: TurnRow) -> Redactor:
        if turn.author_kind == "person" and turn.author_id not in redactors.authors:
            return redactors.gentle
        return redactors.notices if turn.kind == Kind.NOTICE else redactors.whole

    suits = {turn.number: suiting(turn) for turn in saved.turns}
    return replace(
        saved,
        session=replace(
            row,
            setup=row.setup | {"options": options},
            reason=redactors.notices.text(row.reason),
            phase=text(row.phase),
        ),
        personas=[replace(p, data=chosen(p.data)) if p.data.get("generated") else p for p in saved.personas],
        turns=[
            replace(
                t,
                key=chosen(t.key),
                phase=text(t.phase),
                label=text(t.label),
                data=t.data and {k: v if k in _OUR_DATA else data(v) for k, v in t.data.items()},
            )
            for t in saved.turns
        ],
        wordings=[
            replace(wording, text=suits[wording.turn].text(wording.text)) for wording in saved.wordings
        ],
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


def _to_redraw(old: Saved, new: Saved) -> Saved:
    """The bot's own posts must not go on showing what has gone, so they are marked as stale."""
    texts = {wording.turn: wording.text for wording in new.wordings}
    changed = {b.number for a, b in zip(old.turns, new.turns, strict=True) if a.removed != b.removed}
    changed |= {b.turn for a, b in zip(old.wordings, new.wordings, strict=True) if a != b}
    changed |= {turn.number for turn in new.turns if changed.intersection(turn.merged)}

    def is_stale(number: int) -> bool:
        return shows(number, changed, lambda one: texts.get(one, ""), names=True)

    posts = [
        replace(p, revision=p.revision + 1) if p.live or any(map(is_stale, p.turns)) else p for p in new.posts
    ]
    return replace(new, posts=posts)


def _has_work(saved: Saved) -> bool:
    return saved.session.status in OPEN or bool(saved.session.actions)


def _can_carry_on(old: Saved, new: Saved, keys: Redactor) -> bool:
    """Not without its topic or its host, nor if what it needs to run again may hold the words in disguise."""
    if new.turns[TOPIC] != old.turns[TOPIC] or new.session.host_id != old.session.host_id:
        return False
    named = [*(step.key for step in old.steps), *(wait.key for wait in waits_from_json(old.session.wait))]
    lost_words = any(a.author_name != b.author_name for a, b in zip(old.turns, new.turns, strict=True))
    disguised = lost_words and any(step.kind == "step" and _has_text(step.result) for step in old.steps)
    return not disguised and keys.json(named) == named


def _has_text(value: Any) -> bool:
    return any(map(_has_text, value)) if isinstance(value, list) else isinstance(value, str | dict)


def _carried_on(old: Saved, new: Saved, person: str, redactors: _Redactors) -> Saved:
    """The session as it would be had the person never answered, with stand-ins for the turns that it has used."""
    row, data = new.session, redactors.gentle.json
    gone = {b.number for a, b in zip(old.turns, new.turns, strict=True) if a.author_name != b.author_name}
    actions = [request for request in row.actions or () if request["turn"] not in gone]
    waits = [
        replace(
            wait,
            answered=[one for one in wait.answered if one != person],
            among=wait.among and [one for one in wait.among if one != person],
            dealt={one: hand for one, hand in wait.dealt.items() if one != person},
            options=data(wait.options),
            fields=[
                replace(f, label=data(f.label), hint=data(f.hint), value=data(f.value)) for f in wait.fields
            ],
        )
        for wait in waits_from_json(row.wait)
        if wait.action in (None, *(request["number"] for request in actions))
    ]
    texts = [wording.text for wording in old.wordings if wording.turn in gone]

    def result(kind: str, value: Any) -> Any:
        if kind == "embed":
            return without_vectors(value, texts)
        if isinstance(value, list):  # A vote, a poll and a form each list their answers by person.
            value = [one for one in value if not (isinstance(one, list) and one[:1] == [person])]
        return redactors.keys.json(value)

    return replace(
        new,
        session=replace(row, wait=waits_to_json(waits), actions=actions or None, deadline=None),
        # A method takes a turn with no text for a pass, and two with the same text for duplicates.
        wordings=[replace(w, text=f"[removed {w.turn}]") if w.turn in gone else w for w in new.wordings],
        steps=[replace(step, result=result(step.kind, step.result)) for step in new.steps],
    )


def _closed(saved: Saved, now: float) -> Saved:
    """Steps serve only to run a session again, and may hold anything derived from its words, so they go."""
    row = saved.session
    if row.status in OPEN:
        row = replace(row, status=Status.STOPPED, reason=STOPPED, ended=now, paused_at=None)
    return replace(saved, session=replace(row, wait=None, deadline=None, actions=None), steps=[])
