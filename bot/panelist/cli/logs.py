"""Log lines for people or for programs, with the session's id and without any key or token."""

import json
import logging
import re
from datetime import UTC, datetime

from panelist.config import Config
from panelist.turns import plain

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)S?$", re.IGNORECASE)
_SHORTEST_SECRET = 6
"""A shorter value is a placeholder, such as a local server's "none", and hiding it would garble the log."""
_SECRET_SHAPES = (
    r"\b(?:sk-|gsk_|xox[a-z][-.]|xapp-|hf_|AIza)[\w.-]{10,}",
    r"(?<=Bearer )[\w.~+/=-]{8,}",
    r"(?<=://)[^/\s:@]+:[^/\s@]+(?=@)",
    # Addresses that are credentials in themselves: webhooks, replies to interactions and socket tickets.
    r"(?P<kept>/(?:webhooks|interactions)/\d+/|hooks\.slack\.com/|[?&](?:ticket|token|key|api_key)=)[\w./%-]+",
)
_CHATTY = (
    "aiohttp.access",
    "discord",
    "slack_bolt",
    "slack_sdk",
    "httpx",
    "httpx2",
    "httpcore",
    "httpcore2",
    "openai",
    "filelock",
    "markdown_it",
)
"""Below warnings these say little that an operator needs, and some would write out what people said."""


class Redactor:
    """Hides the values of secret settings, and whatever has the shape of a credential."""

    def __init__(self, config: Config) -> None:
        keys = {provider.api_key_env for provider in config.providers.values()}
        values = {v.strip() for k, v in config.environ.items() if k in keys or _SECRET_NAME.search(k)}
        known = sorted((v for v in values if len(v) >= _SHORTEST_SECRET), key=len, reverse=True)
        self._pattern = re.compile("|".join([*map(re.escape, known), *_SECRET_SHAPES]))

    def __call__(self, text: str) -> str:
        return self._pattern.sub(lambda found: f"{found['kept'] or ''}[redacted]", text)


class Brief(logging.Formatter):
    """Only the message and any traceback, for someone who is watching."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self._redact = Redactor(config)

    def fields(self, record: logging.LogRecord) -> dict[str, str]:
        trace = self.formatException(record.exc_info) if record.exc_info else record.stack_info
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "session": getattr(record, "session", ""),
            "message": record.getMessage(),
            "traceback": trace,
        }
        return {key: self._redact(plain(str(value))) for key, value in fields.items() if value}

    def format(self, record: logging.LogRecord) -> str:
        fields = self.fields(record)
        return "\n".join(fields[key] for key in ("message", "traceback") if key in fields)


class Readable(Brief):
    def format(self, record: logging.LogRecord) -> str:
        fields = self.fields(record)
        session = f" session={fields['session']}" if "session" in fields else ""
        # Later lines are indented, so that no message can pass for another entry.
        text = super().format(record).replace("\n", "\n    ")
        return f"{fields['time']} {fields['level']:<7} {fields['logger']}{session}: {text}"


class JsonLines(Brief):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(self.fields(record))


def log_to(handler: logging.Handler, formatter: logging.Formatter, level: int | str = "WARNING") -> None:
    handler.setFormatter(formatter)
    logging.basicConfig(handlers=[handler], level=level, force=True)
    logging.captureWarnings(True)
    for name in _CHATTY:
        logging.getLogger(name).setLevel(max(logging.WARNING, logging.getLogger().level))
