"""Slack's Web API: paced, retried where that is safe, and with failures as the core's errors.

Only the methods in `METHODS` can be called, and the manifest's scopes are derived from it.
"""

import json
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from functools import partial
from types import TracebackType
from typing import Any, Self

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from panelist.errors import PanelistError, PlaceGone, PlatformError
from panelist.platforms.kit import Gate, Held, retry
from panelist.platforms.slack.settings import Settings

Json = dict[str, Any]


@dataclass(frozen=True)
class Method:
    per_minute: int
    scopes: tuple[str, ...] = ()
    repeatable: bool = True
    """It is idempotent, so it can be retried when the reply is lost."""
    optional: bool = False
    """The bot does without its scopes, which an app that was installed earlier lacks."""


_KINDS = ("channels", "groups", "im", "mpim")
_READ = tuple(f"{kind}:read" for kind in _KINDS)
_HISTORY = tuple(f"{kind}:history" for kind in _KINDS)
METHODS: Mapping[str, Method] = {
    "apps.connections.open": Method(20),
    "assistant.threads.setStatus": Method(600, ("chat:write",)),
    "auth.test": Method(100),
    "blocks.validate": Method(50),
    "canvases.getContent": Method(20, ("canvases:read",), optional=True),
    "chat.delete": Method(50, ("chat:write",)),
    "chat.postEphemeral": Method(100, ("chat:write",)),
    "chat.postMessage": Method(300, ("chat:write", "chat:write.customize"), repeatable=False),
    "chat.startStream": Method(20, ("chat:write",), repeatable=False),
    "chat.stopStream": Method(20, ("chat:write",)),
    "chat.update": Method(50, ("chat:write",)),
    "conversations.history": Method(50, _HISTORY),
    "conversations.info": Method(50, _READ),
    "conversations.members": Method(100, _READ),
    "conversations.open": Method(50, ("im:write",)),
    "conversations.replies": Method(50, _HISTORY),
    "files.completeUploadExternal": Method(100, ("files:write",), repeatable=False),
    "files.delete": Method(50, ("files:write",)),
    "files.getUploadURLExternal": Method(100, ("files:write",)),
    "files.info": Method(100, ("files:read",)),
    "reactions.add": Method(50, ("reactions:write",)),
    "usergroups.list": Method(20, ("usergroups:read",)),
    "users.info": Method(100, ("users:read",)),
    "views.open": Method(100),
    "views.publish": Method(100),
    "views.update": Method(100),
}

_PAUSES = (0.25, 0.5, 1.0)
_TEMPORARY = (
    *("internal_error", "fatal_error", "service_unavailable", "request_timeout"),
    *("update_failed", "team_added_to_org", "org_login_required"),
)
_MAY_BE_EMPTY = ("status",)
_REINSTALL = "Slack refused the token. Install the app again and copy its tokens; see `panelist setup slack`."
_ADVICE = {
    "not_in_channel": "I am not in this channel. Type `/invite @{name}` here, and try again.",
    "channel_not_found": (
        "I cannot see this conversation. In a private channel, type `/invite @{name}` and try again. "
        "I cannot join other people's direct messages, but you can send me one."
    ),
    "is_archived": "The channel is archived.",
    "thread_not_found": "The thread was deleted.",
    "restricted_action": "The workspace's settings do not let me post here. Ask an admin.",
    "missing_scope": "The app lacks the {needed} scope. An admin can see how to add it with `panelist doctor`.",
    "invalid_auth": _REINSTALL,
    "not_authed": _REINSTALL,
    "account_inactive": _REINSTALL,
    "token_revoked": _REINSTALL,
    "token_expired": _REINSTALL,
}


