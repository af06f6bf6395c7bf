"""Slack's settings, which all come from the environment."""

import math
from dataclasses import dataclass, field

from yarl import URL

from panelist.config import Config
from panelist.errors import UsageError

EVENTS_PATH = "/slack/events"
_TOKENS = {"SLACK_BOT_TOKEN": "xoxb-", "SLACK_APP_TOKEN": "xapp-"}


@dataclass(frozen=True)
class Settings:
    bot_token: str = field(repr=False)
    app_token: str = field(repr=False)
    """If set, the bot uses Socket Mode, and otherwise HTTP."""
    signing_secret: str = field(repr=False)
    api_url: URL
    host: str
    port: int
    command: str
    speed: float
    """A multiple of Slack's published rate limits."""

    @classmethod
    def read(cls, config: Config) -> "Settings":
        def get(name: str, default: str = "") -> str:
            return config.environ.get(name, "").strip() or default

        host, port = _address(get("PANELIST_SLACK_LISTEN", "127.0.0.1:3000"))
        return cls(
            bot_token=get("SLACK_BOT_TOKEN"),
            app_token=get("SLACK_APP_TOKEN"),
            signing_secret=get("SLACK_SIGNING_SECRET"),
            api_url=_api_url(get("PANELIST_SLACK_API_URL", "https://slack.com/api/")),
            host=host,
            port=port,
            command="/" + get("PANELIST_SLACK_COMMAND", "panel").lstrip("/"),
            speed=_speed(get("PANELIST_SLACK_SPEED", "1")),
        )

    @property
    def wanted(self) -> bool:
        return bool(self.bot_token or self.app_token or self.signing_secret)

    def problems(self) -> list[str]:
        """What is missing or mixed up, as far as can be told without asking Slack."""
        found = []
        if not self.bot_token:
            found.append("SLACK_BOT_TOKEN is not set. Copy it from the app's OAuth & Permissions page.")
        if not self.app_token and not self.signing_secret:
            found.append("Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP.")
        for (name, prefix), token in zip(_TOKENS.items(), (self.bot_token, self.app_token), strict=True):
            if token and not token.startswith(prefix):
                found.append(f'{name} should begin with "{prefix}": this is some other kind of token.')
            elif not (token.isascii() and token.isprintable()):
                found.append(f"{name} holds a character that no token has. Copy it again.")
        return found


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not port.isdecimal() or not 0 < int(port) < 2**16:
        raise UsageError(f'PANELIST_SLACK_LISTEN must look like 127.0.0.1:3000, not "{text}".')
    return host.strip("[]") or "127.0.0.1", int(port)


def _api_url(text: str) -> URL:
    try:
        url = URL(text.rstrip("/") + "/")
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise UsageError(f'PANELIST_SLACK_API_URL must look like https://slack.com/api/, not "{text}".')
    return url


def _speed(text: str) -> float:
    try:
        speed = float(text)
    except ValueError:
        speed = math.nan
    if not 0 < speed < math.inf:
        raise UsageError(f'PANELIST_SLACK_SPEED must be a number above zero, not "{text}".')
    return speed
