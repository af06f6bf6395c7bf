"""One webhook a channel, through which every persona posts."""

import asyncio
import logging
import time
from collections import defaultdict

import aiohttp
import discord

from panelist.errors import PlatformError
from panelist.platforms.discord.faults import is_temporary, with_retries

log = logging.getLogger(__name__)

_NAME = "Panelist"
_ASK_AGAIN_AFTER = 300.0


def session() -> aiohttp.ClientSession:
    """discord.py repeats a webhook's post after a 5xx or a reset, which doubles one that had arrived.

    This session fails in a way that it does not catch, so that we can look before trying again.
    """

    async def once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        try:
            response = await send(request)
        except OSError as error:
            raise PlatformError(f"Discord could not be reached ({type(error).__name__}).") from None
        if response.status >= 500:
            response.close()
            raise PlatformError(f"Discord answered {response.status}.")
        return response

    return aiohttp.ClientSession(middlewares=(once,), timeout=aiohttp.ClientTimeout(total=30))


class Webhooks:
    def __init__(self, client: discord.Client, http: aiohttp.ClientSession) -> None:
        self._client, self._http = client, http
        self._hooks: dict[int, discord.Webhook] = {}
        self._refused: dict[int, float] = {}
        self._locks: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def of(self, channel: int) -> discord.Webhook | None:
        """The bot's webhook there, created if need be. None without the permission, or room for one."""
        async with self._locks[channel]:
            # Discord bans an address that is refused too often.
            if channel not in self._hooks and self._refused.get(channel, 0) <= time.monotonic():
                try:
                    self._hooks[channel] = await with_retries(lambda: self._find_or_make(channel))
                except discord.HTTPException as error:
                    if is_temporary(error):
                        raise
                    log.warning("No webhook in channel %s (%s): posts will be labelled.", channel, error.text)
                    self._refused[channel] = time.monotonic() + _ASK_AGAIN_AFTER
            return self._hooks.get(channel)

    def forget(self, channel: int, hook: discord.Webhook) -> None:
        if self._hooks.get(channel) is hook:
            del self._hooks[channel]

    async def _find_or_make(self, channel: int) -> discord.Webhook:
        me = str(self._client.user and self._client.user.id)
        hooks = await self._client.http.channel_webhooks(channel)
        ours = (h for h in hooks if h.get("token") and "user" in h and str(h["user"]["id"]) == me)
        hook = next(ours, None) or await self._client.http.create_webhook(channel, name=_NAME)
        return discord.Webhook.partial(
            int(hook["id"]), hook["token"], session=self._http, client=self._client
        )
