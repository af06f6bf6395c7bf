"""A model that says what a test tells it to, and otherwise makes something up. It proves plumbing only."""

import asyncio
import inspect
import json
import re
import zlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from random import Random
from typing import Any, get_args

from panelist.config import ImageModel, ModelChoice
from panelist.models import LITERAL, Completion, Embeddings, Picture, Profile, Request, TooLong, count_tokens
from panelist.models.tool_calls import written_in
from panelist.routing.meanings import SYSTEM, Kind
from panelist.testing._images import plain_picture

Script = str | Exception | Callable[[Request], str | Awaitable[str]]

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_DIMENSIONS = 256


def improvise(prompt: str, schema: Mapping[str, Any] | None = None) -> str:
    """Nonsense in the form asked for: JSON, a list or a sentence. The same prompt gives the same reply."""
    random = Random(prompt)

    def words(count: int) -> str:
        return " ".join("".join(random.choices(_SYLLABLES, k=3)) for _ in range(count)).capitalize()

    def fill(shape: Mapping[str, Any]) -> Any:
        if "anyOf" in shape:
            return fill(shape["anyOf"][0])
        if "enum" in shape:
            return random.choice(shape["enum"])
        if "properties" in shape:
            return {name: fill(field) for name, field in shape["properties"].items()}
        if "items" in shape:
            size = shape.get("minItems") or min(3, shape.get("maxItems", 3))
            known = shape["items"].get("enum")
            return (
                random.sample(known, min(size, len(known)))
                if known
                else [fill(shape["items"]) for _ in range(size)]
            )
        simple = {"boolean": False, "integer": shape.get("minimum", 1), "number": shape.get("minimum", 1)}
        return simple.get(shape.get("type", ""), words(4)[: shape.get("maxLength")])

    if schema:
        return json.dumps(fill(schema))
    if re.search(r"\b(list|lines?)\b", prompt.rpartition("\n\n")[2], re.IGNORECASE):
        return "\n".join(f"{n}. {words(2)}: {words(8)}." for n in range(1, 7))
    return f"{words(7)}. {words(5)}."


def calling(tool: str, /, **arguments: Any) -> str:
    """A scripted reply that calls a tool. Join several with newlines."""
    return f"CALL {json.dumps({'name': tool, 'arguments': arguments})}"


def improvise_for(body: Mapping[str, Any]) -> str:
    """`improvise`, as the `reply` of a `ModelServer`."""
    content = body["messages"][-1]["content"]
    prompt = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    return improvise(prompt, body.get("response_format", {}).get("json_schema", {}).get("schema"))


class ScriptedModel:
    """Replies come from `queue` first, then from the newest matching `when`, and then from `improvise`."""

    def __init__(self, *, context: int = 32_000, vision: bool = False, small: bool = False) -> None:
        self.context, self.vision, self.small = context, vision, small
        self.price: float | None = 1e-6
        """Dollars a token."""
        self.requests: list[Request] = []
        self.waiting = 0
        """Calls held up in an async script."""
        self.plain_words = False
        """Whether it is asked what people's messages mean. `means` turns that on."""
        self.image_model: ImageModel | None = None
        """Set this, and it draws plain squares."""
        self.drawn: list[tuple[str, Picture | None]] = []
        """Each picture's prompt, and the picture that it was to change."""
        self._meanings: dict[str, Script] = {}
        self._queue: list[Script] = []
        self._rules: list[tuple[Sequence[str], Script]] = []

    def queue(self, *replies: Script) -> None:
        self._queue += replies

    def when(self, *phrases: str, reply: Script) -> None:
        """Reply so to every prompt that holds all the phrases. An exception is raised."""
        self._rules.insert(0, (phrases, reply))

    def means(self, message: str, kind: str | Exception, name: str = "", text: str = "", **rest: Any) -> None:
        """Have the interpreter read a message so. Any that is not named here is taken as it stands."""
        if isinstance(kind, str) and kind not in get_args(Kind):
            raise ValueError(f'"{kind}" is no kind of meaning. Use one of: {", ".join(get_args(Kind))}.')
        self.plain_words = True
        meaning = {"kind": kind, "name": name, "text": text, **rest}
        self._meanings[f"<message>\n{message}\n"] = (
            kind if isinstance(kind, Exception) else json.dumps(meaning)
        )

    def hang(self, *phrases: str) -> asyncio.Event:
        """Hold up matching calls until the event is set."""
        release = asyncio.Event()

        async def held(request: Request) -> str:
            await release.wait()
            return improvise(request.user, request.schema)

        self.when(*phrases, reply=held)
        return release

    def prompts(self, *phrases: str) -> list[str]:
        """The prompts sent so far that hold all the phrases."""
        whole = (f"{request.system}\n\n{request.user}" for request in self.requests)
        return [prompt for prompt in whole if all(phrase in prompt for phrase in phrases)]

    async def profile(self, choice: ModelChoice) -> Profile:
        name = choice.model or "scripted"
        return Profile(choice.provider, name, self.context, self.vision, self.small, self.price, self.price)

    async def complete(self, request: Request, on_text: Callable[[str], None] | None = None) -> Completion:
        self.requests.append(request)
        reading = count_tokens(request.system + request.user)
        if reading + request.max_tokens > self.context:
            raise TooLong("The prompt is too long for the model.")
        stream = on_text or (lambda _: None)
        stream("")
        text = await self._reply(request)
        stream(text)
        profile, writing = await self.profile(request.choice), count_tokens(text)
        return Completion(
            text,
            text,
            profile.provider,
            profile.model,
            reading,
            writing,
            cost=profile.price(reading, writing),
            calls=written_in(text) if request.tools else (),
        )

    async def embed(self, texts: Sequence[str], language: str = "English") -> Embeddings:
        vectors = []
        for text in texts:
            counts = [0.0] * _DIMENSIONS
            for word in re.findall(r"\w+", text.casefold()) or [""]:
                counts[zlib.crc32(word.encode()) % _DIMENSIONS] += 1
            length = sum(count * count for count in counts) ** 0.5
            vectors.append([count / length for count in counts])
        return Embeddings(vectors, "lexical")

    async def draw(self, prompt: str, changing: Picture | None) -> bytes:
        self.drawn.append((prompt, changing))
        return plain_picture(prompt)

    async def logprobs(self, text: str, choice: ModelChoice) -> list[float] | None:
        return None

    async def close(self) -> None:
        """There is nothing to release."""

    async def _reply(self, request: Request) -> str:
        matching = (
            reply for phrases, reply in self._rules if all(phrase in request.user for phrase in phrases)
        )
        script: Script | None
        if request.system == SYSTEM:
            script = next((reply for said, reply in self._meanings.items() if said in request.user), LITERAL)
        else:
            script = self._queue.pop(0) if self._queue else next(matching, None)
        if script is None:
            return improvise(request.user, request.schema)
        if isinstance(script, Exception):
            raise script
        reply = script(request) if callable(script) else script
        if not inspect.isawaitable(reply):
            return reply
        self.waiting += 1
        try:
            return await reply
        finally:
            self.waiting -= 1
