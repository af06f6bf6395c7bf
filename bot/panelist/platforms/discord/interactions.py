"""Slash commands, context menus, autocomplete, buttons and modals, as the core's events.

Discord allows three seconds for a first response, so the acknowledgement never waits for the core. The one
exception is a press that a modal may answer, which waits for half of that.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import discord
from discord import InteractionType, app_commands

from panelist.errors import UsageError
from panelist.events import Answers, Invoked, Person, Place, Start
from panelist.options import split_options
from panelist.platforms import App
from panelist.platforms.discord import forms, permissions, slash
from panelist.platforms.discord.directory import Directory
from panelist.platforms.discord.faults import FAILURES, platform_errors, with_retries
from panelist.platforms.discord.forms import FormProgress
from panelist.platforms.discord.reader import Reader
from panelist.platforms.discord.replies import EVERY_PAGE, Replies
from panelist.platforms.kit import Payload, Verb, or_notice
from panelist.views import Button, Form, Notice, Reply

log = logging.getLogger(__name__)

_MODAL_TIMEOUT = 1.5
_OUT_OF_DATE = "That command is no longer installed. Type /panel to see those that are."


class Interactions:
    def __init__(
        self,
        app: App,
        directory: Directory,
        reader: Reader,
        replies: Replies,
        ready: Callable[[], Awaitable[object]],
    ) -> None:
        self._app, self._directory, self._replies, self._ready = app, directory, replies, ready
        self._reader = reader

    async def handle(self, interaction: discord.Interaction) -> None:
        data: Any = interaction.data
        if interaction.type is InteractionType.autocomplete:
            await self._suggest(interaction, data)
            return
        # The work goes ahead even if Discord has given up on the response: "stop" must stop.
        work = asyncio.create_task(or_notice(self._reply_to(interaction, data)))
        try:
            if self._may_open_form(interaction, data):
                await asyncio.wait([work], timeout=_MODAL_TIMEOUT)
                if work.done() and isinstance(form := work.result(), Form | FormProgress):
                    await self._replies.open(
                        interaction, FormProgress.of(form) if isinstance(form, Form) else form
                    )
                    return
            await self._replies.acknowledge(interaction)
            await self._replies.complete(interaction, await work)
        except FAILURES as error:
            log.warning("Could not answer an interaction: %s", type(error).__name__)
            await work
        finally:
            work.cancel()

    def _may_open_form(self, interaction: discord.Interaction, data: Any) -> bool:
        if interaction.type is InteractionType.component:
            return str(data["custom_id"]).startswith((Verb.OPEN, Verb.REOPEN))
        if interaction.type is InteractionType.application_command and data.get("options"):
            command = self._app.router.commands.get(data["options"][0]["name"])
            return bool(command and command.opens_form)
        return False

    async def _reply_to(self, interaction: discord.Interaction, data: Any) -> Reply | FormProgress:
        await self._ready()
        with platform_errors():
            place = self._directory.place(interaction.channel)
            person = await self._directory.person(interaction.user, place)
            if "custom_id" in data:
                return await self._component(interaction, data, place, person)
            read = self._menu if "target_id" in data else self._slash
            return await self._app.router.handle(await read(interaction, data, place, person))

    async def _slash(
        self, interaction: discord.Interaction, data: Any, place: Place, person: Person
    ) -> Start | Invoked:
        [subcommand] = data["options"]
        name, typed, uploads = subcommand["name"], {}, []
        for option in subcommand.get("options", ()):
            if option["type"] == discord.AppCommandOptionType.attachment.value:
                uploads.append(self._directory.upload(data["resolved"]["attachments"][option["value"]]))
            else:
                typed[option["name"]] = str(option["value"])
        method = self._app.router.methods.get(name)
        if method is None:
            if name not in self._app.router.commands:
                raise UsageError(_OUT_OF_DATE)
            return Invoked(str(interaction.id), place, person, name, typed.get(slash.TEXT, ""))
        _check_permissions(interaction)
        # Help says "rounds=2", and people type that after the topic, as they would in a mention.
        topic, inline = split_options(typed.pop(slash.TOPIC, ""), method.all_options)
        topic = await self._directory.readable(topic, interaction.guild)
        unknown, more = split_options(typed.pop(slash.MORE, ""), method.all_options)
        if unknown:
            # Pass it on: the core's error names the unknown option and suggests the nearest one.
            more[unknown.partition("=")[0]] = unknown.partition("=")[2]
        return Start(str(interaction.id), place, person, name, topic, inline | more | typed, tuple(uploads))

    async def _menu(self, interaction: discord.Interaction, data: Any, place: Place, person: Person) -> Start:
        method = slash.menus(self._app.router.methods.values()).get(data["name"])
        if method is None:
            raise UsageError(_OUT_OF_DATE)
        _check_permissions(interaction)
        channel = interaction.client.get_partial_messageable(
            interaction.channel_id or 0, guild_id=interaction.guild_id
        )
        try:
            message = await with_retries(lambda: channel.fetch_message(int(data["target_id"])))
        except discord.NotFound:
            raise UsageError("That message is private, or has been deleted.") from None
        # The interaction holds it whole, even without the content intent.
        if self._reader.is_hidden(message):
            whole = data["resolved"]["messages"][data["target_id"]]
            message = discord.Message(state=interaction._state, channel=channel, data=whole)
        quoted = await self._reader.said(message, place)
        return Start(str(interaction.id), place, person, method.name, "", quoted=(quoted,))

    async def _component(
        self, interaction: discord.Interaction, data: Any, place: Place, person: Person
    ) -> Reply | FormProgress:
        payload = Payload.parse(data["custom_id"])
        if payload.verb is Verb.REVEAL:
            gone = Notice("That answer is someone else's, or has expired. Ask again.", error=True)
            return self._replies.notices.get((person.id, payload.argument)) or gone
        key = (person.id, payload.command, payload.argument)
        held, answers = self._replies.forms.get(key), None
        if payload.verb is Verb.REOPEN and held:
            return FormProgress.of(held.form, every_page=True) if payload.context == EVERY_PAGE else held
        if payload.verb is Verb.SUBMIT:
            page, pages = map(int, payload.context.split("/"))
            entered = forms.filled(data)
            if pages > 1:
                if held is None:
                    again = Button("Open the form", payload.command, payload.argument, opens_form=True)
                    return Notice("That form has expired, and was not sent.", (again,), error=True)
                held = held.after(page, entered)
                if held.remaining:
                    return held
                entered = held.entered
            texts, choices, attachments = forms.by_field(entered)
            answers = Answers(texts, choices, tuple(map(self._directory.upload, attachments)))
            self._replies.forms.drop(key)
        event = Invoked(str(interaction.id), place, person, payload.command, payload.argument, answers)
        return await self._app.router.handle(event)

    async def _suggest(self, interaction: discord.Interaction, data: Any) -> None:
        typed = next(option["value"] for option in data["options"][0]["options"] if option.get("focused"))
        # After a failure the person has typed on, and another request is on its way.
        with suppress(*FAILURES):
            lists = slash.suggestions(typed, await self._panel_choices(interaction))
            # Discord's clients send a choice's name for its value once the command is edited or pasted.
            await interaction.response.autocomplete([app_commands.Choice(name=s, value=s) for s in lists])

    async def _panel_choices(self, interaction: discord.Interaction) -> dict[str, str]:
        place = self._directory.place(interaction.channel)
        return await self._app.router.seatable(await self._directory.person(interaction.user, place), place)


def _check_permissions(interaction: discord.Interaction) -> None:
    """Refuse before a session exists: this reply may be the only way the bot has to say what is wrong."""
    if interaction.guild_id and interaction.channel:
        wanted = permissions.needed(interaction.channel.type)
        if missing := permissions.describe_missing(interaction.app_permissions, wanted):
            raise UsageError(missing)
