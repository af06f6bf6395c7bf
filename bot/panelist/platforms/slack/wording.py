"""The words in a message's mrkdwn, blocks and attachments, as Markdown. No I/O.

It takes two steps, since names need looking up. The first gives Markdown that still has Slack's escapes and its
`<@U1>` tokens, and `resolved` then replaces those.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

from panelist.platforms.slack import emoji
from panelist.platforms.slack.api import Json

NAMED = re.compile(r"<(?:[@#]|!subteam\^)(\w+)")
_ANGLED = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_CODE = re.compile(r"(```.*?```|`[^`\n]+`)", re.DOTALL)
_EMPHASIS = re.compile(r"(?<![\w*~])([*~])(?=[^\s*~])([^*~\n]+)(?<=\S)\1(?![\w*~])")
_BAR = re.compile(r"(<[^<>]*>)|\|")
"""A bar that would end a table's cell, or else a token, whose bar has to stay."""
_STRAY_ANGLE = re.compile(r"<(?![@#!]|https?://|mailto:)")
"""As in "a < b", which a Markdown block need not escape."""
_CANVAS_MENTION = re.compile(r"!\[\]\(([@#]\w+)\)")
_STYLES = {"code": "`", "italic": "_", "bold": "**", "strike": "~~"}
_TOKENS = {
    "user": "<@{user_id}>",
    "channel": "<#{channel_id}>",
    "usergroup": "<!subteam^{usergroup_id}>",
    "broadcast": "<!{range}>",
}
_WORDED = ("title", "subtitle", "text", "fields", "body", "description", "details", "output")
_NESTED = ("elements", "child_blocks", "blocks", "tasks")
_CONTROLS = ("actions", "context_actions", "input", "button")
_WORDLESS = {
    "image": "a picture",
    "video": "a video",
    "data_visualization": "a chart",
    "file": "a linked file",
}


def resolved(text: str, names: Mapping[str, str]) -> str:
    """`names` says what to call each id that the text mentions."""

    def readable(found: re.Match[str]) -> str:
        target, label = found[1], found[2]
        if named := NAMED.match(found[0]):
            return ("#" if target.startswith("#") else "@") + names.get(named[1], "unknown")
        if target.startswith("!"):
            return label or f"@{target[1:]}"
        # Slack makes a link of anything like example.com, which should read as it was typed.
        if not label or target.endswith((f"//{label}", f":{label}")):
            return label or target
        return f"[{label}]({target})"

    return _unescaped(_ANGLED.sub(readable, text)).strip()


def of_mrkdwn(mrkdwn: str) -> str:
    pieces = _CODE.split(mrkdwn)
    pieces[::2] = [emoji.spelt_out(_EMPHASIS.sub(r"\1\1\2\1\1", prose)) for prose in pieces[::2]]
    pieces[1::2] = [_fenced(code[3:-3]) if code.startswith("```") else code for code in pieces[1::2]]
    return "".join(pieces)


def of_message(message: Json) -> str:
    """Where there are blocks, they are what people see, and `text` may be a stub. A pasted table is attached."""
    tables = [one for one in message.get("attachments") or () if is_table(one)]
    body = _joined(message.get("blocks"), "\n\n") or of_mrkdwn(message.get("text") or "")
    return "\n\n".join(filter(None, (body, *map(of_attachment, tables))))


def of_attachment(attachment: Json) -> str:
    """A shared message, a link's preview, or part of an app's post."""
    shared = [
        block for one in attachment.get("message_blocks") or () for block in one["message"].get("blocks", ())
    ]
    body = _joined(shared or attachment.get("blocks"), "\n\n") or of_mrkdwn(attachment.get("text") or "")
    fields = (
        f"{field.get('title') or ''}: {field.get('value') or ''}" for field in attachment.get("fields") or ()
    )
    title = attachment.get("title")
    lines = (
        of_mrkdwn(attachment.get("pretext") or ""),
        title and f"**{title}**",
        body,
        *(of_mrkdwn(field.removeprefix(": ")) for field in fields),
    )
    fallback = "" if is_share(attachment) or attachment.get("image_url") else attachment.get("fallback") or ""
    return "\n".join(filter(None, lines)) or of_mrkdwn(fallback)


def of_canvas(markdown: str) -> str:
    return _CANVAS_MENTION.sub(r"<\1>", _escaped(markdown))


def is_share(attachment: Json) -> bool:
    """A forwarded message, or one whose link was pasted."""
    return bool(attachment.get("is_share") or attachment.get("is_msg_unfurl"))


