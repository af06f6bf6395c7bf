"""Whether an archive is sound, and whether this Python's SQLite can hold one."""

import sqlite3
from contextlib import closing

from sqlite_utils import Database

OLDEST_SQLITE = (3, 34)
"""The first that lets a recursive query have several recursive parts."""
_FEATURES = {"FTS5": "create virtual table probe using fts5(words)", "JSON": "select json('1')"}


def sqlite_fault() -> str:
    """What this Python's SQLite lacks, and what to do; empty if it will serve."""
    needs = f"Panelist needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, with FTS5 and JSON"
    advice = "Install a Python that brings its own, as those from python.org, uv and conda do."
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        return f"{needs}, and this Python has {sqlite3.sqlite_version}. {advice}"
    with closing(sqlite3.connect(":memory:")) as scratch:
        for feature, sql in _FEATURES.items():
            try:
                scratch.execute(sql)
            except sqlite3.OperationalError:
                return f"{needs}, and this Python's lacks {feature}. {advice}"
    return ""


def damage(db: Database) -> str:
    """The first thing that SQLite finds wrong with the file; empty if nothing is."""
    found: str = db.conn.execute("pragma quick_check(1)").fetchone()[0]
    return "" if found == "ok" else " ".join(found.split())
