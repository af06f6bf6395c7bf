"""Block Kit's rules, and what a person would read in a block. An unknown type or key is refused."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

Json = dict[str, Any]

_INPUT = "action_id placeholder?"
_SHAPES = {
    "actions": "elements",
    "context": "elements",
    "divider": "",
    "header": "text",
    "image": "slack_file alt_text title?",
    "input": "label element hint? optional? dispatch_action?",
    "markdown": "text",
    "rich_text": "elements",
    "section": "text? fields? accessory?",
    "button": "text action_id value? style? url?",
    "conversations_select": f"{_INPUT} filter? initial_conversation?",
    "file_input": "action_id max_files? filetypes?",
    "multi_conversations_select": f"{_INPUT} filter? initial_conversations? max_selected_items?",
    "multi_users_select": f"{_INPUT} initial_users? max_selected_items?",
    "multi_static_select": f"{_INPUT} options initial_options? max_selected_items?",
    "plain_text_input": f"{_INPUT} initial_value? multiline? max_length?",
    "static_select": f"{_INPUT} options initial_option?",
    "mrkdwn": "text verbatim?",
    "plain_text": "text emoji?",
    "rich_text_list": "elements style indent? offset?",
    "rich_text_preformatted": "elements",
    "rich_text_quote": "elements",
    "rich_text_section": "elements",
    "broadcast": "range",
    "date": "timestamp format fallback?",
    "link": "url text? style?",
    "text": "text style?",
    "user": "user_id",
}
_BLOCKS = ("actions", "context", "divider", "header", "image", "input", "markdown", "rich_text", "section")
_INPUTS = ("file_input", "plain_text_input", *(kind for kind in _SHAPES if kind.endswith("_select")))
_RUNS = ("broadcast", "date", "link", "text", "user")
_CHILDREN = {
    "actions": (25, ("button", "static_select")),
    "context": (10, ("mrkdwn", "plain_text")),
    "rich_text": (
        10_000,
        ("rich_text_list", "rich_text_preformatted", "rich_text_quote", "rich_text_section"),
    ),
    "rich_text_list": (10_000, ("rich_text_section",)),
    "rich_text_preformatted": (10_000, ("link", "text")),
    "rich_text_quote": (10_000, _RUNS),
    "rich_text_section": (10_000, _RUNS),
}
_LABELS = {"header": 150, "section": 3_000, "button": 75, "label": 2_000, "hint": 2_000, "placeholder": 150}
_STRINGS = {"block_id": 255, "action_id": 255, "value": 2_000, "initial_value": 3_000, "url": 3_000}
_PING = re.compile(r"<(?:@[UW]\w+|!(?:channel|here|everyone|subteam\^\w+))(?:\|[^>]*)?>")
_BARE_PING = re.compile(r"(?<!\w)@\w+")
_MESSAGE_BYTES = 13_000
"""Slack does not name the unit. It counts an edit's text in bytes, which is also the worse guess here."""


class Invalid(Exception):
    pass


def length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def check_message(blocks: Sequence[Json]) -> None:
    _check_blocks(blocks, 50)
    _require(all(block["type"] != "input" for block in blocks), "an input block in a message")
    _require(len(read(blocks).encode(errors="replace")) <= _MESSAGE_BYTES, "msg_blocks_too_long")


def check_view(view: Json) -> None:
    _check_blocks(view.get("blocks", ()), 100)
    known = {"type", "blocks", "private_metadata", "callback_id", "external_id"}
    if view["type"] == "modal":
        known |= {"title", "submit", "close", "clear_on_close", "notify_on_close"}
        _require("title" in view, "a modal needs a title")
        asks = any(block["type"] == "input" for block in view["blocks"])
        _require("submit" in view or not asks, "a modal with inputs needs a submit")
    _require(set(view) <= known, f"a {view['type']} has no {set(view) - known}")
    for name in ("title", "submit", "close"):
        if name in view:
            _label(view[name], 24, name)
    _require(length(view.get("private_metadata", "")) <= 3_000, "private_metadata is too long")


def walk(node: Any) -> Iterator[Json]:
    """Every typed object in a tree of blocks, in reading order."""
    if isinstance(node, dict):
        if "type" in node:
            yield node
        node = list(node.values())
    if isinstance(node, list | tuple):
        for child in node:
            yield from walk(child)


def read(node: Any) -> str:
    """The words that a person sees, apart from buttons and what is inside inputs."""
    if isinstance(node, list | tuple):
        return "\n".join(filter(None, map(read, node)))
    match node["type"]:
        case "rich_text_section" | "rich_text_quote" | "rich_text_preformatted":
            return "".join(map(read, node["elements"]))
        case "rich_text" | "rich_text_list" | "context":
            return read(node["elements"])
        case "section" | "header" | "input":
            return read(
                [node[key] for key in ("text", "label", "hint") if key in node] + node.get("fields", [])
            )
        case _:
            said = node.get("text") or node.get("url") or node.get("fallback")
            return said if isinstance(said, str) else ""


