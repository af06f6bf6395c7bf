"""Running the contenders on a task, as real sessions with nobody in the room.

A session's request has an id made of all that defines it, and the core answers a repeated id with the same
session. So running a command again costs nothing for what is done, and resumes what was cut off.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import pairwise, zip_longest

from panelist.app import Panelist
from panelist.archive.record import Record, Usage
from panelist.config import ModelChoice
from panelist.errors import PanelistError, UsageError
from panelist.evaluation.answers import read_answer
from panelist.evaluation.contenders import Contender
from panelist.evaluation.notebook import Notebook, key_for
from panelist.evaluation.rival import Rival
from panelist.evaluation.scores import Work, total
from panelist.evaluation.tasks import Task
from panelist.evaluation.workers import together
from panelist.events import Invoked, Person, Place, Start, Upload
from panelist.metrics import Kind
from panelist.options import Options, parse_options
from panelist.personas.catalogue import Catalogue
from panelist.platforms import App, Opened, Platform
from panelist.platforms.terminal.platform import TERMINAL
from panelist.titles import without_emphasis
from panelist.turns import Author, Turn
from panelist.variety import Variety
from panelist.views import Card, Notice, Post

_PLACE = Place(TERMINAL, channel="eval", direct=True)
_OPERATOR = Person("eval", "Evaluation", admin=True, trusted=True)


class _EmptyRoom(Platform):
    name = TERMINAL
    local = True
    attended = False
    resumes = False

    async def run(self, app: App) -> None:
        await app.attach(self)

    async def open(self, place: Place, card: Card, *, again: bool) -> Opened:
        # A channel of its own, so that no session is reminded of another's ideas.
        return Opened(replace(place, channel=card.session, thread=card.session), card.session)

    async def send(self, place: Place, post: Post, *, again: bool) -> str:
        return post.key

    async def show(self, place: Place, receipt: str, card: Card) -> None:
        """There is nobody to show it to."""


@dataclass(frozen=True)
class _Stage:
    """A session's ideas, and all that it had spent, at one moment."""

    ideas: list[str]
    usage: Usage
    no_more: str = ""


class Runner:
    def __init__(
        self, app: Panelist, notebook: Notebook, kind: Kind, *, seed: int, ideas: int, more: int
    ) -> None:
        self._app, self._notebook, self._kind = app, notebook, kind
        self._seed, self._ideas, self._more = seed, ideas, more

    async def prepare(self, contenders: Sequence[Contender], task: Task) -> None:
        """Refuse now what a session would refuse later, after others had been paid for."""
        catalogue = await self._app.roster.catalogue(_PLACE)
        for contender in contenders:
            try:
                _check(contender, task, catalogue)
            except UsageError as error:
                raise UsageError(f"{contender.label}: {error}") from None
        await _EmptyRoom().run(self._app)

    async def works(
        self, contenders: Sequence[Contender], task: Task, done: Callable[[Work], None]
    ) -> list[Work]:
        """All at once, except that a matched contender waits to learn what the one before it spent."""

        async def work(contender: Contender, before: Awaitable[Work] | None) -> Work:
            if contender.way == "prompt":
                rival = Rival(self._app.models, self._notebook, self._ideas, self._more)
                made = await rival.work(contender, task, self._seed_for(task, 0))
            elif contender.way == "matched" and before:
                made = await self._matched(contender, task, await before)
            else:
                made = await self._pooled(contender, task)
            done(made)
            return made

        jobs: list[asyncio.Task[Work]] = []
        for contender in contenders:
            jobs.append(asyncio.create_task(work(contender, jobs[-1] if jobs else None)))
        return await together(jobs)

    async def _pooled(self, contender: Contender, task: Task) -> Work:
        records = await together(self._session(contender, task, run) for run in range(contender.runs))
        work = work_of(contender.label, task, records, self._kind)
        if self._kind == "problems":
            return self._by_majority(work)
        if self._kind != "ideas" or not work.items:
            return work
        stages = await together(map(self._first_and_whole, records))
        return replace(
            work,
            items=_in_turn(first.ideas for first, _ in stages),
            usage=total(first.usage for first, _ in stages),
            later=_in_turn(whole.ideas[len(first.ideas) :] for first, whole in stages),
            whole_usage=total(whole.usage for _, whole in stages),
            no_more=next((whole.no_more for _, whole in stages if whole.no_more), ""),
        )

    async def _first_and_whole(self, record: Record) -> tuple[_Stage, _Stage]:
        """Each stage is saved as it is reached, since the session itself keeps only the latest."""
        session, stages = record.row.id, list[_Stage]()
        for n in range(1 + self._more):
            if (key := key_for("stage", session, n)) not in self._notebook:
                if n and (refusal := await self._ask_for_more(session, key)):
                    return stages[0], replace(stages[-1], no_more=refusal)
                record = await self._app.record(session)
                self._notebook[key] = {"ideas": _listed(record), "usage": asdict(record.usage)}
            stages.append(_Stage(self._notebook[key]["ideas"], Usage(**self._notebook[key]["usage"])))
        stalled = any(len(after.ideas) <= len(before.ideas) for before, after in pairwise(stages))
        return stages[0], replace(stages[-1], no_more="Its list did not grow." if stalled else "")

    async def _ask_for_more(self, session: str, request: str) -> str:
        """Gives the reason if the method will not."""
        thread = replace(_PLACE, channel=session, thread=session)
        reply = await self._app.router.handle(Invoked(request, thread, _OPERATOR, "more"))
        if isinstance(reply, Notice) and reply.error:
            return reply.text
        await self._settled(session)
        return ""

    async def _matched(self, contender: Contender, task: Task, before: Work) -> Work:
        """It stops only once it has spent at least as much, so any doubt is in its favour."""
        records = [await self._session(contender, task, 0)]
        while records[-1].usage.tokens and sum(r.usage.tokens for r in records) < before.usage.tokens:
            records.append(await self._session(contender, task, len(records)))
        work = work_of(contender.label, task, records, self._kind)
        if self._kind == "problems":
            return self._by_majority(work)
        embeddings = await self._app.models.embed([task.text, *work.items], records[0].row.setup["language"])
        chosen = Variety(embeddings).choose(len(before.items) or 1) if work.items else {}
        no_more = 'It has no action "more".' if self._more else ""
        return replace(work, items=tuple(work.items[index] for index in chosen), no_more=no_more)

    def _by_majority(self, work: Work) -> Work:
        answers = [read_answer(item, work.task.key, work.task.text) for item in work.items]
        commonest = Counter(filter(None, answers)).most_common(1)
        return replace(work, items=(work.items[answers.index(commonest[0][0])],)) if commonest else work

    def _seed_for(self, task: Task, run: int) -> int:
        return int(key_for(self._seed, task.text, run), 16) % (2**31 - 2) + 1

    async def _session(self, contender: Contender, task: Task, run: int) -> Record:
        app, method, brief = self._app, contender.method, contender.brief_for(task)
        options = contender.options_for(task) | {"seed": str(self._seed_for(task, run))}
        model = contender.model or (await app.models.profile(ModelChoice())).model
        request = key_for(method.name, method.version, options, model, task.text, *filter(None, [brief]))
        uploads = (Upload.of("brief.txt", brief.encode()),) if brief else ()
        start = Start(
            request, _PLACE, _OPERATOR, method.name, task.text, options, uploads, model=contender.model
        )
        return await self._settled(await app.router.start(start))

    async def _settled(self, session: str) -> Record:
        await self._app.manager.resume(session)  # Even one that has ended may owe an action.
        record = await self._app.manager.settled(session)
        if record.row.status == "paused":
            cause = record.row.reason.removeprefix("Paused: ").partition(" Nothing is lost")[0]
            raise PanelistError(f"{cause} Run the same command again to carry on from here.")
        return record


