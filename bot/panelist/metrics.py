"""What a metric is given and what it gives back. Importing this loads no numerical library."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from panelist.models import Picture

Kind = Literal["ideas", "stories", "problems", "captions"]
Vectors = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Sample:
    """One method's work on one task. It does not say which method, so no metric or judge can know."""

    task: str
    items: tuple[str, ...]
    """The ideas, stories or captions; for a problem, the one final answer."""
    key: str = ""
    """The right answer, for a problem."""
    pictures: tuple[Picture, ...] = ()


class Instruments(Protocol):
    """What a metric may measure with."""

    @property
    def corpus(self) -> Sequence[str]:
        """The reference corpus, in chunks of 250 words."""

    async def embed(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors from the scoring embedder."""

    async def rate(
        self, rubric: str, work: str, lowest: int, highest: int, pictures: Sequence[Picture] = ()
    ) -> int | None:
        """The judge's mark, or None if it gave none on the scale."""

    async def logprobs(self, text: str) -> Sequence[float] | None:
        """Each token's natural log-probability under the judge's model, if its server tells."""


Marks = float | Sequence[float | None]
"""One number, or several to average. A None is a failure, which is counted; no marks mean "undefined"."""


@dataclass(frozen=True)
class Metric:
    name: str
    help: str
    score: Callable[[Sample, Instruments], Awaitable[Marks]]
    kinds: tuple[Kind, ...] = ("ideas", "stories", "captions")
    """The kinds of task that it scores by default. With none, it runs only when named."""
    needs: Literal["judge", "corpus"] | None = None
    """It joins the defaults only when the command has `--judge` or `--corpus`."""
    higher_is_better: bool = True