def pings(text: str, blocks: Sequence[Json] = ()) -> list[str]:
    """Whatever might notify someone. Mention syntax counts even where Slack should take it literally."""
    found: list[str] = _PING.findall(text)
    for node in walk(blocks):
        if node["type"] in ("user", "broadcast"):
            found.append(str(node))
        elif isinstance(words := node.get("text"), str):
            found += _PING.findall(words)
            if node["type"] in ("mrkdwn", "markdown") and not node.get("verbatim"):
                found += _BARE_PING.findall(words)
    return found


def _check_blocks(blocks: Sequence[Json], most: int) -> None:
    _require(len(blocks) <= most, f"more than {most} blocks")
    _unique([block["block_id"] for block in blocks if "block_id" in block], "block_id")
    for block in blocks:
        _require(block.get("type") in _BLOCKS, f"{block.get('type')} is not a block")
        _unique([node["action_id"] for node in walk(block) if "action_id" in node], "action_id")
        for node in walk(block):
            _check_node(node)


def _check_node(node: Json) -> None:
    kind = node["type"]
    _require(kind in _SHAPES, f"unknown type {kind}")
    keys = _SHAPES[kind].split()
    allowed = {key.rstrip("?") for key in keys} | {"type"} | ({"block_id"} if kind in _BLOCKS else set())
    _require(set(node) <= allowed, f"{kind} has no {set(node) - allowed}")
    _require(all(key in node for key in keys if not key.endswith("?")), f"{kind} needs {keys}")
    for key, value in node.items():
        _require(value not in ("", None, []), f"{kind}.{key} is empty")
        if key in _STRINGS:
            _require(length(value) <= _STRINGS[key], f"{kind}.{key} is too long")
        elif key in _LABELS:
            _label(value, _LABELS[key], key)
    if kind in _CHILDREN:
        most, kinds = _CHILDREN[kind]
        _require(len(node["elements"]) <= most, f"{kind} has more than {most} elements")
        _require(all(child["type"] in kinds for child in node["elements"]), f"{kind} holds only {kinds}")
    if kind in _LABELS and "text" in node:
        _label(node["text"], _LABELS[kind], kind)
    if "options" in node:
        _check_options(node)
    _check_particulars(node)


def _check_particulars(node: Json) -> None:
    match node["type"]:
        case "plain_text" | "mrkdwn":
            _require(length(node["text"]) <= 3_000, "a text object is too long")
        case "markdown":
            _require(length(node["text"]) <= 12_000, "a markdown block is too long")
        case "section":
            fields = node.get("fields", ())
            _require("text" in node or bool(fields), "a section needs text or fields")
            _require(
                len(fields) <= 10 and all(length(f["text"]) <= 2_000 for f in fields), "too much in fields"
            )
        case "input":
            _require(node["element"]["type"] in _INPUTS, f"an input cannot hold {node['element']['type']}")
        case "button":
            _require(node.get("style", "primary") in ("primary", "danger"), "unknown button style")
        case "image":
            _require(length(node["alt_text"]) <= 2_000, "alt_text is too long")
            _require(re.fullmatch(r"F[A-Z0-9]{8,}", node["slack_file"]["id"]) is not None, "bad file id")
        case "multi_conversations_select":
            _require(all(one[:1] in "CGD" for one in node.get("initial_conversations", ())), "bad channel id")
        case "multi_users_select":
            _require(all(one[:1] in "UW" for one in node.get("initial_users", ())), "bad user id")
        case "file_input":
            _require(1 <= node.get("max_files", 10) <= 10, "max_files is from 1 to 10")
        case "plain_text_input":
            _require(node.get("max_length", 0) <= 3_000, "max_length is at most 3,000")
        case "rich_text_list":
            _require(0 <= node.get("indent", 0) <= 6 and node.get("offset", 0) >= 0, "bad indent or offset")
        case "text" | "link":
            _require(set(node.get("style", ())) <= {"bold", "italic", "strike", "code"}, "unknown style")


def _check_options(select: Json) -> None:
    options = select["options"]
    _require(len(options) <= 100, "more than 100 options")
    _unique([option["value"] for option in options], "option value")
    for option in options:
        _label(option["text"], 75, "option")
        _require(0 < length(option["value"]) <= 75, "an option's value is from 1 to 75 characters")
    initial = [select["initial_option"]] if "initial_option" in select else select.get("initial_options", [])
    _require(all(option in options for option in initial), "an initial option is not among the options")


def _label(text: Json, limit: int, where: str) -> None:
    _require(where == "section" or text["type"] == "plain_text", f"{where} takes only plain_text")
    _require(0 < length(text["text"]) <= limit, f"{where} takes 1 to {limit} characters")


def _unique(names: Sequence[str], what: str) -> None:
    _require(len(set(names)) == len(names), f"a {what} is used twice")


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise Invalid(problem)
