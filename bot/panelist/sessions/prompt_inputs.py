"""What the core adds to a call, beside what its method passes: the thread's brief, and people's remarks."""

from collections.abc import Sequence
from dataclasses import replace

from panelist.archive.record import Record
from panelist.sessions import citations, pages
from panelist.sessions.budget import Payer
from panelist.sessions.job import Job
from panelist.sessions.links import FACT_KEY, FILE_KEY, REMARKED
from panelist.sessions.prompts import PromptInputs
from panelist.state import Kind
from panelist.turns import Turn
from panelist_storage.rows import TurnRow

_EXCHANGES = 3
_GUESTS_SHARE, _LEAST_FOR_GUESTS = 50, 500
_LEAST_CITED = 200
"""Anything shorter that is not a file is a remark, and no document."""


def with_brief(job: Job, passed: PromptInputs, *, files: bool, exchanges: bool) -> PromptInputs:
    transcript, (read, unread) = job.state.transcript, pages.in_prompts(job.state)
    seen = {turn.number for turn in (*passed.seeing, *passed.quoting)}
    notes = [row for row in transcript.rows.of(Kind.DIGEST) if not row.removed][-1:]
    talk = (n for row in notes for n in row.parents if transcript.rows[n].kind != Kind.DIGEST)
    covered = max(talk, default=-1)

    def is_unseen(row: TurnRow) -> bool:
        return (row.number > covered or row.key in (FILE_KEY, FACT_KEY)) and row.number not in seen

    briefs = [
        *transcript.of_kind(Kind.CONTEXT, *[Kind.BRIEF] * files),
        *read,
        *unread,
        *transcript.of_kind(Kind.FINDING, core=True),
        *(transcript.of_kind(Kind.EXCHANGE, core=True)[-_EXCHANGES:] if exchanges else ()),
    ]
    return replace(
        passed,
        briefs=briefs,
        remarks=job.remarks(is_unseen),
        constraints=transcript.of_kind(Kind.CONSTRAINT, core=True),
        decisions=transcript.of_kind(Kind.DECISION, core=True),
        memory=transcript.memory,
    )


def with_guests_bounded(payer: Payer, record: Record, inputs: PromptInputs) -> PromptInputs:
    """Every call reads what people have said, so without a bound a guest could spend a host's session for them."""
    if not (cap := payer.budget.session_cap(payer.place).tokens):
        return inputs
    added = (
        turn
        for turn in (*inputs.briefs, *inputs.seeing, *inputs.remarks)
        if turn.kind in (Kind.REMARK, Kind.PAGE)
        or (turn and REMARKED in (record.turns[turn.number].data or ()))
    )
    guests = {
        turn.number
        for turn in added
        if turn.author.is_person and turn.author.id not in (record.row.host_id, payer.person)
    }
    return replace(inputs, guests=guests, guests_room=max(cap // _GUESTS_SHARE, _LEAST_FOR_GUESTS))


def with_ids(job: Job, inputs: PromptInputs, found: Sequence[Turn]) -> PromptInputs:
    """The same, with each file, page and result of a tool given an id to be cited by."""
    transcript, (_, unread) = job.state.transcript, pages.in_prompts(job.state)
    shared = [
        one
        for one in (*inputs.seeing, *inputs.remarks)
        if one and transcript.rows[one.number].key == FILE_KEY
    ]
    names = {name.about or 0: name for name in transcript.of_kind(Kind.FILE_NAME, core=True)}
    theirs = (turn for turn in (*inputs.briefs, *shared) if turn.author.is_person and turn not in unread)
    documents = [turn for turn in theirs if turn.number in names or len(turn.text) > _LEAST_CITED]
    ids = {turn.number: f"S{n}" for n, turn in enumerate((*documents, *found), 1)}
    return replace(
        inputs,
        instruction=inputs.instruction + f"\n{citations.CITE}" * bool(ids),
        briefs=[*inputs.briefs, *shared],
        seeing=[turn for turn in inputs.seeing if turn not in shared],
        remarks=[turn for turn in inputs.remarks if turn not in shared],
        ids=ids,
        names=names,
    )


def cited_texts(record: Record, inputs: PromptInputs) -> dict[str, str]:
    """By id, each with its name on its first line."""
    titles = {n: "from the chat" for n in inputs.ids if REMARKED in (record.turns[n].data or ())}
    titles |= {number: name.text for number, name in inputs.names.items()}
    names = {number: citations.headed(title, "", "") for number, title in titles.items()}
    return {key: names.get(number, "") + record.text(number) for number, key in inputs.ids.items()}
