"""What the bot asks a server for, and what each permission is for."""

import discord

# By discord.py's name for each: the name in Discord's settings, and its use.
PURPOSES = {
    "view_channel": ("View Channel", "to see the channel"),
    "send_messages": ("Send Messages", "to post a session's card"),
    "embed_links": ("Embed Links", "to draw the card"),
    "read_message_history": ("Read Message History", "to catch up after a restart"),
    "create_public_threads": ("Create Public Threads", "to give each session a thread"),
    "send_messages_in_threads": ("Send Messages in Threads", "to post in that thread"),
    "manage_webhooks": ("Manage Webhooks", "to give personas their own names and pictures"),
    "add_reactions": ("Add Reactions", "to tick the replies that it took as input"),
    "attach_files": ("Attach Files", "to show charts and hand over exports"),
}
INVITE = discord.Permissions(**dict.fromkeys(PURPOSES, True))

_EVERYWHERE = ("view_channel", "embed_links", "read_message_history")


def needed(kind: discord.ChannelType) -> tuple[str, ...]:
    """The permissions that a session requires in a channel of this kind."""
    if kind in (discord.ChannelType.text, discord.ChannelType.news):
        return (*_EVERYWHERE, "send_messages", "create_public_threads", "send_messages_in_threads")
    if kind in (discord.ChannelType.voice, discord.ChannelType.stage_voice):
        return (*_EVERYWHERE, "send_messages")
    return (*_EVERYWHERE, "send_messages_in_threads")


def describe_missing(held: discord.Permissions, wanted: tuple[str, ...]) -> str:
    """An error that names the missing permissions and the fix. Empty if none is missing."""
    missing = [" ".join(PURPOSES[name]) for name in wanted if not getattr(held, name)]
    if not missing:
        return ""
    return (
        f"The bot lacks permissions in this channel: {'; '.join(missing)}. "
        "An admin can allow them under Edit Channel → Permissions."
    )
