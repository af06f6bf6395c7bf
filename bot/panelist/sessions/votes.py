"""Holding a vote or a poll."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

from panelist import limits
from panelist.persona import Persona
from panelist.sessions import hands
from panelist.sessions.ballots import IN_HANDS, OPTION_CHARACTERS, marks_so_far, standing
from panelist.sessions.job import Job
from panelist.sessions.panel_votes import ask_panel
from panelist.sessions.tally import Poll, Tally, tally
from panelist.sessions.tasks import session_log, together
from panelist.sessions.waits import wait_for
from panelist.state import Kind, Wait
from panelist.turns import BOT, Author, Turn


async def _ask_people(job: Job, wait: Wait, question: str) -> Any:
    """Each voter's id, name and picks."""

    def ballots() -> list[list[Any]]:
        cast = (b for (vote, kind, _), b in job.state.ballots.items() if (vote, kind) == (wait.key, "person"))
        return [[b.voter_id, b.voter_name, b.picks] for b in cast]

    return await wait_for(job, wait, question, ballots)


async def hold_poll(job: Job, wait: Wait, question: str) -> Poll:
    ballots = await _ask_people(job, wait, question)
    voters = [(Author(who, name, "person"), picks) for who, name, picks in ballots]
    poll = Poll(
        {text: tuple(who for who, picks in voters if n in picks) for n, text in enumerate(wait.options)}
    )

    def record() -> None:
        counts = [
            {"id": None, "label": option, "winner": False, "people": len(people), "panel": 0}
            for option, people in poll.chose.items()
        ]
        if ballots:
            data = {"question": question, "entries": counts}
            job.state.transcript.add(Kind.TALLY, BOT, str(poll), key=wait.key, data=data)

    await job.step(f"{wait.key}/count", "tally", record)
    return poll


async def hold_vote(
    job: Job,
    wait: Wait,
    entries: Sequence[Turn],
    question: str,
    judges: Sequence[Persona],
    decision: str,
    aloud: bool,
) -> Tally:
    """The panel votes beside people or, if they mark hands, beside their run-off."""
    state, key, given = job.state, wait.key, {entry.number: entry for entry in entries}
    sealed = (row for row in map(state.transcript.rows.get, given) if row and row.audience == "sealed")
    if wait.seconds > 0 and any(not row.removed for row in sealed):
        session_log(state.id).warning(
            "People cannot vote on a sealed turn. Give `vote` what `publish` returns."
        )
    panel = partial(ask_panel, job, judges=judges, question=question, picks=wait.picks, aloud=aloud)

    def turns(numbers: Sequence[int]) -> list[Turn]:
        return [given.get(number) or state.transcript.current(number) for number in numbers]

    by_panel: Any = None
    if len(entries) > limits.BALLOT:
        await _ask_people(job, wait, f"{question}\n{IN_HANDS}")
    else:
        _, by_panel = await together(_ask_people(job, wait, question), panel(key, entries=entries))

    last, order = wait, await job.step(f"{key}/hands", "tally", partial(_close_hands, job, wait, question))
    if finalists := turns(order[: hands.RUN_OFF]):
        last = replace(wait, key=f"{key}/run-off", turns=order[: hands.RUN_OFF], grows=False)
        # A panel that voted before the ballot outgrew itself has not seen every finalist, and has had its say.
        again = panel(last.key, entries=finalists, aloud=aloud and by_panel is None)
        _, by_panel = await together(_ask_people(job, last, _run_off(question, finalists)), again)
    elif by_panel is None:
        by_panel = await panel(key, entries=entries)

    def count(numbers: Sequence[int]) -> Tally:
        people, personas = (_picks(job, last.key, kind) for kind in ("person", "persona"))
        if not order:
            return tally(turns(numbers), people, personas, decision)
        marks = _picks(job, key, "person")
        counted = tally(turns(numbers), people if any(people) else marks, personas, decision)
        rounds = f"{len(marks):,} marked {'hands' if marks[1:] else 'a hand'}" + (
            ", then a run-off." if any(people) else ", and none the run-off."
        )
        rest = (n for n in order[hands.RUN_OFF :] if not state.transcript.rows[n].removed)
        return replace(
            counted, ranking=(*counted.ranking, *turns(list(rest))), rounds=rounds, finalists=len(numbers)
        )

    def close() -> list[int]:
        numbers = standing(state, last)
        job.random(f"{key}/lot").shuffle(numbers)
        for voter, picks in by_panel:
            state.cast_ballot(last.key, voter, picks)
        _follow_merges(job, last.key)
        counted = count(numbers)
        counted = replace(counted, ranking=counted.ranking[: len(numbers)])
        lines = [f"- {entry.label or entry.gist}: {counted.votes_for(entry)}" for entry in counted.ranking]
        data = _as_data(job, counted, question)
        state.transcript.add(Kind.TALLY, BOT, "\n".join([str(counted), *lines]), key=last.key, data=data)
        return numbers

    return count(await job.step(f"{key}/count", "tally", close))


