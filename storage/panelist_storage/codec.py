"""Rows to SQL and back."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

from sqlite_utils import Database

from panelist_storage.rows import Row, SpendRow

R = TypeVar("R", bound=Row)

_JSON = frozenset(
    {
        "setup",
        "wait",
        "actions",
        "parents",
        "merged",
        "data",
        "result",
        "parameters",
        "turns",
        "buttons",
        "picks",
        "value",
    }
)
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@cache
def _columns(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


@cache
def _upsert(kind: Any) -> str:
    names = _columns(kind)
    into = f"into {kind.table} ({', '.join(names)}) values ({', '.join('?' * len(names))})"
    if kind is SpendRow:
        adding = "tokens = tokens + excluded.tokens, dollars = dollars + excluded.dollars"
        return f"insert {into} on conflict (day, scope) do update set {adding}"
    return f"insert or replace {into}"


@cache
def _decoders(kind: type) -> tuple[tuple[int, Callable[[Any], Any]], ...]:
    special = (f for f in enumerate(fields(kind)) if f[1].name in _JSON or f[1].type is bool)
    return tuple((index, bool if field.type is bool else json.loads) for index, field in special)


def put(db: Database, rows: Iterable[Row]) -> None:
    for row in rows:
        kind: type = type(row)
        values = [
            _encode(value) if (value := getattr(row, name)) is not None and name in _JSON else value
            for name in _columns(kind)
        ]
        try:
            db.conn.execute(_upsert(kind), values)
        except UnicodeEncodeError:  # Half a surrogate pair, which no later attempt could store either.
            mended = [v.encode(errors="replace").decode() if isinstance(v, str) else v for v in values]
            db.conn.execute(_upsert(kind), mended)


def select(db: Database, kind: type[R], where: str, parameters: Sequence[Any] = ()) -> list[R]:
    rows: list[Any] = []
    shape: type = kind
    sql = f"select {', '.join(_columns(shape))} from {kind.table} where {where}"
    for raw in db.conn.execute(sql, parameters):
        values = list(raw)
        for index, decode in _decoders(shape):
            if values[index] is not None:
                values[index] = decode(values[index])
        rows.append(kind(*values))
    return rows


def is_stored(db: Database, row: Row, where: str, parameters: Sequence[Any]) -> bool:
    """Compared as JSON, in which a tuple and a list are the same."""
    return [_encode(_values(one)) for one in select(db, type(row), where, parameters)] == [
        _encode(_values(row))
    ]


def _values(row: Row) -> list[Any]:
    kind: type = type(row)
    return [getattr(row, name) for name in _columns(kind)]
