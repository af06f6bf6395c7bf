"""A post's file. Slack shares it as a message of its own, which takes no key, so it is found by its name."""

import logging
from contextlib import suppress

from panelist.errors import PlatformError
from panelist.events import Place
from panelist.platforms.slack import files, threads
from panelist.platforms.slack.api import Api, Refused
from panelist.views import Post

log = logging.getLogger(__name__)


async def share(api: Api, place: Place, post: Post, *, again: bool) -> None:
    """Uploads go to another host, which a firewall may block, so no fault is raised: the post has a button."""
    try:
        if post.file and not (again and await _shared(api, place, post)):
            await files.upload(api, [post.file], place.channel, place.thread)
    except PlatformError as error:
        log.warning("A file could not be shared, so its post goes without it. %s", error)


async def withdraw(api: Api, place: Place, post: Post) -> None:
    for ts, file in await _shared(api, place, post):
        await threads.delete(api, place, ts)
        with suppress(Refused):
            await api.call("files.delete", file=file)


async def _shared(api: Api, place: Place, post: Post) -> list[tuple[str, str]]:
    """The ts of each message that holds the post's file, and the file's id."""
    return [
        (message["ts"], file["id"])
        for message in await threads.read(api, place, post.created - threads.CLOCK_SKEW)
        for file in message.get("files", ())
        if message.get("user") == api.me.user and file.get("name", "").endswith(f"-{post.key}.txt")
    ]
