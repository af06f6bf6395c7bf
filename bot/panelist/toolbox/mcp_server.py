"""One MCP server, through the official SDK. It is started when first wanted, and again if it has died."""

import asyncio
import importlib
import json
import logging
import re
import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from panelist import limits
from panelist.config import Config, McpServer
from panelist.errors import PanelistError
from panelist.tools import Source, Tool
from panelist.turns import cleaned

if TYPE_CHECKING:
    import mcp.types

log = logging.getLogger(__name__)

_REST_SECONDS = 60.0
"""How long a server that would not start is left alone, so that not every turn waits for it."""
_MOST_TOOLS, _LONGEST_NAME, _LONGEST_DESCRIPTION = 64, 64, 1_000
_FAULTS: Mapping[type, str] = {
    TimeoutError: "it did not answer",
    FileNotFoundError: "its command was not found",
}


class Server:
    def __init__(self, name: str, settings: McpServer, environ: Mapping[str, str]) -> None:
        self.name, self._settings, self._environ = name, settings, environ
        self._holder: asyncio.Task[None] | None = None
        self._client: mcp.Client | None = None
        self._tools: list[Tool] = []
        self._ready, self._starting = asyncio.Event(), asyncio.Lock()
        self._fault, self._rest_until = "", 0.0

    async def tools(self) -> list[Tool]:
        await self._connected()
        return self._tools

    async def close(self) -> None:
        holder, self._holder, self._client = self._holder, None, None
        if holder:
            holder.cancel()
            await asyncio.wait([holder])

    async def _connected(self) -> "mcp.Client":
        async with self._starting:
            if not self._holder and time.monotonic() >= self._rest_until:
                self._ready.clear()
                self._holder = asyncio.create_task(self._hold())
            if self._holder:
                await self._ready.wait()
        if not self._client:
            raise PanelistError(f'The tool server "{self.name}" is not available ({self._fault}).')
        return self._client

    async def _hold(self) -> None:
        """The SDK's client must be entered and left in one task."""
        try:
            await asyncio.to_thread(importlib.import_module, "mcp")
            async with asyncio.timeout(limits.TOOL_SECONDS) as limit, self._new_client() as client:
                self._tools = await self._listed(client)
                limit.reschedule(None)
                self._client = client
                self._ready.set()
                await asyncio.Event().wait()
        except ModuleNotFoundError:
            self._fault = "it needs the mcp extra, `panelist[mcp]`"
        except Exception as error:
            log.warning("The tool server %s failed: %r", self.name, error)
            self._fault = _FAULTS.get(type(error), "it failed; the log says why")
        finally:
            self._rest_until = 0.0 if self._ready.is_set() else time.monotonic() + _REST_SECONDS
            if self._holder is asyncio.current_task():
                self._holder = self._client = None
            self._ready.set()

    def _new_client(self) -> "mcp.Client":
        from mcp import Client, StdioServerParameters
        from mcp.client.oauth import BearerAuth

        settings = self._settings
        if settings.url:
            token = self._environ.get(settings.token_env)
            return Client(settings.url, auth=BearerAuth(token) if token else None)
        passed = {name: self._environ[name] for name in settings.env if name in self._environ}
        return Client(StdioServerParameters(command=settings.command, args=list(settings.args), env=passed))

    async def _listed(self, client: "mcp.Client") -> list[Tool]:
        listed = list((page := await client.list_tools()).tools)
        while page.next_cursor and len(listed) < _MOST_TOOLS:
            listed += (page := await client.list_tools(cursor=page.next_cursor)).tools
        return [self._tool(one) for one in listed[:_MOST_TOOLS]]

    def _tool(self, listed: "mcp.types.Tool") -> Tool:
        marked = bool(listed.annotations and listed.annotations.read_only_hint)
        reads = listed.name in self._settings.reads if self._settings.reads else marked
        name = re.sub(r"[^\w-]", "_", self._qualified(listed.name), flags=re.ASCII)[:_LONGEST_NAME]
        told = cleaned((listed.description or "")[:_LONGEST_DESCRIPTION])
        return Tool(name, partial(self._call, listed.name), told, cleaned(listed.input_schema), not reads)

    def _qualified(self, name: str) -> str:
        return f"{self.name}_{name.removeprefix(f'{self.name}_')}"

    async def _call(self, name: str, arguments: Mapping[str, Any], _: Config) -> Sequence[Source]:
        from mcp import MCPError
        from mcp.types import CONNECTION_CLOSED

        client = await self._connected()
        try:
            result = await client.call_tool(name, dict(arguments))
        except MCPError as error:
            if error.code == CONNECTION_CLOSED and client is self._client:
                await self.close()
            raise PanelistError(error.message) from None
        parts = (getattr(block, "resource", block) for block in result.content)
        text = "\n\n".join(words for part in parts if (words := getattr(part, "text", "")))
        if result.is_error:
            raise PanelistError(text or "the server gave no reason")
        if not text and result.structured_content:
            text = json.dumps(result.structured_content, ensure_ascii=False)
        # MCP gives a result no title, so it is named for the call.
        subject = next((one for one in [*arguments.values()][::-1] if isinstance(one, str)), "")
        title = f"{self._qualified(name).replace('_', ' ')} {PurePosixPath(subject).name[:30]}"
        return [Source(text, title)] * bool(text)
