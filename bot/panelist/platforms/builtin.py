"""Registers Discord and Slack without importing either SDK."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from panelist.config import Config
from panelist.platforms import Check, Platform, PlatformKind
from panelist.plugin import hookimpl


def _lazy(name: str, prefix: str, needs: str) -> PlatformKind:
    def module() -> Any:
        return import_module(f"panelist.platforms.{name}")

    def configured(config: Config) -> bool:
        return any(key.startswith(prefix) and value for key, value in config.environ.items())

    def create(config: Config) -> Platform | None:
        return module().create(config) if configured(config) else None

    async def setup(config: Config) -> str:
        return str(await module().setup(config))

    async def doctor(config: Config, channel: str, live: bool) -> Sequence[Check]:
        return await module().doctor(config, channel, live) if configured(config) else ()

    return PlatformKind(name, needs, create, setup, doctor)


@hookimpl
def register_platforms() -> list[PlatformKind]:
    return [
        _lazy("discord", "DISCORD_", "DISCORD_TOKEN"),
        _lazy("slack", "SLACK_", "SLACK_BOT_TOKEN, with SLACK_APP_TOKEN or SLACK_SIGNING_SECRET"),
    ]