def _close_hands(job: Job, wait: Wait, question: str) -> list[int]:
    """Every entry, best first, if people have voted on too many for one ballot. Otherwise none."""
    state, numbers = job.state, standing(job.state, wait)
    # Release 0.1.0 counted a ballot of any size in one round.
    if (
        len(numbers) <= limits.BALLOT
        or f"{wait.key}/count" in state.steps
        or not any(_picks(job, wait.key, "person"))
    ):
        return []
    _follow_merges(job, wait.key)
    marks = marks_so_far(state, wait)
    shares, shown = hands.estimate(numbers, marks), Counter(number for own in marks for number in own)
    job.random(f"{wait.key}/lot").shuffle(numbers)
    numbers.sort(key=lambda number: (-round(shares[number], 6), -len(state.transcript.rows[number].merged)))
    ranking = tuple(map(state.transcript.current, numbers))
    counted = replace(tally(ranking, _picks(job, wait.key, "person"), (), "people"), ranking=ranking)
    data = _as_data(job, counted, question)
    data["entries"] = [
        one | {"winner": False, "shown": shown[n]} for one, n in zip(data["entries"], numbers, strict=True)
    ]
    state.transcript.add(Kind.TALLY, BOT, f"Hands: {counted.people}.", key=wait.key, data=data)
    return numbers


def _run_off(question: str, finalists: Sequence[Turn]) -> str:
    """They are listed by label, so as to give no hint of who leads."""
    listed = sorted(finalists, key=lambda turn: (len(turn.label), turn.label))
    lines = (
        f"- **{turn.label}** {turn.gist if len(turn.text) > OPTION_CHARACTERS else turn.ref}"
        for turn in listed
    )
    asked, _, _ = question.partition("\n")  # Its notes may be on entries that are out.
    return "\n".join([f"**Run-off.** {asked} Everyone votes afresh.", *lines])


def _picks(job: Job, key: str, kind: str) -> list[list[int]]:
    return [
        ballot.picks for (vote, side, _), ballot in job.state.ballots.items() if (vote, side) == (key, kind)
    ]


def _follow_merges(job: Job, key: str) -> None:
    """A vote for a duplicate becomes one for the item that it joined. Until the count, a split gives it back."""
    folded = job.state.record.folded()
    for ballot in [
        one for one in job.state.ballots.values() if one.vote == key and folded.keys() & one.picks
    ]:
        voter = Author(ballot.voter_id, ballot.voter_name, cast(Any, ballot.voter_kind))
        job.state.cast_ballot(key, voter, list(dict.fromkeys(folded.get(n, n) for n in ballot.picks)))


def _as_data(job: Job, counted: Tally, question: str) -> dict[str, Any]:
    rows, groups = job.state.transcript.rows, {"people": counted.people, "panel": counted.panel}
    turnout = {name: {"voters": one.voters, "abstentions": one.abstentions} for name, one in groups.items()}
    winners = {entry.number for entry in counted.winners}
    entries = [
        {"id": rows[entry.number].position, "label": entry.label, "winner": entry.number in winners}
        | {name: count.of(entry) for name, count in groups.items()}
        for entry in counted.ranking
    ]
    return {"question": question, "decided_by": counted.decided_by, **turnout, "entries": entries}
