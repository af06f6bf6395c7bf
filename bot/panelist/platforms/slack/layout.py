"""The core's views as Block Kit messages. Pure: nothing here talks to Slack."""

import json
import re
import time
from collections.abc import Sequence

from panelist.platforms.kit import Payload, shorten, split
from panelist.platforms.slack import emoji, richtext
from panelist.platforms.slack.richtext import Json, run, section
from panelist.views import Button, Card, Notice, Post, Speaker

PRESS = "press:"
"""How the action id of every button begins."""
_EVENT_TYPE = "panelist_post"
_PICTURE = "picture/"
_BUTTONS_A_ROW = 25
_MOST_BUTTONS = 100
_FALLBACK_BYTES = 3_500
"""An edit is refused if its `text` is over 4,000 bytes of UTF-8, even beside blocks."""
_SECTION = 3_000
_TOPIC = 600


def clip(text: str, limit: int) -> str:
    """Shorten to a limit that Slack may count in UTF-16 units."""
    return shorten(text, limit, "utf-16")


def plain(text: str, limit: int) -> Json:
    return {
        "type": "plain_text",
        "text": clip(richtext.break_mentions(text.strip()), limit) or "…",
        "emoji": True,
    }


def context(*lines: str) -> list[Json]:
    elements = [plain(line, 1_000) for line in lines if line.strip()]
    return [{"type": "context", "elements": elements}] if elements else []


def rich(*runs: Json) -> Json:
    return {"type": "rich_text", "elements": [section(*runs)]}


def actions(buttons: Sequence[Button], about: str = "") -> list[Json]:
    """`about` is for a notice, since a press on one does not say which thread it belongs to."""
    drawn = [
        {
            "type": "button",
            "action_id": f"{PRESS}{n}",
            "text": plain(button.label, 75),
            "value": str(Payload.of(button, about)),
            **({} if button.style == "plain" else {"style": button.style}),
        }
        for n, button in enumerate(buttons[:_MOST_BUTTONS])
    ]
    rows = range(0, len(drawn), _BUTTONS_A_ROW)
    return [{"type": "actions", "elements": drawn[at : at + _BUTTONS_A_ROW]} for at in rows]


def pressed(action: Json) -> Payload:
    """What `actions` drew. Its context is `about`."""
    if not action["value"].startswith("["):
        return Payload.parse(action["value"])
    command, argument, opens_form, thread = json.loads(action["value"])  # As 0.1.0 posted it.
    return Payload.of(Button("", command, argument, opens_form=opens_form), thread)


def post(view: Post) -> list[Json]:
    """The messages that make up a post, each with a key of its own."""
    bodies = [[block] for block in richtext.parts(view.text) or [rich(run("…"))]]
    if view.deadline:
        bodies[-1].append(rich(run("Open until ", "italic"), timestamp(view.deadline)))
    bodies[-1] += actions(view.buttons)
    identity = _identity(view.speaker) if view.speaker else {}
    return [_with_key(_message(blocks), f"{view.key}/{n}") | identity for n, blocks in enumerate(bodies)]


def mentioning(message: Json, user: str) -> Json:
    """The message, opening with the one mention that the bot ever makes."""
    first, *rest = message["blocks"]
    elements = [section({"type": "user", "user_id": user}), *first["elements"]]
    return message | {
        "blocks": [first | {"elements": elements}, *rest],
        "text": f"<@{user}> {message['text']}",
    }


def with_picture(message: Json, file: str) -> Json:
    """The message, with an uploaded picture between its words and its buttons."""
    first, *rest = message["blocks"]
    image = {
        "type": "image",
        "block_id": _PICTURE + file,
        "slack_file": {"id": file},
        "alt_text": "A picture of what this message says",
    }
    return message | {"blocks": [first, image, *rest]}


def picture_of(message: Json) -> str:
    """The file that `with_picture` showed, if any. Slack rewrites an image block, but keeps its id."""
    ids = (str(block.get("block_id", "")) for block in message.get("blocks") or ())
    return next((name.removeprefix(_PICTURE) for name in ids if name.startswith(_PICTURE)), "")


