"""Settings, as values. `panelist.files.settings` reads them from config.toml and the environment."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

EMBEDDED = "local"
"""The name of the provider that is the embedded model."""


@dataclass(frozen=True)
class ModelChoice:
    """An empty provider is the default one, and an empty model is that provider's own default."""

    provider: str = ""
    model: str = ""


@dataclass(frozen=True)
class Provider:
    """An OpenAI-compatible server. Whatever is None is found out by asking, or from its refusals."""

    base_url: str = "https://api.openai.com/v1"
    api_key_env: str = ""
    model: str = ""
    concurrency: int | None = None
    timeout: float = 180.0
    context: int | None = None
    vision: bool | None = None
    small: bool | None = None
    """A small, slow model, for which methods use lighter defaults."""
    reasoning_effort: str = ""
    """Empty leaves it to Panelist, which asks for little."""
    tool_calls: bool | None = None
    """If false, tools are described in the prompt and called in the reply's text."""


@dataclass(frozen=True)
class Local:
    """The embedded model. `model` is a GGUF's path or its place on the hub; empty means the default."""

    model: str = ""
    context: int = 8192
    threads: int | None = None


@dataclass(frozen=True)
class Cap:
    """The most that may be spent. Zero means no cap."""

    tokens: int = 0
    dollars: float = 0.0


@dataclass(frozen=True)
class Caps:
    session: Cap = Cap(500_000, 2.0)
    person_day: Cap = Cap(3_000_000, 10.0)
    space_day: Cap = Cap(15_000_000, 50.0)


@dataclass(frozen=True)
class Who:
    """Platform ids of servers or workspaces, channels, roles or groups, and people."""

    spaces: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    people: tuple[str, ...] = ()


@dataclass(frozen=True)
class Access:
    allow: Who = Who()
    deny: Who = Who()
    admins: tuple[str, ...] = ()
    """People and roles who count as admins, beside the platform's own."""
    persona_editors: tuple[str, ...] = ()
    """People and roles who may change a server's personas, beside its admins."""


@dataclass(frozen=True)
class Grants:
    """Tools and MCP servers, by name. A persona that the operator installed may also have its own."""

    everyone: tuple[str, ...] = ()
    """Every persona may use these."""
    offered: tuple[str, ...] = ()
    """A persona made in chat may pick from these, and people may press those that write."""
    spaces: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """More that are offered in one server or workspace."""

    def offered_in(self, space: str) -> tuple[str, ...]:
        own = (names for key, names in self.spaces.items() if key.casefold() == space.casefold())
        return (*self.offered, *next(own, ()))


@dataclass(frozen=True)
class McpServer:
    """Either a command that speaks MCP over stdio, or an address."""

    command: str = ""
    args: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    """The names of the variables that the command is given."""
    url: str = ""
    token_env: str = ""
    reads: tuple[str, ...] = ()
    """The tools that personas may call. By default, those that the server marks as read-only."""


@dataclass(frozen=True)
class WebSearch:
    """Either a provider that has OpenAI's `web_search`, or the address of a SearXNG server."""

    provider: str = ""
    model: str = ""
    url: str = ""
    price: float | None = None
    """Dollars a search."""


@dataclass(frozen=True)
class ImageModel:
    """A model behind OpenAI's images API. An empty size or quality is not sent."""

    provider: str = ""
    model: str = ""
    size: str = "1024x1024"
    quality: str = "low"
    price: float = 0.10
    """Dollars a picture, as the caps count it."""


@dataclass(frozen=True)
class LinkRules:
    enabled: bool = True
    allow: tuple[str, ...] = ()
    """Hosts, each perhaps with a port, that are read although their addresses are not public."""


@dataclass(frozen=True)
class Config:
    home: Path
    default: ModelChoice = ModelChoice(EMBEDDED)
    """Its provider is never empty."""
    chair: ModelChoice | None = None
    fallback: ModelChoice | None = None
    embeddings: ModelChoice | None = None
    """An endpoint to use in place of the local embedder."""
    personas: Mapping[str, ModelChoice] = field(default_factory=dict)
    providers: Mapping[str, Provider] = field(default_factory=dict)
    local: Local = Local()
    caps: Caps = Caps()
    access: Access = Access()
    retention_days: int = 0
    """Sessions that ended longer ago are erased. Zero keeps them for ever."""
    environ: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The environment with any .env file. Keys and tokens are read from here and nowhere else."""
    plain_words: bool = True
    """Whether a model is asked what a message means. If not, only commands and buttons do anything."""
    interpreter: ModelChoice | None = None
    """The model that reads plain words, if not the default."""
    transcription: ModelChoice | None = None
    tools: Grants = field(default_factory=Grants)
    mcp: Mapping[str, McpServer] = field(default_factory=dict)
    search: WebSearch | None = None
    links: LinkRules = field(default=LinkRules(), kw_only=True)
    images: ImageModel | None = field(default=None, kw_only=True)
    cache_megabytes: int = field(default=32, kw_only=True)
    """About how much memory parked sessions may keep. One that does not fit is read again when it is needed."""

    @property
    def archive(self) -> Path:
        return self.home / "panelist.db"

    def without_home(self, message: str) -> str:
        """Where the operator keeps things is nothing to those in a chat."""
        return message.replace(f"{self.home}{os.sep}", "")
