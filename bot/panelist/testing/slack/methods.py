"""The Web API methods that the fake knows, with their scopes, rate limits and refusals."""

import json
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from panelist.testing.slack import blockkit
from panelist.testing.slack.blockkit import Json
from panelist.testing.slack.workspace import BOT, BOT_USER, SIBLING, TEAM, Channel, Message, Workspace

SCOPE_PREFIX = {"channel": "channels", "group": "groups", "im": "im", "mpim": "mpim"}
_PAGE = 15
_IMAGES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8")
FILE_NOT_READY = "[ERROR] invalid slack file"
"""Comes with `invalid_blocks`, though the caller could not have known."""


class Refusal(Exception):
    """`ok: false`. Those in `MISTAKES` are the caller's own fault, and are recorded as violations."""

    MISTAKES = ("invalid_arguments", "invalid_blocks", "msg_too_long", "no_text", "unknown_method")

    def __init__(self, code: str, **details: Any) -> None:
        super().__init__(code)
        self.body = {"ok": False, "error": code, **details}


def need(space: Workspace, scope: str) -> None:
    if scope and scope not in space.scopes:
        raise Refusal("missing_scope", needed=scope)


def draft(space: Workspace, channel: Channel, args: Json, *, limit: int = 4_000) -> Message:
    """A bot's message, checked but not yet anywhere."""
    text, blocks = args.get("text", ""), _json(args, "blocks") or []
    if not text and not blocks:
        raise Refusal("no_text")
    if blockkit.length(text) > limit:
        raise Refusal("msg_too_long")
    blockkit.check_message(blocks)
    for block in blocks:
        if block["type"] == "image":
            _check_image(space, block["slack_file"]["id"])
    space.pings += blockkit.pings(text, blocks)
    if _flag(args, "link_names") or args.get("parse") == "full" or _flag(args, "reply_broadcast"):
        space.pings.append(f"parsed or broadcast: {text}")
    extra: Json = {"bot_id": BOT}
    if metadata := _json(args, "metadata"):
        extra["metadata"] = metadata
    if "chat:write.customize" in space.scopes and "username" in args:
        if blockkit.length(args["username"]) > 80 or not re.fullmatch(
            r":[\w+-]+:", args.get("icon_emoji", ":a:")
        ):
            raise Refusal("invalid_arguments", detail="username or icon_emoji")
        extra |= {"subtype": "bot_message", "username": args["username"]}
        extra["icons"] = {key: args[f"icon_{key}"] for key in ("emoji", "url") if f"icon_{key}" in args}
    speaker = extra.get("username", "Panelist")
    return Message(blocks, channel, space.new_ts(), BOT_USER, speaker, text, args.get("thread_ts", ""), extra)


def _check_image(space: Workspace, name: str) -> None:
    """The first use of any upload comes too soon."""
    file = space.files.get(name)
    if file and not file.completed:
        raise blockkit.Invalid("an image block shows an upload that was never completed")
    usable = file and file.processed and file.data.startswith(_IMAGES)
    if file:
        file.processed = True
    if not usable:
        raise Refusal("invalid_blocks", response_metadata={"messages": [FILE_NOT_READY]})


def _json(args: Json, name: str) -> Any:
    value = args.get(name)
    return json.loads(value) if isinstance(value, str) else value


def _flag(args: Json, name: str, *, default: bool = False) -> bool:
    return args.get(name, default) in (True, "true", "1")


def _visible(space: Workspace, args: Json, access: str = "") -> Channel:
    channel = space.channels.get(args["channel"])
    if channel is None or (channel.kind != "channel" and BOT_USER not in channel.members):
        raise Refusal("channel_not_found")
    need(space, access and f"{SCOPE_PREFIX[channel.kind]}:{access}")
    return channel


def _joined(space: Workspace, args: Json, access: str = "") -> Channel:
    channel = _visible(space, args, access)
    if channel.archived and not access:
        raise Refusal("is_archived")
    if BOT_USER not in channel.members:
        raise Refusal("not_in_channel")
    return channel