class Refused(PlaceGone):
    """A permanent error from Slack, with its code."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class _RateLimited(Exception):
    """The call had no effect, so even a post can be repeated."""


@dataclass(frozen=True)
class Identity:
    """Who the bot is, and where it is installed."""

    team: str
    team_name: str
    user: str
    name: str
    bot: str
    url: str
    scopes: frozenset[str]
    enterprise: str = ""
    """The Grid organisation that the workspace belongs to, if any."""


class Api:
    """Use it as an async context manager, and call `sign_in` first."""

    me: Identity

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.taken_down: Held[tuple[str, str], None] = Held()
        """By channel and ts, what the bot itself deleted. Slack reports that as it does an admin's deletion."""
        self._name = "Panelist"
        self._gates: dict[tuple[str, str], Gate] = {}
        # The SDK's own retry can send a post twice.
        self.client = AsyncWebClient(settings.bot_token, base_url=str(settings.api_url), retry_handlers=[])
        if settings.api_url.host in ("127.0.0.1", "::1", "localhost"):
            self.client.proxy = None  # The SDK reads HTTPS_PROXY, but not NO_PROXY.

    async def __aenter__(self) -> Self:
        self.http = self.client.session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=30))
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        await self.http.close()

    async def sign_in(self) -> None:
        try:
            found, headers = await self._call("auth.test", {}, self.settings.bot_token)
        except Refused as refusal:
            raise PanelistError(f"SLACK_BOT_TOKEN ({refusal.code}): {refusal}") from None
        self._name = found["user"]
        self.me = Identity(
            team=found["team_id"],
            team_name=found["team"],
            user=found["user_id"],
            name=found["user"],
            bot=found["bot_id"],
            url=found["url"],
            scopes=frozenset(scope.strip() for scope in headers.get("x-oauth-scopes", "").split(",")),
            enterprise=found.get("enterprise_id") or "",
        )

    async def socket_url(self) -> str:
        try:
            found, _ = await self._call("apps.connections.open", {}, self.settings.app_token)
        except Refused as refusal:
            raise PanelistError(
                f"Slack refused SLACK_APP_TOKEN ({refusal.code}). Under the app's Basic Information, "
                "generate an app-level token with the connections:write scope."
            ) from None
        return str(found["url"])

    async def call(self, method: str, /, **arguments: Any) -> Json:
        """Arguments that are None or empty are left out, bar an empty `status`, which clears one."""
        found, _ = await self._call(method, arguments, self.settings.bot_token)
        return found

    async def pages(self, method: str, items: str, /, **arguments: Any) -> AsyncIterator[Any]:
        cursor = ""
        while True:
            page = await self.call(method, limit=999, cursor=cursor, **arguments)
            for item in page[items]:
                yield item
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return

    def refusal(self, method: str, body: Json) -> Refused:
        """Slack's error in words, with what to do where a person can do something."""
        code = body["error"]
        if advice := _ADVICE.get("restricted_action" if code.startswith("restricted_action") else code):
            return Refused(advice.format(name=self._name, needed=body.get("needed", "right")), code)
        details = "; ".join(body.get("response_metadata", {}).get("messages", ()))
        return Refused(f"Slack refused {method}: {code}. {details}".strip(), code)

    def is_slack(self, url: URL) -> bool:
        """Whether an address is Slack's own, and so may be given the token or someone's private words."""
        if not url.absolute:
            return False
        ours = f".{url.host}".endswith((".slack.com", ".slack-gov.com")) and url.scheme == "https"
        return ours or url.origin() == self.settings.api_url.origin()

    async def send_to(self, url: str, **body: Any) -> None:
        """Post to an address that Slack gave us, such as a response_url or an upload's."""
        if not self.is_slack(URL(url)):
            raise PlatformError("Slack gave an address that is not its own.")
        try:
            async with self.http.post(url, proxy=self.client.proxy, raise_for_status=True, **body):
                pass
        except (aiohttp.ClientError, TimeoutError) as error:
            # The address is a secret, and aiohttp's messages include it.
            raise PlatformError(f"Slack did not take what was sent ({type(error).__name__}).") from None

    async def _call(self, method: str, arguments: Json, token: str) -> tuple[Json, Mapping[str, str]]:
        form = {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in arguments.items()
            if value not in (None, "") or name in _MAY_BE_EMPTY
        }
        attempt = partial(self._attempt, method, form, token)
        return await retry(
            # A 429 uses up no attempt, and its wait is the gate's.
            lambda: retry(
                attempt, when=lambda error: isinstance(error, _RateLimited), pauses=(0,), forever=True
            ),
            when=lambda error: isinstance(error, PlatformError) and not isinstance(error, Refused),
            pauses=[pause / self.settings.speed for pause in _PAUSES if METHODS[method].repeatable],
        )

    async def _attempt(self, method: str, form: Json, token: str) -> tuple[Json, Mapping[str, str]]:
        gates = self._gates_for(method, form.get("channel", ""))
        for gate in gates:
            await gate.enter()
        try:
            reply = await self.client.api_call(
                method, data=form, headers={"Authorization": f"Bearer {token}"}
            )
        except SlackApiError as error:
            if getattr(error.response, "status_code", 0) == 429:
                gates[0].hold(float(error.response.headers.get("Retry-After", 1)))
                raise _RateLimited from None
            cause = self._cause(method, error)
        except (aiohttp.ClientError, TimeoutError) as error:
            cause = str(error) or type(error).__name__
        else:
            if isinstance(reply.data, dict) and reply.data.get("ok"):
                return reply.data, reply.headers
            cause = "the reply was not Slack's"
        raise PlatformError(f"Slack did not answer {method} ({cause}).")

    def _gates_for(self, method: str, channel: str) -> list[Gate]:
        """The call's rate limiters. The channel's is first, so a busy one does not hold up the others."""
        per_minute = METHODS[method].per_minute
        limits = {(method, channel): (1.0, 3)} if method == "chat.postMessage" else {}
        limits[method, ""] = (per_minute / 60, per_minute // 5)
        for key, (per_second, burst) in limits.items():
            if key not in self._gates:
                self._gates[key] = Gate(per_second * self.settings.speed, burst)
        return [self._gates[key] for key in limits]

    def _cause(self, method: str, error: SlackApiError) -> str:
        """Name a temporary fault, or raise `Refused`."""
        body = getattr(error.response, "data", None)
        if not isinstance(body, dict) or "error" not in body:
            return f"HTTP {getattr(error.response, 'status_code', 'error')}"
        code = str(body["error"])
        if code in _TEMPORARY or error.response.status_code >= 500:
            return code
        raise self.refusal(method, body) from None
