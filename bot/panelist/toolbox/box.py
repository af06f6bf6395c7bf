"""Finding tools by name, and calling one within limits of time and size."""

import asyncio
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from panelist import limits
from panelist.clock import Clock, Stopwatch
from panelist.config import Config
from panelist.errors import PanelistError
from panelist.models import Models
from panelist.toolbox.mcp_server import Server
from panelist.toolbox.web import web_tool
from panelist.tools import Source, Tool
from panelist.turns import plain

log = logging.getLogger(__name__)


@dataclass
class Found:
    tools: dict[str, Tool] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    sources: Sequence[Source] = ()
    problem: str = ""
    """Why it failed or, with sources, what was lost. It is fit to post."""


class Toolbox:
    def __init__(self, config: Config, installed: Mapping[str, Tool], models: Models, clock: Clock) -> None:
        self.grants, self._config, self._clock = config.tools, config, clock
        self.installed = {**installed, **({"web": web_tool(config.search, models)} if config.search else {})}
        self._servers = {name: Server(name, one, config.environ) for name, one in config.mcp.items()}

    async def find(self, names: Iterable[str]) -> Found:
        """A server's name stands for all of its tools."""
        found = Found()
        for name in dict.fromkeys(names):
            server = next(
                (one for key, one in self._servers.items() if f"{name}_".startswith(f"{key}_")), None
            )
            try:
                every = (
                    [self.installed[name]]
                    if name in self.installed
                    else await server.tools()
                    if server
                    else []
                )
            except PanelistError as error:
                found.problems.append(str(error))
                continue
            named = {one.name: one for one in every if name in (one.name, server and server.name)}
            found.tools |= named
            found.problems += [f'There is no tool or server "{plain(name)}".'] * (not named)
        return found

    async def call(self, tool: Tool, arguments: Mapping[str, Any]) -> Outcome:
        """Never raises for the tool's sake."""
        try:
            async with Stopwatch(self._clock, limits.TOOL_SECONDS).running():
                return _bounded(await tool.run(arguments, self._config))
        except TimeoutError:
            return Outcome(problem=f"it gave no answer in {limits.TOOL_SECONDS} seconds")
        except PanelistError as error:
            return Outcome(problem=" ".join(plain(str(error)[:300]).split()).rstrip("."))
        except (Exception, SystemExit) as error:  # Its message may hold a key or a path.
            log.exception("The tool %s failed.", tool.name)
            return Outcome(problem=f"it failed with {type(error).__name__}")

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self._servers.values()))


def _bounded(found: Sequence[Source]) -> Outcome:
    kept = found[: limits.TOOL_SOURCES]
    each = limits.TOOL_CHARACTERS // max(len(kept), 1)
    sources = [
        replace(one, text=plain(one.text[:each]), title=plain(one.title[:200]), url=plain(one.url[:2000]))
        for one in kept
    ]
    size = sum(len(one.text) for one in kept)
    cut = f"it gave {size:,} characters, and only the start was read" if size > limits.TOOL_CHARACTERS else ""
    return Outcome(sources, cut)
