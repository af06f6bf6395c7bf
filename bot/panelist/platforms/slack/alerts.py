"""Notify one person: by DM or, where that is refused and the core allows it, by a mention in the thread."""

import logging
from dataclasses import replace

from panelist.events import Place, Said
from panelist.platforms import App
from panelist.platforms.kit import Delivery
from panelist.platforms.kit.alerts import FRESH_SECONDS, is_plain_talk, names_a_method
from panelist.platforms.slack import layout, threads
from panelist.platforms.slack.api import Api, Json, Refused
from panelist.views import Post

log = logging.getLogger(__name__)
_KEY = "alert/"
_RECENT = 10


async def send(api: Api, delivery: Delivery, place: Place, person: str, post: Post, *, openly: bool) -> None:
    """The core does not say whether this is a repeat, so the conversation is always read first."""
    key = f"{_KEY}{person}/{post.key}"
    messages = layout.post(Post(key, post.text, deadline=post.deadline))
    try:
        direct = (await api.call("conversations.open", users=person))["channel"]["id"]
        inbox = replace(place, channel=direct, thread="", direct=True)
        await delivery.send(threads.MessageParts(api, inbox, messages, post.created), again=True)
        return
    except Refused as refusal:
        log.info("An alert could not go by DM: %s", refusal)
    if openly:
        messages[0] = layout.mentioning(messages[0], person)
        try:
            await delivery.send(threads.MessageParts(api, place, messages, post.created), again=True)
        except Refused as refusal:
            log.info("An alert could not be posted in %s: %s", place.channel, refusal)


async def is_answered_by(api: Api, said: Said, app: App) -> bool:
    """Whether it is in an alert's thread, or follows an alert and would start a session."""
    place = said.place
    if not is_plain_talk(said) or (place.thread and await app.router.latest(place)):
        return False
    if place.thread:
        return _is_alert(api, await threads.find(api, place, place.thread))
    if not names_a_method(said, app.router.methods):
        return False
    since = f"{float(said.id) - FRESH_SECONDS:.6f}"
    found = await api.call(
        "conversations.history", channel=place.channel, oldest=since, latest=said.id, limit=_RECENT
    )
    return _is_alert(api, next((m for m in found["messages"] if m.get("bot_id") == api.me.bot), None))


def _is_alert(api: Api, message: Json | None) -> bool:
    return bool(message and message.get("bot_id") == api.me.bot and layout.key_of(message).startswith(_KEY))