def _message(space: Workspace, args: Json, ts: str = "ts") -> Message:
    message = _joined(space, args).by_ts.get(args[ts])
    if message is None or message.extra.get("subtype") == "tombstone":
        raise Refusal("message_not_found")
    return message


def _page(name: str, items: Sequence[Any], args: Json) -> Json:
    """Slack may return fewer than were asked for, and this always does."""
    start = int(args.get("cursor") or 0)
    end = start + min(int(args.get("limit", _PAGE)), _PAGE)
    more = end < len(items)
    return {name: items[start:end], "has_more": more, "response_metadata": {"next_cursor": str(end) * more}}


def _auth_test(space: Workspace, args: Json) -> Json:
    who = {"user": "panelist", "user_id": BOT_USER, "bot_id": BOT}
    who |= {"enterprise_id": space.enterprise} if space.enterprise else {}
    return {"url": "https://example.slack.com/", "team": "Example", "team_id": TEAM, **who}


def _connections_open(space: Workspace, args: Json) -> Json:
    space.tickets.add(ticket := space.new_id("ticket"))
    return {"url": f"{space.url.replace('http', 'ws')}/socket/{ticket}"}


def _validate(space: Workspace, args: Json) -> Json:
    if "view" in args:
        blockkit.check_view(_json(args, "view"))
    else:
        blockkit.check_message(_json(args, "blocks"))
    return {}


def _post(space: Workspace, args: Json) -> Json:
    channel = _joined(space, args)
    if channel.kind == "im" and not space.manifest["features"]["app_home"]["messages_tab_enabled"]:
        raise Refusal("messages_tab_disabled")
    message = channel.add(draft(space, channel, args))
    links = "http" in message.raw or any(node["type"] == "link" for node in blockkit.walk(message.blocks))
    if links and (_flag(args, "unfurl_links", default=True) or _flag(args, "unfurl_media", default=True)):
        space.violations.append(f"a link would unfurl: {message.text}")
    return {"channel": channel.id, "ts": message.ts, "message": message.to_json()}


def _post_ephemeral(space: Workspace, args: Json) -> Json:
    channel = _joined(space, args)
    if args["user"] not in channel.members:
        raise Refusal("user_not_in_channel")
    message = draft(space, channel, args)
    message.ephemeral = True
    # One sent to a thread that has no replies yet is accepted, and never shown.
    if not message.thread or channel.threads.get(message.thread):
        space.users[args["user"]].whispers.append(message)
    return {"message_ts": message.ts}


def _update(space: Workspace, args: Json) -> Json:
    message = _message(space, args)
    if message.user != BOT_USER:
        raise Refusal("cant_update_message")
    # Unlike a post's, an edit's text is counted in bytes, even beside blocks.
    if len(args.get("text", "").encode()) > 4_000:
        raise Refusal("msg_too_long")
    fresh = draft(
        space, message.channel, {key: args[key] for key in ("text", "blocks", "metadata") if key in args}
    )
    kept = {key: message.extra[key] for key in ("metadata",) if key in message.extra}
    message.raw, message.blocks, message.speaker = fresh.raw, fresh.blocks, fresh.speaker
    message.extra = kept | fresh.extra
    return {"ts": message.ts}


def _delete(space: Workspace, args: Json) -> Json:
    message = _message(space, args)
    if message.user != BOT_USER or "username" in message.extra:
        raise Refusal("cant_delete_message")
    message.channel.remove(message)
    return {"channel": message.channel.id, "ts": message.ts}


def _start_stream(space: Workspace, args: Json) -> Json:
    channel = _joined(space, args)
    if "thread_ts" not in args or (
        channel.kind != "im" and not {"recipient_user_id", "recipient_team_id"} <= set(args)
    ):
        raise Refusal("invalid_arguments", detail="a stream needs a thread and a recipient")
    return {"ts": channel.add(draft(space, channel, args | {"text": args["markdown_text"]})).ts}


def _stop_stream(space: Workspace, args: Json) -> Json:
    return _update(space, args | {"text": _message(space, args).raw})


