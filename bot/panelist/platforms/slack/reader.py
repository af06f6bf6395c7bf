"""The one way of reading a Slack message, whether it is live, edited, in a thread's history or picked by a shortcut."""

import re
from collections.abc import Mapping
from dataclasses import replace

from panelist.events import Person, Place, Said
from panelist.platforms.kit import unlinked
from panelist.platforms.slack import files, wording
from panelist.platforms.slack.api import Api, Json, Refused
from panelist.platforms.slack.directory import Directory

PLATFORM = "slack"
_SLACK_ITSELF = ("USLACKBOT", "USLACK")
_PERSON_SUBTYPES = (None, "file_share", "thread_broadcast", "me_message")
_MOST_NAMES = 50
"""Each mention of someone new costs a call, and a canvas may hold thousands."""


def to_markdown(mrkdwn: str, names: Mapping[str, str]) -> str:
    """`names` says what to call each id that the text mentions."""
    return wording.resolved(wording.of_mrkdwn(mrkdwn), names)


class Reader:
    def __init__(self, api: Api, directory: Directory) -> None:
        self._api = api
        self._directory = directory
        self._us = re.compile(rf"<@{api.me.user}(?:\|[^>]*)?>[,:]? ?")

    def place(self, channel: str, thread: str = "") -> Place:
        return Place(PLATFORM, self._api.me.team, channel, thread, direct=channel.startswith("D"))

    def is_ours(self, message: Json) -> bool:
        me = self._api.me
        return bool(message.get("bot_id") == me.bot or message.get("user") == me.user)

    def is_from_others(self, message: Json) -> bool:
        """Whether a person or another app posted it, rather than Panelist or Slack itself."""
        posted = message.get("subtype") in (*_PERSON_SUBTYPES, "bot_message")
        return posted and message.get("user") not in _SLACK_ITSELF and not self.is_ours(message)

    def may_be_from_person(self, message: Json) -> bool:
        """As far as can be told with no look-up."""
        return self.is_from_others(message) and "user" in message and message.get("subtype") != "bot_message"

    async def is_from_person(self, message: Json) -> bool:
        """What an app sends as a person has a `bot_id`, just as its own posts do. Only the user tells them apart."""
        if not self.may_be_from_person(message):
            return False
        return not message.get("bot_id") or await self._directory.is_human(message["user"])

    def mentions_us(self, message: Json) -> bool:
        return bool(self._us.search(wording.of_message(message)))

    async def said(self, channel: str, message: Json) -> Said:
        place, person = self.place(channel, message.get("thread_ts", "")), await self._author(message)
        own = await self._with_files(Said(message["ts"], place, person, await self.words(message)), message)
        quoted = list(own.quoted)
        for attachment in message.get("attachments") or ():
            if wording.is_share(attachment):
                quoted += await self._shared(own, attachment)
            elif not (person.bot or wording.is_table(attachment)) and (
                words := wording.of_attachment(attachment)
            ):
                site = Person("", unlinked(attachment.get("service_name") or "A link"), bot=True)
                quoted.append(Said("", place, site, await self._resolved(words)))
        return replace(
            own,
            mentioned=not person.bot and self.mentions_us(message),
            quoted=tuple(replace(one, id=f"{own.id}/{n}") for n, one in enumerate(quoted)),
            unread=(*own.unread, *wording.wordless(message)),
        )

    async def words(self, message: Json) -> str:
        """The sender's own. An app's attachments are its own, where a person's are previews of their links."""
        attached = () if await self.is_from_person(message) else message.get("attachments") or ()
        own = (one for one in attached if not (wording.is_share(one) or wording.is_table(one)))
        parts = (wording.of_message(message), *map(wording.of_attachment, own))
        return await self._resolved("\n\n".join(filter(None, parts)))

    async def text(self, mrkdwn: str) -> str:
        return await self._resolved(wording.of_mrkdwn(mrkdwn))

    async def _resolved(self, text: str) -> str:
        text = self._us.sub("", text)
        mentioned = list(dict.fromkeys(wording.NAMED.findall(text)))[:_MOST_NAMES]
        return wording.resolved(text, {named: await self._directory.name(named) for named in mentioned})

    async def _author(self, message: Json) -> Person:
        if not await self.is_from_person(message):
            name = message.get("username") or (message.get("bot_profile") or {}).get("name") or "An app"
            return Person(message.get("bot_id") or "app", unlinked(name), bot=True)
        person = await self._directory.person(message["user"])
        # An app that may post for an admin has not been made an admin of Panelist.
        return replace(person, admin=False) if message.get("bot_id") else person

    async def _shared(self, sharer: Said, share: Json) -> list[Said]:
        """The message, and any canvas in it. Its author is only credited, and so has no rights here."""
        author = share.get("author_id") or ""
        name = unlinked(share.get("author_name") or share.get("author_subname") or "Someone")
        person = Person(author, name, bot=author.startswith("B") or author == self._api.me.user)
        text = await self._resolved(wording.of_attachment(share))
        said = await self._with_files(Said("", sharer.place, person, text), share)
        if not (said.text or said.uploads or said.quoted or said.unread):
            said = replace(said, unread=("a shared message",))
        return [replace(said, quoted=()), *said.quoted]

    async def _with_files(self, said: Said, holder: Json) -> Said:
        readable, canvases, unread = [], [], []
        for file in await files.with_details(self._api, holder.get("files") or ()):
            if why := files.why_unreadable(file):
                unread.append(f"{files.name_of(file)} ({why})")
            elif not files.is_canvas(file):
                readable.append(file)
            else:
                try:
                    canvases.append(Said("", said.place, said.person, await self._canvas(file)))
                except Refused as refusal:
                    scope = ", which needs the canvases:read scope" if refusal.code == "missing_scope" else ""
                    unread.append(f"{files.name_of(file)} (a canvas{scope})")
        uploads = files.uploads(self._api, readable)
        return replace(said, uploads=uploads, quoted=tuple(canvases), unread=tuple(unread))

    async def _canvas(self, file: Json) -> str:
        found = await self._api.call("canvases.getContent", canvas_id=file["id"])
        return f"**{files.name_of(file)}**\n\n{await self._resolved(wording.of_canvas(found['content']))}"
