"""Show the core's reply to the one person who asked.

Only an interaction can be answered privately, and only its first response can be a modal. Whatever cannot be
shown on the spot is held in memory behind a button.
"""

import io
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import discord

from panelist.events import Said
from panelist.platforms.discord import forms, layout, marks
from panelist.platforms.discord.faults import Code, with_retries, with_thread_unarchived
from panelist.platforms.discord.forms import FormProgress
from panelist.platforms.discord.layout import NO_PINGS
from panelist.platforms.discord.markdown import drawable
from panelist.platforms.kit import Held, Payload, Verb, split
from panelist.views import Form, Heard, Notice, Reply

EVERY_PAGE = "all"
"""The context of the button that reopens a refused form from its start."""
_FILE_BYTES, _FILES = 10 * 2**20, 10


class Replies:
    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self.forms: Held[tuple[str, str, str], FormProgress] = Held()
        """By person, command and argument."""
        self.notices: Held[tuple[str, str], Notice] = Held()
        """By person, and the id of the message that asked."""

    async def acknowledge(self, interaction: discord.Interaction) -> None:
        await _first_response(partial(interaction.response.defer, ephemeral=True, thinking=True))

    async def open(self, interaction: discord.Interaction, progress: FormProgress) -> None:
        """Answer an interaction that has not been acknowledged with a modal."""
        self._hold(str(interaction.user.id), progress)
        modal = forms.modal(progress.form, progress.remaining[0])
        await _first_response(partial(interaction.response.send_modal, modal))

    async def complete(self, interaction: discord.Interaction, reply: Reply | FormProgress) -> None:
        """Answer an acknowledged interaction."""
        match reply:
            case Form():
                await self.complete(interaction, FormProgress.of(reply))
            case FormProgress():
                text, view = self._offer(str(interaction.user.id), reply)
                await _send_ephemeral(interaction, Notice(text), view)
            case Notice():
                await _send_ephemeral(interaction, reply, layout.buttons(reply.buttons))
            case _:
                with suppress(discord.NotFound):
                    await with_retries(interaction.delete_original_response)

    async def to_message(self, said: Said, reply: Reply) -> None:
        """Answer something typed. Everyone there can see the answer, so a private one is only offered."""
        channel = self._client.get_partial_messageable(int(said.place.thread or said.place.channel))
        message = channel.get_partial_message(int(said.id))
        match reply:
            case Heard():
                await self.mark(channel.id, message.id, reply)
            case Form():
                await _reply(
                    message,
                    Notice("This goes in a form."),
                    self._offer(said.person.id, FormProgress.of(reply))[1],
                )
            case Notice() if reply.error or reply.public or said.place.direct:
                await _reply(message, reply, layout.buttons(reply.buttons))
            case Notice():
                self.notices.put((said.person.id, said.id), reply)
                show = layout.view(("Show me", Payload(Verb.REVEAL, "", said.id), "primary"))
                await _reply(message, Notice("The answer is private."), show)

    async def mark(self, channel: int, message: int, heard: Heard) -> None:
        target = self._client.get_partial_messageable(channel).get_partial_message(message)
        react = partial(target.add_reaction, heard.mark)
        with suppress(discord.Forbidden, discord.NotFound):
            await with_retries(partial(with_thread_unarchived, self._client, channel, react))

    def _hold(self, person: str, progress: FormProgress) -> None:
        self.forms.put((person, progress.form.command, progress.form.argument), progress)

    def _offer(self, person: str, progress: FormProgress) -> tuple[str, discord.ui.View]:
        self._hold(person, progress)
        form = progress.form
        reopen = Payload(Verb.REOPEN, form.command, form.argument)
        if progress.started:
            text = "There is another page. Nothing is sent until the last one."
            return text, layout.view(("Continue", reopen, "primary"))
        if not (problems := forms.errors(form)):
            return form.title, layout.view(("Open the form", reopen, "primary"))
        offered = [("Correct it", reopen, "primary")]
        if progress.remaining != FormProgress.of(form, every_page=True).remaining:
            offered.append(("Review every page", replace(reopen, context=EVERY_PAGE), "plain"))
        return "\n".join(["⚠️ That was not sent. What you entered is kept.", *problems]), layout.view(*offered)


async def _first_response(respond: Any) -> None:
    try:
        await with_retries(respond, pauses=(0, 0.1, 0.3))
    except discord.HTTPException as error:
        # An earlier attempt arrived, though its reply did not.
        if error.code != Code.ALREADY_ACKNOWLEDGED:
            raise


async def _send_ephemeral(interaction: discord.Interaction, notice: Notice, view: discord.ui.View) -> None:
    first, *rest = _parts(notice)
    await with_retries(
        lambda: interaction.edit_original_response(
            content=first,
            attachments=_files(notice),
            view=None if rest else view,
            allowed_mentions=NO_PINGS,
        )
    )
    for n, text in enumerate(rest, 1):
        last = view if n == len(rest) else discord.utils.MISSING
        await with_retries(
            partial(interaction.followup.send, text, view=last, ephemeral=True, allowed_mentions=NO_PINGS)
        )


async def _reply(message: discord.PartialMessage, notice: Notice, view: discord.ui.View) -> None:
    parts = _parts(notice)
    reference = layout.reference(message.channel.id, str(message.id))

    async def send(n: int) -> None:
        last = n == len(parts) - 1
        await message.channel.send(
            parts[n],
            files=_files(notice) if last else [],
            view=view if last else layout.view(),
            reference=reference,
            nonce=marks.nonce(str(message.id), n),
            suppress_embeds=True,
            allowed_mentions=NO_PINGS,
        )

    for n in range(len(parts)):
        await with_retries(partial(send, n))


def _parts(notice: Notice) -> list[str]:
    lines = [("⚠️ " if notice.error else "") + drawable(notice.text)]
    for file in notice.files:
        if len(file.data) > _FILE_BYTES:
            lines.append(f"{file.name} is over Discord's 10 MiB. The operator can run `panelist export`.")
    return split("\n".join(lines), layout.MESSAGE) or ["Done."]


def _files(notice: Notice) -> list[discord.File]:
    fitting = [file for file in notice.files if len(file.data) <= _FILE_BYTES]
    return [discord.File(io.BytesIO(file.data), file.name) for file in fitting[:_FILES]]
