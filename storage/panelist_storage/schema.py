"""The archive's format, as migrations. A released migration never changes: add another."""

import re
from importlib.resources import files

from sqlite_utils import Database, Migrations

migrations = Migrations("panelist")

_JOURNAL = """
create table session (
    id text primary key, method text not null, method_version integer not null,
    platform text not null, space text not null, channel text not null, thread text not null,
    direct integer not null, host_id text not null, host_name text not null, created real not null,
    setup text not null, parent text, status text not null, reason text not null, phase text not null,
    card text, url text not null, wait text, deadline real, skipped text, wrapping_up integer not null,
    revealed integer not null, paused_at real, ended real, epoch integer not null
);
create index session_by_thread on session (platform, channel, thread, created);
create index session_by_age on session (created);
create index session_by_parent on session (parent) where parent is not null;
create index session_open on session (platform, space, host_id) where status in ('running', 'paused');

create table turn (
    session text not null, number integer not null, key text not null, kind text not null,
    phase text not null, author_id text not null, author_name text not null, author_kind text not null,
    audience text not null, created real not null, anonymous integer not null, position integer,
    label text not null, about integer, parents text not null, merged text not null,
    addressee text not null, message_id text, removed integer not null, data text,
    primary key (session, number)
) without rowid;
create index turn_by_person on turn (author_id) where author_kind = 'person';

create table wording (
    id integer primary key, session text not null, turn integer not null, version integer not null,
    text text not null, unique (session, turn, version)
);
create table picture (
    session text not null, turn integer not null, media_type text not null, content blob not null,
    primary key (session, turn)
);
create table step (
    session text not null, key text not null, kind text not null, result text,
    primary key (session, key)
) without rowid;
create table piece (
    session text not null, number integer not null, text text not null,
    turn integer, version integer, start integer, stop integer,
    primary key (session, number)
) without rowid;
create table call (
    session text not null, number integer not null, key text not null, phase text not null,
    persona text not null, provider text not null, model text not null,
    system text not null, user text not null, parameters text not null, turn integer, reply text,
    input_tokens integer not null, output_tokens integer not null, cached_tokens integer not null,
    cost real, seconds real not null, created real not null,
    primary key (session, number)
) without rowid;
create table post (
    session text not null, number integer not null, turns text not null, buttons text not null,
    deadline real, created real not null, receipt text,
    primary key (session, number)
) without rowid;
create index post_unsent on post (session) where receipt is null;
create table ballot (
    session text not null, vote text not null, voter_kind text not null, voter_id text not null,
    voter_name text not null, picks text not null,
    primary key (session, vote, voter_kind, voter_id)
) without rowid;
create table event (
    platform text not null, channel text not null, id text not null, session text not null,
    kind text not null, person text not null, created real not null,
    primary key (platform, channel, id)
) without rowid;
create index event_by_session on event (session, created);
create table persona (hash text primary key, data text not null);
create table spend (
    day text not null, scope text not null, tokens integer not null, dollars real not null,
    primary key (day, scope)
) without rowid;
create table setting (scope text not null, key text not null, value text, primary key (scope, key));
"""

_SEARCH = """
create table indexed_turn (
    id integer primary key, session text not null, turn integer not null, unique (session, turn)
);
create virtual table search using fts5(words, tags, tokenize = 'porter ascii', columnsize = 0);
create index turn_by_recall on turn (json_extract(data, '$.session')) where kind = 'recall';
"""

_THREADS = """
alter table session add column actions text;
create index session_acting on session (platform) where actions is not null;
alter table turn add column item integer;
alter table turn add column source text;
alter table turn add column source_turn integer;
create index turn_by_source on turn (source) where source is not null;
alter table post add column live text not null default '';
alter table post add column revision integer not null default 0;
alter table post add column drawn integer not null default 0;
create index post_stale on post (session) where drawn < revision;
create table delivery (
    id integer primary key autoincrement, listener text not null, session text not null,
    kind text not null, turn integer, detail text not null
);

-- Numbered ideas were the board. Each session began again at #1, so a thread's first such session has it.
with recursive family (root, id) as (
    select id, id from session where parent is null
    union all select root, session.id from session join family on session.parent = family.id
), first as (
    select id, min(created) from family join session using (id)
    where exists (select 1 from turn where session = id and kind = 'idea' and label glob '#[0-9]*')
    group by root
)
update turn set item = cast(substr(label, 2) as integer)
where kind = 'idea' and label glob '#[0-9]*' and about is null and position is not null
  and session in (select id from first);
"""


def _run(db: Database, script: str) -> None:
    """A statement ends with its line. `executescript` looks for the end at every character, which is slow."""
    for statement in re.split(r"(?m);$", script):
        db.execute(statement)


@migrations()
def journal(db: Database) -> None:
    _run(db, _JOURNAL)


@migrations()
def search(db: Database) -> None:
    _run(db, _SEARCH)


@migrations()
def views(db: Database) -> None:
    """To change a view, edit views.sql and add a migration that calls this again."""
    script = files(__package__).joinpath("views.sql").read_text("utf-8")
    for view in re.findall(r"(?m)^create view (\w+)", script):
        db.execute(f"drop view if exists {view}")
    _run(db, script)


@migrations()
def threads(db: Database) -> None:
    _run(db, _THREADS)
    views(db)


@migrations()
def peoples_decisions(db: Database) -> None:
    views(db)
