"""Waiting for people. The open wait is kept in the session's row, so answers are taken while it is parked."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from panelist.sessions.ledger import Ledger
from panelist.turns import BOT
from panelist.views import Button

if TYPE_CHECKING:
    from panelist.sessions.run import Run

GRACE_SECONDS = 15
"""In a shared room, how long a wait stays open after the last answer, for anyone about to join."""
OPEN_CALL_SECONDS = 15 * 60
"""An invitation to all that is longer than this runs to its deadline, since entrants are still to come."""


@dataclass(frozen=True)
class Wait:
    kind: Literal["hear", "collect", "vote", "poll"]
    key: str
    button: str = ""
    entry_kind: str = ""
    many: bool = False
    turns: list[int] = field(default_factory=list)
    """The entries to vote on, or to write about."""
    options: list[str] = field(default_factory=list)
    picks: int = 1
    among: list[str] | None = None
    """The only people who may answer."""
    prompt: int = 0
    """The turn that asked."""
    seconds: float = 0.0
    deadline: float = 0.0
    ends: float = 0.0
    """The deadline, or sooner once all have answered."""
    joined: list[str] = field(default_factory=list)
    answered: list[str] = field(default_factory=list)


def open_wait(ledger: Ledger) -> Wait | None:
    return Wait(**ledger.row.wait) if ledger.row.wait else None


def change_wait(ledger: Ledger, wait: Wait, **changes: Any) -> None:
    ledger.update(wait=asdict(replace(wait, **changes)))


def address(ledger: Ledger, wait: Wait) -> str:
    """Names this wait in a button or a form, so that a late answer cannot land in the next one."""
    return f"{ledger.row.id}:{ledger.turns[wait.prompt].position}"


def buttons(ledger: Ledger, wait: Wait) -> tuple[Button, ...]:
    move_on = Button("Move on", "skip", address(ledger, wait))
    if wait.kind == "hear":
        return (move_on,)
    return (Button(wait.button, "answer", address(ledger, wait), "primary", opens_form=True), move_on)


def note_person(ledger: Ledger, wait: Wait, person: str, now: float, *, answered: bool) -> None:
    """Someone has joined in or answered: work out afresh when the wait ends."""
    joined = sorted({*wait.joined, person})
    done = sorted({*wait.answered, person}) if answered else wait.answered
    ends = wait.deadline
    if set(done) >= set(joined):
        if ledger.row.direct or wait.among is not None:
            ends = now
        elif wait.kind != "collect" or wait.turns or wait.seconds <= OPEN_CALL_SECONDS:
            ends = min(ends, now + max(GRACE_SECONDS, wait.seconds / 10))
    change_wait(ledger, wait, joined=joined, answered=done, ends=ends)


async def wait_for(run: "Run", wait: Wait, prompt: str, gather: Callable[[], Any]) -> Any:
    """Hold the wait open until it ends, then save and return what `gather` finds."""
    ledger, clock, phase = run.ledger, run.app.clock, run.ledger.row.phase
    if saved := run.claim(wait.key, wait.kind):
        return saved.result

    def wanted() -> bool:
        nobody = not run.platform.attended or wait.among == [] or wait.seconds <= 0
        return not (nobody or run.cut_off(phase) or (wait.kind == "hear" and gather()))

    if (current := open_wait(ledger)) and current.key != wait.key:
        raise RuntimeError(f'"{wait.key}" cannot wait for people while "{current.key}" does.')
    if not current and wanted():
        await run.outbox.drained()  # The clock starts once people can see what they are asked about.
        if wanted():
            _open(ledger, wait, prompt, clock.now())
            await ledger.commit()
    while (current := open_wait(ledger)) and clock.now() < current.ends and wanted():
        await run.nudged(by=current.ends)
    result = gather()
    ledger.update(wait=None)
    ledger.add_step(wait.key, wait.kind, result)
    await ledger.commit()
    if current:
        run.outbox.close_prompt(current.prompt)
    return result


def _open(ledger: Ledger, wait: Wait, prompt: str, now: float) -> None:
    spoke = {
        t.author_id for t in ledger.turns.values() if t.author_kind == "person" and t.key and not t.removed
    }
    voted = {ballot.voter_id for ballot in ledger.ballots.values() if ballot.voter_kind == "person"}
    wait = replace(
        wait,
        prompt=ledger.add_turn(wait.key, "prompt", BOT, prompt, "room") if prompt else 0,
        deadline=now + wait.seconds,
        ends=now + wait.seconds,
        joined=sorted({ledger.row.host_id, *spoke, *voted}) if wait.among is None else wait.among,
    )
    change_wait(ledger, wait)
    if prompt:
        ledger.add_post([wait.prompt], buttons(ledger, wait), wait.deadline)
