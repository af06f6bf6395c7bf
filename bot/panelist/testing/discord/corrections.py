"""Where simcord differs from Discord's documentation, and nothing else.

Each route here either refuses what Discord refuses and then leaves the rest to simcord, or stands in for a
route of simcord's that would fail a correct bot.
"""

import base64
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from simcord._clock import Clock
from simcord.backend import Backend, errors, serializers
from simcord.backend.errors import BackendError
from simcord.backend.models import Channel
from simcord.http._helpers import bot_message, message_edit_changes, message_response
from simcord.http.router import RequestContext, dispatch

_MESSAGE_CONTENT_FLAG = 1 << 19
_Route = Callable[..., Any]


class WallClock(Clock):
    """simcord's clock stands still, which would hide the three seconds that an interaction allows."""

    def now(self) -> datetime:
        return datetime.now(UTC) + timedelta(seconds=self.elapsed)


def _require(holds: object, rule: str) -> None:
    if not holds:
        raise errors.invalid_form_body(rule)


class Corrected:
    def __init__(self, backend: Backend, owner: int) -> None:
        self.backend = backend
        self.owner = owner
        self.team: dict[int, bool] = {}
        """The application's team, and whether each member has accepted."""
        self.content_intent = True
        self.blocked_words: set[str] = set()
        """What AutoMod refuses."""
        self.dropped_characters = ""
        """What is taken out of a webhook's post. Discord reserves the right to drop any."""
        self.closed_dms: set[int] = set()
        """The people who take no DMs from the bot."""
        self.emoji_images: dict[str, bytes] = {}
        self._nonces: dict[str, Any] = {}
        self._routes: dict[str, _Route] = {
            r"GET /oauth2/applications/@me": self._application,
            r"PUT /applications/\d+/commands": self._register,
            r"POST /applications/\d+/emojis": self._add_emoji,
            r"PATCH /channels/(\d+)": self._edit_channel,
            r"GET /channels/(\d+)/messages": self._history,
            r"POST /channels/(\d+)/messages": self._send,
            r"(?:PATCH|PUT|DELETE) /channels/(\d+)/messages/.+": self._change_message,
            r"POST /channels/(\d+)/messages/(\d+)/threads": self._start_thread,
            r"PUT /channels/(\d+)/thread-members/(\d+)": self._add_to_thread,
            r"POST /interactions/\d+/[^/]+/callback": self._respond,
            r"POST /channels/(\d+)/webhooks": self._add_webhook,
            r"POST /webhooks/(\d+)/simcord_webhook_\d+": self._execute,
            r"(?:PATCH|DELETE) /webhooks/(\d+)/simcord_webhook_\d+/messages/(\d+)": self._change_own,
        }

    def handle(self, call: RequestContext) -> Any:
        _require(len(call.files) <= 10, "at most 10 files")
        if any(file.fp.getbuffer().nbytes > 10 * 2**20 for file in call.files):
            raise BackendError(413, 40005, "Request entity too large")
        answer = self._route(call)
        if call.method != "GET" or not (found := re.fullmatch(r"/channels/(\d+)/messages(/\d+)?", call.path)):
            return answer
        return self.as_read(answer) if found[2] else [self.as_read(message) for message in answer]

    def as_read(self, message: Any) -> Any:
        """Without the content intent, a message is empty unless it is a DM, the bot's own, or mentions the bot.

        A reply to the bot mentions it, as Discord's client has it by default. Whether the posts of the bot's
        webhook stay readable is not documented, so here they do not.
        """
        if self.content_intent or self.backend.get_channel(int(message["channel_id"])).guild_id is None:
            return message
        people = [message["author"], *message.get("mentions", ())]
        if target := message.get("referenced_message"):
            people.append(target["author"])
            message = {**message, "referenced_message": self.as_read(target)}
        if any(person["id"] == str(self.backend.bot_user.id) for person in people):
            return message
        kept = {key: value for key, value in message.items() if key not in ("poll", "message_snapshots")}
        return kept | {"content": "", "embeds": [], "attachments": [], "components": []}

    def _route(self, call: RequestContext) -> Any:
        for pattern, route in self._routes.items():
            if found := re.fullmatch(pattern, f"{call.method} {call.path}"):
                return route(call, *map(int, found.groups()))
        return self._simcord(call)

    def _simcord(self, call: RequestContext) -> Any:
        try:
            return dispatch(
                self.backend, call.method, call.path, json=call.json, params=call.params, files=call.files
            )
        finally:
            # Its logs would grow without end in a soak test.
            self.backend.http_requests.clear()
            self.backend.transcript.clear()

    def _application(self, call: RequestContext) -> Any:
        def user(person: int) -> Any:
            return serializers.user_payload(self.backend.users[person])

        members = [
            {"user": user(person), "membership_state": 2 if accepted else 1, "role": "developer"}
            for person, accepted in self.team.items()
        ]
        team = {"id": "1", "name": "Team", "icon": None, "owner_user_id": str(self.owner), "members": members}
        return self._simcord(call) | {
            "owner": user(self.owner),
            "team": team if members else None,
            "flags": _MESSAGE_CONTENT_FLAG if self.content_intent else 0,
        }

    def _register(self, call: RequestContext) -> Any:
        commands = call.json or []
        _require(len(commands) <= 100, "at most 100 commands")
        names = [(command.get("type", 1), command["name"]) for command in commands]
        _require(len(set(names)) == len(names), "two commands of one type share a name")
        _require(sum(kind == 3 for kind, _ in names) <= 15, "at most 15 message menus")
        for command in commands:
            _require(sum(map(len, _checked_texts(command))) <= 8000, "a command has at most 8000 characters")
        return self._simcord(call)

    def _add_emoji(self, call: RequestContext) -> Any:
        name, image = call.body()["name"], base64.b64decode(call.body()["image"].partition(",")[2])
        _require(re.fullmatch(r"\w{2,32}", name, re.ASCII), "an emoji's name is 2 to 32 letters or digits")
        _require(len(image) <= 256 * 1024, "an emoji is at most 256 KiB")
        if any(emoji.name == name for emoji in self.backend.application_emojis.values()):
            raise BackendError(400, 50035, "An emoji with this name already exists")
        emoji = self._simcord(call)
        self.emoji_images[emoji["id"]] = image
        return emoji

    def _edit_channel(self, call: RequestContext, channel_id: int) -> Any:
        thread = call.require_channel_permissions(channel_id)
        state = thread.thread_metadata
        # Discord's guide to threads: whoever created one may rename it, without Manage Threads.
        if set(call.body()) == {"name"} and state and thread.owner_id == self.backend.bot_user.id:
            if state.archived or state.locked:
                raise BackendError(400, 50083, "Thread is archived")
            _require(0 < len(call.body()["name"]) <= 100, "name is 1 to 100 characters")
            return serializers.channel_payload(
                self.backend, self.backend.edit_channel(channel_id, call.body())
            )
        if call.body() != {"archived": False}:
            return self._simcord(call)
        thread = call.require_channel_permissions(channel_id, "send_messages")
        self.reopen(thread)
        return serializers.channel_payload(self.backend, thread)

    def _history(self, call: RequestContext, channel_id: int) -> Any:
        """`after` gives the page next to that message, not the newest one; and REST names no member."""
        limit = int(call.params.get("limit", 50))
        _require(1 <= limit <= 100, "limit is 1 to 100")
        channel = call.require_channel_permissions(channel_id)
        try:
            call.require_channel_permissions(channel.id, "read_message_history")
        except BackendError:
            return []  # Discord gives no error for this one.
        if "after" not in call.params:
            return self._simcord(call)
        call.params["limit"] = len(self.backend.messages.get(channel_id, ()))
        return self._simcord(call)[-limit:]

    def _send(self, call: RequestContext, channel_id: int) -> Any:
        body = call.body()
        nonce = str(body.get("nonce", ""))
        _require(len(nonce) <= 25, "a nonce is at most 25 characters")
        if body.get("enforce_nonce") and nonce in self._nonces:
            return self._nonces[nonce]
        channel = call.require_channel_permissions(channel_id)
        if channel.guild_id is None and self.closed_dms & set(channel.recipient_ids):
            raise BackendError(403, 50007, "Cannot send messages to this user")
        for part, permission in ((body.get("embeds"), "embed_links"), (call.files, "attach_files")):
            if part:
                call.require_channel_permissions(channel_id, permission)
        self._moderate(body.get("content"), 200000)
        self.reopen(channel)
        self._nonces[nonce] = self._simcord(call)
        return self._nonces[nonce]

    def _change_message(self, call: RequestContext, channel_id: int) -> Any:
        self._check_editable(call, channel_id)
        return self._simcord(call)

    def _check_editable(self, call: RequestContext, channel_id: int) -> None:
        state = self.backend.get_channel(channel_id).thread_metadata
        if state and state.archived and call.method != "DELETE":
            raise BackendError(400, 50083, "Thread is archived")
        if state and state.locked and call.method == "PATCH":
            raise BackendError(403, 160005, "Thread is locked")
        if call.method == "PATCH":
            self._moderate(call.body().get("content"), 200000)

    def _start_thread(self, call: RequestContext, channel_id: int, message_id: int) -> Any:
        _require(1 <= len(call.body()["name"].strip()) <= 100, "a thread's name is 1 to 100 characters")
        if self.backend.get_channel(channel_id).type not in (0, 5):
            raise errors.cannot_execute_on_channel_type()
        if message_id in self.backend.channels:
            raise BackendError(400, 160004, "A thread has already been created for this message")
        self._moderate(call.body()["name"], 200001)
        return self._simcord(call)

    def _add_to_thread(self, call: RequestContext, channel_id: int, user_id: int) -> Any:
        thread = self.backend.get_thread(channel_id)
        if thread.thread_metadata and thread.thread_metadata.archived:
            raise BackendError(400, 50083, "Thread is archived")
        if user_id not in self.backend.guilds[thread.guild_id or 0].members:
            raise errors.unknown_member()
        return self._simcord(call)

    def _respond(self, call: RequestContext) -> Any:
        """Discord documents this total for a message's text displays. The worse guess is that modals share it."""
        rows = (call.body().get("data") or {}).get("components") or ()
        _require(sum(len(row.get("content", "")) for row in rows) <= 4000, "text displays hold 4000 in all")
        return self._simcord(call)

    def _add_webhook(self, call: RequestContext, channel_id: int) -> Any:
        channel = call.require_channel_permissions(channel_id, "manage_webhooks")
        if channel.is_thread or channel.guild_id is None:
            raise errors.cannot_execute_on_channel_type()
        _check_username(call.body()["name"])
        if sum(hook.channel_id == channel_id for hook in self.backend.webhooks.values()) >= 15:
            raise BackendError(400, 30007, "Maximum number of webhooks reached (15)")
        return self._simcord(call)

    def _execute(self, call: RequestContext, webhook_id: int) -> Any:
        hook, body = self.backend.get_webhook(webhook_id), call.body()
        channel = self.backend.get_channel(int(call.params.get("thread_id", hook.channel_id)))
        if channel.permission_channel_id() != hook.channel_id:
            raise errors.unknown_channel()
        if channel.type == 15:
            raise BackendError(400, 220001, "Webhooks posted to forum channels must have a thread_id")
        _check_username(body.get("username", hook.name))
        self._moderate(body.get("content"), 200000)
        self.reopen(channel)
        if "content" in body:
            body["content"] = body["content"].translate(dict.fromkeys(map(ord, self.dropped_characters)))
        message = bot_message(call, channel.id, author_id=hook.id, webhook_id=hook.id, webhook_execute=True)
        waiting = call.params.get("wait", "").lower() in ("1", "true")
        return message_response(call, message) if waiting else None

    def _change_own(self, call: RequestContext, webhook_id: int, message_id: int) -> Any:
        channel_id = int(call.params.get("thread_id", self.backend.get_webhook(webhook_id).channel_id))
        message = self.backend.get_message(channel_id, message_id)
        if message.webhook_id != webhook_id:
            raise errors.unknown_message()
        self._check_editable(call, channel_id)
        if call.method == "DELETE":
            self.backend.delete_message(channel_id, message_id)
            return None
        changes = message_edit_changes(call, message)
        return message_response(call, self.backend.edit_message(channel_id, message_id, changes))

    def _moderate(self, text: str | None, code: int) -> None:
        if any(word in (text or "") for word in self.blocked_words):
            raise BackendError(400, code, "Blocked by automatic moderation")

    def reopen(self, channel: Channel) -> None:
        """A message reopens an archived thread, unless it is locked."""
        state = channel.thread_metadata
        if state and state.locked:
            raise BackendError(403, 160005, "Thread is locked")
        if state and state.archived:
            self.backend.edit_channel(channel.id, {}, thread_metadata={"archived": False})


