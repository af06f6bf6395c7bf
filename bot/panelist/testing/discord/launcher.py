"""Run the command line against an emulator: `python launcher.py URL serve`.

It is run by its path, so that a bot under test does not pay for importing the emulator.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

import discord
from yarl import URL


@contextmanager
def redirected(url: str) -> Iterator[None]:
    """Point discord.py, which keeps its addresses in class attributes, at an emulator."""
    with (
        patch.object(discord.http.Route, "BASE", f"{url}/api/v10"),
        patch.object(discord.gateway.DiscordWebSocket, "DEFAULT_GATEWAY", URL(url).with_scheme("ws")),
        patch.object(discord.Asset, "BASE", f"{url}/cdn"),
    ):
        yield


if __name__ == "__main__":
    from panelist.cli import main

    with redirected(sys.argv.pop(1)):
        main()
