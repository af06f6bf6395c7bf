"""The app's manifest, made from the methods that the code calls and the events that it hears."""

from collections.abc import Mapping

from panelist.platforms.slack.api import METHODS, Json
from panelist.platforms.slack.settings import EVENTS_PATH

SHORTCUT = "panelist_about_message"
EVENTS: Mapping[str, str] = {
    "app_home_opened": "",
    "app_mention": "app_mentions:read",
    "channel_archive": "channels:read",
    "channel_deleted": "channels:read",
    "channel_left": "channels:read",
    "group_archive": "groups:read",
    "group_deleted": "groups:read",
    "group_left": "groups:read",
    "member_joined_channel": "channels:read",
    "member_left_channel": "channels:read",
    "message.channels": "channels:history",
    "message.groups": "groups:history",
    "message.im": "im:history",
    "message.mpim": "mpim:history",
    "user_change": "users:read",
}
"""Each with the scope that it needs."""


def scopes(*, optional: bool = True) -> list[str]:
    methods = (method for method in METHODS.values() if optional or not method.optional)
    called = {scope for method in methods for scope in method.scopes}
    return sorted({"commands", *called, *filter(None, EVENTS.values())})


def manifest(command: str = "/panel", public_url: str = "") -> Json:
    """For Socket Mode or, given the address at which Slack can reach the bot, for HTTP."""
    url = public_url.rstrip("/").removesuffix(EVENTS_PATH) + EVENTS_PATH
    request_url = {"request_url": url} if public_url else {}
    slash = {
        "command": command,
        "description": "Start a panel, or control one",
        "usage_hint": "brainstorm TOPIC, help, or nothing for a form",
        "should_escape": True,
    }
    shortcut = {
        "name": "Ask a panel",
        "type": "message",
        "callback_id": SHORTCUT,
        "description": "Start a panel with this message as its brief",
    }
    return {
        "display_information": {
            "name": "Panelist",
            "description": "Panels of AI personas that brainstorm, debate and review with your team",
        },
        "features": {
            "app_home": {
                "home_tab_enabled": True,
                "messages_tab_enabled": True,
                "messages_tab_read_only_enabled": False,
            },
            "bot_user": {"display_name": "Panelist", "always_online": False},
            "shortcuts": [shortcut],
            "slash_commands": [slash | ({"url": url} if public_url else {})],
        },
        "oauth_config": {"scopes": {"bot": scopes()}},
        "settings": {
            "event_subscriptions": {"bot_events": list(EVENTS), **request_url},
            "interactivity": {"is_enabled": True, **request_url},
            "org_deploy_enabled": False,
            "socket_mode_enabled": not public_url,
            "token_rotation_enabled": False,
        },
    }
