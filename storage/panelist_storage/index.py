"""The full-text index.

It holds each visible turn's own latest words; a turn that it quotes is found as itself. Rows
are numbered as the room saw them, never as they arrived. Queries take the newest matches and stop, because
ranking all of them, as bm25 does, takes time in line with the size of the archive.
"""

import hashlib
import json
import math
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from sqlite_utils import Database

from panelist_storage.words import fold, located, words

_MOST_PHRASES = 32
_CLUES = 10
_COMMON = 100
_LONG = 50_000
"""Characters. To index ten files in the commit that saves them would keep everyone else waiting."""
_PUT_OFF = "unindexed"

_TURNS = """
    select t.number, f.id, t.position is not null and not t.removed and t.audience != 'sealed'
               and t.kind not in ('ballot', 'tally', 'prompt', 'quote', 'context'),
           t.kind = 'idea' and t.audience = 'room', t.author_kind = 'persona' and t.audience = 'backstage',
           (select text from wording where session = t.session and turn = t.number order by version desc),
           s.platform, s.space, s.channel, s.direct
    from turn t join session s on s.id = t.session
    left join indexed_turn f on f.session = t.session and f.turn = t.number
    where t.session = ? and t.number in (select value from json_each(?))
    order by t.position"""


class Match(NamedTuple):
    id: int
    session: str
    turn: int
    kind: str
    posted: bool


class Scope(NamedTuple):
    """Where a search is made from. It reaches that channel, and whatever in the space is not direct."""

    platform: str
    space: str
    channel: str


def catch_up(db: Database) -> None:
    """Index one of the long texts that were put off."""
    for (key,) in db.conn.execute("select key from setting where scope = ? limit 1", [_PUT_OFF]).fetchall():
        session, number = key.split()
        db.conn.execute("delete from setting where scope = ? and key = ?", [_PUT_OFF, key])
        follow(db, session, [int(number)], at_once=True)


def is_behind(db: Database) -> bool:
    return bool(db.conn.execute("select 1 from setting where scope = ? limit 1", [_PUT_OFF]).fetchone())


def follow(db: Database, session: str, turns: Iterable[int], *, at_once: bool = False) -> None:
    """Bring the index into line with these turns' rows. A new long text is left for `catch_up`."""
    for number, row, visible, idea, working, text, platform, space, channel, direct in db.conn.execute(
        _TURNS, [session, json.dumps(list(turns))]
    ).fetchall():
        # A model's JSON is not for reading, and whatever was used of it is a turn of its own.
        visible = visible and not (working and (text or "").startswith('{"'))
        if visible and not (row or at_once) and len(text or "") > _LONG:
            db.conn.execute(
                "insert or ignore into setting values (?, ?, null)", [_PUT_OFF, f"{session} {number}"]
            )
            continue
        folded = fold(text).strip() if visible and text else ""
        if not folded:
            if row:
                drop_row(db, row)
            continue
        tags = [_tag("channel", platform, space, channel)]
        tags += [_tag("space", platform, space)] if space and not direct else []
        tags += [_tag("idea", platform, space, channel)] if idea else []
        entry = (folded, " ".join(tags))
        if not row:
            sql = "insert into indexed_turn (session, turn) values (?, ?)"
            row = db.conn.execute(sql, [session, number]).lastrowid
            db.conn.execute("insert into search (words, tags, rowid) values (?, ?, ?)", [*entry, row])
        elif db.conn.execute("select words, tags from search where rowid = ?", [row]).fetchone() != entry:
            db.conn.execute("update search set words = ?, tags = ? where rowid = ?", [*entry, row])


def long_texts(db: Database, session: str, turns: Iterable[int]) -> list[int]:
    """The rows of the index that hold any of these turns, and would each be slow to take out."""
    sql = """
        select f.id from indexed_turn f join search on search.rowid = f.id
        where f.session = ? and f.turn in (select value from json_each(?)) and length(words) > ?"""
    return [row for (row,) in db.conn.execute(sql, [session, json.dumps(list(turns)), _LONG])]


def drop_row(db: Database, row: int) -> None:
    db.conn.execute("delete from search where rowid = ?", [row])
    db.conn.execute("delete from indexed_turn where id = ?", [row])


