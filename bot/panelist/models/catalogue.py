"""What can be known of a model without calling it: from its name, its server's lists and the price table."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from panelist.config import Provider
from panelist.models import Profile

OPENAI_DEFAULTS = ("gpt-6-luna", "gpt-5.6-luna", "gpt-5.4-mini", "gpt-4.1-mini")
"""Cheap general models, newest first. The first that the account can use is taken."""
LOCAL_CONTEXT = 4096
"""Ollama's smallest default. It cuts longer prompts silently, so a guess must be low."""
REMOTE_CONTEXT = 32_768
"""Hosted servers refuse what is too long, so a wrong guess is corrected."""

_CONTEXT_KEYS = (
    "max_model_len",
    "context_length",
    "context_window",
    "max_context_length",
    "max_input_tokens",
)
_NOT_CHAT = re.compile(r"embed|rerank|whisper|tts|minilm|\bbge\b|moderation|dall-e", re.IGNORECASE)
_ONLY_HOSTED = re.compile(r"gpt-\d|o\d\b|claude|gemini|grok", re.IGNORECASE)
_SIZE = re.compile(r"(?<![a-z\d.])(?:(\d+)x|e)?(\d+(?:\.\d+)?)([bm])(?![a-z\d])", re.IGNORECASE)


@dataclass(frozen=True)
class Survey:
    """A server's account of itself: /models by id, and llama.cpp's /props."""

    models: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    props: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Listed:
    """A row of the price table, in dollars a token."""

    context: int | None = None
    input: float | None = None
    cached: float | None = None
    output: float | None = None


def is_openai(url: str) -> bool:
    return urlsplit(url).hostname == "api.openai.com"


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".localhost", ".internal", ".lan"))


def is_small(model: str) -> bool:
    """Whether the name shows about four billion parameters or fewer, as in "qwen3:4b" or "SmolLM2-360M"."""
    sizes = [
        int(experts or 1) * float(number) / (1000 if unit in "mM" else 1)
        for experts, number, unit in _SIZE.findall(model)
        if unit in "bB" or float(number) >= 50  # "1M" is a context length.
    ]
    return bool(sizes) and max(sizes) <= 4.5


def default_model(url: str, survey: Survey) -> str:
    if is_openai(url):
        return next((name for name in OPENAI_DEFAULTS if name in survey.models), OPENAI_DEFAULTS[0])
    # A server that lists nothing usually has one model, and ignores the name.
    return next((name for name in survey.models if not _NOT_CHAT.search(name)), "default")


def look_up(url: str, model: str) -> Listed:
    """Slow the first time. An open model's price depends on who serves it, so its name alone is not enough."""
    by_name = bool(_ONLY_HOSTED.match(model))
    if is_local(url) and not by_name:
        return Listed()
    from genai_prices.data_snapshot import get_snapshot

    for address in (url, None) if by_name else (url,):
        try:
            _, row = get_snapshot().find_provider_model(model, None, None, address)
        except LookupError:
            continue
        prices = row.get_prices(datetime.now(UTC))
        rates = (prices.input_mtok, prices.cache_read_mtok, prices.output_mtok)
        return Listed(row.context_window, *map(_per_token, rates))
    return Listed()


def _per_token(rate: Any) -> float | None:
    """A tiered rate counts at its base: the higher tiers begin at prompts far longer than ours."""
    return None if rate is None else float(getattr(rate, "base", rate)) / 1e6


def describe(name: str, provider: Provider, model: str, survey: Survey, listed: Listed) -> Profile:
    entry = survey.models.get(model, {})
    ollama = urlsplit(provider.base_url).port == 11434 or entry.get("owned_by") == "library"
    claims = (
        provider.context,
        dig(survey.props, "default_generation_settings", "n_ctx"),
        *(entry.get(key) for key in _CONTEXT_KEYS),
        LOCAL_CONTEXT if ollama else listed.context,
        LOCAL_CONTEXT if is_local(provider.base_url) else REMOTE_CONTEXT,
    )
    inputs = dig(entry, "architecture", "input_modalities")
    sight = (
        provider.vision,
        dig(survey.props, "modalities", "vision"),
        "image" in inputs if inputs else True,
    )
    return Profile(
        provider=name,
        model=model,
        context=next(claim for claim in claims if isinstance(claim, int) and claim > 0),
        vision=next(claim for claim in sight if isinstance(claim, bool)),
        small=is_small(model) if provider.small is None else provider.small,
        input_price=listed.input,
        output_price=listed.output,
    )


def dig(data: Any, *path: str) -> Any:
    """A value deep in a server's JSON, or None if the JSON has another shape."""
    for key in path:
        data = data.get(key) if isinstance(data, Mapping) else None
    return data
