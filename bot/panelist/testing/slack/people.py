"""Act in the fake workspace as a person would, by what is on the screen."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from panelist.testing.slack import blockkit
from panelist.testing.slack.blockkit import Json
from panelist.testing.slack.transport import Envelope
from panelist.testing.slack.workspace import (
    APP,
    BOT_USER,
    TEAM,
    Channel,
    Message,
    Reply,
    User,
    View,
    Workspace,
)

T = TypeVar("T")


class _Slack(Protocol):
    """What a person needs of `FakeSlack`."""

    workspace: Workspace

    async def until(self, found: Callable[[], T | None]) -> T: ...

    async def deliver(self, kind: Envelope, payload: Json) -> Json: ...

    async def emit(self, event: Json, channel: Channel | None = None) -> None: ...


class Member:
    """Each action returns once the bot has acknowledged it. Use `FakeSlack.until` to wait for what follows.

    While the bot is down a message is still stored, and anything interactive raises `Unanswered`.
    """

    def __init__(self, slack: _Slack, user: User) -> None:
        self.id = user.id
        self.whispers = user.whispers
        """The messages that only this person can see."""
        self._slack = slack
        self._space = slack.workspace
        self._user = user

    @property
    def direct(self) -> Channel:
        """This person's conversation with the bot."""
        return self._space.direct(self.id)

    @property
    def modal(self) -> View | None:
        return self._user.modals[-1] if self._user.modals else None

    @property
    def downloads(self) -> dict[str, bytes]:
        """The files that the bot has sent this person, by name."""
        files = [f for m in self.direct.messages if m.user == BOT_USER for f in m.extra.get("files", ())]
        return {file["name"]: self._space.files[file["id"]].data for file in files}

    async def say(
        self, where: Channel | Message, text: str, files: Mapping[str, bytes] | None = None
    ) -> Message:
        """Post in a channel, or in a message's thread. `text` is mrkdwn, and "@Panelist" mentions the bot."""
        return await self.post(where, text, files=self._upload(files or {}))

    async def speak(self, where: Channel | Message, audio: bytes) -> Message:
        """Send a recorded clip, which has no text, and which Slack labels as a video."""
        [clip] = self._upload({"audio_message.webm": audio})
        clip |= {"subtype": "slack_audio", "mimetype": "video/webm", "filetype": "webm"}
        return await self.post(where, "", files=[clip])

    async def forward(self, where: Channel | Message, message: Message, comment: str = "") -> Message:
        """The message goes in an attachment, and `text` is only the comment."""
        share = {"is_share": True, "is_msg_unfurl": True, "ts": message.ts, "channel_id": message.channel.id}
        about: Json = {"author_id": message.user, "author_name": message.speaker, "text": message.raw}
        about |= {
            "fallback": f"[today] {message.speaker}: {message.raw}",
            "files": message.extra.get("files", []),
        }
        if message.blocks:
            about["message_blocks"] = [{"ts": message.ts, "message": {"blocks": message.blocks}}]
        return await self.post(where, comment, attachments=[share | about])

    async def post(
        self, where: Channel | Message, text: str, blocks: Sequence[Json] = (), **fields: Any
    ) -> Message:
        """`say`, with any of a message's fields, such as `attachments`. A `bot_id` sends it through an app."""
        channel, thread = (
            (where, "") if isinstance(where, Channel) else (where.channel, where.thread or where.ts)
        )
        text = text.replace("@Panelist", f"<@{BOT_USER}>")
        extra = {key: value for key, value in fields.items() if value}
        if "files" in extra:
            extra["subtype"] = "file_share"
        if self._user.bot:
            extra |= {"bot_id": f"B{self.id}", "bot_profile": {"name": self._user.name}}
        message = Message(
            list(blocks), channel, self._space.new_ts(), self.id, self._user.name, text, thread, extra
        )
        event = channel.add(message).to_json() | {"channel": channel.id}
        events = [event | {"channel_type": channel.kind}]
        if f"<@{BOT_USER}>" in text and channel.kind != "im":
            # Slack promises no order for the two.
            events.insert(len(channel.by_ts) % 2, event | {"type": "app_mention"})
        for event in events:
            await self._slack.emit(event, channel)
        return message

    async def edit(self, message: Message, text: str) -> None:
        before = message.to_json()
        message.raw, message.blocks = text, []
        message.extra["edited"] = {"user": self.id, "ts": self._space.new_ts()}
        await self._changed(message, before, subtype="message_changed", message=message.to_json())

    async def delete(self, message: Message) -> None:
        before = message.to_json()
        if message.replies:
            message.blocks, message.raw, message.user = [], "This message was deleted.", "USLACKBOT"
            message.extra = {"subtype": "tombstone"}
            await self._changed(message, before, subtype="message_changed", message=message.to_json())
        else:
            message.channel.remove(message)
            await self._changed(message, before, subtype="message_deleted", deleted_ts=message.ts)

    async def leave(self, channel: Channel) -> None:
        channel.members.remove(self.id)
        await self._slack.emit(
            {"type": "member_left_channel", "user": self.id, "channel": channel.id}, channel
        )

    async def invite_bot(self, channel: Channel) -> None:
        channel.members.add(BOT_USER)
        event = {"type": "member_joined_channel", "user": BOT_USER, "channel": channel.id, "team": TEAM}
        await self._slack.emit(event | {"channel_type": "C", "inviter": self.id}, channel)

    async def archive(self, channel: Channel) -> None:
        channel.archived = True
        await self._slack.emit({"type": f"{channel.kind}_archive", "channel": channel.id, "user": self.id})

    async def slash(self, channel: Channel, text: str = "") -> None:
        """Type the app's command, followed by `text`."""
        (command,) = self._space.manifest["features"]["slash_commands"]
        payload = {"command": command["command"], "text": text, "api_app_id": APP, "team_id": TEAM}
        payload |= {"channel_id": channel.id, "user_id": self.id, **self._ways_to_reply(channel)}
        await self._slack.deliver("slash_commands", payload)

    async def shortcut(self, message: Message) -> None:
        """Choose the app's entry in a message's menu."""
        (shortcut,) = self._space.manifest["features"]["shortcuts"]
        about = {
            "callback_id": shortcut["callback_id"],
            "message": message.to_json(),
            "message_ts": message.ts,
        }
        await self._interact("message_action", message.channel, about)

    async def open_home(self) -> View:
        self._user.home = None
        event = {"type": "app_home_opened", "user": self.id, "channel": self.direct.id, "tab": "home"}
        await self._slack.emit(event)
        return await self._slack.until(lambda: self._user.home)

    async def press(self, on: Message | View, label: str, nth: int | None = None) -> None:
        """`nth` picks among buttons with the same label, from 0."""
        button = on.buttons[label] if nth is None else [b for text, b in on.all_buttons if text == label][nth]
        about: Json = {"actions": [button | {"action_ts": self._space.new_ts()}]}
        if isinstance(on, View):
            about |= {"container": {"type": "view", "view_id": on.id}, "view": on.data | {"id": on.id}}
            await self._interact("block_actions", None, about)
            return
        about["container"] = {"type": "message", "message_ts": on.ts, "is_ephemeral": on.ephemeral}
        if not on.ephemeral:
            about["message"] = on.to_json()
        await self._interact("block_actions", on.channel, about)

    async def form(self) -> View:
        """Wait until a form is on the screen."""
        return await self._slack.until(lambda: self.modal if self.modal and self.modal.fields else None)

    async def submit(self, entered: Mapping[str, Any] | None = None) -> None:
        """Fill in the form and send it. Fields go by their label or block id, and keep what they held.

        Give text for a text field, a label or value (or a list of them) for a menu, a `Channel` for a
        channel picker, a list of channels or of people for a picker of several, and bytes by name for files.
        """
        view = await self.form()
        labels = {block["block_id"]: label for label, block in view.fields.items()}
        view.typed |= {labels.get(name, name): value for name, value in (entered or {}).items()}
        if unknown := set(view.typed) - set(view.fields):
            raise LookupError(f"the form has {list(view.fields)}, not {unknown}")
        values = {}
        for label, block in view.fields.items():
            element = block["element"]
            key, value = self._state(element, view.typed.get(label))
            if not value and not block.get("optional"):
                raise ValueError(f"Slack would not send the form: {label} is required")
            values[block["block_id"]] = {element["action_id"]: {"type": element["type"], key: value}}
        about = {"view": view.data | {"id": view.id, "state": {"values": values}}}
        answer = await self._interact("view_submission", None, about)
        try:
            self._submitted(view, answer, labels)
        except (blockkit.Invalid, KeyError) as problem:
            self._space.violations.append(f"the answer to a form: {problem!r}")

    def close(self) -> None:
        """Press the modal's Close or Back."""
        if self._user.modals.pop().data.get("clear_on_close"):
            self._user.modals.clear()

    def _submitted(self, view: View, answer: Json, labels: Mapping[str, str]) -> None:
        view.errors = {}
        match answer.get("response_action"):
            case "errors":
                view.errors = {labels[block]: error for block, error in answer["errors"].items()}
            case "update":
                self._space.redraw(view, answer["view"])
            case "push":
                if len(self._user.modals) == 3:
                    raise blockkit.Invalid("push_limit_reached")
                self._user.modals.append(self._space.new_view(answer["view"]))
            case "clear":
                self._user.modals.clear()
            case _:
                self._user.modals.remove(view)

    def _state(self, element: Json, typed: Any) -> tuple[str, Any]:
        match element["type"]:
            case "plain_text_input":
                text = element.get("initial_value") if typed is None else typed
                if blockkit.length(text or "") > element.get("max_length", 3_000):
                    raise ValueError("Slack would not let so much be typed")
                return "value", text or None
            case "static_select":
                return "selected_option", _option(element, typed) if typed else element.get("initial_option")
            case "multi_static_select":
                if typed is None:
                    return "selected_options", element.get("initial_options", [])
                names = [typed] if isinstance(typed, str) else typed
                if len(names) > element.get("max_selected_items", 100):
                    raise ValueError("Slack would not let so many be chosen")
                return "selected_options", [_option(element, name) for name in names]
            case "multi_conversations_select" | "multi_users_select":
                kind = element["type"].split("_")[1]
                ids = element.get(f"initial_{kind}", []) if typed is None else [one.id for one in typed]
                if len(ids) > element.get("max_selected_items", 100):
                    raise ValueError("Slack would not let so many be chosen")
                return f"selected_{kind}", ids
            case "conversations_select":
                return "selected_conversation", typed.id if typed else element.get("initial_conversation")
            case _:
                return "files", self._upload(typed or {})

    def _upload(self, files: Mapping[str, bytes]) -> list[Json]:
        return [self._space.new_file(name, data).info for name, data in files.items()]

    async def _changed(self, target: Message, before: Json, **event: Any) -> None:
        channel = target.channel
        event |= {"type": "message", "channel": channel.id, "channel_type": channel.kind, "hidden": True}
        await self._slack.emit(event | {"ts": self._space.new_ts(), "previous_message": before}, channel)

    async def _interact(self, kind: str, channel: Channel | None, about: Json) -> Json:
        payload = {"type": kind, "api_app_id": APP, "team": {"id": TEAM}, **about}
        payload |= {"user": {"id": self.id, "team_id": self._user.team}, **self._ways_to_reply(channel)}
        if channel:
            payload["channel"] = {"id": channel.id, "name": channel.name}
        return await self._slack.deliver("interactive", payload)

    def _ways_to_reply(self, channel: Channel | None) -> Json:
        trigger = self._space.new_id("trigger")
        self._space.triggers[trigger] = Reply(self._user, channel)
        if channel is None:
            return {"trigger_id": trigger}
        self._space.response_urls[trigger] = Reply(self._user, channel)
        return {"trigger_id": trigger, "response_url": f"{self._space.url}/respond/{trigger}"}


def _option(select: Json, name: str) -> Json:
    options: list[Json] = select["options"]
    exact = [option for option in options if name in (option["value"], option["text"]["text"])]
    if not (found := exact or [option for option in options if name in option["text"]["text"]]):
        raise LookupError(f"{name!r} is not among {[option['text']['text'] for option in options]}")
    return found[0]
