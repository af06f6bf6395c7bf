"""Getting one usable reply out of a persona: the prompt, the caps, the call, and one more try."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from panelist.config import ModelChoice
from panelist.models import (
    CannotSee,
    Completion,
    ModelError,
    Profile,
    Refusal,
    Request,
    TooLong,
    count_tokens,
)
from panelist.models.replies import finish_sentence, own_words
from panelist.persona import Behaviour, Cue, Persona
from panelist.sessions.budget import CapReached, reserve
from panelist.sessions.prompts import Prompt, Sight, build
from panelist.turns import Audience, Turn, plain
from panelist.views import Preview

if TYPE_CHECKING:
    from panelist.sessions.run import Run

BEHAVIOUR_SECONDS = 30
"""How long a persona's own code may take, not counting time spent waiting for the model."""
_PICTURE_TOKENS = 1000
_REFITS = 4
_PREVIEW_SECONDS = 0.03
"""Tokens come in bursts, and no screen shows more than this."""


@dataclass(frozen=True)
class Question:
    """One ask. `Session.ask` explains the fields."""

    key: str
    persona: Persona
    prompt: str
    phase: str
    seeing: Sequence[Turn] = ()
    quoting: Sequence[Turn] = ()
    blind: bool = False
    audience: Audience = "room"
    closing: bool = False
    words: int | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    kind: str = "speech"
    label: str = ""
    about: Turn | None = None
    parents: Sequence[Turn] = ()
    check: Callable[[str], str] | None = None
    schema: Mapping[str, Any] | None = None


class Pass(Exception):
    """The persona has nothing usable to say. The message finishes the sentence "Ada passes: ..."."""


def _is_cancelled() -> bool:
    """Whether this task is being cancelled, and has not merely awaited one that was."""
    task = asyncio.current_task()
    return bool(task and task.cancelling())


