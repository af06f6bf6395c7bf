"""Whether an archive is sound."""

from sqlite_utils import Database


def damage(db: Database) -> str:
    """The first thing that SQLite finds wrong with the file; empty if nothing is."""
    found: str = db.conn.execute("pragma quick_check(1)").fetchone()[0]
    return "" if found == "ok" else " ".join(found.split())
