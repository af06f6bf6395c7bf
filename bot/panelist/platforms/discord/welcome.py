"""Greet a server that has just added the bot."""

import discord

from panelist.events import Joined, Place
from panelist.platforms import App
from panelist.platforms.discord import layout
from panelist.platforms.discord.directory import NAME, Directory
from panelist.views import Notice


async def greet(client: discord.Client, guild: discord.Guild, directory: Directory, app: App) -> None:
    """In a channel, where its buttons work and whoever added the bot is looking. Failing that, to the owner.

    Only the audit log says who added it, and the invite does not ask to read that.
    """
    channel = next(filter(_is_open, (guild.system_channel, *guild.text_channels)), None)
    server = Place(NAME, str(guild.id))
    if not (owner := await directory.member(server, str(guild.owner_id))):
        return
    reply = await app.router.handle(Joined(directory.place(channel) if channel else server, owner))
    if isinstance(reply, Notice) and not reply.error:
        where = channel.id if channel else int((await client.http.start_private_message(owner.id))["id"])
        await client.get_partial_messageable(where).send(
            reply.text,
            view=layout.buttons(reply.buttons if channel else ()),
            allowed_mentions=layout.NO_PINGS,
        )


def _is_open(channel: discord.TextChannel | None) -> bool:
    return bool(channel and channel.permissions_for(channel.guild.me).send_messages)
