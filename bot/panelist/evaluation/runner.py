"""Running the contenders on a task, as real sessions with nobody in the room.

A session's request has an id made of all that defines it, and the core answers a repeated id with the same
session. So running a command again costs nothing for what is done, and resumes what was cut off.
"""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from itertools import zip_longest

from panelist.app import Panelist
from panelist.archive.record import Record, Usage
from panelist.config import ModelChoice
from panelist.errors import PanelistError, UsageError
from panelist.evaluation.answers import read_answer
from panelist.evaluation.contenders import Contender
from panelist.evaluation.notebook import key_for
from panelist.evaluation.scores import Work
from panelist.evaluation.tasks import Task
from panelist.events import Person, Place, Start
from panelist.methods import Method
from panelist.metrics import Kind
from panelist.options import Options, parse_options
from panelist.personas.catalogue import Catalogue
from panelist.platforms import App, Opened, Platform
from panelist.platforms.terminal.platform import TERMINAL
from panelist.variety import Variety
from panelist.views import Card, Post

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


class Runner:
    def __init__(self, app: Panelist, kind: Kind, seed: int) -> None:
        self._app, self._kind, self._seed = app, kind, seed

    async def prepare(self, contenders: Sequence[Contender], task: Task) -> None:
        """Refuse now what a session would refuse later, after others had been paid for."""
        catalogue = await self._app.roster.catalogue(_PLACE)
        for contender in contenders:
            try:
                _check(contender.method, contender.options_for(task), catalogue)
            except UsageError as error:
                raise UsageError(f"{contender.label}: {error}") from None
        await _EmptyRoom().run(self._app)

    async def work(self, contender: Contender, task: Task, before: Work | None) -> Work:
        if contender.is_rival and before:
            return await self._rival(contender, task, before)
        records = await asyncio.gather(
            *(self._session(contender, task, run) for run in range(contender.runs))
        )
        work = work_of(contender.label, task, records, self._kind)
        return self._by_majority(work) if self._kind == "problems" else work

    async def _rival(self, contender: Contender, task: Task, before: Work) -> Work:
        """It stops only once it has spent at least as much, so any doubt is in its favour."""
        records = [await self._session(contender, task, 0)]
        while records[-1].usage.tokens and sum(r.usage.tokens for r in records) < before.usage.tokens:
            records.append(await self._session(contender, task, len(records)))
        work = work_of(contender.label, task, records, self._kind)
        if self._kind == "problems":
            return self._by_majority(work)
        embeddings = await self._app.models.embed([task.text, *work.items], records[0].row.setup["language"])
        chosen = Variety(embeddings).choose(len(before.items) or 1) if work.items else {}
        return replace(work, items=tuple(work.items[index] for index in chosen))

    def _by_majority(self, work: Work) -> Work:
        answers = [read_answer(item, work.task.key, work.task.text) for item in work.items]
        commonest = Counter(filter(None, answers)).most_common(1)
        return replace(work, items=(work.items[answers.index(commonest[0][0])],)) if commonest else work

    async def _session(self, contender: Contender, task: Task, run: int) -> Record:
        app, method = self._app, contender.method
        seed = int(key_for(self._seed, task.text, run), 16) % (2**31 - 2) + 1
        options = contender.options_for(task) | {"seed": str(seed)}
        model = contender.model or (await app.models.profile(ModelChoice())).model
        request = key_for(method.name, method.version, options, model, task.text)
        session = await app.router.start(
            Start(request, _PLACE, _OPERATOR, method.name, task.text, options, model=contender.model)
        )
        record = await app.record(session)
        if record.row.ended is None:
            await app.manager.resume(session)
            record = await app.manager.settled(session)
        if record.row.status == "paused":
            cause = record.row.reason.removeprefix("Paused: ").partition(" Nothing is lost")[0]
            raise PanelistError(f"{cause} Run the same command again to carry on from here.")
        return record


def _check(method: Method, typed: Mapping[str, str], catalogue: Catalogue) -> None:
    options = Options(**parse_options(method.all_options, typed, small=False))
    names = [name.strip() for name in options.panel.split(",") if name.strip()]
    if names and options.panel.casefold() != "auto":
        least, most = method.min_panel, method.max_panel
        if not least <= len(catalogue.seat(names)) <= most:
            raise UsageError(f"the panel needs at least {least} personas and at most {most}.")
    if method.check:
        method.check(options, [])


def work_of(label: str, task: Task, records: Sequence[Record], kind: Kind) -> Work:
    """The sessions' items, taken from each in turn, so that cutting the list short favours none."""
    # What a cap cut short is not the method's work, though a person may well wrap up a session of their own.
    capped = any(r.row.wrapping_up and r.row.host_id == _OPERATOR.id for r in records)
    lists = [] if capped else [_items(record, kind) for record in records]
    items = tuple(item for row in zip_longest(*lists) for item in row if item)
    first = records[0].row
    reason = first.reason or ("It reached a spending cap." if capped else "Its result holds no items.")
    return Work(
        method=label,
        task=task,
        items=items,
        usage=Usage(*map(sum, zip(*(astuple(record.usage) for record in records), strict=True))),
        model=first.setup["model"],
        sessions=tuple(record.row.id for record in records),
        failure="" if items else reason,
    )


def _items(record: Record, kind: Kind) -> list[str]:
    if not (result := record.result()):
        return []
    # Emphasis is a method's house style, and would tell the judge whose work this is.
    items = [item["text"].replace("**", "") for item in result["items"]]
    if kind != "problems":
        return items
    answer = result["data"].get("answer")
    return [str(answer)] if answer not in (None, "") else items[:1] or [result["text"]]
