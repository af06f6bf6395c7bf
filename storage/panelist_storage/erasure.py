"""Taking words out of the archive: first from its tables, and then from its bytes.

The two steps cannot share a transaction, so the first leaves a mark that `sweep` clears. A sweep that a
crash or a full disk cut short is therefore finished by the next.
"""

import json
import sqlite3
import time
from collections.abc import Iterable
from pathlib import Path
from uuid import uuid4

from sqlite_utils import Database

from panelist_storage import index, tables
from panelist_storage.codec import R, put
from panelist_storage.database import StorageError, explain, transaction
from panelist_storage.tables import Saved

_SCOPE = "archive"
_MERGE_PAGES = 1000
_BREATH_SECONDS = 0.05
"""Long enough for a writer that is waiting for the lock to try it again."""
_OWN_TABLES = ("turn", "wording", "picture", "step", "piece", "call", "post", "ballot")


def joined_by(db: Database, platform: str, person: str) -> list[str]:
    """The sessions that hold anything of a person's."""
    sql = """
        select id from session where platform = :platform and (host_id = :person or id in (
            select session from turn where author_kind = 'person' and author_id = :person
            union select session from ballot where voter_kind = 'person' and voter_id = :person
            union select session from event where person = :person
        )) order by created"""
    return _ids(db, sql, platform=platform, person=person)


def people_called(db: Database, word: str) -> list[tuple[str, str, str]]:
    """The platform, id and name of everyone with this id or display name."""
    sql = """
        select platform, person, coalesce(max(nullif(name, 'Anonymous')), person) from (
            select platform, person, name from (
                select id as session, host_id as person, host_name as name from session
                union select session, author_id, author_name from turn where author_kind = 'person'
                union select session, voter_id, voter_name from ballot where voter_kind = 'person'
            ) join session on session.id = session
            union select json_extract(value, '$.place.platform'), json_extract(value, '$.owner.id'),
                json_extract(value, '$.owner.name') from setting where scope glob 'schedules:*'
        )
        where person != '' and (person = :word or name = :word collate nocase or platform || ':' || person = :word)
        group by platform, person"""
    return db.conn.execute(sql, {"word": word}).fetchall()


def order_written(db: Database, sessions: Iterable[str]) -> list[tuple[str, int, int]]:
    """The session, turn and version of each wording, the oldest first. An edit is as late as all saved before it."""
    sql = """
        select w.session, w.turn, w.version from wording w join turn t on t.session = w.session and t.number = w.turn
        where w.session in (select value from json_each(?))
        order by iif(w.version, max(t.created) over (order by w.id), t.created), w.id"""
    return db.conn.execute(sql, [json.dumps(list(sessions))]).fetchall()


def linking(db: Database, session: str) -> list[str]:
    """The sessions with a link to one of this one's turns."""
    return _ids(db, "select distinct session from turn where source = :session", session=session)


def recalling(db: Database, session: str) -> list[str]:
    """The sessions with a notice that quotes this one."""
    sql = "select distinct session from turn where kind = 'recall' and json_extract(data, '$.session') = :session"
    return _ids(db, sql, session=session)


def ended_before(db: Database, moment: float) -> list[str]:
    sql = "select id from session where created < :moment and ended < :moment order by created"
    return _ids(db, sql, moment=moment)


def unindex_long(db: Database, session: str, turns: Iterable[int]) -> None:
    """Take out of the index, ahead of their erasure, the texts that together would keep every session waiting."""
    for row in index.long_texts(db, session, turns):
        with transaction(db):
            index.drop_row(db, row)
            mark(db)
        time.sleep(_BREATH_SECONDS)


def delete(db: Database, session: str) -> None:
    """Remove a session. Its events stay, by id alone, so that a redelivery cannot bring it back."""
    for table in _OWN_TABLES:
        db.conn.execute(f"delete from {table} where session = ?", [session])
    index.drop(db, session)
    db.conn.execute("delete from delivery where session = ?", [session])
    db.conn.execute("delete from spend where day = ?", [session])
    # Those that followed it stay one thread, under the session before it or else the oldest of them.
    heirs = _ids(
        db, "select id from session where parent = :id order by created desc, rowid desc", id=session
    )
    before = _ids(db, "select parent from session where id = :id and parent is not null", id=session)
    sql = "update session set parent = nullif(?, id) where parent = ?"
    db.conn.execute(sql, [[None, *heirs, *before][-1], session])
    db.conn.execute("delete from session where id = ?", [session])
    db.conn.execute("update event set person = '' where session = ?", [session])


