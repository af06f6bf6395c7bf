"""What is in the fake workspace."""

import html
import itertools
import time
from dataclasses import dataclass, field
from typing import Literal

from panelist.testing.slack import blockkit
from panelist.testing.slack.blockkit import Json

TEAM = "T0HOME"
SIBLING = "T0SIBLING"
"""Another workspace of the same Grid organisation."""
BOT_USER = "U0PANELIST"
BOT = "B0PANELIST"
APP = "A0PANELIST"
BOT_TOKEN = "xoxb-fake"
APP_TOKEN = "xapp-fake"
SIGNING_SECRET = "fake-signing-secret"

Kind = Literal["channel", "group", "im", "mpim"]


@dataclass(eq=False)
class Drawn:
    blocks: list[Json]

    @property
    def buttons(self) -> dict[str, Json]:
        """By label. Of several with one label, the last."""
        return dict(self.all_buttons)

    @property
    def all_buttons(self) -> list[tuple[str, Json]]:
        """Each with its label, in order."""
        return [
            (node["text"]["text"], node) for node in blockkit.walk(self.blocks) if node["type"] == "button"
        ]


@dataclass(eq=False)
class Message(Drawn):
    channel: "Channel" = field(repr=False)
    ts: str
    user: str
    speaker: str
    """The name that it appears under."""
    raw: str = ""
    """Its `text` field: a person's words, or the fallback for a bot's blocks."""
    thread: str = ""
    extra: Json = field(default_factory=dict)
    reactions: list[str] = field(default_factory=list)
    at: float = field(default_factory=time.monotonic)
    """When it was stored, on the monotonic clock."""
    ephemeral: bool = False

    @property
    def text(self) -> str:
        """What a person reads."""
        return blockkit.read(self.blocks) if self.blocks else self.raw

    @property
    def replies(self) -> list["Message"]:
        return self.channel.threads.get(self.ts, [])

    @property
    def key(self) -> str:
        """The key in its metadata, which no two messages should share."""
        return str(self.extra.get("metadata", {}).get("event_payload", {}).get("key", ""))

    def to_json(self, *, metadata: bool = False) -> Json:
        data: Json = {"type": "message", "ts": self.ts, "text": self.raw, **self.extra}
        if "username" not in data:
            data["user"] = self.user
        if self.blocks:
            data["blocks"] = self.blocks
        if self.thread or self.replies:
            data["thread_ts"] = self.thread or self.ts
        if not metadata:
            data.pop("metadata", None)
        return data


@dataclass(eq=False)
class Channel:
    id: str
    name: str
    kind: Kind
    members: set[str]
    archived: bool = False
    messages: list[Message] = field(default_factory=list, repr=False)
    """Those outside threads. Each has its `replies`."""
    threads: dict[str, list[Message]] = field(default_factory=dict, repr=False)
    by_ts: dict[str, Message] = field(default_factory=dict, repr=False)
    statuses: dict[str, str] = field(default_factory=dict)
    """By thread, the app's working status."""

    @property
    def text(self) -> str:
        """All that any member can read here."""
        return "\n".join(f"{message.text}\n{message.raw}" for message in self.by_ts.values())

    def add(self, message: Message) -> Message:
        # Slack puts a reply to a deleted message in the channel itself.
        if message.thread not in self.by_ts:
            message.thread = ""
        (self.threads.setdefault(message.thread, []) if message.thread else self.messages).append(message)
        self.by_ts[message.ts] = message
        if message.user == BOT_USER:
            self.statuses.pop(message.thread, None)
        return message

    def remove(self, message: Message) -> None:
        (self.threads[message.thread] if message.thread else self.messages).remove(message)
        del self.by_ts[message.ts]


@dataclass(eq=False)
class View(Drawn):
    """A modal, or the App Home."""

    id: str
    data: Json = field(repr=False)
    errors: dict[str, str] = field(default_factory=dict)
    """By the field's label."""
    typed: Json = field(default_factory=dict)
    """What the person has entered, by the field's label."""

    @property
    def title(self) -> str:
        return str(self.data["title"]["text"])

    @property
    def text(self) -> str:
        return blockkit.read(self.blocks)

    @property
    def fields(self) -> dict[str, Json]:
        """The input blocks, by label."""
        return {block["label"]["text"]: block for block in self.blocks if block["type"] == "input"}


