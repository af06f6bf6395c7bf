"""One evaluation from start to finish: check everything, run, score, report."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from panelist.app import Panelist
from panelist.config import EMBEDDED, Config, ModelChoice
from panelist.errors import UsageError, nearest
from panelist.evaluation.agreement import agreement, read_ratings
from panelist.evaluation.archived import ARCHIVE, archived_works, kind_of
from panelist.evaluation.contenders import Contender, parse_contenders
from panelist.evaluation.instruments import Bench, read_corpus
from panelist.evaluation.notebook import open_notebook
from panelist.evaluation.report import Report, build_report
from panelist.evaluation.runner import Runner
from panelist.evaluation.scores import Scored, Work, choose_metrics, levelled, score, shortfall
from panelist.evaluation.tasks import Suite, Task, load_suite
from panelist.metrics import Kind, Metric
from panelist.models.pool import ModelPool
from panelist.registry import Registry
from panelist_storage.store import Store

T = TypeVar("T")
Progress = Callable[[str, int], Callable[[str], None]]
"""Given a stage's name and size, gives what to call, with a few words, as each step is done."""

RATINGS = 100
OWN_EMBEDDER = (
    "The embedder that scored is the one that methods select with, which flatters those that select. "
    "Name another with --embedder."
)
LEXICAL = "No embedding model was at hand, so texts were compared by their spelling, not their meaning."


@dataclass(frozen=True)
class Plan:
    """The options of `panelist eval`, as typed."""

    output: Path
    tasks: str = ""
    methods: str = ""
    sessions: Sequence[str] = ()
    limit: int | None = None
    kind: Kind | None = None
    ideas: int = 12
    options: Mapping[str, str] = field(default_factory=dict)
    model: str = ""
    seed: int = 1
    jobs: int = 4
    metrics: Sequence[str] = ()
    judge: str = ""
    embedder: str = ""
    corpus: Sequence[Path] = ()
    ratings: Path | None = None


async def evaluate(plan: Plan, config: Config, progress: Progress) -> Report:
    registry = Registry(config.home / "plugins")
    suite, contenders, archived = await asyncio.to_thread(_material, plan, config, registry)
    corpus = await asyncio.to_thread(read_corpus, plan.corpus)
    ratings = (
        read_ratings(plan.ratings, RATINGS if plan.tasks else plan.limit or RATINGS) if plan.ratings else []
    )

    def metrics_for(method: str) -> list[Metric]:
        kind = suite.kind if suite else plan.kind or kind_of(method)
        return choose_metrics(
            registry.metrics, plan.metrics, kind, judge=bool(plan.judge), corpus=bool(corpus)
        )

    methods = [contender.label for contender in contenders] or [work.method for work in archived]
    metrics = list({metric.name: metric for method in methods for metric in metrics_for(method)}.values())
    judge = _choice(plan.judge or plan.model, config)
    # A fallback model would pass for the model under test.
    config = replace(config, fallback=None)
    scorer = ModelPool(_with_embedder(plan.embedder, config))

    with open_notebook(plan.output) as notebook:
        bench = Bench(scorer, notebook, judge, corpus, strict=bool(plan.embedder))
        try:
            if plan.embedder:
                await bench.embed(["Is the embedder there?"])
            entries = [Scored(work, work.items[: plan.ideas]) for work in archived]
            if suite:
                async with Panelist(
                    config, registry=registry, store=Store(plan.output / "panelist.db")
                ) as app:
                    entries = await _contest(
                        Runner(app, suite.kind, plan.seed), suite, contenders, plan, progress
                    )
            scored = progress("Scoring", len(entries))

            async def mark(entry: Scored) -> Scored:
                entry = await score(entry, metrics_for(entry.work.method), bench)
                scored(entry.work.method)
                return entry

            entries = await _some_at_a_time(plan.jobs, map(mark, entries))
            checked = (
                await agreement(ratings, bench, progress("Checking the judge", len(ratings)))
                if ratings
                else None
            )
            judged = checked or any(metric.needs == "judge" for metric in metrics)
            settings = {
                "seed": plan.seed if suite else None,
                "options": " ".join(f"{name}={value}" for name, value in plan.options.items()),
                "embedder": bench.embedding_kind and (plan.embedder or bench.embedding_kind),
                "judge": await bench.judge_name() if judged else None,
            }
        finally:
            await scorer.close()

    notes = [*suite.notes, *shortfall(entries, suite.kind, plan.ideas)] if suite else []
    notes += (
        ["These sessions differ in topic and size, so their methods are not compared."] if archived else []
    )
    notes += {"lexical": [LEXICAL], "semantic": [] if plan.embedder else [OWN_EMBEDDER]}.get(
        bench.embedding_kind, []
    )
    title = suite.name if suite else "Archived sessions" if archived else "The judge"
    return build_report(title, settings, metrics, entries, checked, notes, paired=bool(suite))


