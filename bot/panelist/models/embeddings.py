"""Vectors for texts: from the configured endpoint, from MiniLM on this machine, or from their letters."""

import asyncio
import re
import time
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from math import hypot, sqrt
from typing import TYPE_CHECKING

from panelist.config import Config, ModelChoice
from panelist.errors import PanelistError
from panelist.models import Embeddings
from panelist.models.dialect import well_formed
from panelist.models.endpoint import Endpoint
from panelist.models.once import Once, in_background

if TYPE_CHECKING:
    from panelist.models.minilm import MiniLM

DIMENSIONS = 1024
BATCH = 64
REST_SECONDS = 300.0
_UNSPACED = re.compile(r"([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+)")


class Embedder:
    """Cosine similarity, lowest to highest, among twelve model-written ideas on one topic:

                          MiniLM          lexical
    lightly edited        0.82 to 0.97    0.64 to 0.96
    in other words        0.38 to 0.71    0.13 to 0.41
    different ideas      -0.04 to 0.53   -0.10 to 0.39

    So 0.8 and 0.5 find edits, and merge no different ideas. Only MiniLM finds some paraphrases, from about
    0.65. An endpoint's model has a scale of its own. tests/models/test_embeddings.py measures these.
    """

    def __init__(
        self, config: Config, endpoint: Callable[[str], Endpoint], notify: Callable[[str], None]
    ) -> None:
        self._choice = config.embeddings
        self._lexical_only = config.environ.get("PANELIST_EMBEDDINGS") == "lexical"
        self._endpoint = endpoint
        self._notify = notify
        self._minilm = Once(partial(in_background, _load_minilm))
        self._rest_until = 0.0

    async def embed(self, texts: Sequence[str], language: str) -> Embeddings:
        texts = [well_formed(text) for text in texts]
        if texts and not self._lexical_only and time.monotonic() >= self._rest_until:
            try:
                if self._choice:
                    return Embeddings(await self._remote(self._choice, texts), "semantic")
                if _suits_minilm(texts, language) and (minilm := await self._minilm.get()):
                    return Embeddings(await asyncio.to_thread(minilm.embed, texts), "semantic")
            except Exception as error:  # The hub, ONNX and odd servers share no base class.
                if not self._rest_until:
                    why = error if isinstance(error, PanelistError) else f"({type(error).__name__})"
                    self._notify(
                        f"The embedding model failed, so texts can be compared only by their words. {why}"
                    )
                self._rest_until = time.monotonic() + REST_SECONDS
        return Embeddings(await asyncio.to_thread(lambda: [lexical(text) for text in texts]), "lexical")

    async def close(self) -> None:
        await self._minilm.close()

    async def _remote(self, choice: ModelChoice, texts: list[str]) -> list[list[float]]:
        vectors: list[list[float]] = []
        for start in range(0, len(texts), BATCH):
            # Servers refuse an empty text, and one beyond the model's context.
            batch = [text[:2000].strip() or "." for text in texts[start : start + BATCH]]
            answer = await self._endpoint(choice.provider).embed(
                choice.model or "text-embedding-3-small", batch
            )
            rows = sorted(answer["data"], key=lambda row: row.get("index", 0))
            vectors += [_unit(row["embedding"]) for row in rows]
        if len(vectors) != len(texts) or len(set(map(len, vectors))) != 1:
            raise PanelistError("The server did not give one vector for each text.")
        return vectors


def lexical(text: str) -> list[float]:
    """Hashed runs of letters, so that "invite" meets "invitation" in any language.

    The signs make collisions cancel out, and so unrelated texts score about zero whatever their length.
    """
    folded = unicodedata.normalize("NFKC", text).casefold()
    spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded)
    grams: Counter[str] = Counter()
    for word in _UNSPACED.sub(r" \1 ", spaced).split():
        word, size = (word, 2) if _UNSPACED.match(word) else (f" {word} ", 4 if word.isascii() else 3)
        grams.update(word[start : start + size] for start in range(max(1, len(word) - size + 1)))
    vector = [0.0] * DIMENSIONS
    for gram, count in (grams or {folded.strip(): 1}).items():
        code = zlib.crc32(gram.encode())
        vector[code % DIMENSIONS] += sqrt(count) if code >> 31 else -sqrt(count)
    return _unit(vector)


def _unit(vector: list[float]) -> list[float]:
    length = hypot(*vector)
    return [value / length for value in vector] if length else [1.0, *vector[1:]]


def _suits_minilm(texts: Sequence[str], language: str) -> bool:
    """It knows only English, and finds all texts alike in a script that it cannot read."""
    if language not in ("English", ""):
        return False
    return all(sum(c.isalpha() and not c.isascii() for c in text) <= len(text) / 5 for text in texts)


def _load_minilm() -> "MiniLM | None":
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        return None
    from panelist.models.minilm import MiniLM

    return MiniLM()
