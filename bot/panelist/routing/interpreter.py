"""Asking a model what a message says and means. A call is charged to the sender, and nothing of it is stored."""

import asyncio
import time
from dataclasses import replace
from functools import cached_property

from panelist import limits
from panelist.config import ModelChoice
from panelist.errors import PanelistError, UsageError
from panelist.events import Place, Said, Upload
from panelist.models import LITERAL, Outage, Request, Transcribes
from panelist.models.replies import Shape
from panelist.routing.meanings import SYSTEM, Meaning, Scene, prompt
from panelist.sessions.budget import Payer
from panelist.sessions.paid_calls import paid_call
from panelist.sessions.run import Services
from panelist.sessions.tasks import log
from panelist.turns import plain

_TOKENS = 500
_BYTES_A_TOKEN = 200
_REST_SECONDS = 60.0
"""After an outage, how long messages go unread by the model, so that each does not wait for it."""


class Unread(Exception):
    """The model is small, down or slow, or the sender is at a limit."""


class Interpreter:
    patience = 20.0

    def __init__(self, services: Services) -> None:
        self._services, self._rest_until = services, 0.0
        self._told: set[Place] = set()

    @property
    def is_on(self) -> bool:
        """A test's scripted model takes no part unless the test asks it to."""
        return self._services.config.plain_words and getattr(self._services.models, "plain_words", True)

    @property
    def is_down(self) -> bool:
        return time.monotonic() < self._rest_until

    def is_news(self, place: Place) -> bool:
        """Whether the model is down, and this is the first time that it has been asked of this place since."""
        if not self.is_down or place in self._told:
            return False
        self._told.add(place)
        return True

    async def can_read(self) -> bool:
        """A small model misreads too much, and takes too long about it."""
        if self.is_down:
            return False
        try:
            async with asyncio.timeout(self.patience):
                return not (await self._services.models.profile(self._choice)).small
        except (PanelistError, TimeoutError):
            return False

    async def read(self, said: Said, scene: Scene) -> Meaning | None:
        """None means that the message is to be taken as it stands. Raises `Unread`."""
        services, user = self._services, f"{prompt(scene)}\n\nReply only with JSON: {self._shape.sketch}"
        request = Request(
            SYSTEM, user, _TOKENS, self._choice, 0, schema=self._shape.schema, lane=said.person.id
        )
        try:
            async with asyncio.timeout(self.patience):
                text = (await paid_call(services.models, services.budget, said, request)).text
            self._told.clear()
            return None if text == LITERAL else self._shape.read(self._shape.tidy(text))
        except (PanelistError, TimeoutError, ValueError) as error:
            if isinstance(error, Outage | TimeoutError):
                self._rest_until = time.monotonic() + _REST_SECONDS
            log.warning("A message could not be interpreted (%s).", type(error).__name__)
            raise Unread from error

    async def transcribed(self, said: Said) -> Said:
        """A voice message as its words. One that cannot be transcribed is named as unread, with the reason."""
        words, unread = [said.text], list(said.unread)
        for upload in (upload for upload in said.uploads if upload.voice):
            try:
                words.append(plain(await self._transcribe(said, upload)))
            except PanelistError as error:
                unread.append(f"a voice message ({str(error).rstrip('.')})")
        files = tuple(upload for upload in said.uploads if not upload.voice)
        return replace(said, text="\n".join(filter(None, words)), uploads=files, unread=tuple(unread))

    async def _transcribe(self, said: Said, upload: Upload) -> str:
        """Providers bill by the minute, which is not known beforehand, so it counts as tokens by its size."""
        services = self._services
        if not (services.config.transcription and isinstance(services.models, Transcribes)):
            raise UsageError("no transcription model is set up")
        if upload.size > limits.FILE_BYTES:
            raise UsageError("it is too long")
        services.budget.pace(said.place, said.person.id)
        payer, tokens = (
            Payer(services.budget, None, said.place, said.person.id),
            upload.size // _BYTES_A_TOKEN + 1,
        )
        reservation = await payer.reserve(tokens, 0.0, closing=False)
        try:
            text = await services.models.transcribe(upload.name, await upload.read())
        finally:
            await services.budget.record(reservation.settle(tokens, 0.0))
        if not text.strip():
            raise UsageError("no words were found in it")
        return text

    @property
    def _choice(self) -> ModelChoice:
        config = self._services.config
        own = config.interpreter or config.default
        return replace(own, provider=own.provider or config.default.provider)

    @cached_property
    def _shape(self) -> Shape[Meaning]:
        return Shape(Meaning)
