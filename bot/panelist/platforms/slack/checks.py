"""`panelist setup slack`, and Slack's part of `panelist doctor`."""

import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass

from panelist.config import Config
from panelist.errors import PanelistError
from panelist.events import Place
from panelist.platforms import Check
from panelist.platforms.slack import layout, manifest, modals, threads
from panelist.platforms.slack.api import Api, Json
from panelist.platforms.slack.settings import EVENTS_PATH, Settings
from panelist.views import Attach, Button, Card, Choice, Form, Post, Speaker, Text

_STEPS = """\
Set up Panelist in Slack

1. Open https://api.slack.com/apps, choose Create New App, then From a manifest, and pick your workspace.
2. Paste the manifest below as JSON, and create the app.
3. Under Install App, install it. Put the Bot User OAuth Token (xoxb-…) in SLACK_BOT_TOKEN.
4. {transport}
5. Run `panelist doctor`, and then `panelist serve`.
6. In a channel, type `/invite @Panelist`, and then `{command}`.

The variables can go in a .env file. {other}

{manifest}"""
_SOCKET = (
    "Under Basic Information, generate an app-level token with the connections:write scope.\n"
    "   Put it (xapp-…) in SLACK_APP_TOKEN."
)
_HTTP = (
    "Put the Signing Secret, from Basic Information, in SLACK_SIGNING_SECRET, and leave SLACK_APP_TOKEN\n"
    "   unset. Have your HTTPS proxy pass {path} on to {host}:{port}. Once the bot is running,\n"
    "   verify the request URL under Event Subscriptions."
)
_TESTER = Speaker("tester", "Test Persona", "🧪")
_SAMPLE = """\
## A test from `panelist doctor`
**Bold**, *italic*, ~~struck~~, `code`, [a link](https://example.com), これは**重要**です

2. A list
   - with another inside

> A quotation

| Table | Cell |
|---|---|
| one | two |

```
code
```"""


def instructions(config: Config) -> str:
    settings = Settings.read(config)
    public = config.environ.get("PANELIST_SLACK_PUBLIC_URL", "").strip()
    if public and not public.startswith("https://"):
        raise PanelistError(f'PANELIST_SLACK_PUBLIC_URL must begin with https://, not "{public}".')
    other = "For HTTP in place of Socket Mode, set\nPANELIST_SLACK_PUBLIC_URL and run this again."
    return _STEPS.format(
        transport=_HTTP.format(path=EVENTS_PATH, host=settings.host, port=settings.port)
        if public
        else _SOCKET,
        command=settings.command,
        other="" if public else other,
        manifest=json.dumps(manifest.manifest(settings.command, public), indent=2),
    )


async def run_checks(settings: Settings, channel: str, live: bool) -> AsyncIterator[Check]:
    if problems := settings.problems():
        for problem in problems:
            yield Check(False, "Slack tokens", problem)
        return
    async with Api(settings) as api:

        async def sign_in() -> str:
            await api.sign_in()
            return f"@{api.me.name} in {api.me.team_name}"

        yield (token := await _check("Slack bot token", sign_in))
        if not token.ok:
            return
        yield await _check("Slack scopes", lambda: _scopes(api))
        yield await _check("Slack transport", lambda: _transport(api))
        channel = channel.rpartition("/archives/")[2].strip("/")
        # One command examines every platform, and Discord's ids and links end in a number.
        if not channel or channel.rpartition("/")[2].isdecimal():
            return
        yield (joined := await _check("Slack channel", lambda: _joined(api, channel)))
        if live and joined.ok:
            async for check in _LiveChecks(api, channel).run():
                yield check


async def _check(what: str, probe: Callable[[], Awaitable[str]]) -> Check:
    try:
        return Check(True, what, await probe())
    except PanelistError as error:
        return Check(False, what, str(error))


async def _scopes(api: Api) -> str:
    if missing := [scope for scope in manifest.scopes(optional=False) if scope not in api.me.scopes]:
        raise PanelistError(
            f"Missing {', '.join(missing)}. Add them under OAuth & Permissions, and install the app again."
        )
    if "canvases:read" not in api.me.scopes:
        return "all that it needs; to read canvases too, add canvases:read and install the app again"
    return "all that the manifest asks for"


async def _transport(api: Api) -> str:
    if not api.settings.app_token:
        return f"HTTP on {api.settings.host}:{api.settings.port}; only a request from Slack tests the secret"
    await api.socket_url()
    return "Socket Mode"


