"""The reads and writes that running sessions need."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlite_utils import Database

from panelist_storage import index, rows
from panelist_storage.codec import R, is_stored, put, select
from panelist_storage.database import Stale

_OPEN = "status in ('running', 'paused')"
_ROUND_BYTES = 2**19


@dataclass(frozen=True)
class Saved:
    """All of one session."""

    session: rows.SessionRow
    personas: list[rows.PersonaRow] = field(default_factory=list)
    turns: list[rows.TurnRow] = field(default_factory=list)
    wordings: list[rows.WordingRow] = field(default_factory=list)
    pictures: list[rows.PictureRow] = field(default_factory=list)
    steps: list[rows.StepRow] = field(default_factory=list)
    pieces: list[rows.PieceRow] = field(default_factory=list)
    calls: list[rows.CallRow] = field(default_factory=list)
    posts: list[rows.PostRow] = field(default_factory=list)
    ballots: list[rows.BallotRow] = field(default_factory=list)
    events: list[rows.EventRow] = field(default_factory=list)


def create(db: Database, changes: Sequence[rows.Row]) -> None:
    """Write rows with no check of the epoch, as for a session not yet saved."""
    put(db, changes)
    touched: dict[str, set[int]] = {}
    for row in changes:
        if isinstance(row, rows.TurnRow):
            touched.setdefault(row.session, set()).add(row.number)
        elif isinstance(row, rows.WordingRow):
            touched.setdefault(row.session, set()).add(row.turn)
    for session, turns in touched.items():
        index.follow(db, session, turns)


def save(db: Database, session: str, epoch: int, changes: Sequence[rows.Row]) -> None:
    if db.conn.execute("select epoch from session where id = ?", [session]).fetchone() != (epoch,):
        raise Stale(f"Session {session} has been erased.")
    create(db, changes)


def load(db: Database, session: str) -> Saved | None:
    found = select(db, rows.SessionRow, "id = ?", [session])
    if not found:
        return None

    def own(kind: type[R], order: str) -> list[R]:
        return select(db, kind, f"session = ? order by {order}", [session])

    setup = found[0].setup
    hashes = [*setup["panel"], setup["chair"], *(key for _, key, _ in setup.get("seatings", ()))]
    return Saved(
        found[0],
        select(db, rows.PersonaRow, f"hash in ({', '.join('?' * len(hashes))})", hashes),
        own(rows.TurnRow, "number"),
        own(rows.WordingRow, "turn, version"),
        own(rows.PictureRow, "turn"),
        own(rows.StepRow, "key"),
        own(rows.PieceRow, "number"),
        own(rows.CallRow, "number"),
        own(rows.PostRow, "number"),
        own(rows.BallotRow, "vote"),
        own(rows.EventRow, "created"),
    )


def holds(db: Database, row: rows.SessionRow, turns: int) -> bool:
    """Whether a session still has this row and this many turns, as it would not if it had been erased or run."""
    return is_stored(db, row, "id = ?", [row.id]) and count_turns(db, row.id) == turns


def count_turns(db: Database, session: str) -> int:
    return db.conn.execute("select 1 + max(number) from turn where session = ?", [session]).fetchone()[0] or 0


def latest_in(db: Database, platform: str, channel: str, thread: str, acting: bool = False) -> str | None:
    """The thread's open session, or else its newest. With `acting`, one with an action to do comes between."""
    sql = f"""select id from session where platform = ? and channel = ? and thread = ? and method != '{rows.FACT}'
              order by {_OPEN} desc, ? and actions is not null desc, created desc, rowid desc limit 1"""
    row = db.conn.execute(sql, [platform, channel, thread, acting]).fetchone()
    return row[0] if row else None


def event(db: Database, platform: str, channel: str, event_id: str) -> rows.EventRow | None:
    found = select(
        db, rows.EventRow, "platform = ? and channel = ? and id = ?", [platform, channel, event_id]
    )
    return found[0] if found else None


def unfinished(db: Database, platform: str) -> list[tuple[str, str, float | None]]:
    """The id, status and deadline of each session that is open, or has an action to run or a post to draw."""
    sql = f"""
        with undrawn (id) as (
            select session from post where receipt is null union select session from post where drawn < revision
        )
        select id, status, iif(id in undrawn, null, deadline) from session where +platform = :platform and id in (
            select id from session where platform = :platform and {_OPEN}
            union select id from session where platform = :platform and actions is not null
            union select id from undrawn
        )"""
    return db.conn.execute(sql, {"platform": platform}).fetchall()


def open_methods(db: Database, platform: str) -> list[tuple[str, str, str, str]]:
    """The id, method, status and reason of each open session."""
    sql = f"select id, method, status, reason from session where platform = ? and {_OPEN}"
    return db.conn.execute(sql, [platform]).fetchall()


def deliveries(db: Database, listener: str) -> list[rows.DeliveryRow]:
    return select(db, rows.DeliveryRow, "listener = ? order by id", [listener])


def delivered(db: Database, *done: rows.DeliveryRow) -> None:
    db.conn.executemany("delete from delivery where id = ?", [[row.id] for row in done])


def open_in(db: Database, platform: str, channel: str, thread: str) -> list[str]:
    """The open sessions of a thread or, with no thread, of a whole channel."""
    sql = f"select id from session where platform = ? and channel = ? and ? in ('', thread) and {_OPEN}"
    return [row[0] for row in db.conn.execute(sql, [platform, channel, thread])]


def count_open(db: Database, platform: str, space: str, host: str) -> tuple[int, int]:
    """How many sessions are open in a space, and how many of them are one host's."""
    sql = f"select count(*), total(host_id = ?) from session where platform = ? and space = ? and {_OPEN}"
    in_space, hosted = db.conn.execute(sql, [host, platform, space]).fetchone()
    return in_space, int(hosted)


def spent(db: Database, day: str, scope: str) -> tuple[int, float]:
    found = select(db, rows.SpendRow, "day = ? and scope = ?", [day, alias(scope)])
    return sum(row.tokens for row in found), sum((row.dollars for row in found), 0.0)


def spent_in(db: Database, session: str) -> dict[str, tuple[int, float]]:
    """What has been spent under each of a session's own caps, by alias."""
    return {row.scope: (row.tokens, row.dollars) for row in select(db, rows.SpendRow, "day = ?", [session])}


def prove_room(db: Database) -> None:
    """Fail unless the disk takes a round of replies. A smaller write may fit in space that is already ours."""
    db.conn.execute("insert into picture values ('', 0, '', zeroblob(?))", [_ROUND_BYTES])
    db.conn.execute("delete from picture where session = ''")


def alias(scope: str) -> str:
    """What a scope's totals are kept under. They outlive erasure, so they hold nobody's id."""
    return hashlib.blake2b(scope.encode(), digest_size=12).hexdigest()


def settings(db: Database, scope: str) -> dict[str, Any]:
    return {row.key: row.value for row in select(db, rows.SettingRow, "scope = ?", [scope])}


def setting(db: Database, scope: str, key: str) -> Any:
    found = select(db, rows.SettingRow, "scope = ? and key = ?", [scope, key])
    return found[0].value if found else None


def setting_keys(db: Database, scope: str) -> set[str]:
    return {row[0] for row in db.conn.execute("select key from setting where scope = ?", [scope])}


def set_setting(db: Database, scope: str, key: str, value: Any) -> None:
    """A value of None removes the key."""
    if value is None:
        db.conn.execute("delete from setting where scope = ? and key = ?", [scope, key])
    else:
        put(db, [rows.SettingRow(scope, key, value)])
