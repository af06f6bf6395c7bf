"""One evaluation from start to finish: check everything, run, score, report."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from panelist.app import Panelist
from panelist.config import EMBEDDED, Config, LinkRules, ModelChoice
from panelist.errors import UsageError, nearest
from panelist.evaluation.agreement import agreement, read_ratings
from panelist.evaluation.archived import ARCHIVE, archived_works, kind_of
from panelist.evaluation.backups import back_up
from panelist.evaluation.contenders import Contender, ignored_options, pairs_to_compare, parse_contenders
from panelist.evaluation.instruments import Bench, read_corpus
from panelist.evaluation.judges import Judge
from panelist.evaluation.marks import read_filled_sheets
from panelist.evaluation.notebook import key_for, open_notebook
from panelist.evaluation.raters import hold_study
from panelist.evaluation.report import Report, build_report
from panelist.evaluation.runner import Runner
from panelist.evaluation.scores import Scored, Work, choose_metrics, levelled, score, shortfall
from panelist.evaluation.sheet import build_sheet
from panelist.evaluation.sheet_history import Command, check_command, record_sheet
from panelist.evaluation.study import MEASURES
from panelist.evaluation.tasks import Suite, Task, load_suite, split_constraints
from panelist.evaluation.workers import Progress, some_at_a_time
from panelist.metrics import Kind, Metric
from panelist.models.pool import ModelPool
from panelist.registry import Registry
from panelist_storage.store import Store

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
    jobs: int = 32
    metrics: Sequence[str] = ()
    judges: Sequence[str] = ()
    more: int = 0
    marks: Sequence[Path] = ()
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

    filled = await asyncio.to_thread(read_filled_sheets, plan.marks)

    def kind_for(method: str) -> Kind:
        return suite.kind if suite else plan.kind or kind_of(method)

    def metrics_for(method: str) -> list[Metric]:
        # The study's measures are always reported, so naming only those leaves out every other metric.
        named = [name for name in plan.metrics if name in registry.metrics or name not in MEASURES]
        if plan.metrics and not named:
            return []
        return choose_metrics(
            registry.metrics, named, kind_for(method), judge=bool(plan.judges), corpus=bool(corpus)
        )

    methods = [contender.label for contender in contenders] or [work.method for work in archived]
    metrics = list({metric.name: metric for method in methods for metric in metrics_for(method)}.values())
    _check_study(plan, has_ideas=any(kind_for(method) == "ideas" for method in methods), runs=bool(suite))
    choices = [_choice(typed, config) for typed in plan.judges]
    judge = choices[0] if choices else _choice(plan.model, config)
    # A fallback model would pass for the model under test.
    config = replace(config, fallback=None)
    config = replace(config, links=LinkRules(enabled=False))  # A page may change between contenders.
    scorer = ModelPool(_with_embedder(plan.embedder, config))

    with open_notebook(plan.output) as notebook:
        bench = Bench(scorer, notebook, judge, corpus, strict=bool(plan.embedder))
        try:
            command = await _command(plan, suite, contenders, scorer) if suite else None
            if command:
                check_command(command, filled, notebook, plan.output)
            if plan.embedder:
                await bench.embed(["Is the embedder there?"])
            entries = [Scored(work, work.items[: plan.ideas]) for work in archived]
            if suite:
                async with Panelist(
                    config, registry=registry, store=Store(plan.output / "panelist.db")
                ) as app:
                    runner = Runner(
                        app, notebook, suite.kind, seed=plan.seed, ideas=plan.ideas, more=plan.more
                    )
                    entries = await _contest(runner, suite, contenders, plan, progress)
            rated = [e.work for e in entries if e.items and kind_for(e.work.method) == "ideas"]
            sheet = build_sheet(rated, plan.ideas, plan.more) if rated else None
            people = [file.rater(sheet) for file in filled] if sheet else []
            basis = command, people, choices, [metric.name for metric in metrics]
            replaced = back_up(plan.output, sheet, basis, notebook)
            study = None
            if sheet:
                if command:
                    record_sheet(sheet, command, notebook)
                study = await hold_study(
                    sheet,
                    [Judge(n, choice, scorer, notebook) for n, choice in enumerate(choices, 1)],
                    people,
                    pairs=pairs_to_compare(contenders),
                    output=plan.output,
                    notebook=notebook,
                    progress=progress,
                )
            scored = progress("Scoring", len(entries))

            async def mark(entry: Scored) -> Scored:
                entry = await score(entry, metrics_for(entry.work.method), bench)
                scored(entry.work.method)
                return entry

            entries = await some_at_a_time(plan.jobs, map(mark, entries))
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

    notes = [*suite.notes, *(shortfall(entries, suite.kind, plan.ideas) if metrics else ())] if suite else []
    notes += [*replaced, *ignored_options(contenders, plan.ideas)]
    notes += (
        ["These sessions differ in topic and size, so their methods are not compared."] if archived else []
    )
    notes += {"lexical": [LEXICAL], "semantic": [] if plan.embedder else [OWN_EMBEDDER]}.get(
        bench.embedding_kind, []
    )
    title = suite.name if suite else "Archived sessions" if archived else "The judge"
    return build_report(title, settings, metrics, entries, checked, notes, paired=bool(suite), study=study)


def _check_study(plan: Plan, *, has_ideas: bool, runs: bool) -> None:
    if plan.more and not (has_ideas and runs):
        raise UsageError("--more asks for more ideas, so it needs tasks to run that ask for ideas.")
    if not has_ideas and (plan.marks or len(plan.judges) > 1):
        raise UsageError("--marks and a second --judge are for the rating sheet, which only ideas have.")


async def _command(plan: Plan, suite: Suite, contenders: Sequence[Contender], models: ModelPool) -> Command:
    settings = {
        "--methods": ",".join(contender.label for contender in contenders),
        "--option": " ".join(f"{name}={value}" for name, value in sorted(plan.options.items())),
        "--seed": str(plan.seed),
        "--ideas": str(plan.ideas),
        "--more": str(plan.more),
        "the model": plan.model or (await models.profile(ModelChoice())).model,
    }
    return Command(settings, [key_for(task.in_full) for task in suite.tasks])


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
    # A constraint for every method is part of the task, so that the rival and the raters know of it too.
    shared = dict(plan.options)
    common = split_constraints(shared.pop("constraints", ""))
    tasks = tuple(
        replace(task, constraints=(*task.constraints, *common)) for task in suite.tasks[: plan.limit]
    )
    usual = {"ideas": "brainstorm,rival,solo", "stories": "review,teach", "problems": "solve,solo"}
    contenders = parse_contenders(
        plan.methods or usual.get(suite.kind, "solo"),
        registry,
        shared,
        kind=suite.kind,
        ideas=plan.ideas,
        model=plan.model,
    )
    return replace(suite, tasks=tasks), contenders, []


async def _contest(
    runner: Runner, suite: Suite, contenders: Sequence[Contender], plan: Plan, progress: Progress
) -> list[Scored]:
    await runner.prepare(contenders, suite.tasks[0])
    done = progress("Running", len(suite.tasks) * len(contenders))

    def finished(work: Work) -> None:
        done(f"{work.method}: {work.failure or work.whole_usage or work.usage}")

    async def attempt(task: Task) -> list[Scored]:
        works = await runner.works(contenders, task, finished)
        return levelled(works, suite.kind, plan.ideas)

    return [
        entry for entries in await some_at_a_time(plan.jobs, map(attempt, suite.tasks)) for entry in entries
    ]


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