def rewrite(db: Database, old: Saved, new: Saved) -> None:
    """Write what differs. No row may be added, and turns and wordings only change."""
    session = old.session.id
    put(db, [new.session, *(persona for persona in new.personas if persona not in old.personas)])
    for name in ("pictures", "steps", "pieces", "calls", "posts", "ballots"):
        before, after = getattr(old, name), getattr(new, name)
        if len(before) != len(after):
            db.conn.execute(f"delete from {before[0].table} where session = ?", [session])
        put(db, after if len(before) != len(after) else _changed(before, after))
    put(db, turns := _changed(old.turns, new.turns))
    wordings = _changed(old.wordings, new.wordings)
    # In place, since a wording's id says when it was written.
    sql = "update wording set text = ? where session = ? and turn = ? and version = ?"
    db.conn.executemany(sql, [(w.text, session, w.turn, w.version) for w in wordings])
    index.follow(db, session, {turn.number for turn in turns} | {wording.turn for wording in wordings})


def size(db: Database) -> int:
    """In bytes."""
    sql = "select page_count * page_size from pragma_page_count, pragma_page_size"
    return int(db.conn.execute(sql).fetchone()[0])


def unseat(db: Database, hashes: Iterable[str]) -> None:
    """Drop those of these personas that no session seats. A generated one may be all about its topic."""
    sql = """
        delete from persona where hash in (select value from json_each(?)) and hash not in (
            select value from session, json_each(setup, '$.panel')
            union select json_extract(setup, '$.chair') from session
            union select json_extract(value, '$[1]') from session, json_each(setup, '$.seatings')
        )"""
    db.conn.execute(sql, [json.dumps(list(hashes))])


def unname(db: Database, platform: str, person: str) -> None:
    """Take a person's id off their events, which outlive erasure."""
    db.conn.execute("update event set person = '' where platform = ? and person = ?", [platform, person])


def sweep(db: Database, now: float, *, unless_since: float | None = None) -> None:
    """Rewrite the index and the file, if anything has been erased since the last time.

    `secure_delete` is not enough: FTS5 keeps a deleted word until its segments merge, and a page that was
    rebalanced can keep an old copy of a row in its unused middle.
    """
    state = tables.settings(db, _SCOPE)
    if not state.get("unswept") or (unless_since is not None and state.get("swept", 0) > unless_since):
        return
    try:
        _merge_index(db)
        db.conn.execute("vacuum")
        emptied = _empty_log(db)
    except sqlite3.Error as error:
        raise explain(Path(db.conn.execute("pragma database_list").fetchone()[2]), error) from error
    if not emptied:
        raise StorageError("Another program is reading the archive. Close it.")
    with transaction(db):
        tables.set_setting(db, _SCOPE, "swept", now)
        if tables.settings(db, _SCOPE).get("unswept") == state["unswept"]:
            tables.set_setting(db, _SCOPE, "unswept", None)


def mark(db: Database) -> None:
    """Note that a sweep is due. The value differs each time, since an erasure may land during a sweep."""
    tables.set_setting(db, _SCOPE, "unswept", uuid4().hex)


def _merge_index(db: Database) -> None:
    """What `optimize` does, a little at a time, so that sessions can write in between."""
    # A negative number begins a merge of everything, and a positive one goes on with it.
    pages = -_MERGE_PAGES
    while True:
        before = db.conn.total_changes
        with transaction(db):
            db.conn.execute("insert into search (search, rank) values ('merge', ?)", [pages])
        if db.conn.total_changes - before < 2:
            return
        pages = _MERGE_PAGES
        time.sleep(_BREATH_SECONDS)


def _changed(before: list[R], after: list[R]) -> list[R]:
    return [new for old, new in zip(before, after, strict=True) if old != new]


def _empty_log(db: Database) -> bool:
    """A checkpoint waits for readers by itself, but gives up at once if the writer is making one too."""
    give_up = time.monotonic() + db.conn.execute("pragma busy_timeout").fetchone()[0] / 1000
    while db.conn.execute("pragma wal_checkpoint(truncate)").fetchone()[0]:
        if time.monotonic() > give_up:
            return False
        time.sleep(0.05)
    return True


def _ids(db: Database, sql: str, **parameters: str | float) -> list[str]:
    return [row[0] for row in db.conn.execute(sql, parameters)]
