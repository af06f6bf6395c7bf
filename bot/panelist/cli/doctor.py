"""`panelist setup` and `panelist doctor`."""

import asyncio
import logging
import os
import re
import shutil
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import replace
from importlib.util import find_spec

import click

from panelist.cli.logs import Brief, Redactor, log_to
from panelist.cli.shared import installed
from panelist.clock import Clock
from panelist.config import EMBEDDED, Config, ModelChoice
from panelist.errors import PanelistError, UsageError, nearest
from panelist.files.settings import load_config
from panelist.models import Models, Request
from panelist.persona import Persona
from panelist.personas.roster import Roster
from panelist.platforms import Check, PlatformKind
from panelist.registry import Registry
from panelist.turns import plain
from panelist_storage import health
from panelist_storage.database import StorageError, opened

_ANSWER_SECONDS = 120
_LOW_DISK_BYTES = 100 * 2**20
_DISCORD_OR_SLACK_ID = re.compile(r"\d+|[A-Z][A-Z0-9]{8,}")


@click.command()
@click.argument("name")
def setup(name: str) -> None:
    """Print the steps to install the bot. NAME is discord, slack, or a plugin's platform."""
    config, registry = installed()
    if not (kind := registry.platforms.get(name.casefold())):
        raise UsageError(f'There is no platform "{name}"{nearest(name, registry.platforms)}')

    async def steps() -> str:
        return await kind.setup(config) if kind.setup else f"Set {kind.needs}, and run `panelist serve`."

    click.echo(asyncio.run(steps()))


@click.command()
@click.option("--channel", default="", metavar="CHANNEL", help="Check the bot's permissions there too.")
@click.option("--live", default="", metavar="CHANNEL", help="Post test messages there. On Slack they stay.")
def doctor(channel: str, live: str) -> None:
    """Check the settings, archive, plugins, personas, models and platforms, and say how to mend each.

    Each model is asked for one word. CHANNEL is a channel's id.
    """
    if channel and live and channel != live:
        raise UsageError("Give one channel. --live checks all that --channel does.")
    try:
        config = load_config()
    except UsageError as error:
        _print(Check(False, "Settings", f"{error} The other checks need the settings."))
        raise SystemExit(1) from None
    log_to(logging.StreamHandler(), Brief(config))
    redact = Redactor(config)

    async def report() -> int:
        failed = 0
        async for check in _examine(config, live or channel, bool(live)):
            _print(replace(check, detail=redact(check.detail)))
            failed += not check.ok
        return failed

    if failed := asyncio.run(report()):
        click.echo(f"\n{failed} to mend.")
        raise SystemExit(1)
    click.echo("\nNothing to mend.")


def _print(check: Check) -> None:
    mark = click.style("ok  ", "green") if check.ok else click.style("FAIL", "red", bold=True)
    text = plain(f"{check.what}: {check.detail}" if check.detail else check.what)
    click.echo(f"{mark}  " + text.replace("\n", "\n      "))


async def _examine(config: Config, channel: str, live: bool) -> AsyncIterator[Check]:
    registry = Registry(config.home / "plugins", quiet=True)
    for check in (*_settings(config), *_access(config, registry), _archive(config), *_plugins(registry)):
        yield check
    catalogue = await Roster(config.home, registry.personas, registry.panels, None).catalogue(None)
    for problem in catalogue.problems:
        yield Check(False, "Personas", problem)
    if not catalogue.problems:
        yield Check(True, "Personas", f"{len(catalogue.personas)}, and {len(catalogue.panels)} panels")
    own = {
        p.id: ModelChoice(p.provider, p.model) for p in catalogue.personas.values() if p.provider or p.model
    }
    async for check in _models(config, own | dict(config.personas)):
        yield check
    for check in await _tools(config, registry, catalogue.personas.values()):
        yield check
    configured = False
    for kind in registry.platforms.values():
        checks = await _platform(kind, config, channel, live)
        configured |= bool(checks)
        for check in checks or [Check(True, kind.name.capitalize(), f"off. To turn it on, set {kind.needs}")]:
            yield check
    if channel and not configured:
        yield Check(False, f"Channel {channel}", "No platform is on. See `panelist setup NAME`.")


def _settings(config: Config) -> Iterator[Check]:
    path, secrets = config.home / "config.toml", config.home / ".env"
    yield Check(True, "Settings", str(path) if os.path.lexists(path) else f"the defaults; there is no {path}")
    if os.name == "posix" and os.access(secrets, os.R_OK):
        reachable = config.home.stat().st_mode & 0o011
        if reachable and secrets.stat().st_mode & 0o044:
            yield Check(False, "Keys", f"Other users can read them. Run: chmod 600 {secrets}")


def _access(config: Config, registry: Registry) -> Iterator[Check]:
    """A name matches nobody: it shuts everyone out of an allow list, and lets its owner past a deny list."""
    if registry.platforms.keys() - {"discord", "slack"}:
        return  # A plugin's platform may have names for ids.
    access = config.access
    lists = [access.admins, access.persona_editors]
    for who in (access.allow, access.deny):
        lists += [who.spaces, who.channels, who.roles, who.people]
    if names := sorted({one for ids in lists for one in ids if not _DISCORD_OR_SLACK_ID.fullmatch(one)}):
        yield Check(
            False,
            "Access",
            f"[access] takes ids, so these match nothing: {', '.join(names)}. "
            "In Discord, turn on Developer Mode, then right-click each and copy its id.",
        )


