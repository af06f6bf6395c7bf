"""The providers that Panelist knows, so that an address and a key are all that they need.

This only saves a model's first requests from being refused. Any other server's ways are learnt from its refusals.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Host:
    domain: str = ""
    """A regular expression for the whole of its host name."""
    path: str = ""
    """Where its OpenAI API is."""
    defaults: tuple[str, ...] = ()
    """Cheap general models, best first."""
    refuses: frozenset[str] = frozenset()
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Sent with every request."""
    concurrency: int = 32


_GPT = ("gpt-6-luna", "gpt-5.6-luna", "gpt-5.4-mini")

OPENAI = Host(r"(\w+\.)?api\.openai\.com", "/v1", _GPT, frozenset({"max_tokens"}), {"store": False})
AZURE = Host(
    r".+\.(openai|cognitiveservices|services\.ai)\.azure\.com", "/openai/v1", _GPT, frozenset({"max_tokens"})
)
ANTHROPIC = Host(r"api\.anthropic\.com", "/v1", ("claude-haiku-5-5", "claude-haiku-4-5"))
GEMINI = Host(
    r"generativelanguage\.googleapis\.com",
    "/v1beta/openai",
    ("gemini-3.8-flash", "gemini-flash-latest", "gemini-3.5-flash"),
    frozenset({"seed"}),
)
GROQ = Host(r"api\.groq\.com", "/openai/v1", ("openai/gpt-oss-120b",))
DEEPSEEK = Host(r"api\.deepseek\.com", "/v1", ("deepseek-flash",), frozenset({"response_format"}))
MISTRAL = Host(r"api\.mistral\.ai", "/v1", ("mistral-small-latest",), frozenset({"seed"}))
OPENROUTER = Host(r"(\w+\.)?openrouter\.ai", "/api/v1", tuple(f"openai/{name}" for name in _GPT))
OLLAMA = Host(path="/v1", concurrency=1)
UNKNOWN = Host()

HOSTED = (OPENAI, AZURE, ANTHROPIC, GEMINI, GROQ, DEEPSEEK, MISTRAL, OPENROUTER)


def host_at(url: str, owners: Collection[object] = ()) -> Host:
    """`owners` are the `owned_by` of the server's models, which give Ollama away on any port."""
    parts = urlsplit(url)
    if parts.port == 11434 or "library" in owners:
        return OLLAMA
    return next((host for host in HOSTED if re.fullmatch(host.domain, parts.hostname or "")), UNKNOWN)
