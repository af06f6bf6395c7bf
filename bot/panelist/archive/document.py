"""A whole session as plain data, which is all that `show` and the exporters are given."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from panelist.archive.record import REMOVED, Record, gist
from panelist.archive.saved_prompts import prompt_reader
from panelist.archive.themes import themes
from panelist.errors import UsageError
from panelist.state import Kind
from panelist_storage.rows import CallRow
from panelist_storage.tables import Saved


def document(saved: Saved, *, prompts: bool = False) -> dict[str, Any]:
    """What `--json` prints at the end of a session, with the backstage turns and the votes.

    `prompts` adds what it takes to reconstruct the session: its options, its personas and every call.
    """
    record = Record(saved)
    backstage = [asdict(turn) for turn in record.transcript(backstage=True) if not turn.posted]
    whole = record.to_json() | {"backstage": backstage, "votes": list(_votes(record, saved))}
    if not prompts:
        return whole
    if record.keeps_secrets:
        raise UsageError(
            f"Session {record.row.id} has sealed entries or unrevealed authors, which its prompts would give away."
        )
    spell = prompt_reader(record, saved.pieces)
    setup = record.setup
    return whole | {
        "options": {**setup.options, "seed": setup.seed, "language": setup.language},
        "personas": [record.personas[key] for key in dict.fromkeys([*setup.panel, setup.chair])],
        "calls": [_call(record, call, spell) for call in saved.calls],
    }


def exported(saved: Saved, *, prompts: bool = False) -> dict[str, Any]:
    """The document, and the `themes` of the ideas that reached the board or, with no board, of them all."""
    record = Record(saved)
    ideas = [turn for turn in record.transcript(backstage=True) if turn.kind == "idea"]
    grouped = themes([idea for idea in ideas if idea.label] or ideas, record.topic, saved.steps)
    return document(saved, prompts=prompts) | {"themes": grouped}


def _votes(record: Record, saved: Saved) -> Iterator[dict[str, Any]]:
    at = {turn.position: turn.number for turn in record.turns.values() if turn.position is not None}
    for row in record.turns.values():
        if row.kind != Kind.TALLY or not (tally := record.show(row.number)) or not tally.data:
            continue
        options, names = [], {}
        for index, entry in enumerate(tally.data["entries"]):
            # A vote is among turns, and its ballots hold their numbers. A poll's hold the options' places.
            polled = entry["id"] is None
            text = "" if polled else gist(record.text(at[entry["id"]]))
            names[index if polled else at[entry["id"]]] = entry["label"] or text
            counts = {key: entry[key] for key in ("label", "people", "panel", "winner")}
            options.append({"turn": entry["id"], "text": text} | counts)
        # Nobody may vote for their own entry, so a ballot says something of who wrote what.
        cast = () if record.keeps_secrets else (b for b in saved.ballots if b.vote == row.key)
        ballots = [
            {"voter": b.voter_name, "kind": b.voter_kind, "picks": [names.get(p, REMOVED) for p in b.picks]}
            for b in cast
        ]
        if options:
            yield {
                "question": tally.data["question"],
                "decided_by": tally.data.get("decided_by", "people"),
                "turnout": {side: tally.data[side] for side in ("people", "panel") if side in tally.data},
                "options": options,
                "ballots": ballots,
            }


def _call(record: Record, call: CallRow, spell: Callable[[str], str]) -> dict[str, Any]:
    reply, position = call.reply, None
    if call.turn is not None:
        turn = record.turns[call.turn]
        position = turn.position
        reply = REMOVED if turn.removed else record.wordings[call.turn][0] if reply is None else reply
    data = asdict(call) | {"system": spell(call.system), "user": spell(call.user), "reply": reply or ""}
    del data["session"]
    return data | {"turn": position}
