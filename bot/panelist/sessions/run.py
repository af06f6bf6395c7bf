"""A session in memory: the tasks that run its method and its actions, and the controls over them.

A control changes the session's state, and whoever calls one commits it.
"""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from panelist.archive.record import credit
from panelist.clock import Clock
from panelist.config import Config
from panelist.errors import PanelistError
from panelist.files.documents import Readers
from panelist.methods import Methods
from panelist.models import Models, Outage
from panelist.output import Output
from panelist.persona import Persona
from panelist.sessions.actions import run_action
from panelist.sessions.agenda import run_method
from panelist.sessions.budget import Budget, OwnAccounts, Payer
from panelist.sessions.job import HURRIED, Job
from panelist.sessions.links import Links
from panelist.sessions.outbox import Outbox
from panelist.sessions.pages import Pages
from panelist.sessions.seats import Seats
from panelist.sessions.state import SessionState
from panelist.sessions.tasks import Tasks, session_log
from panelist.state import ActionRequest, Status, Wait
from panelist.toolbox.box import Toolbox
from panelist.views import Button
from panelist.web.reader import Web
from panelist_storage.database import StorageError
from panelist_storage.store import Store

NOT_INSTALLED = "Paused: the {} method is not installed. The session carries on once it is back."


@dataclass(frozen=True)
class Services:
    """What every session of a process shares."""

    config: Config
    methods: Methods
    personas: Mapping[str, Persona]
    models: Models
    store: Store
    clock: Clock
    budget: Budget
    tasks: Tasks
    toolbox: Toolbox
    readers: Readers
    web: Web


