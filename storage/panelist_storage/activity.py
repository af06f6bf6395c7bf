"""How much a server has used the bot."""

from sqlite_utils import Database


def since(db: Database, platform: str, space: str, start: float) -> list[tuple[str, str, bool, str, str]]:
    """Each day, channel, whether that is a DM, session and person, for all that people have done there."""
    sql = """select distinct date(event.created, 'unixepoch'), session.channel, direct, session.id, person
             from session join event on event.session = session.id
             where session.platform = ? and space = ? and event.created >= ?"""
    return db.conn.execute(sql, [platform, space, start]).fetchall()
