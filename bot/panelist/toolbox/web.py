"""The `web` tool. The model chooses only the words, and the operator where they are sent."""

import aiohttp

from panelist.config import ModelChoice, WebSearch
from panelist.errors import PanelistError
from panelist.models import Models, Searches
from panelist.tools import Source, Tool, tool

_PROVIDERS_PRICE = 0.02
"""OpenAI's fee of a cent, and as much again for the pages that its model reads."""


def web_tool(settings: WebSearch, models: Models) -> Tool:
    usual = _PROVIDERS_PRICE if settings.provider else 0.0

    @tool(price=usual if settings.price is None else settings.price)
    async def web(query: str) -> list[Source]:
        """Search the public web. Keep anything private out of the query."""
        if settings.url:
            return await _searxng(settings.url, query)
        if not isinstance(models, Searches):
            raise PanelistError("this model cannot search")
        return list(await models.search(query, ModelChoice(settings.provider, settings.model)))

    return web


async def _searxng(url: str, query: str) -> list[Source]:
    address = f"{url.rstrip('/').removesuffix('/search')}/search"
    # A word such as "!!g" would have the server redirect the query to another site.
    asked = {"q": query.replace("!", " "), "format": "json"}
    async with (
        aiohttp.ClientSession() as http,
        http.get(address, params=asked, allow_redirects=False) as reply,
    ):
        if reply.status != 200:
            hint = ", so its JSON format may be off" * (reply.status == 403)
            raise PanelistError(f"the search server answered {reply.status}{hint}")
        results = (await reply.json())["results"]
    return [Source(one.get("content") or "", one.get("title") or "", one.get("url") or "") for one in results]
