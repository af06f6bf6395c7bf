"""What can be known of a model without calling it: from its name, its server's lists and the price table."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from panelist.config import Provider
from panelist.errors import nearest
from panelist.models import Profile, Unconfigured, hosts
from panelist.models.addresses import is_local
from panelist.models.prices import ONLY_HOSTED, Listed
from panelist.models.server_json import dig
from panelist.models.survey import Survey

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
_NOT_CHAT = re.compile(
    r"embed|rerank|minilm|\bbge\b|guard|moderation|whisper|transcribe|tts|orpheus|realtime|dall-e|\bimage|\bocr\b",
    re.IGNORECASE,
)
_SIZE = re.compile(r"(?<![a-z\d.])(?:(\d+)x|e)?(\d+(?:\.\d+)?)([bm])(?![a-z\d])", re.IGNORECASE)


def is_small(model: str) -> bool:
    """Whether the name shows about four billion parameters or fewer, as in "qwen3:4b" or "SmolLM2-360M"."""
    sizes = [
        int(experts or 1) * float(number) / (1000 if unit in "mM" else 1)
        for experts, number, unit in _SIZE.findall(model)
        if unit in "bB" or float(number) >= 50  # "1M" is a context length.
    ]
    return bool(sizes) and max(sizes) <= 4.5


def default_model(url: str, survey: Survey) -> str:
    """Raises `Unconfigured` rather than pick blindly among models that may cost money."""
    host = hosts.host_at(url, survey.owners)
    if not survey.models:
        # Any other server that lists nothing usually has one model, and ignores the name.
        return next(iter(host.defaults), "default")
    usable = [name for name, entry in survey.models.items() if _can_chat(name, entry)]
    # An unknown address may be a gateway to any of the known ones.
    liked = host.defaults or [name for known in hosts.HOSTED for name in known.defaults]
    if found := next((name for name in liked if name in usable), None):
        return found
    paid = any(ONLY_HOSTED.match(name) or "pricing" in survey.models[name] for name in usable)
    if len(usable) == 1 or (usable and (host is hosts.OLLAMA or (is_local(url) and not paid))):
        return usable[0]
    if not usable:
        raise Unconfigured(
            f"The model server at {url} lists no chat model. Add one, or name one with --model."
        )
    advice = f"Name one of its models with --model or PANELIST_MODEL{nearest('', usable)}"
    raise Unconfigured(f"Panelist has no default model for {url}. {advice}")


def describe(name: str, provider: Provider, model: str, survey: Survey, listed: Listed) -> Profile:
    """All but the prices, which change."""
    entry = survey.models.get(model, {})
    ollama = hosts.host_at(provider.base_url, survey.owners) is hosts.OLLAMA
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
        dig(entry, "capabilities", "vision"),
        "image" in inputs if inputs else True,
    )
    return Profile(
        provider=name,
        model=model,
        context=next(claim for claim in claims if isinstance(claim, int) and claim > 0),
        vision=next(claim for claim in sight if isinstance(claim, bool)),
        small=is_small(model) if provider.small is None else provider.small,
    )


def _can_chat(name: str, entry: Mapping[str, Any]) -> bool:
    shutdown = entry.get("shutdown_date")
    retired = isinstance(shutdown, str) and "" < shutdown[:10] <= datetime.now(UTC).date().isoformat()
    return not (retired or _NOT_CHAT.search(name) or dig(entry, "capabilities", "completion_chat") is False)
