"""Settings, as values. `panelist.files.settings` reads them from config.toml and the environment."""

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

    @property
    def archive(self) -> Path:
        return self.home / "panelist.db"
