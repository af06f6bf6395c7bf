"""Discord, on discord.py."""

from panelist.config import Config
from panelist.platforms import Platform
from panelist.platforms.discord.installation import doctor, setup, token
from panelist.platforms.discord.platform import DiscordPlatform

__all__ = ["create", "doctor", "setup"]


def create(config: Config) -> Platform | None:
    return DiscordPlatform(token(config)) if token(config) else None