@dataclass(eq=False)
class User:
    id: str
    name: str
    team: str = TEAM
    admin: bool = False
    groups: tuple[str, ...] = ()
    whispers: list[Message] = field(default_factory=list)
    modals: list[View] = field(default_factory=list)
    home: View | None = None
    bot: bool = False


@dataclass(eq=False)
class Stored:
    """An uploaded file."""

    info: Json
    data: bytes
    completed: bool = False
    processed: bool = False
    """Slack processes an upload in the background, and no block can show it until then."""
    markdown: str | None = None
    """Set for a canvas."""


@dataclass
class Reply:
    """What a trigger id or a response_url is good for."""

    user: User
    channel: Channel | None
    issued: float = field(default_factory=time.monotonic)
    uses: int = 0


class Workspace:
    def __init__(self, manifest: Json) -> None:
        self.manifest = manifest
        self.scopes: set[str] = set(manifest["oauth_config"]["scopes"]["bot"])
        self.url = ""
        self.users = {BOT_USER: User(BOT_USER, "panelist", bot=True)}
        self.enterprise = ""
        """The id of the Grid organisation, if the workspace is in one. The app is then installed for all of it."""
        self.refusals: dict[str, str] = {}
        """By method, the error that every call of it gets, as from an admin's policy."""
        self.channels: dict[str, Channel] = {}
        self.files: dict[str, Stored] = {}
        self.triggers: dict[str, Reply] = {}
        self.response_urls: dict[str, Reply] = {}
        self.tickets: set[str] = set()
        self.violations: list[str] = []
        self.pings: list[str] = []
        self._serial = itertools.count(1)
        self._microsecond = 0

    def new_id(self, prefix: str) -> str:
        return f"{prefix}{next(self._serial):08d}"

    def new_ts(self) -> str:
        self._microsecond = max(self._microsecond + 1, time.time_ns() // 1000)
        return "{}.{:06d}".format(*divmod(self._microsecond, 10**6))

    def new_channel(self, name: str, kind: Kind, members: set[str]) -> Channel:
        channel = Channel(self.new_id("D" if kind == "im" else "C"), name, kind, members)
        self.channels[channel.id] = channel
        return channel

    def direct(self, user: str) -> Channel:
        pair = {user, BOT_USER}
        known = (c for c in self.channels.values() if c.kind == "im" and c.members == pair)
        return next(known, None) or self.new_channel("", "im", pair)

    def new_file(self, name: str, data: bytes) -> Stored:
        file = self.new_id("F")
        url = f"{self.url}/files/{file}"
        info = {"id": file, "name": name, "size": len(data), "url_private": url, "url_private_download": url}
        self.files[file] = Stored(info, data)
        return self.files[file]

    def new_canvas(self, title: str, markdown: str) -> Stored:
        """It downloads as HTML. Only `canvases.getContent` gives its Markdown."""
        file = self.new_file(title.replace(" ", "_"), f"<div>{html.escape(markdown)}</div>".encode())
        file.info |= {
            "title": title,
            "filetype": "quip",
            "mimetype": "application/vnd.slack-docs",
            "mode": "quip",
        }
        file.markdown = markdown
        return file

    def pictures(self, message: Message) -> list[bytes]:
        """What a message's image blocks show."""
        ids = [block["slack_file"]["id"] for block in message.blocks if block["type"] == "image"]
        return [self.files[file].data for file in ids if file in self.files]

    def new_view(self, data: Json) -> View:
        blockkit.check_view(data)
        self.pings += blockkit.pings("", data["blocks"])
        return View(data["blocks"], self.new_id("V"), data)

    def redraw(self, view: View, data: Json) -> None:
        fresh = self.new_view(data)
        view.blocks, view.data, view.errors = fresh.blocks, data, {}
        view.typed = {label: typed for label, typed in view.typed.items() if label in view.fields}
