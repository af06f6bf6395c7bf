"""Look-ups that route a person to a session without loading it."""

import json

from sqlite_utils import Database

from panelist_storage.codec import select
from panelist_storage.rows import SessionRow


def last_heard(db: Database, session: str) -> tuple[SessionRow, float] | None:
    """A session, and when a message in its thread was last dealt with."""
    found = select(db, SessionRow, "id = ?", [session])
    sql = "select max(created) from event where session = ? and kind = 'said'"
    return (found[0], db.conn.execute(sql, [session]).fetchone()[0] or 0.0) if found else None


def ever_held(db: Database, session: str) -> bool:
    """Whether there is or was such a session. Its events outlive it."""
    return db.conn.execute("select 1 from event where session = ?", [session]).fetchone() is not None


def hosted_by(db: Database, platform: str, space: str, host: str, limit: int) -> list[str]:
    """A person's sessions: the open ones, and then the newest."""
    sql = """select id from session where platform = ? and space = ? and host_id = ?
             order by ended is not null, created desc limit ?"""
    return [row[0] for row in db.conn.execute(sql, [platform, space, host, limit])]


def posted_by(
    db: Database, platform: str, channel: str, thread: str, message: str
) -> tuple[str, list[int]] | None:
    """The session that posted this message in the thread, and the turns of that post."""
    sql = """select session.id, turns from session join post on post.session = session.id
             where platform = ? and channel = ? and thread = ? and instr(',' || receipt || ',', ',' || ? || ',')"""
    row = db.conn.execute(sql, [platform, channel, thread, message]).fetchone()
    return (row[0], json.loads(row[1])) if row else None