def is_table(attachment: Json) -> bool:
    """A table that the sender pasted, rather than one in something that they share."""
    elsewhere = is_share(attachment) or attachment.get("from_url") or attachment.get("is_app_unfurl")
    return not elsewhere and any(block.get("type") == "table" for block in attachment.get("blocks") or ())


def wordless(message: Json) -> Iterator[str]:
    """A name for each thing that is shown, is no upload, and has no words to read."""
    attachments = message.get("attachments") or ()
    for block in (block for part in (message, *attachments) for block in part.get("blocks") or ()):
        if kind := _WORDLESS.get(block.get("type", "")):
            yield f"{block['alt_text']} ({kind})" if block.get("alt_text") else kind
    yield from ("a linked picture" for one in attachments if one.get("image_url") and not of_attachment(one))


def _joined(nodes: Iterable[Json] | None, between: str) -> str:
    return between.join(filter(None, map(_words, nodes or ())))


def _words(node: Json) -> str:
    match kind := node.get("type", ""):
        case "mrkdwn":
            return of_mrkdwn(node.get("text", ""))
        case "plain_text":
            return emoji.spelt_out(_escaped(_unescaped(node.get("text", ""))))
        case "markdown":
            return _STRAY_ANGLE.sub("&lt;", node.get("text", ""))
        case "header":
            return f"**{_words(node['text'])}**"
        case "table" | "data_table":
            return _table(node)
        case "rich_text":
            return "\n".join(_words(part).rstrip("\n") for part in node.get("elements", ()))
        case "rich_text_section":
            return _joined(node.get("elements"), "")
        case "rich_text_preformatted":
            code = (one.get("text") or one.get("url", "") for one in node.get("elements", ()))
            return _fenced(_escaped("".join(code))).strip("\n")
        case "rich_text_quote":
            return "\n".join(f"&gt; {line}" for line in _joined(node.get("elements"), "").splitlines()) + "\n"
        case "rich_text_list":
            return _list(node)
        case "text" | "raw_text" | "raw_number" | "link" | "message_mention" | "emoji" | "date" | "color":
            return _styled(_run(node), node.get("style") or {})
        case _ if kind in _TOKENS:
            return _TOKENS[kind].format_map(node)
        case _:
            return "" if kind in _CONTROLS else _any_block(node)


def _any_block(node: Json) -> str:
    """Slack keeps adding kinds of block, and they keep their words under the same few keys."""
    lines = []
    for value in filter(None, map(node.get, (*_WORDED, *_NESTED))):
        if isinstance(value, str):
            lines.append(_escaped(value))
        else:
            lines.append(_joined(value if isinstance(value, list) else [value], "\n"))
    return "\n".join(filter(None, lines))


def _run(node: Json) -> str:
    if node["type"] == "emoji":
        return emoji.spelt_out(f":{node['name']}:")
    said = (node.get(key) for key in ("text", "fallback", "value", "timestamp"))
    text = _escaped(str(next((one for one in said if one is not None), "")))
    if url := _escaped(node.get("url", "")).replace("|", "%7C"):
        return f"<{url}|{text}>" if text else f"<{url}>"
    return text


def _styled(text: str, style: Mapping[str, bool]) -> str:
    """Markdown's marks have to touch the words."""
    marked = words = text.strip()
    for name, mark in _STYLES.items():
        marked = f"{mark}{marked}{mark}" if style.get(name) else marked
    return text.replace(words, marked, 1) if words else text


def _list(node: Json) -> str:
    margin, ordered = "    " * node.get("indent", 0), node.get("style") == "ordered"
    items = enumerate(node.get("elements", ()), node.get("offset", 0) + 1)
    return "\n".join(f"{margin}{f'{n}.' if ordered else '-'} {_words(item)}" for n, item in items)


def _table(node: Json) -> str:
    def cell(content: Json | None) -> str:
        return _BAR.sub(lambda found: found[1] or "\\|", " ".join(_words(content or {}).split()))

    rows = [[cell(content) for content in row] for row in node.get("rows") or ()]
    width = max(map(len, rows), default=0)
    rows[1:1] = [["---"] * width] if rows else []
    lines = (f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in rows)
    return "\n".join(filter(None, (_escaped(node.get("caption", "")), *lines)))


def _fenced(code: str) -> str:
    """Slack's fences hug the code, where Markdown's need lines of their own."""
    return "\n```\n" + code.strip("\n") + "\n```\n"


def _escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _unescaped(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
