"""The embedder, the judge and the corpus, as metrics see them."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from panelist.config import ModelChoice
from panelist.errors import PanelistError, UsageError
from panelist.evaluation import ngrams, rubrics
from panelist.evaluation.notebook import Notebook, key_for
from panelist.files.documents import read_document
from panelist.files.text import read_bytes
from panelist.metrics import Vectors
from panelist.models import Models, Picture, Refusal, Request

CHUNK_WORDS = 250
_MARK = re.compile(
    r"""\bmark["'*\s]*(?:[:=]|is)["'*\s]*(-?\d+(?:\.\d+)?)|\A[^\w-]*(-?\d+(?:\.\d+)?)(?:/\d+)?\W*\Z""",
    re.IGNORECASE,
)


def read_corpus(paths: Sequence[Path]) -> list[str]:
    """Every file given, and every file under a folder given, in chunks."""
    corpus: list[str] = []
    for path in paths:
        inside = (f for f in path.rglob("*") if not any(p.startswith(".") for p in f.relative_to(path).parts))
        for file in sorted(filter(Path.is_file, inside)) if path.is_dir() else [path]:
            corpus += ngrams.chunks(read_document(str(file), read_bytes(file)).text, CHUNK_WORDS)
    if paths and not corpus:
        raise UsageError(f"There are no words in the corpus, {', '.join(map(str, paths))}.")
    return corpus


def read_mark(reply: str, lowest: int, highest: int) -> int | None:
    """Only a number given as the mark, or given alone. One picked out of prose would be a guess."""
    marks = {float(named or alone) for named, alone in _MARK.findall(reply)}
    return int(mark) if len(marks) == 1 and (mark := marks.pop()) in range(lowest, highest + 1) else None


class Bench:
    """The `Instruments`. With `strict`, scores must come from a real embedder, or not at all."""

    def __init__(
        self, models: Models, notebook: Notebook, judge: ModelChoice, corpus: Sequence[str], *, strict: bool
    ) -> None:
        self.corpus = corpus
        self.embedding_kind = ""
        self._models = models
        self._notebook = notebook
        self._judge = judge
        self._strict = strict
        self._vectors: dict[str, Sequence[float]] = {}

    async def judge_name(self) -> str:
        return (await self._models.profile(self._judge)).model

    async def embed(self, texts: Sequence[str]) -> Vectors:
        if new := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            found = await self._models.embed(new)
            if self._strict and found.kind == "lexical":
                raise PanelistError("The scoring embedder failed. Check it, and run the command again.")
            if self.embedding_kind not in ("", found.kind):
                raise PanelistError(
                    "The embedder could read only some of the texts, so their scores would not be comparable. "
                    "Name one that suits their language with --embedder, or set PANELIST_EMBEDDINGS=lexical."
                )
            self.embedding_kind = found.kind
            self._vectors.update(zip(new, found.vectors, strict=True))
        return [self._vectors[text] for text in texts]

    async def rate(
        self, rubric: str, work: str, lowest: int, highest: int, pictures: Sequence[Picture] = ()
    ) -> int | None:
        mark = {"type": "integer", "enum": list(range(lowest, highest + 1))}
        request = Request(
            system=rubrics.JUDGE,
            user=f"{rubric}\n\n{work}\n\nYour mark, from {lowest} to {highest}:",
            max_tokens=24,
            choice=self._judge,
            temperature=0,
            schema={
                "type": "object",
                "properties": {"mark": mark},
                "required": ["mark"],
                "additionalProperties": False,
            },
            pictures=tuple(pictures),
            lane="judge",
        )
        seen = [hashlib.sha256(picture.data).hexdigest() for picture in pictures]
        key = key_for("mark", await self.judge_name(), request.system, request.user, seen)
        if key not in self._notebook:
            try:
                self._notebook[key] = (await self._models.complete(request)).text
            except Refusal:
                return None
        return read_mark(self._notebook[key], lowest, highest)

    async def logprobs(self, text: str) -> Sequence[float] | None:
        return await self._models.logprobs(text, self._judge)
