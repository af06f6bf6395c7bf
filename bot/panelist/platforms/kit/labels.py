"""Shorten text for a title, a label or any other field with a limit."""

from typing import Literal

_ENCODINGS = {"characters": ("utf-32-le", 4), "utf-16": ("utf-16-le", 2), "bytes": ("utf-8", 1)}


def shorten(text: str, limit: int, unit: Literal["characters", "utf-16", "bytes"] = "characters") -> str:
    """The text itself if it fits, or else its start and "…". Bytes are UTF-8's."""
    encoding, width = _ENCODINGS[unit]
    encoded = text.encode(encoding, "replace")
    if len(encoded) <= limit * width:
        return text
    room = limit * width - len("…".encode(encoding))
    return encoded[:room].decode(encoding, "ignore").rstrip() + "…" if room >= 0 else ""


def one_line(text: str, limit: int) -> str:
    """With each run of white space as one space, in at most `limit` characters."""
    return shorten(" ".join(text.split()), limit)


def unlinked(name: str) -> str:
    """A display name that no Markdown, and no chat client, can make a link of. It looks the same.

    A name is copied into posts, prompts and models' replies, so it is made safe once, where it comes in.
    """
    return name.replace("](", "]\u200b(").replace("://", ":\u200b//")