def drop(db: Database, session: str) -> None:
    rows = db.conn.execute("select id from indexed_turn where session = ? order by id", [session]).fetchall()
    db.conn.executemany("delete from search where rowid = ?", rows)
    db.conn.execute("delete from indexed_turn where session = ?", [session])


def matches(
    db: Database, query: str, scope: Scope | None, most: int, before: int | None = None
) -> list[Match]:
    """The newest turns that hold every word and quoted phrase of the query."""
    if not (expression := _expression(query)):
        return []
    if scope:
        expression += f" AND tags: ({_tag('channel', *scope)} OR {_tag('space', *scope[:2])})"
    sql = """
        select f.id, f.session, f.turn, t.kind, t.audience = 'room'
        from (select rowid as id from search where search match ? and rowid < ? order by rowid desc limit ?)
        cross join indexed_turn f using (id) cross join turn t on t.session = f.session and t.number = f.turn
        order by f.id desc"""
    return [Match(*row) for row in db.conn.execute(sql, [expression, before or 2**62, most])]


def highlights(query: str, texts: Sequence[str]) -> list[list[tuple[int, int]]]:
    """Where the query matches in each text. A scratch index answers, so that stemming is the same."""
    split = [located(text) for text in texts]
    spans: list[list[tuple[int, int]]] = [[] for _ in texts]
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute("create virtual table page using fts5(words, tokenize = 'porter ascii')")
        rows = ((number, " ".join(word.text for word in found)) for number, found in enumerate(split))
        scratch.executemany("insert into page (rowid, words) values (?, ?)", rows)
        sql = "select rowid, highlight(page, 0, '<', '>') from page where page match ?"
        for number, marked in scratch.execute(sql, [_expression(query) or '""']):
            start = 0
            for word, mark in zip(split[number], marked.split(" "), strict=True):
                if mark.startswith("<"):
                    start = word.start
                if mark.endswith(">"):
                    spans[number].append((start, word.stop))
    return spans


def similar_ideas(
    db: Database, scope: Scope, session: str, texts: Sequence[str], most: int
) -> list[list[tuple[str, int]]]:
    """For each text, the ideas from a channel's earlier sessions that share most of its rarer words."""
    sql = """
        select f.session, f.turn from search
        cross join indexed_turn f on f.id = search.rowid cross join session s on s.id = f.session
        where search match :match and s.id != :session
        and s.created <= coalesce((select created from session where id = :session), s.created)
        order by search.rowid desc limit :most"""

    @cache
    def holding(clue: str) -> list[tuple[str, int]]:
        match = f"tags: {_tag('idea', *scope)}" + (f' AND words: "{clue}"' if clue else "")
        return db.conn.execute(sql, {"match": match, "session": session, "most": _COMMON}).fetchall()

    def best(text: str) -> list[tuple[str, int]]:
        scores: Counter[tuple[str, int]] = Counter()
        for ideas in map(holding, _clues(text)):
            scores.update(dict.fromkeys(ideas, round(100 / math.log2(2 + len(ideas)))))
        return [idea for idea, _ in scores.most_common(most)]

    return [best(text) if holding("") else [] for text in texts]


def _clues(text: str) -> list[str]:
    """The longest words or, in a script without spaces, pairs of characters."""
    found = words(text)
    pairs = [f"{a} {b}" for a, b in pairwise(found) if len(a + b) == 2 and not (a + b).isascii()]
    longest = sorted(dict.fromkeys(word for word in found if len(word) > 2), key=len, reverse=True)
    return longest[:_CLUES] + pairs[: 3 * _CLUES] or found[:_CLUES]


def _expression(query: str) -> str:
    """Only folded words, inside quotes, reach FTS5, so nothing that a person types is syntax."""
    parts = re.findall(r'["“„]([^"“”]*)["“”]|(\S+)', query)
    phrases = dict.fromkeys(" ".join(words(quoted or bare)) for quoted, bare in parts)
    return " AND ".join([f'words: "{phrase}"' for phrase in phrases if phrase][:_MOST_PHRASES])


@lru_cache(maxsize=2**12)
def _tag(*place: str) -> str:
    """A word for a place, which ends in a digit so that stemming leaves it alone."""
    return hashlib.blake2b(json.dumps(place).encode(), digest_size=8).hexdigest() + "0"