class Run:
    def __init__(
        self,
        state: SessionState,
        accounts: OwnAccounts,
        links: Links,
        platform: Output,
        services: Services,
    ) -> None:
        self.id, self.state, self.links, self.models = state.id, state, links, services.models
        self.readers, self.store, self.budget = services.readers, services.store, services.budget
        self.seats = Seats(state.record, services.config, services.personas)
        self.outbox = Outbox(state, platform, services.tasks)
        self.outbox.on_gone = self._cannot_post
        self.outbox.on_idle = self.check_settled
        self.pages = Pages(state, links.thread, services.web, services.store, services.tasks)
        self.pages.on_idle = self.check_settled
        self.on_settled: Callable[[], None] = lambda: None
        self.on_fault: Callable[[BaseException], None] = lambda _: None
        """Called when the archive has failed a job. Nothing more of this run is saved."""
        self.accounts = accounts
        self.holds = 0
        """How many incoming events are being handled."""
        self._services = services
        self._jobs: dict[int | None, tuple[Job, asyncio.Task[None]]] = {}
        """By the number of the request, and the method's under None."""
        self._unwinding: set[asyncio.Task[None]] = set()
        self._frozen = False
        self._listening: dict[int, asyncio.Future[str | None]] = {}
        """Those who are waiting for a private request's answer, by its number."""

    def wake(self) -> None:
        """Run whatever should be running, and have every wait look again at what has changed."""
        state, method = self.state, self.state.row.method
        missing = NOT_INSTALLED.format(method)
        if method not in self._services.methods and state.record.status is Status.RUNNING:
            session_log(self.id).warning("The %s method is not installed.", method)
            self.pause(missing)
        if method not in self._services.methods:
            return
        if state.record.status is Status.PAUSED and state.row.reason == missing:
            state.resume()
            state.announce(f"The {method} method is back, so the session carries on.")
        if state.record.status is Status.PAUSED or state.row.card is None or state.writer.fault:
            return
        self.pages.wake()
        if self._frozen and self._jobs:
            state.sleep_until(None)
        self._frozen = False
        for job, _ in self._jobs.values():
            job.nudge()
        if state.record.is_open and None not in self._jobs:
            self._start(None)
        for request in state.requests:
            if request.number not in self._jobs:
                self._start(request)

    def pause(self, reason: str, *, announce: bool = True) -> None:
        if self.state.record.status is Status.RUNNING:
            self.halt()
            self.state.pause(reason)
            if announce:
                self.state.announce(reason, [Button("Resume", "resume", self.id, "primary")])

    def resume(self) -> None:
        if self.state.record.status is Status.PAUSED:
            self.state.resume()
        self.outbox.deliver(unblock=True)
        self.wake()

    def skip(self, wait: Wait | None) -> None:
        """End a wait or, with none, pass over the rest of this phase."""
        self.resume()
        if wait:
            self.state.put_wait(replace(wait, deadline=0.0, ends=0.0))
        else:
            self.state.skip_phase()
        self._interrupt()

    def wrap_up(self, notice: str) -> None:
        if self.state.row.wrapping_up:
            self.state.add_step(HURRIED, "notice", None)
        self.state.wrap_up(notice)
        self.resume()
        self._interrupt()

    def stop(self, reason: str) -> None:
        """End the session if it is open, and every action that is not done."""
        self.halt()
        self.pages.give_up("The session was stopped first.")
        if self.state.record.is_open:
            self.state.end(Status.STOPPED, reason)
        elif self.state.requests:
            self.state.announce(reason)
        for request in self.state.requests:
            self.state.drop_action(request)
        self.outbox.deliver(unblock=True)

    def halt(self) -> None:
        """Cancel every job, and with them any calls in flight."""
        self.pages.halt()
        for number in list(self._jobs):
            self._retire(number)
        while self._listening:
            self._listening.popitem()[1].set_result(None)

    def freeze(self) -> None:
        """Leave every job asleep where it is, whatever its deadline, until the next `wake`."""
        self._frozen = True
        for job, _ in self._jobs.values():
            job.freeze()

    async def wind_down(self) -> None:
        """Halt, and save all that there is, what cancelled calls cost included."""
        self.halt()
        if self._unwinding:
            await asyncio.wait(self._unwinding)
        await self.state.commit()

    async def answer_to(self, request: ActionRequest, patience: float) -> str | None:
        """A private request's answer. None if it is slow or held up: the asker will then get an alert."""
        answer = self._listening[request.number] = asyncio.get_running_loop().create_future()
        try:
            await asyncio.wait([answer], timeout=patience)
        finally:
            self._listening.pop(request.number, None)
        return answer.result() if answer.done() else None

    @property
    def awake(self) -> bool:
        return bool(self._jobs) and not self._frozen

    @property
    def at_rest(self) -> bool:
        """Nothing will happen until a person acts or a deadline passes."""
        busy = self.holds or self._unwinding or self.state.writer.writing or not self.outbox.idle
        return not busy and self.pages.idle and all(job.asleep for job, _ in self._jobs.values())

    def check_settled(self) -> None:
        record = self.state.record
        if (record.status is Status.PAUSED or not (record.is_open or self.state.requests)) and self.at_rest:
            self.on_settled()

    def _start(self, request: ActionRequest | None) -> None:
        state, services = self.state, self._services
        method = services.methods[state.row.method]
        person = state.transcript.rows[request.turn].author_id if request else state.row.host_id
        payer = Payer(
            services.budget, self.accounts.of(_slot(request), state.save), state.record.place, person
        )
        parts = (self.seats, self.outbox, self.links, payer, services.models, services.store, services.clock)
        job = Job(
            state,
            method,
            *parts,
            services.toolbox,
            self.pages,
            request,
            request.name if request else state.row.phase,
        )
        state.sleep_until(None)
        self._jobs[_slot(request)] = job, services.tasks.spawn(self._work(job))

    async def _work(self, job: Job) -> None:
        state, request, error, answer = self.state, job.request, None, None
        if self._unwinding:
            await asyncio.wait(self._unwinding)
        try:
            answer = await (run_action(job, request) if request else run_method(job, self._services.methods))
        except (Exception, SystemExit) as raised:
            if state.writer.fault or asyncio.current_task() in self._unwinding:
                return
            error = _cause(raised)
        if isinstance(error, StorageError):  # A read, which says nothing against the method.
            state.writer.fault = error
            self.on_fault(error)
            return
        if isinstance(error, Outage) and not request:
            session_log(self.id).warning("%s", error)
            self.pause(f"Paused: {error} Nothing is lost; resume once that is mended.")
        else:
            self._retire(_slot(request))
            self._conclude(request, answer or "", error)
        await state.commit()

    def _conclude(self, request: ActionRequest | None, answer: str, error: BaseException | None) -> None:
        state, problem = self.state, str(error or "")
        if error and not isinstance(error, PanelistError):
            what = f"{request.name} action" if request else f"{state.row.method} method"
            session_log(self.id).error("The %s failed.", what, exc_info=error)
            problem = f"The {what} failed ({type(error).__name__}). See the log."
        elif error and not request:
            session_log(self.id).warning("%s", error)
            problem += " The session ends here, and keeps what it has."
        if not request:
            state.end(Status.FAILED if error else Status.FINISHED, problem)
            self.outbox.deliver(unblock=True)
            return
        state.drop_action(request)
        asker = state.transcript.rows[request.turn]
        if error:
            answer = f"{credit([asker.author_name])}, `!{request.name}` was not done. {problem}"
        if listener := self._listening.pop(request.number, None):
            listener.set_result(state.record.resolve(answer))
        elif answer and request.private:
            state.tell([asker.author_id], answer)
        elif answer:
            state.announce(answer)
        if not error:
            state.notify("action", request.turn, request.name)

    def _cannot_post(self, reason: str) -> None:
        session_log(self.id).warning("%s", reason)
        self.pause(reason, announce=False)

    def _interrupt(self) -> None:
        for job, _ in self._jobs.values():
            job.interrupt()
        self.wake()

    def _retire(self, number: int | None) -> None:
        _, task = self._jobs.pop(number)
        self._unwinding.add(task)
        task.add_done_callback(self._unwound)
        if task is not asyncio.current_task():
            task.cancel()

    def _unwound(self, task: "asyncio.Task[None]") -> None:
        self._unwinding.discard(task)
        # What cancelled calls cost.
        if self.state.writer.fault:
            self.budget.owe(self.state.writer.unsaved_spending())
        elif self.state.writer.pending:
            self._services.tasks.spawn(self.state.commit())
        self.check_settled()


def _slot(request: ActionRequest | None) -> int | None:
    return request.number if request else None


def _cause(error: BaseException) -> BaseException:
    return _cause(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error
