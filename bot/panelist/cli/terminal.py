"""Running a session in the terminal: a new one, or with `panelist resume` one that was left."""

import asyncio
import json
import logging
import secrets
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import click

from panelist.app import Panelist
from panelist.archive import lookup
from panelist.archive.record import Record
from panelist.cli.locks import Taken, exclusive, retire
from panelist.cli.logs import Brief, log_to
from panelist.cli.shared import JSON, NO_INPUT, installed
from panelist.config import Config
from panelist.errors import UsageError
from panelist.events import Start, Upload
from panelist.files.text import read_bytes
from panelist.platforms.terminal.platform import TERMINAL
from panelist.platforms.terminal.session import TerminalSession, new_place, operator
from panelist.registry import Registry
from panelist_storage import listings, tables


class _Stderr(logging.Handler):
    """Looks the stream up each time, since the terminal stands in for it while it redraws."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


def start(
    config: Config,
    registry: Registry,
    method: str,
    topic: str,
    options: Mapping[str, str],
    *,
    files: Sequence[Path],
    model: str,
    parent: str,
    no_input: bool,
    as_json: bool,
) -> None:
    uploads = tuple(Upload.of(path.name, read_bytes(path)) for path in files)

    async def begin(app: Panelist, terminal: TerminalSession) -> Record | None:
        earlier = await app.store.run(lookup.identify, parent) if parent else ""
        who = (secrets.token_hex(8), new_place(), operator(config))
        return await terminal.start(Start(*who, method, topic, options, uploads, parent=earlier, model=model))

    _run(config, registry, begin, no_input=no_input, as_json=as_json)


@click.command()
@click.argument("session", metavar="[ID]", default="")
@click.option("--model", default="", metavar="NAME", help="Carry on with this model.")
@NO_INPUT
@JSON
def resume(session: str, model: str, no_input: bool, as_json: bool) -> None:
    """Carry on a session that was interrupted or paused: by default, the latest."""

    async def begin(app: Panelist, terminal: TerminalSession) -> Record | None:
        found = await app.store.run(lookup.identify, session) if session else await _latest_left(app)
        record = await app.record(found)
        if record.row.platform != TERMINAL:
            raise UsageError(f"Session {found} is on {record.row.platform}. `panelist serve` carries it on.")
        return await terminal.resume(record, model)

    _run(*installed(), begin, no_input=no_input, as_json=as_json)


async def _latest_left(app: Panelist) -> str:
    """The newest unfinished session that no other process is running."""
    unfinished = await app.store.run(tables.unfinished, TERMINAL)
    rows = await app.store.run(listings.sessions, [session for session, *_ in unfinished])
    busy: Taken | None = None
    for row in sorted(rows.values(), key=lambda row: row.created, reverse=True):
        try:
            with exclusive(app.config.home, row.id, _running(row.id)):
                return row.id
        except Taken as taken:
            busy = busy or taken
    raise busy or UsageError("There is no unfinished session to resume. `panelist sessions` lists them all.")


def _running(session: str) -> str:
    return f"Session {session} is running in another process. Stop that one first."


def _run(
    config: Config,
    registry: Registry,
    begin: Callable[[Panelist, TerminalSession], Awaitable[Record | None]],
    *,
    no_input: bool,
    as_json: bool,
) -> None:
    async def run() -> Record | None:
        async with Panelist(config, registry=registry) as app:
            return await begin(app, TerminalSession(app, claim, no_input=no_input, reserved=as_json))

    def claim(session: str) -> None:
        locks.enter_context(exclusive(config.home, session, _running(session)))
        claimed.append(session)

    claimed: list[str] = []
    log_to(_Stderr(), Brief(config))
    with ExitStack() as locks:
        record = asyncio.run(run())
    if record is None:
        raise click.Abort
    for session in claimed if record.row.ended else claimed[:-1]:
        retire(config.home, session)
    if as_json:
        click.echo(json.dumps(record.to_json(), indent=2))
    if record.row.status != "finished":
        raise SystemExit(1)
