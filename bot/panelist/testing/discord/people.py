"""What a person can do and see. simcord's actors refuse whatever Discord's own client would."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import discord
import simcord
from simcord._modal import _modal_control_map, _submit_modal
from simcord.actors import MemberActor, _autocomplete_result, _component_click, _slash
from simcord.backend import Backend
from simcord.backend.models import Message, Poll, PollAnswer
from simcord.builders import ChannelHandle, GuildHandle, RoleHandle, UserHandle
from simcord.components import walk_components
from simcord.enums import MessageType
from simcord.results import InteractionResult, ResponseMessage

from panelist.testing.discord.corrections import Corrected

Files = Sequence[tuple[str, bytes]]
_VOICE_MESSAGE = 1 << 13
_FORWARD = 1
_USERS, _ROLES, _CHANNELS = 5, 6, 8


class Stage(simcord.Env):
    """simcord's environment with no bot inside: ours is at the other end of a socket."""

    def __init__(self, backend: Backend) -> None:
        super().__init__(discord.Client(intents=discord.Intents(guilds=True)))
        self.backend = backend

    async def _settle_internal(self, **_: Any) -> None:
        return


@dataclass(frozen=True)
class Seen:
    """A message as it looks now. `text` has the words of its embeds too, and nothing invisible."""

    id: int
    channel: int
    author: str
    text: str
    buttons: tuple[str, ...]
    reactions: tuple[str, ...]
    webhook: bool
    avatar: str
    files: dict[str, bytes] = field(repr=False)

    @classmethod
    def of(cls, backend: Backend, message: Message) -> "Seen":
        lines = [message.content]
        for embed in message.embeds:
            lines += [embed.get("title", ""), embed.get("description", "")]
            lines += [f"{part['name']}: {part['value']}" for part in embed.get("fields", ())]
            lines.append(embed.get("footer", {}).get("text", ""))
        text = "".join(c for c in "\n".join(filter(None, lines)) if unicodedata.category(c) != "Cf")
        return cls(
            message.id,
            message.channel_id,
            message.author_name or backend.users[message.author_id].name,
            text.strip(),
            tuple(part["label"] for part in walk_components(message.components) if part["type"] == 2),
            tuple(reaction.emoji for reaction in message.reactions),
            message.webhook_id is not None,
            message.author_avatar or "",
            {file["filename"]: backend.cdn.get(file["url"]) or b"" for file in message.attachments},
        )


@dataclass(frozen=True)
class Answer:
    """How the bot answered an interaction: with a modal, or with messages, or with nothing."""

    result: InteractionResult = field(repr=False)
    messages: tuple[Seen, ...]
    private: bool

    @property
    def text(self) -> str:
        return "\n".join(message.text for message in self.messages)

    @property
    def fields(self) -> dict[str, dict[str, Any]]:
        """The modal's controls as Discord got them, by their labels. Empty if there is no modal."""
        rows = (self.result.modal or {}).get("components", ())
        labelled = (row for row in rows if "label" in row)
        return {row["label"]: row["component"] | {"description": row.get("description")} for row in labelled}

    @property
    def reading(self) -> str:
        """The Markdown that the modal shows between its controls."""
        rows = (self.result.modal or {}).get("components", ())
        return "\n".join(row["content"] for row in rows if "content" in row)


class _Discord(Protocol):
    """What a person needs of the `Emulator`."""

    backend: Backend
    stage: Stage
    world: Corrected

    async def until(self, condition: Callable[[], bool]) -> object: ...


