"""Getting one usable reply out of a persona: the prompt, the caps, the call, and one more try."""

import asyncio
import time
from dataclasses import dataclass, field, replace

from tenacity import retry, retry_if_exception_type, stop_after_attempt

from panelist.archive.record import ANONYMOUS, Record
from panelist.archive.sketches import is_sketch
from panelist.clock import Stopwatch
from panelist.config import ModelChoice
from panelist.models import (
    PICTURE_TOKENS,
    CannotSee,
    Completion,
    ModelError,
    Picture,
    Profile,
    Refusal,
    Request,
    TooLong,
    tool_tokens,
)
from panelist.models.replies import finish_sentence, own_words
from panelist.persona import Behaviour, Cue
from panelist.sessions import citations
from panelist.sessions.budget import CapReached
from panelist.sessions.job import Job
from panelist.sessions.look_ups import LookUps, granted
from panelist.sessions.prompt_inputs import cited_texts, with_brief, with_guests_bounded, with_ids
from panelist.sessions.prompts import Prompt, PromptInputs, Style, build_with_excerpts
from panelist.sessions.question import Question
from panelist.sessions.tab import Tab
from panelist.sessions.tasks import session_log
from panelist.state import Kind
from panelist.tools import Tool
from panelist.turns import REFERENCE, plain
from panelist.views import Preview
from panelist_storage.database import StorageError

BEHAVIOUR_SECONDS = 30
"""How long a persona's own code may take, not counting time spent waiting for the model."""
_MOST_PICTURES = 4
_FITTINGS = 5
_STRETCH = 5
_AS_NEEDED = "This is a chat, so be as short as a whole answer can be: a line or two for a simple question."
_SOURCE_TOKENS = 200
"""Room in a reply for its citations, or for its calls of tools."""
_PREVIEW_SECONDS = 0.03
"""Tokens come in bursts, and no screen shows more than this."""


class Pass(Exception):
    """The persona has nothing usable to say. The message finishes the sentence "Ada passes: ..."."""


def _is_cancelled() -> bool:
    """Whether this task is being cancelled, and has not merely awaited one that was."""
    task = asyncio.current_task()
    return bool(task and task.cancelling())


def _touches_a_secret(record: Record, text: str) -> bool:
    quoted = {int(found[2]) for found in REFERENCE.finditer(text)} & record.turns.keys()
    return any(
        record.authors(number) == (ANONYMOUS,) or _touches_a_secret(record, record.wordings[number][-1])
        for number in quoted
    )