async def _joined(api: Api, channel: str) -> str:
    if not (channel.isalnum() and channel.isupper()):
        raise PanelistError(f'Give the channel\'s link, or its id, such as C0123456789, not "{channel}".')
    info = (await api.call("conversations.info", channel=channel))["channel"]
    if not info.get("is_member", True):
        raise PanelistError(f"The bot is not in #{info['name']}. Type `/invite @{api.me.name}` there.")
    return f"the bot is in #{info.get('name', channel)}"


@dataclass
class _LiveChecks:
    """Asks Slack itself what no fake can answer. It leaves one short thread in the channel."""

    api: Api
    channel: str
    thread: str = ""

    async def run(self) -> AsyncIterator[Check]:
        yield await _check("Slack accepts our blocks", self._blocks)
        yield await _check("Slack takes a card, and an edit of it", self._card)
        if not self.thread:
            return
        yield await _check("A persona posts under its own name, and can be found again", self._persona)
        yield await _check("Mentions in our posts stay text", self._our_mentions)
        # Panelist depends on neither of these, so whatever Slack does is only reported.
        for what, probe in (("Mentions in Markdown blocks", self._markdown), ("Streams", self._stream)):
            yield Check(True, f"{what} (not used)", (await _check(what, probe)).detail)

    async def _blocks(self) -> str:
        options = (("a", "One"), ("b", "Two"))
        fields = (Text("t", "Text", "x"), Choice("c", "One", options), Choice("m", "Many", options, most=2))
        form = Form("Test", "help", "", (*fields, Attach("f", "File")))
        view = modals.form(form, modals.Origin(self.channel), ask_channel=True)
        await self.api.call("blocks.validate", view=view)
        for message in (layout.card(_card("running")), *layout.post(Post("test", _SAMPLE))):
            await self.api.call("blocks.validate", blocks=message["blocks"])
        return "a form, a card and a post"

    async def _card(self) -> str:
        self.thread = await threads.post(self.api, self._place, layout.card(_card("running")))
        await self.api.call(
            "chat.update", channel=self.channel, ts=self.thread, **layout.card(_card("finished"))
        )
        return ""

    async def _persona(self) -> str:
        seen = await self._round_trip(*layout.post(Post("test", _SAMPLE, _TESTER)))
        if seen.get("username") != _TESTER.name:
            raise PanelistError("The name was ignored. The app needs the chat:write.customize scope.")
        if layout.key_of(seen) != "test/0":
            raise PanelistError("Its key did not come back, so a post may be doubled after a crash.")
        return (
            "metadata comes back" if "metadata" in seen else "metadata does not come back, but block ids do"
        )

    async def _our_mentions(self) -> str:
        seen = await self._round_trip(*layout.post(Post("mention", f"Only text: <@{self.api.me.user}>")))
        if _mentions(seen["blocks"]):
            raise PanelistError("Slack made a mention of it, so a model could ping people.")
        return ""

    async def _markdown(self) -> str:
        # The bot mentions itself, which troubles nobody.
        block = {"type": "markdown", "text": f"A Markdown block: <@{self.api.me.user}>"}
        seen = await self._round_trip({"text": "A Markdown block", "blocks": [block]})
        return "they become real mentions" if _mentions(seen["blocks"]) else "they come back as text"

    async def _stream(self) -> str:
        members = [
            user async for user in self.api.pages("conversations.members", "members", channel=self.channel)
        ]
        reader = next((user for user in members if user != self.api.me.user), self.api.me.user)
        stream = await self.api.call(
            "chat.startStream",
            channel=self.channel,
            thread_ts=self.thread,
            markdown_text="A streamed message.",
            username=_TESTER.name,
            recipient_user_id=reader,
            recipient_team_id=self.api.me.team,
        )
        await self.api.call("chat.stopStream", channel=self.channel, ts=stream["ts"])
        kept = (await self._read(stream["ts"])).get("username") == _TESTER.name
        return f"a persona's name {'survives' if kept else 'is lost at'} the end of a stream"

    @property
    def _place(self) -> Place:
        return Place("slack", self.api.me.team, self.channel, self.thread)

    async def _round_trip(self, message: Json) -> Json:
        return await self._read(await threads.post(self.api, self._place, message))

    async def _read(self, ts: str) -> Json:
        for message in await threads.read(self.api, self._place, 0):
            if message["ts"] == ts:
                return message
        raise PanelistError("The message is not in the thread.")


def _card(status: str) -> Card:
    buttons = (Button("Help", "help"),)
    topic = "A test from `panelist doctor`. You can delete it."
    return Card("test", "Test", topic, "", (_TESTER,), status, "", "Testing", time.time(), "", buttons)


def _mentions(elements: list[Json]) -> bool:
    return any(element["type"] == "user" or _mentions(element.get("elements", [])) for element in elements)
