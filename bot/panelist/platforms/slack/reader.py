"""People's Slack messages as the core's events."""

import re
from collections.abc import Mapping

from panelist.events import Person, Place, Said
from panelist.platforms.slack import emoji, files
from panelist.platforms.slack.api import Api, Json
from panelist.platforms.slack.directory import Directory

PLATFORM = "slack"
_PERSON_SUBTYPES = (None, "file_share", "thread_broadcast", "me_message")
_NAMED = re.compile(r"<(?:[@#]|!subteam\^)(\w+)")
_ANGLED = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_CODE = re.compile(r"(```.*?```|`[^`\n]+`)", re.DOTALL)
_EMPHASIS = re.compile(r"(?<![\w*~])([*~])(?=[^\s*~])([^*~\n]+)(?<=\S)\1(?![\w*~])")


def to_markdown(mrkdwn: str, names: Mapping[str, str]) -> str:
    """`names` says what to call each id that the text mentions."""

    def readable(found: re.Match[str]) -> str:
        target, label = found[1], found[2]
        if named := _NAMED.match(found[0]):
            return ("#" if target.startswith("#") else "@") + names.get(named[1], "unknown")
        if target.startswith("!"):
            return label or f"@{target[1:]}"
        # Slack makes a link of anything like example.com, which should read as it was typed.
        if not label or target.endswith((f"//{label}", f":{label}")):
            return label or target
        return f"[{label}]({target})"

    pieces = _CODE.split(mrkdwn)
    pieces[::2] = [emoji.spelt_out(_EMPHASIS.sub(r"\1\1\2\1\1", prose)) for prose in pieces[::2]]
    pieces[1::2] = [_fenced(code) for code in pieces[1::2]]
    text = _ANGLED.sub(readable, "".join(pieces))
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


def _fenced(code: str) -> str:
    """Slack's fences hug the code, where Markdown's need lines of their own."""
    return "\n```\n" + code[3:-3].strip("\n") + "\n```\n" if code.startswith("```") else code


class Reader:
    def __init__(self, api: Api, directory: Directory) -> None:
        self._api = api
        self._directory = directory
        self._us = re.compile(rf"<@{api.me.user}(?:\|[^>]*)?>[,:]? ?")

    def place(self, channel: str, thread: str = "") -> Place:
        return Place(PLATFORM, self._api.me.team, channel, thread, direct=channel.startswith("D"))

    def is_from_person(self, message: Json) -> bool:
        """Whether a person wrote it, rather than a bot or Slack itself."""
        human = message.get("user") not in (None, "USLACKBOT", self._api.me.user) and not message.get(
            "bot_id"
        )
        return human and message.get("subtype") in _PERSON_SUBTYPES

    def mentions_us(self, message: Json) -> bool:
        return bool(self._us.search(message.get("text", "")))

    async def said(self, channel: str, message: Json) -> Said:
        return await self._as_said(channel, message, await self._directory.person(message["user"]))

    async def quoted(self, channel: str, message: Json) -> Said:
        """A message that someone picked as a brief, which may be an app's, such as an alert."""
        if self.is_from_person(message):
            return await self.said(channel, message)
        name = message.get("username") or message.get("bot_profile", {}).get("name", "An app")
        attached = [a.get("text") or a.get("fallback", "") for a in message.get("attachments", ())]
        whole = message | {"text": "\n\n".join([message.get("text", ""), *attached])}
        return await self._as_said(channel, whole, Person(message.get("bot_id", "app"), name))

    async def _as_said(self, channel: str, message: Json, person: Person) -> Said:
        return Said(
            id=message["ts"],
            place=self.place(channel, message.get("thread_ts", "")),
            person=person,
            text=await self.text(message.get("text", "")),
            uploads=files.uploads(self._api, await files.with_details(self._api, message.get("files", ()))),
            mentioned=self.mentions_us(message),
        )

    async def text(self, mrkdwn: str) -> str:
        mrkdwn = self._us.sub("", mrkdwn)
        names = {named: await self._directory.name(named) for named in set(_NAMED.findall(mrkdwn))}
        return to_markdown(mrkdwn, names)