def _history(space: Workspace, args: Json) -> Json:
    return _messages(_joined(space, args, "history").messages[::-1], args)


def _replies(space: Workspace, args: Json) -> Json:
    root = _joined(space, args, "history").by_ts.get(args["ts"])
    if root is None:
        raise Refusal("thread_not_found")
    page = _messages(root.replies, args)
    # The parent heads every page, whatever `oldest` says.
    page["messages"].insert(0, root.to_json(metadata=_flag(args, "include_all_metadata")))
    return page


def _messages(messages: Sequence[Message], args: Json) -> Json:
    oldest, latest = float(args.get("oldest", 0)), float(args.get("latest", "inf"))
    ends = (oldest, latest) if _flag(args, "inclusive") else ()
    page = _page(
        "messages", [m for m in messages if oldest < float(m.ts) < latest or float(m.ts) in ends], args
    )
    page["messages"] = [m.to_json(metadata=_flag(args, "include_all_metadata")) for m in page["messages"]]
    return page


def _info(space: Workspace, args: Json) -> Json:
    channel = _visible(space, args, "read")
    info = {"id": channel.id, "is_archived": channel.archived, "is_im": channel.kind == "im"}
    if channel.kind != "im":
        info |= {"name": channel.name, "is_private": channel.kind != "channel"}
        info["is_member"] = BOT_USER in channel.members
    return {"channel": info}


def _members(space: Workspace, args: Json) -> Json:
    return _page("members", sorted(_visible(space, args, "read").members), args)


def _open_direct(space: Workspace, args: Json) -> Json:
    if args["users"] not in space.users:
        raise Refusal("user_not_found")
    if space.users[args["users"]].team != TEAM:
        raise Refusal("user_not_visible")
    return {"channel": {"id": space.direct(args["users"]).id}}


def _upload_url(space: Workspace, args: Json) -> Json:
    if int(args["length"]) < 1:
        raise Refusal("invalid_arguments", detail="length")
    file = space.new_file(args["filename"], b"").info["id"]
    return {"file_id": file, "upload_url": f"{space.url}/upload/{file}"}


def _complete_upload(space: Workspace, args: Json) -> Json:
    channel = _joined(space, {"channel": args["channel_id"]}) if "channel_id" in args else None
    files = [space.files[file["id"]] for file in _json(args, "files")]
    if not all(file.data for file in files):
        raise Refusal("file_not_found")
    for file in files:
        file.completed = True
    extra = {"bot_id": BOT, "files": [file.info for file in files]}
    if channel:
        thread = args.get("thread_ts", "")
        channel.add(Message([], channel, space.new_ts(), BOT_USER, "Panelist", "", thread, extra))
    return {"files": extra["files"]}


def _delete_file(space: Workspace, args: Json) -> Json:
    if not space.files.pop(args["file"], None):
        raise Refusal("file_not_found")
    return {}


def _file_info(space: Workspace, args: Json) -> Json:
    if args["file"] not in space.files:
        raise Refusal("file_not_found")
    return {"file": space.files[args["file"]].info}


def _canvas(space: Workspace, args: Json) -> Json:
    file = space.files.get(args["canvas_id"])
    if file is None or file.markdown is None:
        raise Refusal("canvas_not_found")
    return {"content": file.markdown}


def _set_status(space: Workspace, args: Json) -> Json:
    """An empty status clears it, but the argument is still required."""
    channel, thread = _joined(space, {"channel": args["channel_id"]}), args["thread_ts"]
    if thread not in channel.by_ts:
        raise Refusal("invalid_thread_ts")
    channel.statuses.pop(thread, None)
    channel.statuses |= {thread: args["status"]} if args["status"] else {}
    return {}


def _react(space: Workspace, args: Json) -> Json:
    message = _message(space, args, "timestamp")
    if not re.fullmatch(r"[a-z0-9_+-]+", args["name"]):
        raise Refusal("invalid_name")
    if args["name"] in message.reactions:
        raise Refusal("already_reacted")
    message.reactions.append(args["name"])
    return {}