@dataclass
class Caller:
    job: Job
    question: Question
    calls: list[tuple[Prompt, Completion]] = field(default_factory=list)
    """The calls that are still to be saved with the step."""
    cut: bool = False
    """Whether a prompt had to leave out part of a brief."""
    _look_ups: LookUps | None = None
    _citing: PromptInputs | None = None
    """Those of the latest prompt, if it held anything to cite."""

    async def reply(self) -> str:
        """Raises `Pass`, `CapReached`, or an `Outage` of the model that the whole session depends on."""
        persona = self.question.persona
        await self.job.links.sync()
        await self.job.stagger()
        if self._may_use_tools:
            question, job = self.question, self.job
            asking = (question.key, question.phase, question.payer or job.payer, question.closing)
            self._look_ups = LookUps(job, persona, *asking)
            await self._look_ups.begin()
        try:
            return await self._behave(persona.behaviour) if persona.behaviour else await self._ask_model("")
        except ModelError as error:
            on_its_own = self._choice != self.job.seats.model and persona.id != self.job.seats.chair.id
            if isinstance(error, Refusal) or on_its_own:
                raise Pass(str(error).rstrip(".")) from error
            raise

    @property
    def _choice(self) -> ModelChoice:
        return self.job.seats.model_for(self.question.persona)

    def save_calls(self, turn: int | None) -> None:
        step = (self.question.key, self.question.phase, self.question.persona.id)
        while self.calls:
            self.job.state.add_call(step, *self.calls.pop(0), turn)

    @property
    def _speaks(self) -> bool:
        """The reply is prose for the room."""
        question = self.question
        return question.audience == "room" and not (question.blind or question.schema)

    @property
    def _may_use_tools(self) -> bool:
        """Whatever a method asks for, no sealed or nameless word can reach a tool."""
        question, record = self.question, self.job.state.record
        wanted = self._speaks if question.tools is None else question.tools
        if not (wanted and granted(self.job, question.persona)) or self.job.state.setup.small:
            return False
        if question.blind or question.schema or question.audience == "sealed":
            return False
        shown = [turn.ref for turn in (*question.seeing, *question.quoting)]
        return not _touches_a_secret(record, " ".join([question.prompt, *shown]))

    async def _ask_model(self, context: str) -> str:
        try:
            return await self._answer(context, "", 0)
        except Pass as unusable:
            fault = unusable.__cause__
        correction = f"\n\nYour last reply could not be used ({fault}). Try again." if fault else ""
        return await self._answer(context, correction, 1)

    async def _answer(self, context: str, correction: str, attempt: int) -> str:
        while (completion := await self._attempt(context, correction, attempt)).calls and self._tools:
            assert self._look_ups
            self.save_calls(None)
            await self._look_ups.carry_out(completion.calls)
        text = self._clean(completion.text)
        if completion.cut_short and text and not self.question.schema:
            text = finish_sentence(text)
        if self._citing or (self._speaks and citations.CHECKED in text):
            text = await self._with_citations(text)
        return self._checked(text)

    async def _with_citations(self, text: str) -> str:
        record = self.job.state.record
        sources = cited_texts(record, self._citing) if self._citing else {}
        turns = {
            key: (n, record.wordings[n][-1]) for n, key in (self._citing.ids if self._citing else {}).items()
        }
        return await asyncio.to_thread(
            citations.checked, text, sources, lambda key, words: citations.pointing_at(words, *turns[key])
        )

    @property
    def _tools(self) -> tuple[Tool, ...]:
        return self._look_ups.offered if self._look_ups else ()

    async def _behave(self, behaviour: Behaviour) -> str:
        record, watch = self.job.state.record, Stopwatch(self.job.clock, BEHAVIOUR_SECONDS)
        prompt = await self._prompt(await self.job.models.profile(self._choice), "", "")

        async def ask_model(context: str) -> str:
            with watch.stopped():
                return record.resolve(await self._ask_model(plain(context)))

        try:
            async with watch.running():
                cue = Cue(record.topic, record.resolve(self.question.prompt), prompt.text, ask_model)
                text = plain(await behaviour(cue))
        except (Pass, ModelError, CapReached, StorageError):
            raise
        except TimeoutError:
            raise Pass("it took too long") from None
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if isinstance(error, asyncio.CancelledError) and _is_cancelled():
                raise
            session_log(self.job.state.id).exception("Persona %s failed.", self.question.persona.id)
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
        record, others = self.job.state.record, self.job.seats.names
        # An answer has no conversation to run on into, so there "Maya: ..." is a note for Maya.
        if record.setup.small or self.question.kind != Kind.ANSWER:
            others.append(record.row.host_name)
        return own_words(text, name, (other for other in others if other != name), self._was_said)

    def _was_said(self, words: str) -> bool:
        """In the open. A small model that repeats the conversation has only lost its way."""
        record = self.job.state.record
        posted = (number for number, row in record.turns.items() if row.audience == "room")
        return not record.setup.small and any(words in record.wordings[number][-1] for number in posted)

    @retry(
        retry=retry_if_exception_type((TooLong, CannotSee)), stop=stop_after_attempt(_FITTINGS), reraise=True
    )
    async def _attempt(self, context: str, correction: str, attempt: int) -> Completion:
        """A refusal for length or for a picture corrects the model's profile, so the next prompt fits better."""
        profile = await self.job.models.profile(self._choice)
        if self.question.pictures and not profile.vision:
            raise Pass
        prompt = await self._prompt(profile, context, correction)
        completion = await self._pay_for(prompt, self._request(profile, prompt, attempt), profile)
        self.calls.append((prompt, completion))
        self.cut |= prompt.cut
        return completion

    def _limit(self, profile: Profile) -> int:
        per_word = 1.6 if self.job.state.setup.language == "English" else 3.5
        slack = Style.of(small=profile.small).slack
        own = self.question.max_tokens or int(self._words * per_word * slack) + 24
        return min(own + _SOURCE_TOKENS * bool(self._citing or self._tools), profile.context // 2)

    @property
    def _words(self) -> int:
        words = int(self.question.words or self.job.state.setup.options["length"])
        return words * _STRETCH if self._is_elastic else words

    @property
    def _is_elastic(self) -> bool:
        return self.question.elastic and not self.job.state.setup.small

    def _pictures(self, profile: Profile) -> tuple[Picture, ...]:
        transcript = self.job.state.transcript
        # A sketch goes only to a call that asks for it, and then alone.
        asked = [turn.number for turn in self.question.pictures if turn.number in transcript.pictures]
        numbers = asked or [n for n in transcript.pictures if not is_sketch(transcript.rows[n])]
        shown = [transcript.pictures[n] for n in numbers if not transcript.rows[n].removed]
        return tuple(shown[-_MOST_PICTURES:]) if profile.vision else ()

    async def _prompt(self, profile: Profile, context: str, correction: str) -> Prompt:
        state, question = self.job.state, self.question
        looked_up = self._look_ups.so_far if self._look_ups else ""
        instruction = "\n\n".join(filter(None, (context, looked_up, question.prompt)))
        if not question.max_tokens:
            instruction += f"\n{_AS_NEEDED}" * self._is_elastic
            instruction += f"\nUse at most {self._words} words."
        method, hidden = self.job.method, question.blind or question.audience == "sealed"
        passed = PromptInputs(
            question.persona,
            instruction + correction,
            seeing=question.seeing,
            quoting=question.quoting,
            blind=question.blind,
        )
        files, exchanges = (
            not method.reads_files or question.kind == Kind.ANSWER,
            method.is_interpreted and not hidden,
        )
        # Notes go when any of their turns does, so they are made from nothing else.
        bare = question.kind == Kind.DIGEST
        inputs = passed if bare else with_brief(self.job, passed, files=files, exchanges=exchanges)
        found = self._look_ups.sources if self._look_ups else []
        inputs = replace(inputs, briefs=[*inputs.briefs, *found])
        if self._speaks and not profile.small and (method.is_interpreted or self._look_ups):
            inputs = with_ids(self.job, inputs, found)
        inputs = with_guests_bounded(question.payer or self.job.payer, state.record, inputs)
        self._citing = inputs if inputs.ids else None
        room = profile.context - self._limit(profile) - len(self._pictures(profile)) * PICTURE_TOKENS
        room -= tool_tokens(self._tools)
        return await build_with_excerpts(
            state.record, inputs, room, Style.of(small=profile.small), state.excerpts
        )

    def _request(self, profile: Profile, prompt: Prompt, attempt: int) -> Request:
        question, options = self.question, self.job.state.setup.options
        temperatures = (options["temperature"], question.temperature, question.persona.temperature)
        return Request(
            prompt.system,
            prompt.text,
            self._limit(profile),
            self._choice,
            temperature=next((value for value in temperatures if value is not None), None),
            top_p=options["top_p"],
            seed=self.job.random(f"{question.key}/{attempt}").getrandbits(31) if options["seed"] else None,
            schema=question.schema,
            pictures=self._pictures(profile),
            lane=self.job.state.id,
            tools=self._tools,
        )

    async def _pay_for(self, prompt: Prompt, request: Request, profile: Profile) -> Completion:
        job, question, began, shown_at = self.job, self.question, False, 0.0
        reading = request.reading
        writing = min(request.max_tokens + profile.thinking, profile.context)
        price = profile.price(reading, writing) or 0.0
        reservation = await (question.payer or job.payer).reserve(
            reading + writing, price, closing=question.closing
        )
        tab = Tab(reservation, question.closing, job.state.save)

        def on_text(text: str) -> None:
            nonlocal began, shown_at
            if not began:
                began = True
                name = "" if question.audience == "sealed" else question.persona.name
                job.outbox.show_writer(question.key, name)
            if not text:
                self.preview("")
            elif time.monotonic() - shown_at > _PREVIEW_SECONDS:
                shown_at = time.monotonic()
                self.preview(self._clean(text))

        spent = (0, 0.0)
        try:
            completion = await job.models.complete(replace(request, meter=tab), on_text)
        except asyncio.CancelledError:
            # The provider bills for the prompt, so starting and stopping must not be a way round the caps.
            spent = (reading, profile.price(reading, 0) or 0.0) if began else spent
            raise
        except Refusal:
            if tab.tokens:  # It is saved as a call with no reply, so that the card does not call it free.
                read, cost = min(reading, tab.tokens), tab.dollars or profile.price(0, 0)
                lost = Completion("", "", profile.provider, profile.model, read, tab.tokens - read, cost=cost)
                self.calls.append((prompt, lost))
            raise
        else:
            spent = (completion.input_tokens + completion.output_tokens, completion.cost or 0.0)
            return replace(completion, raw=plain(completion.raw))
        finally:
            job.outbox.show_writer(question.key, None)
            tab.close(*spent)

    def preview(self, text: str, *, done: bool = False) -> None:
        question = self.question
        if question.audience != "sealed" and not question.schema:
            key = f"{self.job.state.id}:{question.key}"
            shown = Preview(key, question.persona.speaker, text, question.audience == "room", done)
            self.job.outbox.platform.preview(self.job.state.record.place, shown)
