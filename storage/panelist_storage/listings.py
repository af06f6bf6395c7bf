"""Reads for listings, search results and reports, which need less than all of a session."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sqlite_utils import Database

from panelist_storage import rows
from panelist_storage.codec import select

_AMONG = "in (select value from json_each(?))"


@contextmanager
def snapshot(db: Database) -> Iterator[None]:
    """Reads inside see one moment, whatever is being written meanwhile."""
    db.conn.execute("savepoint snapshot")
    try:
        yield
    finally:
        if db.conn.in_transaction:
            db.conn.execute("release snapshot")


def newest(db: Database, most: int) -> list[rows.SessionRow]:
    return select(
        db, rows.SessionRow, "method != ? order by created desc, rowid desc limit ?", [rows.FACT, most]
    )


def in_channel(db: Database, platform: str, channel: str, besides: str, most: int) -> list[rows.SessionRow]:
    """The newest, of any method `besides` this one."""
    where = "platform = ? and channel = ? and method not in (?, ?) order by created desc limit ?"
    return select(db, rows.SessionRow, where, [platform, channel, besides, rows.FACT, most])


def facts(db: Database, platform: str, channel: str, thread: str, since: float) -> list[rows.SessionRow]:
    """Those of the whole channel and those of this thread, the newest first."""
    where = """platform = ? and channel = ? and thread in ('', ?) and method = ? and ended >= ?
               and not (select removed from turn where session = session.id and number = 0)
               order by created desc, rowid desc"""
    return select(db, rows.SessionRow, where, [platform, channel, thread, rows.FACT, since])


def with_decisions(
    db: Database, platform: str, channel: str, thread: str, since: float, among: int, most: int
) -> list[rows.SessionRow]:
    """A channel's sessions that decided most recently, bar those in other private threads."""
    sql = """
        select s.id, max(t.number) from (
            select rowid as row from session where platform = ? and channel = ? order by created desc limit ?
        ) cross join session s on s.rowid = row cross join turn t on t.session = s.id
        where t.kind = 'decision' and t.key = '' and not t.removed and coalesce(s.ended >= ?, true)
          and (s.thread = ? or not coalesce(json_extract(s.setup, '$.private'), false))
        group by s.id order by t.created desc, row desc limit ?"""
    found = db.conn.execute(sql, [platform, channel, among, since, thread, most]).fetchall()
    homes = sessions(db, [session for session, _ in found])
    return [homes[session] for session, _ in found]


def sessions(db: Database, ids: Iterable[str]) -> dict[str, rows.SessionRow]:
    return {row.id: row for row in select(db, rows.SessionRow, f"id {_AMONG}", [json.dumps(list(ids))])}


def starting_with(db: Database, prefix: str) -> list[str]:
    """The first few session ids that begin so."""
    sql = "select id from session where id >= :prefix and id < :prefix || char(1114111) order by id limit 5"
    return [row[0] for row in db.conn.execute(sql, {"prefix": prefix})]


def turns(
    db: Database, session: str, numbers: Iterable[int]
) -> tuple[list[rows.TurnRow], list[rows.WordingRow]]:
    among = [session, json.dumps(list(numbers))]
    return (
        select(db, rows.TurnRow, f"session = ? and number {_AMONG}", among),
        select(db, rows.WordingRow, f"session = ? and turn {_AMONG} order by turn, version", among),
    )


def pictures(db: Database, session: str) -> list[rows.PictureRow]:
    return select(db, rows.PictureRow, "session = ? order by turn", [session])


def family(db: Database, session: str) -> list[rows.SessionRow]:
    """The session, those that it follows, and all that follow any of them. The oldest is first."""
    ids = """
        with recursive up (id, parent) as (
            select id, parent from session where id = ?
            union select session.id, session.parent from session join up on session.id = up.parent
        ), down (id) as (
            select id from up union select session.id from session join down on session.parent = down.id
        ) select id from down"""
    return select(db, rows.SessionRow, f"id in ({ids}) order by created, rowid", [session])


def in_thread(db: Database, session: rows.SessionRow) -> list[rows.SessionRow]:
    """Those of its family that share its thread. The oldest is first."""
    return [row for row in family(db, session.id) if row.thread == session.thread]


def with_entries(db: Database, session: rows.SessionRow) -> str | None:
    """The newest session in this one's thread that posted entries under labels such as "Piece B"."""
    sql = """select 1 from turn where session = ? and instr(label, ' ') and audience = 'room'
             and item is null and about is null and source is null and not removed"""
    thread = reversed(in_thread(db, session))
    return next((row.id for row in thread if db.conn.execute(sql, [row.id]).fetchone()), None)


def made_from(db: Database, session: str, message: str) -> list[str]:
    """Those of this session's family that have turns of a message, or of a part of one, whose id has a suffix."""
    sql = f"""select distinct session from turn where session {_AMONG}
              and substr(message_id, 1, length(?2) + 1) in (?2, ?2 || '+', ?2 || '/')"""
    sessions = json.dumps([row.id for row in family(db, session)])
    return [row[0] for row in db.conn.execute(sql, [sessions, message])]


def shared_turns(db: Database, session: str, kinds: Iterable[str], keys: Iterable[str]) -> list[int]:
    """The numbers of a session's own board items, and of its turns that have one of these kinds and keys."""
    sql = f"""select number from turn where session = ? and source is null
              and (item is not null or (kind {_AMONG} and key {_AMONG})) order by number"""
    return [
        row[0] for row in db.conn.execute(sql, [session, json.dumps(list(kinds)), json.dumps(list(keys))])
    ]


def showing(db: Database, sessions: Iterable[str], live: str) -> list[str]:
    """Those of these sessions that have a live post of this name."""
    sql = f"select distinct session from post where session {_AMONG} and live = ?"
    return [row[0] for row in db.conn.execute(sql, [json.dumps(list(sessions)), live])]


def result(db: Database, session: str) -> int | None:
    """The number of the turn that holds it."""
    sql = "select max(number) from turn where session = ? and kind = 'result' and key = '' and not removed"
    number: int | None = db.conn.execute(sql, [session]).fetchone()[0]
    return number


def decisions(db: Database, session: str) -> list[int]:
    """The numbers of the turns that hold people's decisions, oldest first."""
    sql = "select number from turn where session = ? and kind = 'decision' and key = '' and not removed order by 1"
    return [row[0] for row in db.conn.execute(sql, [session])]