def _usergroups(space: Workspace, args: Json) -> Json:
    if space.enterprise and "team_id" not in args:
        raise Refusal("missing_argument")
    groups: dict[str, Json] = {}
    for user in space.users.values():
        for name in user.groups:
            group = groups.setdefault(name, {"id": name, "handle": name.lower()})
            if _flag(args, "include_users"):
                group.setdefault("users", []).append(user.id)
    return {"usergroups": list(groups.values())}


def _user_info(space: Workspace, args: Json) -> Json:
    if (user := space.users.get(args["user"])) is None:
        raise Refusal("user_not_found")
    profile = {"display_name": user.name, "real_name": user.name}
    info = {"id": user.id, "team_id": user.team, "is_admin": user.admin, "is_bot": user.bot}
    grid = {"id": user.id, "enterprise_id": space.enterprise, "teams": [user.team]}
    if user.team not in (TEAM, SIBLING):
        grid["enterprise_id"] = "E0AWAY"
    return {"user": info | {"profile": profile} | ({"enterprise_user": grid} if space.enterprise else {})}


def _open_view(space: Workspace, args: Json) -> Json:
    trigger = space.triggers.get(args["trigger_id"])
    if trigger is None or time.monotonic() - trigger.issued > 3:
        raise Refusal("expired_trigger_id")
    if trigger.uses:
        raise Refusal("exchanged_trigger_id")
    view = space.new_view(_json(args, "view"))
    trigger.uses += 1
    trigger.user.modals[:] = [view]
    return {"view": {"id": view.id}}


def _update_view(space: Workspace, args: Json) -> Json:
    for user in space.users.values():
        for view in user.modals:
            if view.id == args.get("view_id") or view.data.get("external_id", "") == args.get("external_id"):
                space.redraw(view, _json(args, "view"))
                return {"view": {"id": view.id}}
    raise Refusal("not_found")


def _publish(space: Workspace, args: Json) -> Json:
    if not space.manifest["features"]["app_home"]["home_tab_enabled"]:
        raise Refusal("not_enabled")
    space.users[args["user_id"]].home = space.new_view(_json(args, "view"))
    return {}


@dataclass(frozen=True)
class Method:
    run: Callable[[Workspace, Json], Json]
    per_minute: int
    scope: str = ""


METHODS: Mapping[str, Method] = {
    "apps.connections.open": Method(_connections_open, 50),
    "assistant.threads.setStatus": Method(_set_status, 600, "chat:write"),
    "auth.test": Method(_auth_test, 300),
    "blocks.validate": Method(_validate, 50),
    "canvases.getContent": Method(_canvas, 20, "canvases:read"),
    "chat.delete": Method(_delete, 50, "chat:write"),
    "chat.postEphemeral": Method(_post_ephemeral, 100, "chat:write"),
    "chat.postMessage": Method(_post, 300, "chat:write"),
    "chat.startStream": Method(_start_stream, 20, "chat:write"),
    "chat.stopStream": Method(_stop_stream, 20, "chat:write"),
    "chat.update": Method(_update, 50, "chat:write"),
    "conversations.history": Method(_history, 50),
    "conversations.info": Method(_info, 50),
    "conversations.members": Method(_members, 100),
    "conversations.open": Method(_open_direct, 50, "im:write"),
    "conversations.replies": Method(_replies, 50),
    "files.completeUploadExternal": Method(_complete_upload, 100, "files:write"),
    "files.delete": Method(_delete_file, 50, "files:write"),
    "files.getUploadURLExternal": Method(_upload_url, 100, "files:write"),
    "files.info": Method(_file_info, 100, "files:read"),
    "reactions.add": Method(_react, 50, "reactions:write"),
    "usergroups.list": Method(_usergroups, 20, "usergroups:read"),
    "users.info": Method(_user_info, 100, "users:read"),
    "views.open": Method(_open_view, 100),
    "views.publish": Method(_publish, 100),
    "views.update": Method(_update_view, 100),
}
