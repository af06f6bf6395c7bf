"""The seam between sessions and language models. Importing it loads no SDK."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from panelist.config import ImageModel, ModelChoice
from panelist.errors import PanelistError, UsageError
from panelist.tools import Source, Tool
from panelist.turns import inert

PICTURE_TOKENS = 1000

LITERAL = "(take it literally)"
"""What a fake answers when it is asked what a message means, so that the message is handled as it stands."""


class ModelError(PanelistError):
    """A call failed for good, after any retries and the fallback model."""

    def __str__(self) -> str:
        return inert(super().__str__())  # It quotes the server, and is posted.


class Outage(ModelError):
    """The server is unreachable, or refuses the key or the model. Other calls would fail too."""


class Unconfigured(Outage, UsageError):
    """The operator must choose a model or correct a setting. No session starts, and an open one pauses."""


class Refusal(ModelError):
    """This one request failed. Others may work."""


class TooLong(Refusal):
    """The prompt did not fit. `Models.profile` now reports a smaller context."""


class CannotSee(Refusal):
    """The model takes no pictures. `Models.profile` now says so."""


@dataclass(frozen=True)
class Picture:
    media_type: str
    data: bytes


class Meter(Protocol):
    """Whoever pays for a call. A call may take several attempts, and a provider bills for each."""

    def allow(self, tokens: int, dollars: float) -> bool:
        """Whether an attempt that could cost this much may begin."""

    def charge(self, tokens: int, dollars: float) -> None:
        """What an attempt spent, whether it answered, failed or was cancelled."""


@dataclass(frozen=True)
class Request:
    """Always one system message and one user message, which every chat template can be made to take."""

    system: str
    user: str
    max_tokens: int
    choice: ModelChoice = field(default_factory=ModelChoice)
    temperature: float | None = None
    top_p: float | None = None
    seed: int | None = None
    schema: Mapping[str, Any] | None = None
    pictures: tuple[Picture, ...] = ()
    lane: str = ""
    """Calls queue fairly between lanes. A session is a lane."""
    meter: Meter | None = field(default=None, compare=False, repr=False)
    tools: tuple[Tool, ...] = ()
    """It may call these in place of answering. Their results come in a later request, quoted like any source."""

    @property
    def reading(self) -> int:
        """A cautious estimate of the prompt's tokens."""
        beside = len(self.pictures) * PICTURE_TOKENS + tool_tokens(self.tools)
        return count_tokens(self.system + self.user) + beside


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: str
    """As the model wrote them, so they may not be JSON."""


@dataclass(frozen=True)
class Completion:
    """Its tokens and cost include those of the attempts that came before it."""

    text: str
    """Without any thoughts. It may be blank."""
    raw: str
    provider: str
    model: str
    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    seconds: float = 0.0
    cost: float | None = None
    """In dollars; None when the price is unknown."""
    cut_short: bool = False
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """What was really sent, apart from the messages."""
    calls: tuple[ToolCall, ...] = ()


@dataclass(frozen=True)
class Profile:
    """What is known of a model. Prices are dollars a token, None when unknown."""

    provider: str
    model: str
    context: int
    vision: bool = False
    small: bool = False
    input_price: float | None = None
    output_price: float | None = None
    thinking: int = 0
    """How many tokens a call may spend on thoughts, beyond its `max_tokens`."""

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        if self.input_price is None or self.output_price is None:
            return None
        return input_tokens * self.input_price + output_tokens * self.output_price


@dataclass(frozen=True)
class Embeddings:
    """Unit vectors, comparable within one call. Lexical ones run lower in similarity than semantic ones."""

    vectors: Sequence[Sequence[float]]
    kind: Literal["semantic", "lexical"]


class Models(Protocol):
    async def profile(self, choice: ModelChoice) -> Profile:
        """Cheap after the first time. Raises `UsageError` for an unknown provider."""

    async def complete(self, request: Request, on_text: Callable[[str], None] | None = None) -> Completion:
        """Make one call, or raise a `ModelError`.

        `on_text` gets "" when the call leaves the queue or starts over, and then the whole text so far.
        """

    async def embed(self, texts: Sequence[str], language: str = "English") -> Embeddings:
        """Never fails: it falls back to lexical vectors."""

    async def logprobs(self, text: str, choice: ModelChoice) -> list[float] | None:
        """The natural logarithm of each token's probability, or None where the server gives none."""

    async def close(self) -> None: ...


@runtime_checkable
class Transcribes(Protocol):
    async def transcribe(self, name: str, audio: bytes) -> str:
        """The words, by the configured transcription model. Raises `ModelError`."""


@runtime_checkable
class Searches(Protocol):
    async def search(self, query: str, choice: ModelChoice) -> Sequence[Source]:
        """What the provider's own web search cites. Raises `ModelError`."""


@runtime_checkable
class Draws(Protocol):
    image_model: ImageModel | None

    async def draw(self, prompt: str, changing: Picture | None) -> bytes:
        """One picture, as the server sent it. Raises `ModelError`."""


def tool_tokens(tools: Sequence[Tool]) -> int:
    return sum(count_tokens(f"{one.name}{one.description}{one.schema}") + 40 for one in tools)


def count_tokens(text: str) -> int:
    """A cautious estimate that needs no tokenizer. Counting bytes allows for scripts that cost more."""
    return len(text.encode(errors="replace")) * 10 // 33 + 1
