"""Waiting for people. Open waits are kept in the session's row, so answers are taken while it is parked."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from panelist.sessions.job import Job
from panelist.sessions.render import open_wait, ticket
from panelist.sessions.state import SessionState
from panelist.state import Kind, Wait, WaitKind
from panelist.turns import BOT

GRACE_SECONDS = 15
"""In a shared room, how long a wait stays open after the last answer, for anyone about to join."""
OPEN_CALL_SECONDS = 15 * 60
"""An invitation to all that is longer than this runs to its deadline, since entrants are still to come."""


def find_wait(state: SessionState, named: str, *kinds: WaitKind) -> Wait | None:
    """The wait with this ticket or, with none, the oldest. With `kinds`, only one of those."""
    waits = (wait for wait in state.waits if not kinds or wait.kind in kinds)
    return next((wait for wait in waits if named in ("", ticket(state, wait))), None)


def note_person(state: SessionState, wait: Wait, person: str, now: float, *, answered: bool) -> float:
    """Someone has joined in or answered: work out afresh when the wait ends, and give that time."""
    joined = sorted({*wait.joined, person})
    done = sorted({*wait.answered, person}) if answered else wait.answered
    ends = wait.deadline
    if set(done) >= set(joined):
        if state.row.direct or wait.among is not None:
            ends = now
        elif wait.kind is not WaitKind.COLLECT or wait.turns or wait.seconds <= OPEN_CALL_SECONDS:
            ends = min(ends, now + max(GRACE_SECONDS, wait.seconds / 10))
    state.put_wait(replace(wait, joined=joined, answered=done, ends=ends))
    return ends


async def wait_for(job: Job, wait: Wait, prompt: str, gather: Callable[[], Any]) -> Any:
    """Hold the wait open until it ends, then save and return what `gather` finds."""
    state, phase = job.state, job.phase
    if saved := job.claim(wait.key, wait.kind):
        return saved.result

    def wanted() -> bool:
        nobody = not job.outbox.platform.attended or wait.among == [] or wait.seconds <= 0
        return not (nobody or job.cut_off(phase) or (wait.kind is WaitKind.HEAR and gather()))

    with job.working():
        if not state.wait(wait.key) and wanted():
            await job.outbox.drained()  # The clock starts once people can see what they are asked about.
            if wanted():
                _open(job, wait, prompt)
                await state.commit()
    while (current := state.wait(wait.key)) and job.clock.now() < current.ends and wanted():
        job.yield_floor()
        await job.sleep(current.ends)
    with job.working():
        state.close_waits([current] if current else [])
        result = await job.save(wait.key, wait.kind, gather())
        if not any(job.request and other.action == job.request.number for other in state.waits):
            await job.take_floor()
    return result


def _open(job: Job, wait: Wait, prompt: str) -> None:
    state, ends = job.state, job.clock.now() + wait.seconds
    turns = state.transcript.rows.values()
    spoke = {t.author_id for t in turns if t.author_kind == "person" and t.key and not t.removed}
    voted = {ballot.voter_id for ballot in state.ballots.values() if ballot.voter_kind == "person"}
    asker = state.transcript.rows[job.request.turn].author_id if job.request else state.row.host_id
    wait = replace(
        wait,
        prompt=state.transcript.add(Kind.PROMPT, BOT, prompt, "room", key=wait.key) if prompt else 0,
        deadline=ends,
        ends=ends,
        joined=sorted({asker, *spoke, *voted}) if wait.among is None else wait.among,
        tag="" if prompt else str(zlib.crc32(wait.key.encode())),
        action=job.request.number if job.request else None,
    )
    state.put_wait(wait)
    if prompt:
        shown = open_wait(state, wait)
        state.post([wait.prompt], [*filter(None, [shown.answer]), shown.move_on], ends)
