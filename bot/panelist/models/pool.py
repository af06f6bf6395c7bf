"""Every model that the settings name, behind the `Models` seam."""

import logging
import time
from collections.abc import Callable, Sequence

from panelist.config import EMBEDDED, Config, ModelChoice
from panelist.errors import UsageError, nearest
from panelist.models import (
    CannotSee,
    Completion,
    Embeddings,
    ModelError,
    Outage,
    Picture,
    Profile,
    Request,
    TooLong,
    Unconfigured,
)
from panelist.models.embedded import EmbeddedModels
from panelist.models.embeddings import Embedder
from panelist.models.endpoint import Endpoint
from panelist.tools import Source

log = logging.getLogger(__name__)

REST_SECONDS = 30.0
"""How long after an outage a model is passed over for the fallback."""


class ModelPool:
    """`notify` is told what a person should know that is not a failure, such as a switch to the fallback."""

    def __init__(
        self, config: Config, notify: Callable[[str], None] = log.warning, *, in_chat: bool = False
    ) -> None:
        self._config = config
        self.image_model = config.images
        self._notify = notify
        self._endpoints: dict[str, Endpoint] = {}
        self._embedded = EmbeddedModels(config, notify, in_chat=in_chat)
        self._embedder = Embedder(config, self._endpoint, notify)
        self._down_until: dict[ModelChoice, float] = {}

    async def profile(self, choice: ModelChoice) -> Profile:
        """An unreachable server gets a cautious guess: it is `complete` that reports the outage."""
        choice = self._resolve(choice)
        fallback = self._fallback_for(choice)
        if not self._is_down(choice):
            try:
                return await self._server(choice).profile(choice.model)
            except Outage as outage:
                if isinstance(outage, Unconfigured) or (choice.provider == EMBEDDED and not fallback):
                    raise
                self._mark_down(choice, outage)
        if fallback:
            return await self.profile(fallback)
        if choice.provider == EMBEDDED:
            return await self._embedded.profile(choice.model)
        return await self._endpoint(choice.provider).guess(choice.model)

    async def complete(self, request: Request, on_text: Callable[[str], None] | None = None) -> Completion:
        choice = self._resolve(request.choice)
        fallback = self._fallback_for(choice)
        if fallback and self._is_down(choice):
            try:
                return await self._call(fallback, request, on_text)
            except Outage:
                return await self._call(choice, request, on_text)
        try:
            return await self._call(choice, request, on_text)
        except (TooLong, CannotSee):
            raise
        except ModelError as error:
            if fallback is None:
                raise
            try:
                return await self._call(fallback, request, on_text)
            except Outage as second:
                raise type(error)(f"{error} The fallback model failed too. {second}") from None
            except ModelError:
                # After an outage `profile` speaks for the fallback, so the caller can act on its refusal.
                if isinstance(error, Outage):
                    raise
                raise error from None

    async def embed(self, texts: Sequence[str], language: str = "English") -> Embeddings:
        return await self._embedder.embed(texts, language)

    async def transcribe(self, name: str, audio: bytes) -> str:
        choice = self._config.transcription or ModelChoice()
        return await self._endpoint(choice.provider).transcribe(choice.model, name, audio)

    async def search(self, query: str, choice: ModelChoice) -> Sequence[Source]:
        choice = self._resolve(choice)
        return await self._endpoint(choice.provider).search(choice.model, query)

    async def draw(self, prompt: str, changing: Picture | None) -> bytes:
        if not self.image_model or (self.image_model.provider or self._config.default.provider) == EMBEDDED:
            raise Unconfigured("The embedded model cannot draw. Give [images] a provider in config.toml.")
        return await self._endpoint(self.image_model.provider).draw(self.image_model, prompt, changing)

    async def logprobs(self, text: str, choice: ModelChoice) -> list[float] | None:
        """The natural logarithm of each token's probability, or None where the server gives none."""
        choice = self._resolve(choice)
        if choice.provider == EMBEDDED:
            return None  # llama.cpp does not echo the prompt.
        return await self._endpoint(choice.provider).logprobs(choice.model, text)

    async def close(self) -> None:
        await self._embedder.close()
        await self._embedded.close()
        for endpoint in self._endpoints.values():
            await endpoint.close()

    async def _call(
        self, choice: ModelChoice, request: Request, on_text: Callable[[str], None] | None
    ) -> Completion:
        try:
            completion = await self._server(choice).complete(choice.model, request, on_text)
        except Outage as outage:
            self._mark_down(choice, outage)
            raise
        self._down_until.pop(choice, None)
        return completion

    def _resolve(self, choice: ModelChoice) -> ModelChoice:
        default = self._config.default
        provider = choice.provider or default.provider
        return ModelChoice(provider, choice.model or (default.model if provider == default.provider else ""))

    def _server(self, choice: ModelChoice) -> EmbeddedModels | Endpoint:
        return self._embedded if choice.provider == EMBEDDED else self._endpoint(choice.provider)

    def _endpoint(self, name: str) -> Endpoint:
        name = name or self._config.default.provider
        if name not in self._endpoints:
            provider = self._config.providers.get(name)
            if provider is None:
                hint = nearest(name, [EMBEDDED, *self._config.providers])
                raise UsageError(f'There is no model provider "{name}"{hint}', field="model")
            key = self._config.environ.get(provider.api_key_env, "")
            self._endpoints[name] = Endpoint(name, provider, key, self._config.environ, self._notify)
        return self._endpoints[name]

    def _fallback_for(self, choice: ModelChoice) -> ModelChoice | None:
        fallback = self._config.fallback and self._resolve(self._config.fallback)
        return None if fallback == choice else fallback

    def _is_down(self, choice: ModelChoice) -> bool:
        return time.monotonic() < self._down_until.get(choice, 0)

    def _mark_down(self, choice: ModelChoice, outage: Outage) -> None:
        if choice not in self._down_until and self._fallback_for(choice):
            self._notify(f"{outage} Using the fallback model meanwhile.")
        self._down_until[choice] = time.monotonic() + REST_SECONDS
