"""`panelist personas`. Only `new` calls a model."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

from panelist import limits
from panelist.archive.record import Record, gist
from panelist.config import EMBEDDED, Config
from panelist.errors import UsageError, nearest
from panelist.files.documents import read_document
from panelist.files.names import slug
from panelist.files.settings import load_config
from panelist.files.text import read_bytes
from panelist.persona import Persona
from panelist.personas.catalogue import RESERVED, Catalogue
from panelist.personas.folder import read_file
from panelist.personas.roster import Roster
from panelist.personas.toml_files import toml_files
from panelist.registry import Registry
from panelist.turns import plain

_PATH = click.Path(path_type=Path)
_ID = click.option("--id", "key", default="", metavar="ID", help="The id to save it under.")
_FORCE = click.option("--force", is_flag=True, help="Replace a persona that has the same id.")


@click.group()
def personas() -> None:
    """List, inspect, draft, import and check personas."""


def _load() -> tuple[Config, Catalogue]:
    config = load_config()
    registry = Registry(config.home / "plugins")
    return config, asyncio.run(Roster(config.home, registry.personas, registry.panels, None).catalogue(None))


def _notify(message: str) -> None:
    click.echo(message, err=True)


@personas.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print the personas as a JSON array.")
def list_(as_json: bool) -> None:
    """List the personas and the named panels."""
    config, catalogue = _load()
    listed = sorted(catalogue.personas.values(), key=lambda persona: persona.id)
    if as_json:
        keys = ("id", "name", "emoji", "speciality", "generated")
        click.echo(json.dumps([{key: getattr(p, key) for key in keys} for p in listed], indent=2))
    else:
        out = click.HelpFormatter(max_width=110)
        with out.section("Personas"):
            out.write_dl([(persona.id, _summary(persona)) for persona in listed])
        with out.section("Panels"):
            out.write_dl([(panel.id, ", ".join(panel.personas)) for panel in catalogue.panels.values()])
        click.echo(f"{out.getvalue()}\nYour own go in {config.home / 'personas'}")
    for problem in catalogue.problems:
        _notify(problem)


def _summary(persona: Persona) -> str:
    about = gist(persona.speciality or persona.biography or persona.prompt, 60)
    return f"{persona.speaker}{' (generated)' * persona.generated}{': ' * bool(about)}{about}"


@personas.command()
@click.argument("name")
@click.option("--topic", default="", help="Show it for this topic, with the knowledge that would join.")
@click.option("--small", is_flag=True, help="Show it as a small model gets it, without examples.")
def show(name: str, topic: str, small: bool) -> None:
    """Print the exact prompt of a persona, or of each on a panel."""
    from panelist.cli.prompt_preview import preview

    if not (seated := _load()[1].seat([name])):
        raise UsageError("Name a persona. `panelist personas list` shows them.")
    for persona in seated:
        prompt = preview(persona, plain(topic), small=small)
        notes = {
            "generated": persona.generated,
            "has behaviour of its own": persona.behaviour,
            f"provider {persona.provider}": persona.provider,
            f"model {persona.model}": persona.model,
            f"temperature {persona.temperature}": persona.temperature is not None,
            f"passages of knowledge: {len(persona.knowledge)}": persona.knowledge,
        }
        about = ", ".join([persona.id, *(note for note, holds in notes.items() if holds)])
        click.secho(f"{persona.speaker} ({about})", bold=True)
        click.echo(f"\n--- system ---\n{prompt.system}\n\n--- user ---\n{prompt.text}\n")


@personas.command()
@click.argument("files", nargs=-1, type=_PATH)
def check(files: tuple[Path, ...]) -> None:
    """Validate persona files: these, or all in the personas folder."""
    config, catalogue = _load()
    checked, problems = (Catalogue(), []) if files else (catalogue, list(catalogue.problems))
    for path in (file for named in files for file in (toml_files(named) if named.is_dir() else [named])):
        reading = read_file(path, {})
        problems += reading.broken.values()
        checked = checked.under(reading)
    problems += catalogue.under(checked).unseatable(checked.panels.values())
    problems += _unknown_providers(config, checked)
    if problems:
        raise UsageError("\n".join(dict.fromkeys(problems)))
    click.echo(f"No problems. Personas: {len(checked.personas)}. Panels: {len(checked.panels)}.")


def _unknown_providers(config: Config, catalogue: Catalogue) -> Iterator[str]:
    known = (EMBEDDED, *config.providers)
    for persona in catalogue.personas.values():
        if persona.provider and persona.provider not in known:
            missing = f"config.toml has no [providers.{persona.provider}]"
            yield f'{persona.id}: "provider": {missing}{nearest(persona.provider, known)}'


@personas.command("import")
@click.argument("cards", nargs=-1, required=True, type=_PATH)
@_ID
@_FORCE
def import_(cards: tuple[Path, ...], key: str, force: bool) -> None:
    """Import character cards (JSON, PNG or CHARX), and say what was left out."""
    from panelist.personas.cards import import_card
    from panelist.personas.writer import save_persona

    if key and len(cards) > 1:
        raise UsageError("--id names one persona, so give one card.")
    config, catalogue = _load()
    problems = []
    for card in cards:
        try:
            found = import_card(str(card), read_bytes(card))
            persona = replace(found.persona, id=_free_id(key or found.persona.id, catalogue, force))
        except UsageError as error:
            problems.append(str(error))
            continue
        path = save_persona(config.home / "personas", persona, found.picture)
        catalogue = catalogue.under(Catalogue({persona.id: persona}))
        click.echo(f'Imported {persona.name} as "{persona.id}": {path}')
        if found.left_out:
            click.echo("\n".join(["Left out:", *(f"  - {what}" for what in found.left_out)]))
    if problems:
        raise UsageError("\n".join(problems))


def _free_id(wanted: str, catalogue: Catalogue, force: bool) -> str:
    key = slug(wanted)
    if not key or key in (*RESERVED, *catalogue.panels):
        raise UsageError(f'"{wanted}" cannot be a persona\'s id. Choose another with --id.')
    if catalogue.is_taken(key) and not force:
        raise UsageError(
            f'There is already a persona "{key}". Choose another --id, or replace it with --force.'
        )
    return key


@personas.command()
@click.argument("description", nargs=-1)
@click.option(
    "--file", "files", multiple=True, type=_PATH, help="A document to draw on, such as interview notes."
)
@click.option("--model", default="", help="The model that drafts it.")
@_ID
@_FORCE
def new(description: tuple[str, ...], files: tuple[Path, ...], model: str, key: str, force: bool) -> None:
    """Have the model draft a persona from a description or documents, and save it."""
    from panelist.personas.writer import save_persona, to_toml

    wanted = plain(" ".join(description))
    if not (wanted or files):
        raise UsageError(
            'Describe the persona, as in: personas new "a night nurse". Or give --file notes.md.'
        )
    if len(wanted) > limits.TOPIC_CHARACTERS:
        raise UsageError(
            f"The description is over {limits.TOPIC_CHARACTERS:,} characters. Give it with --file."
        )
    if len(files) > limits.FILES:
        raise UsageError(f"Give at most {limits.FILES} files.")
    config, catalogue = _load()
    key = key and _free_id(key, catalogue, force)
    notes = [_notes(path) for path in files]
    _notify("Drafting…")
    persona = asyncio.run(_draft(config, model, wanted, notes))
    if not key:
        replacing = force and persona.id in catalogue.personas
        key = persona.id if replacing else catalogue.free_id(persona.id)
    path = save_persona(config.home / "personas", replace(persona, id=key))
    click.echo(f"{to_toml(persona)}\nSaved as {path}. Edit it as you like, and seat it with --panel {key}.")


def _notes(path: Path) -> str:
    if text := read_document(str(path), read_bytes(path)).text:
        return text
    raise UsageError(f"{path} is a picture. Give documents with text in them.")


async def _draft(config: Config, model: str, description: str, notes: Sequence[str]) -> Persona:
    from panelist.models.pool import ModelPool
    from panelist.personas.drafter import draft_persona

    models = ModelPool(config, _notify)
    try:
        choice = replace(config.default, model=model or config.default.model)
        return await draft_persona(models, choice, description, notes, _notify)
    finally:
        await models.close()


@personas.command()
@click.argument("session")
def save(session: str) -> None:
    """Keep the personas that --panel auto generated for a session."""
    from panelist.archive.lookup import identify, whole
    from panelist.personas.writer import save_persona
    from panelist_storage.database import opened

    config, catalogue = _load()
    with opened(config.archive) as db:
        generated = [
            persona for persona in Record(whole(db, identify(db, session))).panel if persona.generated
        ]
    if not generated:
        raise UsageError(f"Session {session} has no generated personas. Start one with --panel auto.")
    if not (unsaved := catalogue.admitting(generated)):
        click.echo("These personas are already saved.")
        return
    for persona in unsaved:
        click.echo(f"Saved {persona.speaker}: {save_persona(config.home / 'personas', persona)}")
    click.echo(f"Seat them with --panel {','.join(persona.id for persona in unsaved)}")
