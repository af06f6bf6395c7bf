"""Waiting for people. Open waits are kept in the session's row, so answers are taken while it is parked."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from panelist.sessions.job import Job
from panelist.sessions.render import follow_button, open_wait, ticket
from panelist.sessions.state import SessionState
from panelist.state import Alert, Kind, Wait, WaitKind
from panelist.turns import BOT

LONG_SECONDS = 30 * 60
"""A wait of this length outlasts people's attention, so it offers alerts, and reminds once."""
WATCHING_SECONDS = 60
"""Someone who has done anything this recently is taken to be watching."""


def find_wait(state: SessionState, named: str, *kinds: WaitKind) -> Wait | None:
    """The wait with this ticket or, with none, the oldest. With `kinds`, only one of those."""
    waits = (wait for wait in state.waits if not kinds or wait.kind in kinds)
    return next((wait for wait in waits if named in ("", ticket(state, wait))), None)


def note_answer(state: SessionState, wait: Wait, person: str, now: float, *, last: bool = True) -> float:
    """Give the time at which the wait now ends. It is the deadline, unless all who may answer have done so."""
    done = sorted({*wait.answered, person})
    everyone = state.row.direct if wait.among is None else set(done) >= set(wait.among)
    ends = now if everyone and last else wait.ends
    state.put_wait(replace(wait, answered=done, ends=ends))
    return ends


async def wait_for(job: Job, wait: Wait, prompt: str, gather: Callable[[], Any]) -> Any:
    """Hold the wait open until it ends, then save and return what `gather` finds."""
    state, phase = job.state, job.phase
    if saved := job.claim(wait.key, wait.kind):
        return saved.result

    def wanted() -> bool:
        nobody = not job.outbox.platform.attended or wait.among == [] or wait.seconds <= 0
        ends_at_a_remark = wait.kind is WaitKind.HEAR and (state.row.direct or not wait.lasts)
        cut_off = job.cut_off(phase) and not (wait.kind is WaitKind.VOTE and job.spares_vote(phase))
        return not (nobody or cut_off or (ends_at_a_remark and gather()))

    with job.working():
        if not state.wait(wait.key) and wanted():
            await job.outbox.drained()  # The clock starts once people can see what they are asked about.
            if wanted():
                _open(job, wait, prompt)
                await state.commit()
    while (current := state.wait(wait.key)) and job.clock.now() < current.ends and wanted():
        job.yield_floor()
        if job.clock.now() < current.wakes:
            await job.sleep(current.wakes)
            continue
        with job.working():
            state.put_wait(replace(current, reminds=0.0))
            state.alert(_concerned(state, current) - {*current.answered}, Alert.CLOSING, current.prompt)
            await state.commit()
    with job.working():
        state.close_waits([current] if current else [])
        result = await job.save(wait.key, wait.kind, gather())
        if not any(job.request and other.action == job.request.number for other in state.waits):
            await job.take_floor()
    return result


def _open(job: Job, wait: Wait, prompt: str) -> None:
    state, now = job.state, job.clock.now()
    ends, long = now + wait.seconds, bool(prompt) and wait.seconds >= LONG_SECONDS
    wait = replace(
        wait,
        prompt=state.transcript.add(Kind.PROMPT, BOT, prompt, "room", key=wait.key) if prompt else 0,
        deadline=ends,
        ends=ends,
        reminds=ends - max(wait.seconds / 10, LONG_SECONDS / 3) if long else 0.0,
        tag="" if prompt else str(zlib.crc32(wait.key.encode())),
        action=job.request.number if job.request else None,
    )
    state.put_wait(wait)
    if not prompt:
        return
    shown, shared = open_wait(state, wait), not state.row.direct
    buttons = [shown.answer, shown.move_on, follow_button(state.id) if long and shared else None]
    state.post([wait.prompt], [button for button in buttons if button], ends)
    if shared:
        watching = {person for person, seen in state.last_seen.items() if now - seen < WATCHING_SECONDS}
        state.alert(_concerned(state, wait) - watching, Alert.OPENED, wait.prompt)


def _concerned(state: SessionState, wait: Wait) -> set[str]:
    return state.followers if wait.among is None else state.followers & {*wait.among}
