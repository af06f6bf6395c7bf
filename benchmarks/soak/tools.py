"""A plugin with a tool that reads, and at times fails or floods, and one that writes to the log."""

import asyncio
import logging
import random

from panelist import PanelistError, hookimpl, tool


@tool()
async def almanac(query: str) -> str:
    """Look a fair up."""
    await asyncio.sleep(0.2)
    if (luck := random.random()) < 0.1:
        raise PanelistError("the almanac is out")
    return "Fairs are held in May. " * (100_000 if luck > 0.95 else 2)


@tool(writes=True, button="File it")
async def file_it(session: str) -> str:
    logging.getLogger("panelist").info("Filed for %s.", session)
    await asyncio.sleep(0.5)
    return "Filed."


@hookimpl
def register_tools():
    return [almanac, file_it]
