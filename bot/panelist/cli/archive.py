"""Reading, copying and erasing the archive from the command line."""

import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from itertools import groupby
from pathlib import Path

import click

from panelist.archive import lookup
from panelist.archive.document import document, exported, later
from panelist.archive.erasure import REMAINS, Erasure, sweep
from panelist.archive.exporter import Exporter
from panelist.archive.formats import Document, all_turns, as_json, bylines, facts, rendered, when
from panelist.archive.record import gist
from panelist.archive.search import search as find
from panelist.errors import PanelistError, UsageError, nearest
from panelist.files.settings import load_config
from panelist.turns import plain
from panelist_storage import erasure, listings
from panelist_storage.backup import backup as copy_to
from panelist_storage.database import Database, opened

_JSON = click.option("--json", "json", is_flag=True, help="Print JSON.")
_PROMPTS = click.option("--prompts", is_flag=True, help="Add every model call, with its exact prompt.")
_LIMIT = click.IntRange(1, 10**9)


@click.command()
@click.option("--limit", type=_LIMIT, help="How many to list.  [default: 30, or all with --json]")
@_JSON
def sessions(limit: int | None, json: bool) -> None:
    """List sessions, the newest first."""
    most = limit or (sys.maxsize - 1 if json else 30)
    with _archive() as db, listings.snapshot(db):
        rows = listings.newest(db, most + 1)
        listed = [lookup.partial(db, row) for row in rows[:most]]
    if json:
        keys = ("id", "method", "status", "platform", "created", "url", "parent")
        _write(as_json([{key: getattr(r.row, key) for key in keys} | {"topic": r.topic} for r in listed]))
        return
    width = max((len(row.method) for row in rows), default=0)
    for record in listed:
        row = record.row
        about = f"{when(row.created)}  {row.method:{width}}  {row.status:8}"
        click.echo(f"{_bold(row.id)}  {about}  {plain(gist(record.topic, 60))}")
    if not rows:
        click.echo('There are no sessions yet. Try: panelist brainstorm "a question"', err=True)
    elif len(rows) > most:
        click.echo("There are older ones; raise --limit to see them.", err=True)


@click.command()
@click.argument("session", metavar="ID")
@click.option("--backstage", is_flag=True, help="Include the work that was not posted.")
@_PROMPTS
@_JSON
def show(session: str, backstage: bool, prompts: bool, json: bool) -> None:
    """Print a session. The first letters of its ID will do."""
    with _archive() as db:
        whole = document(lookup.whole(db, lookup.identify(db, session)), prompts=prompts)
    if json:
        _write(as_json(whole))
    else:
        click.echo("\n\n".join([*_transcript(whole, backstage), *map(_call, whole.get("calls", ()))]))


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("text", nargs=-1, required=True)
@click.option("--limit", type=_LIMIT, default=20, show_default=True, help="How many hits to print.")
@_JSON
def search(text: tuple[str, ...], limit: int, json: bool) -> None:
    """Find topics, turns and ideas that hold all these words."""
    with _archive() as db:
        hits = find(db, " ".join(text), limit)
    if json:
        _write(as_json([hit.to_json() for hit in hits]))
        return
    for (row, topic), own in groupby(hits, lambda hit: (hit.session, hit.topic)):
        click.echo(f"{_bold(row.id)}  {_bold(topic)}\n{row.method} · {when(row.created)}  {row.url}".rstrip())
        for hit in own:
            marked = (
                click.style(s, fg="yellow", bold=True) if n % 2 else s for n, s in enumerate(hit.snippet)
            )
            click.echo(f"  {plain(hit.byline)}: {''.join(marked)}")
        click.echo()
    if not hits:
        click.echo("Nothing has those words.", err=True)
    elif len(hits) == limit:
        click.echo("There may be more; add a word or raise --limit.", err=True)


@click.command()
@click.argument("session", metavar="ID")
@click.option(
    "--format", "name", help="md, json, csv, html, ideas or a plugin's.  [default: --output's ending, or md]"
)
@click.option(
    "--output",
    type=click.Path(allow_dash=True, path_type=Path),
    default="-",
    help="A file, or a folder to write it in under its usual name.",
)
@_PROMPTS
def export(session: str, name: str | None, output: Path, prompts: bool) -> None:
    """Write a session to standard output or a file."""
    from panelist.registry import Registry

    config = load_config()
    exporters = Registry(config.home / "plugins").exporters
    folder = str(output) != "-" and output.is_dir()
    name = name.lower() if name else "md" if folder else _format_of(output, exporters)
    if name not in exporters:
        raise UsageError(f'There is no format "{name}"{nearest(name, exporters)}')
    if prompts and name in ("md", "csv", "html", "ideas"):
        raise UsageError(f"The {name} format has no place for prompts. Use --format json.")
    if output.resolve() in {Path(f"{config.archive.resolve()}{part}") for part in ("", "-wal", "-shm")}:
        raise UsageError(f"{output} is the archive itself. Choose another name.")
    with _archive() as db:
        saved = lookup.whole(db, lookup.identify(db, session))
        whole = exported(saved, prompts=prompts) | {"later": later(db, saved.session)}
    data = rendered(exporters[name], whole)
    if folder:
        output /= exporters[name].file_name(saved.session.id)
    if str(output) == "-":
        click.echo(data, nl=False)
        return
    try:
        output.write_bytes(data)
    except OSError as error:
        raise PanelistError(f"{output} could not be written: {error.strerror}.") from error
    click.echo(f"Wrote {output}.", err=True)