def _check_username(name: str) -> None:
    _require(1 <= len(name.strip()) <= 80, "a webhook's name is 1 to 80 characters")
    _require(not re.search("discord|clyde|```|^everyone$|^here$", name.lower()), f"{name!r} is a barred name")


def _checked_texts(node: dict[str, Any], *, top: bool = True) -> Iterator[str]:
    """Every text that counts towards a command's size, once its structure has been checked."""
    name, description = node["name"], node.get("description", "")
    if top and node.get("type", 1) != 1:
        _require(1 <= len(name) <= 32 and not description, "a menu command has a name and no description")
    else:
        _require(re.fullmatch(r"[-\w]{1,32}", name) and name == name.lower(), f"bad command name {name!r}")
        _require(1 <= len(description) <= 100, f"the description of {name} is not 1 to 100 characters")
    options, choices = node.get("options", []), node.get("choices", [])
    required = [bool(option.get("required")) for option in options]
    _require(len(options) <= 25 and len(choices) <= 25, f"{name} has over 25 options or choices")
    _require(len({option["name"] for option in options}) == len(options), f"{name} repeats an option")
    _require(required == sorted(required, reverse=True), f"{name} must list required options first")
    yield name + description
    yield from (f"{choice['name']}{choice['value']}" for choice in choices)
    for option in options:
        yield from _checked_texts(option, top=False)
