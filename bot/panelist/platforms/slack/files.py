"""Files that people share with the bot, and files that it gives back."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import aiohttp
from yarl import URL

from panelist import limits
from panelist.errors import PlatformError, UsageError
from panelist.events import Upload
from panelist.platforms.slack.api import Api, Json, Refused
from panelist.views import File

_HOPS = 5


def uploads(api: Api, files: Sequence[Json]) -> tuple[Upload, ...]:
    return tuple(
        Upload(name_of(file), file.get("size", 0), partial(_read, api, file), _is_voice(file))
        for file in files
        if file.get("mode") != "tombstone"
    )


def name_of(file: Json) -> str:
    keys = ("title", "name") if is_canvas(file) else ("name", "title")
    return str(next(filter(None, map(file.get, keys)), "A file"))


def is_canvas(file: Json) -> bool:
    return file.get("filetype") in ("quip", "canvas")


def why_unreadable(file: Json) -> str:
    """What a file is, if that keeps it from being read. Empty otherwise."""
    if file.get("is_external"):
        return "a Drive file" if file.get("external_type") == "gdrive" else "stored outside Slack"
    if file.get("mode") == "hidden_by_limit" or file.get("file_access", "visible") != "visible":
        return "Slack does not let the bot open it"
    if file.get("filetype") == "list":
        return "a Slack list"
    return "a video" if file.get("mimetype", "").startswith("video/") and not _is_voice(file) else ""


async def with_details(api: Api, files: Sequence[Json]) -> list[Json]:
    """Look up any file that arrived as a bare id, as one from another workspace does."""
    found = []
    for file in files:
        details = file
        if file.get("file_access") == "check_file_info":
            with suppress(Refused):
                details = (await api.call("files.info", file=file["id"]))["file"]
        found.append(details)
    return found


async def send_by_dm(api: Api, user: str, files: Sequence[File]) -> None:
    """Send files by direct message: Slack has no file that only one member of a channel can see."""
    channel = (await api.call("conversations.open", users=user))["channel"]["id"]
    await upload(api, files, channel)


async def upload(api: Api, files: Sequence[File], channel: str = "", thread: str = "") -> list[str]:
    """Gives their ids. With no channel, nobody sees them until a message shows them."""
    sent = []
    for file in files:
        data = file.data or b"\n"  # Slack refuses an empty file.
        slot = await api.call("files.getUploadURLExternal", filename=file.name, length=len(data))
        await api.send_to(slot["upload_url"], data=data)
        sent.append({"id": slot["file_id"], "title": file.name})
    await api.call("files.completeUploadExternal", files=sent, channel_id=channel, thread_ts=thread)
    return [file["id"] for file in sent]


def _is_voice(file: Json) -> bool:
    """A recorded clip, which Slack may label as a video."""
    return file.get("subtype") == "slack_audio"


async def _read(api: Api, file: Json) -> bytes:
    name = file.get("name") or "The file"
    url = URL(file.get("url_private_download") or file.get("url_private") or "")
    token = {"Authorization": f"Bearer {api.settings.bot_token}"}
    failure = "too many redirects"
    for _ in range(_HOPS):
        if file.get("is_external") or not api.is_slack(url):
            raise UsageError(f"{name} is not stored in Slack, so I cannot read it. Upload a copy.")
        try:
            async with api.http.get(
                url, headers=token, allow_redirects=False, proxy=api.client.proxy
            ) as reply:
                if "Location" in reply.headers:
                    url = url.join(URL(reply.headers["Location"]))
                elif reply.status == 200:
                    return await _body(reply, file, name)
                else:
                    failure = f"HTTP {reply.status}"
        except (aiohttp.ClientError, TimeoutError) as error:
            failure = type(error).__name__
    raise PlatformError(f"Slack would not give me {name} ({failure}). Try sharing it again.")


async def _body(reply: aiohttp.ClientResponse, file: Json, name: str) -> bytes:
    data = bytearray()
    async for chunk in reply.content.iter_any():
        data += chunk
        if len(data) > limits.FILE_BYTES:
            raise UsageError(f"{name} is larger than {limits.FILE_BYTES // 2**20} MB, the most that I read.")
    # Slack answers a download that it will not allow with its sign-in page, and a 200.
    if reply.content_type == "text/html" and len(data) != file.get("size"):
        raise UsageError(f"Slack would not let me read {name}. The app needs the files:read scope.")
    return bytes(data)
