"""Carry Slack's payloads to Bolt, over Socket Mode or HTTP."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult

from panelist.errors import PanelistError
from panelist.platforms.kit import Tasks
from panelist.platforms.slack.api import Api
from panelist.platforms.slack.settings import EVENTS_PATH

_PING = 5
_ACK_SECONDS = 3


def bolt_app(api: Api) -> AsyncApp:
    async def authorize() -> AuthorizeResult:
        me = api.me
        return AuthorizeResult(
            enterprise_id=None,
            team_id=me.team,
            bot_user_id=me.user,
            bot_id=me.bot,
            bot_token=api.client.token,
        )

    # Below this level Bolt logs whole payloads, which hold sealed entries.
    quiet = logging.getLogger(f"{__name__}.bolt")
    quiet.setLevel(logging.ERROR)
    return AsyncApp(
        # Bolt gives its own level to the logger of this name, so it must not be "panelist".
        name=quiet.name,
        logger=quiet,
        client=api.client,
        signing_secret=api.settings.signing_secret,
        # Our own authorize also keeps a stray SLACK_CLIENT_ID from switching Bolt to OAuth.
        authorize=authorize,
        # The deletion of a card is an event about the bot's own message.
        ignoring_self_events_enabled=False,
        # Our listeners hand their work to tasks. Otherwise Bolt polls for the acknowledgement, behind that work.
        process_before_response=True,
    )


def listen(
    api: Api, bolt: AsyncApp, socket_url: str, reconnected: asyncio.Event
) -> AbstractAsyncContextManager[None]:
    """The caller fetches the first `socket_url`, since the SDK would retry a wrong token for ever."""
    return _socket(api, bolt, socket_url, reconnected) if socket_url else _http(api, bolt)


@asynccontextmanager
async def _socket(api: Api, bolt: AsyncApp, url: str, reconnected: asyncio.Event) -> AsyncIterator[None]:
    handler = AsyncSocketModeHandler(bolt, api.settings.app_token, ping_interval=_PING)
    handler.client.proxy = api.client.proxy
    handler.client.wss_uri = url

    answering = Tasks()

    async def answer(*request: Any) -> None:
        answering.adopt_current()
        await handler.handle(*request)

    handler.client.socket_mode_request_listeners = [answer]

    async def watch() -> None:
        down = False
        while True:
            await asyncio.sleep(_PING / 2)
            # An address works once, yet the SDK tries a failed one for ever unless it finds none.
            handler.client.wss_uri = None
            was_down, down = down, not await handler.client.is_connected()
            if was_down and not down:
                reconnected.set()

    watching = asyncio.create_task(watch())
    try:
        await handler.client.connect()  # type: ignore[no-untyped-call]
        yield
    finally:
        watching.cancel()
        # What arrives while the socket closes cannot be acknowledged, so leave it for Slack to send again.
        handler.client.socket_mode_request_listeners = []
        await answering.close(_ACK_SECONDS)
        await handler.client.close()  # type: ignore[no-untyped-call]


@asynccontextmanager
async def _http(api: Api, bolt: AsyncApp) -> AsyncIterator[None]:
    async def receive(request: web.Request) -> web.Response:
        try:
            parsed = await to_bolt_request(request)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise web.HTTPBadRequest from None
        return await to_aiohttp_response(await bolt.async_dispatch(parsed))

    host, port = api.settings.host, api.settings.port
    app = web.Application(client_max_size=2**23)
    app.router.add_post(EVENTS_PATH, receive)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=_ACK_SECONDS)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port, backlog=1_024).start()
        except OSError as error:
            raise PanelistError(
                f"Cannot listen for Slack on {host}:{port} ({error.strerror}). Set PANELIST_SLACK_LISTEN."
            ) from None
        yield
    finally:
        await runner.cleanup()