@click.command()
@click.argument("session", metavar="[ID]", required=False)
@click.option("--person", metavar="WHO", help="Erase what one person wrote: their id or display name.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def forget(session: str | None, person: str | None, yes: bool) -> None:
    """Erase a session, or all that one person wrote."""
    with _archive() as db:
        sweep(db, time.time())
        if session and not person:
            row = lookup.whole(db, lookup.identify(db, session)).session
            what, title = Erasure([row.id]), f'session {row.id}, "{gist(lookup.partial(db, row).topic)}"'
        elif person and not session:
            platform, who, name = _person(db, plain(person))
            what = Erasure.of_person(db, platform, who, name)
            count = len(what.sessions)
            title = f"what {name} ({platform}:{who}) wrote in {count} session{'s' * (count != 1)}"
        else:
            raise UsageError("Give either a session's ID or --person.")
        if not yes:
            _confirm(plain(title), [row.id for row in what.stops(db)])
        what.apply(db, time.time())
        sweep(db, time.time())
    click.echo(f"Erased {plain(title)}.", err=True)
    if person:
        click.echo("The bot's own posts in chat follow, at the latest when it next starts.", err=True)


@click.command()
@click.argument("target", metavar="[PATH]", type=click.Path(), default=".")
def backup(target: str) -> None:
    """Copy the archive to a new file, or into a folder. Safe while the bot runs."""
    source = load_config().archive
    if not source.exists():
        raise UsageError(f"There is no archive at {source} yet.")
    path = Path(target)
    if target.endswith(("/", os.sep)) and not path.is_dir():
        raise UsageError(f"There is no folder {target}. Create it first.")
    if path.is_dir():
        path /= time.strftime("panelist-%Y%m%d-%H%M%S.db", time.gmtime())
    if path.exists():
        raise UsageError(f"{path} already exists. Choose another name.")
    with opened(source) as db:
        copy_to(db, path)
    click.echo(path)
    if not path.suffix:
        click.echo(f"There is no folder {path}, so the backup is a file of that name.", err=True)


def _format_of(file: Path, exporters: Mapping[str, Exporter]) -> str:
    """The format whose usual name the file has, or else the one that its extension names."""
    usual = (name for name, one in exporters.items() if one.ending and file.match(one.file_name("*")))
    extension = file.suffix[1:].lower()
    return next(usual, extension if extension in exporters else "md")


def _archive() -> AbstractContextManager[Database]:
    return opened(load_config().archive)


def _person(db: Database, word: str) -> tuple[str, str, str]:
    found = erasure.people_called(db, word) or erasure.people_called(db, word.removeprefix("@"))
    if not found:
        raise UsageError(f'Nobody in the archive has the id or name "{word}".')
    if found[1:]:
        choices = ", ".join(f"{platform}:{who} ({name})" for platform, who, name in found)
        raise UsageError(f'"{word}" could be any of {choices}. Give one of those ids.')
    return found[0]


def _confirm(title: str, stopping: list[str]) -> None:
    if stopping:
        click.echo(f"This stops the open session{'s' * (len(stopping) > 1)} {', '.join(stopping)}.", err=True)
    click.echo(REMAINS, err=True)
    try:
        agreed = click.confirm(f"Erase {title}? This cannot be undone.", err=True)
    except click.Abort:
        agreed = False
    if not agreed:
        raise PanelistError("Nothing was erased. With no one to ask, pass --yes.")


def _transcript(session: Document, backstage: bool) -> Iterator[str]:
    about = " · ".join([session["id"], *facts(session), session["url"]]).removesuffix(" · ")
    yield f"{_bold(session['topic'])}\n{plain(about)}"
    notes = bylines(session)
    for phase, turns in groupby(all_turns(session) if backstage else session["turns"], lambda t: t["phase"]):
        if phase:
            yield click.style(f"── {plain(phase)} ──", dim=True)
        for turn in turns:
            yield f"{_bold(', '.join(turn['authors']) + notes[turn['id']])}\n{plain(turn['text'])}"


def _call(call: Document) -> str:
    used = f"{call['input_tokens']} tokens in, {call['output_tokens']} out, {call['seconds']:.1f} s"
    lines = [_bold(f"── Call {call['number']}: {call['persona']} · {call['key']} ──")]
    lines.append(plain(f"{call['model']} · {used} · {' '.join(as_json(call['parameters']).split())}"))
    lines += [f"{_bold(f'[{part}]')}\n{plain(call[part])}" for part in ("system", "user", "reply")]
    return "\n".join(lines)


def _bold(text: str) -> str:
    return click.style(plain(text), bold=True)


def _write(json: str) -> None:
    """JSON is UTF-8, whatever the terminal's encoding."""
    click.echo(json.encode(errors="replace"), nl=False)