@dataclass
class Caller:
    run: "Run"
    question: Question
    calls: list[tuple[Prompt, Completion]] = field(default_factory=list)
    """Every call made, to be saved with the step."""

    async def reply(self) -> str:
        """Raises `Pass`, `CapReached`, or an `Outage` of the model that the whole session depends on."""
        persona = self.question.persona
        try:
            return await self._behave(persona.behaviour) if persona.behaviour else await self._ask_model("")
        except ModelError as error:
            on_its_own = self._choice != self.run.choice and persona.id != self.run.chair.id
            if isinstance(error, Refusal) or on_its_own:
                raise Pass(str(error).rstrip(".")) from error
            raise

    @property
    def _choice(self) -> ModelChoice:
        return self.run.choice_for(self.question.persona)

    async def _ask_model(self, context: str) -> str:
        correction = problem = ""
        for attempt in range(2):
            completion = await self._complete(context, correction, attempt)
            text = self._clean(completion.text)
            if completion.cut_short and text and not self.question.schema:
                text = finish_sentence(text)
            try:
                return self._checked(text)
            except Pass as unusable:
                problem = str(unusable)
                if unusable.__cause__:
                    correction = f"\n\nYour last reply could not be used ({unusable.__cause__}). Try again."
        raise Pass(problem)

    async def _behave(self, behaviour: Behaviour) -> str:
        clock = self.run.app.clock
        prompt = self._prompt(await self.run.app.models.profile(self._choice), "", "")
        try:
            async with asyncio.timeout(None) as limit:
                timer = clock.call_at(clock.now() + BEHAVIOUR_SECONDS, lambda: limit.reschedule(0))

                async def ask_model(context: str) -> str:
                    nonlocal timer
                    timer.cancel()
                    try:
                        return await self._ask_model(plain(context))
                    finally:
                        timer = clock.call_at(clock.now() + BEHAVIOUR_SECONDS, lambda: limit.reschedule(0))

                instruction = self.run.ledger.resolve(self.question.prompt)
                try:
                    text = plain(
                        await behaviour(Cue(self.run.ledger.topic, instruction, prompt.text, ask_model))
                    )
                finally:
                    timer.cancel()
        except (Pass, ModelError, CapReached):
            raise
        except TimeoutError:
            raise Pass("it took too long") from None
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if isinstance(error, asyncio.CancelledError) and _is_cancelled():
                raise
            self.run.log(logging.ERROR, "Persona %s failed.", self.question.persona.id, exc_info=True)
            raise Pass("its plugin failed") from None
        return self._checked(text)

    def _checked(self, text: str) -> str:
        if not text:
            raise Pass("the reply was empty")
        try:
            return self.question.check(text) if self.question.check else text
        except ValueError as error:
            raise Pass("the reply could not be used") from error

    def _clean(self, text: str) -> str:
        name = self.question.persona.name
        if self.question.schema:
            return plain(text)
        return own_words(text, name, (other for other in self.run.names if other != name))

    async def _complete(self, context: str, correction: str, attempt: int) -> Completion:
        refits = 0
        while True:
            profile = await self.run.app.models.profile(self._choice)
            prompt = self._prompt(profile, context, correction)
            try:
                completion = await self._pay_for(self._request(profile, prompt, attempt), profile)
            except (TooLong, CannotSee):
                if (refits := refits + 1) > _REFITS:
                    raise
            else:
                self.calls.append((prompt, completion))
                return completion

    def _limit(self, profile: Profile) -> int:
        question, setup = self.question, self.run.ledger.row.setup
        per_word = 1.6 if setup["language"] == "English" else 3.5
        words = question.words or setup["options"]["length"]
        # A slow model rambles past the length it is given, and each extra token is felt.
        wanted = question.max_tokens or int(words * per_word * (1 if profile.small else 1.5)) + 24
        return min(wanted, profile.context // 2)

    def _prompt(self, profile: Profile, context: str, correction: str) -> Prompt:
        run, question = self.run, self.question
        instruction = f"{context}\n\n{question.prompt}" if context else question.prompt
        if not question.max_tokens:
            instruction += (
                f"\nUse at most {question.words or run.ledger.row.setup['options']['length']} words."
            )
        seen = {turn.number for turn in (*question.seeing, *question.quoting)}
        handed_out = run.method.reads_files and question.kind != "answer"
        background = ("context",) if handed_out else ("context", "brief")
        sight = Sight(
            question.persona,
            instruction + correction,
            briefs=run.ledger.of_kind(*background),
            seeing=question.seeing,
            remarks=[turn for turn in run.ledger.of_kind("remark") if turn.number not in seen],
            quoting=question.quoting,
            blind=question.blind,
        )
        pictures = len(run.pictures(profile)) * _PICTURE_TOKENS
        return build(
            run.ledger, sight, profile.context - self._limit(profile) - pictures, small=profile.small
        )

    def _request(self, profile: Profile, prompt: Prompt, attempt: int) -> Request:
        question, options = self.question, self.run.ledger.row.setup["options"]
        temperatures = (options["temperature"], question.temperature, question.persona.temperature)
        return Request(
            prompt.system,
            prompt.text,
            self._limit(profile),
            self._choice,
            temperature=next((value for value in temperatures if value is not None), None),
            top_p=options["top_p"],
            seed=self.run.random(f"{question.key}/{attempt}").getrandbits(31) if options["seed"] else None,
            schema=question.schema,
            pictures=self.run.pictures(profile),
            lane=self.run.id,
        )

    async def _pay_for(self, request: Request, profile: Profile) -> Completion:
        run, began, shown_at = self.run, False, 0.0
        reading = count_tokens(request.system + request.user) + len(request.pictures) * _PICTURE_TOKENS
        writing = min(request.max_tokens + profile.thinking, profile.context)
        reservation = await reserve(
            [run.account, *await run.app.budget.accounts(run.ledger.row)],
            reading + writing,
            profile.price(reading, writing) or 0.0,
            closing=self.question.closing,
        )

        def on_text(text: str) -> None:
            nonlocal began, shown_at
            if not began:
                began = True
                run.note_writing(self.question, True)
            if not text:
                self.preview("")
            elif time.monotonic() - shown_at > _PREVIEW_SECONDS:
                shown_at = time.monotonic()
                self.preview(self._clean(text))

        spent = (0, 0.0)
        try:
            completion = await run.app.models.complete(request, on_text)
        except asyncio.CancelledError:
            # The provider bills for the prompt, so starting and stopping must not be a way round the caps.
            spent = (reading, profile.price(reading, 0) or 0.0) if began else spent
            raise
        else:
            spent = (completion.input_tokens + completion.output_tokens, completion.cost or 0.0)
            return replace(completion, raw=plain(completion.raw))
        finally:
            run.note_writing(self.question, False)
            for row in reservation.settle(*spent):
                run.ledger.add(row)

    def preview(self, text: str, *, done: bool = False) -> None:
        question = self.question
        if question.audience != "sealed" and not question.schema:
            key = f"{self.run.id}:{question.key}"
            shown = Preview(key, question.persona.speaker, text, question.audience == "room", done)
            self.run.platform.preview(self.run.ledger.place, shown)