class Human:
    def __init__(self, emulator: _Discord, user: int) -> None:
        self.id = user
        self._emulator, self._backend = emulator, emulator.backend
        self._stage = emulator.stage

    @property
    def dm(self) -> int:
        """The channel of this person's direct messages with the bot."""
        return self._backend.get_dm_channel(self.id).id

    def close_dms(self) -> None:
        self._emulator.world.closed_dms.add(self.id)

    def say(self, channel: int, text: str = "", files: Files = (), reply_to: int | None = None) -> int:
        """Post a message and return its id. As from Discord's own client, a file has no content type."""
        attachments = self._backend.store_attachments(channel, files)
        for attachment in attachments:
            del attachment["content_type"]
        reference = {"message_id": reply_to} if reply_to else None
        return self._post(channel, text, attachments=attachments, reference=reference)

    def forward(self, channel: int, source: int, message: int) -> int:
        """Forward a message of the channel `source`. A forward has no words of its own."""
        return self._post(channel, reference={"type": _FORWARD, "channel_id": source, "message_id": message})

    def speak(self, channel: int, audio: bytes) -> int:
        """Send a voice message."""
        [file] = self._backend.store_attachments(channel, [("voice-message.ogg", audio)])
        file |= {"content_type": "audio/ogg", "duration_secs": 2.0, "waveform": "AAAA"}
        return self._post(channel, attachments=[file], flags=_VOICE_MESSAGE)

    def poll(self, channel: int, question: str, *answers: str) -> int:
        if len(question) > 300 or not 1 <= len(answers) <= 10 or max(map(len, answers)) > 55:
            raise ValueError("A poll has a question of 300 characters, and 10 answers of 55.")
        options = [PollAnswer(number, text) for number, text in enumerate(answers, 1)]
        return self._post(channel, poll=Poll(question, options, self._backend.now_iso()))

    def start_thread(self, channel: int, message: int, name: str) -> int:
        """The message stays in the channel, and the thread holds only a pointer to it."""
        thread = self._backend.create_thread(channel, name, self.id, message_id=message).id
        self._backend.create_system_message(
            thread,
            MessageType.THREAD_STARTER_MESSAGE,
            self.id,
            referenced_channel_id=channel,
            referenced_message_id=message,
        )
        return thread

    def start_post(self, forum: int, title: str, text: str) -> int:
        """A forum's post, which has the id of its first message."""
        first = self._backend.prepare_message(forum, self.id, text)
        first.id = first.channel_id = self._backend.create_thread(forum, title, self.id).id
        self._backend.commit_message(first)
        return first.id

    def edit(self, channel: int, message: int, text: str) -> None:
        self._backend.edit_message(channel, message, {"content": text})

    def delete(self, channel: int, message: int) -> None:
        self._backend.delete_message(channel, message)

    async def slash(self, channel: int, command: str, /, **options: Any) -> Answer:
        """Run a command such as "panel brainstorm". A file is a `(name, bytes)` pair."""
        return await self._answer(await _slash(*self._at(channel), command, options))

    async def suggest(self, channel: int, command: str, option: str, typed: str) -> list[str]:
        """The names that autocomplete offers: Discord's clients often send one in place of its value."""
        result = await _autocomplete_result(*self._at(channel), command, option, typed, {})
        await self._answer(result)
        return [choice["name"] for choice in result.autocomplete_choices or ()]

    async def menu(self, channel: int, command: str, message: int) -> Answer:
        """Pick a command from a message's context menu."""
        actor, where = self._at(channel)
        return await self._answer(await actor.context_menu(where, command, self._handle(channel, message)))

    async def press(self, message: Seen, label: str, nth: int | None = None) -> Answer:
        """`nth` picks among buttons with the same label, from 0."""
        actor, _ = self._at(message.channel)
        target = self._handle(message.channel, message.id)
        parts = walk_components(target._message.components)
        custom_id = None if nth is None else [p["custom_id"] for p in parts if p.get("label") == label][nth]
        return await self._answer(await _component_click(actor, target, label=label, custom_id=custom_id))

    async def submit(self, shown: Answer, values: dict[str, Any]) -> Answer:
        """Fill in a modal by label: text, a list of options' labels, or a list of `(name, bytes)` files.

        A picker of channels, roles or people takes a list of ids.
        A field that is left out keeps what the modal showed in it.
        """
        controls = _modal_control_map(shown.result.modal or {})
        filled = {name: kept for name, control in controls.items() if (kept := _prefilled(control))}
        for label, value in values.items():
            control = shown.fields[label]
            options = {option["label"]: option["value"] for option in control.get("options", ())}
            filled[control["custom_id"]] = [options[chosen] for chosen in value] if options else value
        actor, _ = self._at(shown.result._interaction.channel_id)
        for name, control in controls.items():
            if control["type"] in (_USERS, _ROLES, _CHANNELS) and name in filled:
                filled[name] = [self._picked(actor.guild, control, int(one)) for one in filled[name]]
        return await self._answer(await _submit_modal(actor, shown.result, filled))

    def _picked(self, guild: GuildHandle, picker: dict[str, Any], target: int) -> Any:
        if picker["type"] == _USERS:
            return MemberActor(self._stage, guild, UserHandle(self._stage, self._backend.users[target]))
        if picker["type"] == _ROLES:
            return RoleHandle(self._stage, guild, self._backend.guilds[guild.id].roles[target])
        channel = self._backend.get_channel(target)
        if channel.guild_id != guild.id or channel.type not in picker.get("channel_types", [channel.type]):
            raise ValueError("The picker does not offer that channel.")
        return ChannelHandle(self._stage, guild, channel)

    def _post(self, channel: int, text: str = "", **parts: Any) -> int:
        where = self._backend.get_channel(channel)
        permission = "send_messages_in_threads" if where.is_thread else "send_messages"
        self._backend.require_permissions(where.guild_id, self.id, channel, permission)
        self._emulator.world.reopen(where)
        return self._backend.create_message(channel, self.id, text, **parts).id

    def _at(self, channel: int) -> tuple[Any, ChannelHandle]:
        where, user = (
            self._backend.get_channel(channel),
            UserHandle(self._stage, self._backend.users[self.id]),
        )
        if where.guild_id is None:
            return user, ChannelHandle(self._stage, None, where)
        guild = GuildHandle(self._stage, self._backend.guilds[where.guild_id])
        return MemberActor(self._stage, guild, user), ChannelHandle(self._stage, guild, where)

    def _handle(self, channel: int, message: int) -> ResponseMessage:
        return ResponseMessage(self._stage, self._backend.get_message(channel, message))

    async def _answer(self, result: InteractionResult) -> Answer:
        """Wait as Discord's client does: three seconds for a sign of life, then while the bot thinks."""
        record = result._interaction
        deadline = record.initial_response_deadline or ""
        await self._emulator.until(lambda: record.responded or self._backend.now_iso() > deadline)
        if not record.responded:
            raise TimeoutError("The application did not respond.")
        await self._emulator.until(lambda: not record.loading or result.response is None)
        shown = [message for message in (result.response, *result.followups) if message]
        seen = tuple(Seen.of(self._backend, message._message) for message in shown)
        return Answer(result, seen, all(message.ephemeral for message in shown))


def _prefilled(control: dict[str, Any]) -> Any:
    if "default_values" in control:
        return [one["id"] for one in control["default_values"]]
    return control.get("value") or [one["value"] for one in control.get("options", ()) if one.get("default")]