def card(view: Card) -> Json:
    topic = clip(view.topic.strip(), _TOPIC)
    state = " · ".join(word for word in (view.status.capitalize(), view.phase) if word)
    status = [run(clip(state, 200) or "…", "bold")]
    if view.activity:
        status.append(run("\n" + clip(view.activity, 1_000)))
    if view.deadline:
        status += [run(" · until "), timestamp(view.deadline)]
    head = [run(clip(view.title, 150) or "Panel", "bold"), run(f"\n{topic}")]
    if outcome := " ".join(view.outcome.split()):
        head += [run("\n\n"), run(clip(outcome, 500), "bold")]
    blocks = [
        rich(*head),
        *context(", ".join(map(str, view.panel))),
        rich(*status),
        *context(
            " · ".join(
                filter(None, (view.host and f"Host: {view.host}", view.model, view.usage, view.session))
            )
        ),
        *context(view.invitation),
        *actions(view.compact_buttons),
    ]
    return _with_key(_message(blocks), f"card/{view.session}")


def notice(view: Notice, about: str = "") -> list[Json]:
    blocks = richtext.parts(f"⚠️ {view.text}" if view.error else view.text) or [rich(run("Done."))]
    bodies = [[block] for block in blocks]
    bodies[-1] += actions(view.buttons, about)
    return [_message(body) for body in bodies]


def reply(view: Notice, key: str, about: str) -> list[Json]:
    """A notice that is posted for all to see, with keys by which it is found again."""
    return [_with_key(message, f"{key}/{n}") for n, message in enumerate(notice(view, about))]


def unstyled(message: Json) -> Json:
    """The same words and buttons in the simplest of blocks, for a message whose rich text Slack refuses."""
    blocks: list[Json] = []
    for block in message["blocks"]:
        if block["type"] == "rich_text":
            # Slack may count a character as two.
            pieces = split(richtext.words(block), _SECTION // 2) or ["…"]
            blocks += [{"type": "section", "text": plain(piece, _SECTION)} for piece in pieces]
        else:
            blocks.append(block)
    return _with_key(message | {"blocks": blocks}, key_of(message))


def key_of(message: Json) -> str:
    """The key of a message of ours. It is written twice, as Slack may not give metadata back."""
    metadata = message.get("metadata") or {}
    if metadata.get("event_type") == _EVENT_TYPE:
        return str(metadata["event_payload"]["key"])
    return str((message.get("blocks") or [{}])[0].get("block_id", ""))


def part_number(key: str, first: str) -> int | None:
    """The part number in a key. None unless it belongs to the card or post whose first key is `first`."""
    if key == first:
        return 0
    post_key, _, number = key.rpartition("/")
    return int(number) if f"{post_key}/0" == first and number.isdecimal() else None


def _message(blocks: list[Json]) -> Json:
    """`text` is what notifications and screen readers get."""
    text = shorten(richtext.escape(richtext.words(blocks[0])), _FALLBACK_BYTES, "bytes")
    return {"blocks": blocks, "text": text if text.strip() else "…"}


def _with_key(message: Json, key: str) -> Json:
    message["blocks"][0]["block_id"] = key
    return message | {"metadata": {"event_type": _EVENT_TYPE, "event_payload": {"key": key}}}


def timestamp(at: float, clock: str = "{time_secs}") -> Json:
    """A time that each reader sees in their own zone."""
    return {
        "type": "date",
        "timestamp": int(at),
        "format": "{date_short_pretty} at " + clock,
        "fallback": time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(at)),
    }


def _identity(speaker: Speaker) -> Json:
    """Slack fetches icons itself, so a picture on our own disk gives way to the emoji."""
    name, icon = speaker.name, {}
    if speaker.picture.startswith("https://") and len(speaker.picture) <= 255:
        icon = {"icon_url": speaker.picture}
    elif re.fullmatch(r":[\w+-]{1,100}:", speaker.emoji):
        icon = {"icon_emoji": speaker.emoji}
    elif short := emoji.name_of(speaker.emoji):
        icon = {"icon_emoji": f":{short}:"}
    else:
        name = str(speaker)
    name = " ".join(name.replace("<", "‹").replace(">", "›").split())
    return {"username": clip(richtext.break_mentions(name), 80) or "Persona", **icon}