def _archive(config: Config) -> Check:
    if fault := health.sqlite_fault():
        return Check(False, "Archive", fault)
    path = config.archive
    there = next(place for place in (path, *path.parents) if os.path.lexists(place))
    if not os.access(there, os.W_OK):
        return Check(False, "Archive", f"Make {there} writable, or point PANELIST_HOME elsewhere.")
    if (free := shutil.disk_usage(there).free) < _LOW_DISK_BYTES:
        return Check(
            False, "Archive", f"The disk of {there} has {free / 2**20:.0f} MB left. Free some space."
        )
    if there != path:
        return Check(True, "Archive", f"the first session will create {path}")
    try:
        with opened(path) as db:
            damage = health.damage(db)
    except StorageError as error:
        return Check(False, "Archive", str(error))
    if damage:
        return Check(False, "Archive", f"{path} is damaged ({damage}). Restore it from a backup.")
    if os.name == "posix" and path.stat().st_mode & 0o077:
        return Check(False, "Archive", f"It is open to other users. Run: chmod 600 {path}")
    return Check(True, "Archive", f"{path}, {path.stat().st_size / 2**20:.1f} MB")


def _plugins(registry: Registry) -> list[Check]:
    faults = [
        Check(
            False, "Plugins", f"{plugin.name} ({plugin.origin}) {problem.rstrip('.')}. Mend it or remove it."
        )
        for plugin in registry.plugins()
        for problem in plugin.problems
    ]
    return faults or [Check(True, "Plugins", f"all load, with {len(registry.methods)} methods")]


async def _tools(config: Config, registry: Registry, personas: Iterable[Persona]) -> list[Check]:
    """It starts every MCP server, and calls no tool."""
    from panelist.models.pool import ModelPool
    from panelist.toolbox.box import Toolbox

    grants, toolbox = config.tools, Toolbox(config, registry.tools, ModelPool(config), Clock())
    lists = (
        config.mcp,
        grants.everyone,
        grants.offered,
        *grants.spaces.values(),
        *(p.tools for p in personas),
    )
    try:
        found = await toolbox.find(
            name for names in lists for name in names if name not in ("archive", "knowledge")
        )
    finally:
        await toolbox.close()
    kinds = {"Tools that personas can call": False, "Tools that need a press": True}
    listed = {
        what: [name for name, one in found.tools.items() if one.writes == kind]
        for what, kind in kinds.items()
    }
    checks = [Check(True, what, ", ".join(names)) for what, names in listed.items() if names]
    return checks + [Check(False, "Tools", problem) for problem in found.problems]


async def _models(config: Config, personas: dict[str, ModelChoice]) -> AsyncIterator[Check]:
    from panelist.models.pool import ModelPool

    roles = {"Model": config.default, "Chair's model": config.chair, "Fallback model": config.fallback}
    roles |= {f"Model of {persona}": choice for persona, choice in personas.items()}
    # With its fallback, a model that is down would seem to answer.
    pool = ModelPool(replace(config, fallback=None))
    tried: set[ModelChoice] = set()
    try:
        for role, choice in roles.items():
            if choice and choice not in tried:
                tried.add(choice)
                yield await _model(pool, config, role, choice)
        if config.embeddings:
            works = (await pool.embed(["test"])).kind == "semantic"
            mend = "They are not in use, so texts are compared by their words. Check [embeddings] in config.toml."
            yield Check(works, "Embeddings", "" if works else mend)
    finally:
        await pool.close()


async def _model(models: Models, config: Config, role: str, choice: ModelChoice) -> Check:
    embedded = (choice.provider or config.default.provider) == EMBEDDED
    if embedded and not (choice.model or config.local.model) and find_spec("xllamacpp"):
        return Check(True, role, "the embedded one is installed, but was not tried: it may need a download")
    try:
        profile = await models.profile(choice)
        async with asyncio.timeout(_ANSWER_SECONDS):
            reply = await models.complete(Request("Be brief.", "Say OK.", 16, choice))
    except PanelistError as error:
        return Check(False, role, str(error))
    except TimeoutError:
        return Check(False, role, f"No answer came in {_ANSWER_SECONDS} s. Check the server and its load.")
    price = "; its price is unknown, so only the caps in tokens hold" if reply.cost is None else ""
    return Check(
        True, role, f"{profile.model} from {profile.provider} answered in {reply.seconds:.1f} s{price}"
    )


async def _platform(kind: PlatformKind, config: Config, channel: str, live: bool) -> list[Check]:
    """Empty if the platform is not configured."""
    name = kind.name.capitalize()
    try:
        if kind.doctor:
            return list(await kind.doctor(config, channel, live))
        return [Check(True, name, "on; it has no checks of its own")] if kind.create(config) else []
    except PanelistError as error:
        return [Check(False, name, str(error))]
    except Exception as error:  # One platform's fault must not hide what the others find.
        return [Check(False, name, f"Its checks failed with {type(error).__name__}: {error}")]