def _material(
    plan: Plan, config: Config, registry: Registry
) -> tuple[Suite | None, list[Contender], list[Work]]:
    """Tasks and who is to do them, or else work that is already done."""
    if plan.sessions and plan.tasks not in ("", ARCHIVE):
        raise UsageError("Give tasks to run, or --session to score archived sessions, but not both.")
    if plan.sessions or plan.tasks == ARCHIVE:
        methods = [name.strip().casefold() for name in plan.methods.split(",") if name.strip()]
        return None, [], archived_works(config.archive, plan.sessions, methods, plan.limit)
    if not plan.tasks:
        if plan.ratings:
            return None, [], []
        raise UsageError(
            'Give a suite or a file of tasks, as in: panelist eval topics --methods "brainstorm,solo"'
        )
    suite = load_suite(plan.tasks, plan.kind)
    usual = {"ideas": "brainstorm,rival,solo", "stories": "review,teach", "problems": "solve,solo"}
    contenders = parse_contenders(
        plan.methods or usual.get(suite.kind, "solo"),
        registry,
        plan.options,
        kind=suite.kind,
        ideas=plan.ideas,
        model=plan.model,
    )
    return replace(suite, tasks=suite.tasks[: plan.limit]), contenders, []


async def _contest(
    runner: Runner, suite: Suite, contenders: Sequence[Contender], plan: Plan, progress: Progress
) -> list[Scored]:
    await runner.prepare(contenders, suite.tasks[0])
    done = progress("Running", len(suite.tasks) * len(contenders))

    async def attempt(task: Task) -> list[Scored]:
        works: list[Work] = []
        for contender in contenders:
            works.append(work := await runner.work(contender, task, works[-1] if works else None))
            done(f"{work.method}: {work.failure or work.usage}")
        return levelled(works, suite.kind, plan.ideas)

    return [
        entry for entries in await _some_at_a_time(plan.jobs, map(attempt, suite.tasks)) for entry in entries
    ]


async def _some_at_a_time(most: int, jobs: Iterable[Awaitable[T]]) -> list[T]:
    """Results in order. `jobs` must be lazy, so that none is left unawaited when one fails."""
    results: dict[int, T] = {}
    numbered = enumerate(jobs)

    async def worker() -> None:
        for index, job in numbered:
            results[index] = await job

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(most):
                group.create_task(worker())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [results[index] for index in sorted(results)]


def _choice(typed: str, config: Config) -> ModelChoice:
    """PROVIDER, PROVIDER:MODEL or MODEL. Some models' own names hold a colon."""
    provider, _, model = typed.partition(":")
    return (
        ModelChoice(provider, model)
        if provider in (EMBEDDED, *config.providers)
        else ModelChoice(model=typed)
    )


def _with_embedder(typed: str, config: Config) -> Config:
    if not typed:
        return config
    choice = _choice(typed, config)
    if (choice.provider or config.default.provider) == EMBEDDED:
        hint = nearest(typed.partition(":")[0], config.providers)
        raise UsageError(f"--embedder takes PROVIDER:MODEL, with a provider from config.toml{hint}")
    return replace(config, embeddings=choice, environ={**config.environ, "PANELIST_EMBEDDINGS": ""})
