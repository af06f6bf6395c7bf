"""Look-ups among schedules, each of which is one JSON value in the `setting` table."""

from typing import Any

from sqlite_utils import Database

from panelist_storage.codec import select
from panelist_storage.rows import SettingRow

_OWNED = "scope = ? and json_extract(value, '$.owner.id') = ?"


def scope(platform: str) -> str:
    return f"schedules:{platform}"


def in_space(db: Database, platform: str, space: str) -> list[dict[str, Any]]:
    """The oldest first."""
    where = (
        "scope = ? and json_extract(value, '$.place.space') = ? order by json_extract(value, '$.made'), key"
    )
    return [row.value for row in select(db, SettingRow, where, [scope(platform), space])]


def pending(db: Database, platform: str, set_after: float) -> list[tuple[str, float]]:
    """The key of each that has work ahead, and when. It is 0 if its owner must be told, or it was set too late."""
    sql = """
        select key, iif(untold or since > ?, 0, due) from (
            select key, json_extract(value, '$.untold') as untold, json_extract(value, '$.since') as since,
                json_extract(value, '$.due') as due from setting where scope = ?
        ) where untold or due is not null"""
    return db.conn.execute(sql, [set_after, scope(platform)]).fetchall()


def count_owned(db: Database, platform: str, person: str) -> int:
    return len(select(db, SettingRow, _OWNED, [scope(platform), person]))


def forget(db: Database, platform: str, person: str) -> int:
    """Remove a person's, and say how many there were."""
    return int(db.conn.execute(f"delete from setting where {_OWNED}", [scope(platform), person]).rowcount)