def _check(contender: Contender, task: Task, catalogue: Catalogue) -> None:
    method, brief = contender.method, contender.brief_for(task)
    options = Options(**parse_options(method.all_options, contender.options_for(task), small=False))
    names = [name.strip() for name in options.panel.split(",") if name.strip()]
    if names and options.panel.casefold() != "auto":
        least, most = method.min_panel, method.max_panel
        if not least <= len(catalogue.seat(names)) <= most:
            raise UsageError(f"the panel needs at least {least} personas and at most {most}.")
    if method.check:
        method.check(
            options, [Turn(0, Author(_OPERATOR.id, _OPERATOR.name, "person"), brief, "brief")] * bool(brief)
        )


def work_of(label: str, task: Task, records: Sequence[Record], kind: Kind) -> Work:
    # What a cap cut short is not the method's work, though a person may well wrap up a session of their own.
    capped = any(r.row.wrapping_up and r.row.host_id == _OPERATOR.id for r in records)
    lists = [] if capped else [_items(record, kind) for record in records]
    items = _in_turn(lists)
    first = records[0].row
    reason = "It reached a spending cap." if capped else first.reason or "Its result holds no items."
    return Work(
        method=label,
        task=task,
        items=items,
        usage=total(record.usage for record in records),
        model=first.setup["model"],
        sessions=tuple(record.row.id for record in records),
        failure="" if items else reason,
    )


def _in_turn(lists: Iterable[Sequence[str]]) -> tuple[str, ...]:
    """An item from each list in turn, so that cutting the whole short favours none."""
    return tuple(item for row in zip_longest(*lists) for item in row if item)


def _listed(record: Record) -> list[str]:
    """The session's board in order of number or, if it has none, its result's items."""
    board = record.board()
    items = (record.result() or {}).get("items", [])
    return [
        without_emphasis(text) for text in [idea.text for idea in board] or [item["text"] for item in items]
    ]


def _items(record: Record, kind: Kind) -> list[str]:
    if not (result := record.result()):
        return []
    if kind == "ideas":
        return _listed(record)
    # Emphasis is a method's house style, and would tell the judge whose work this is.
    items = [item["text"].replace("**", "") for item in result["items"]]
    if kind != "problems":
        return items
    answer = result["data"].get("answer")
    return [str(answer)] if answer not in (None, "") else items[:1] or [result["text"]]
