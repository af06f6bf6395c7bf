"""`panelist serve`: every configured platform, in one process."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from panelist.app import Panelist
from panelist.cli.locks import exclusive
from panelist.cli.logs import JsonLines, Readable, Redactor, log_to
from panelist.config import Config
from panelist.errors import PanelistError, UsageError
from panelist.files.settings import load_config
from panelist.platforms import Platform
from panelist.registry import Registry
from panelist_storage.database import StorageError

log = logging.getLogger("panelist.serve")

_FORMATS = {"text": Readable, "json": JsonLines}


@click.command()
@click.option(
    "--log-format",
    type=click.Choice(list(_FORMATS)),
    default="text",
    show_default=True,
    help="Readable lines, or one JSON object a line.",
)
@click.option(
    "--log-level",
    type=click.Choice(["DEBUG", "INFO", "WARNING", "ERROR"], case_sensitive=False),
    default="INFO",
    show_default=True,
    help="The least that is worth a line.",
)
def serve(log_format: str, log_level: str) -> None:
    """Run the bot on every platform that has its tokens, until SIGTERM or Ctrl-C.

    Open sessions carry on at the next start. Logs go to standard error.
    """
    config = load_config()
    log_to(logging.StreamHandler(), _FORMATS[log_format](config), log_level)
    try:
        asyncio.run(_serve(config, Registry(config.home / "plugins")))
    except (PanelistError, StorageError) as error:
        if log_format == "text":
            error.args = (Redactor(config)(str(error)),)
            raise
        log.error("%s", error)
        raise SystemExit(2 if isinstance(error, UsageError) else 1) from None
    except Exception:
        log.exception("Panelist has stopped on an unexpected error.")
        raise SystemExit(1) from None


async def _serve(config: Config, registry: Registry) -> None:
    from panelist.models.pool import ModelPool

    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        with suppress(NotImplementedError, RuntimeError):  # Windows, or not the main thread.
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    platforms = _configured(config, registry)
    with exclusive(config.home, "serve", f"Another `panelist serve` is already using {config.archive}."):
        async with Panelist(config, models=ModelPool(config, in_chat=True), registry=registry) as app:
            log.info("Serving %s from %s.", " and ".join(p.name for p in platforms), config.archive)
            app.manager.spawn(_warm(app))
            await _run_until(stopping, app, platforms)
    log.info("Stopped. Open sessions carry on at the next start.")


def _configured(config: Config, registry: Registry) -> list[Platform]:
    kinds = registry.platforms.values()
    if platforms := [platform for kind in kinds if (platform := kind.create(config))]:
        return platforms
    needs = [f"  {kind.name}: set {kind.needs}" for kind in kinds]
    where = f"Put them in the environment or in {config.home / '.env'}."
    steps = "`panelist setup NAME` tells how to get them."
    raise UsageError("\n".join(["No platform has its tokens.", *needs, where, steps]))


async def _run_until(stopping: asyncio.Event, app: Panelist, platforms: Sequence[Platform]) -> None:
    """One platform's failure ends them all, so that a supervisor sees it and the bot is never half up."""
    running = {asyncio.create_task(platform.run(app)): platform.name for platform in platforms}
    signalled = asyncio.create_task(stopping.wait())
    tasks = (*running, signalled)
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task, name in running.items():
            if task.done():
                raise task.exception() or PanelistError(f"The connection to {name} has ended.")
    finally:
        # Sessions stop first, or they would post through a connection that is closing.
        await app.manager.close()
        for waiting in tasks:
            waiting.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _warm(app: Panelist) -> None:
    """Fetch and start the model now, so that the first person to ask does not wait for it."""
    try:
        profile = await app.models.profile(app.config.default)
    except PanelistError as error:
        log.warning("The model is not ready: %s", error)
    else:
        log.info("The model is %s, from the provider %s.", profile.model, profile.provider)
    tune_interpreter()


def tune_interpreter() -> None:
    """Call once the SDKs are imported. A full collection that walked them would hold up every acknowledgement."""
    gc.freeze()
    gc.set_threshold(2_000, 10, 100)  # A full collection walks every open session too, so make it rare.
    # The archive's thread needs the interpreter back after each statement. Beside an export or an erasure, it
    # would wait 5 ms for it every time.
    sys.setswitchinterval(0.0005)
