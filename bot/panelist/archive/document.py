"""A whole session as plain data, which is all that `show` and the exporters are given."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from panelist.archive import lookup
from panelist.archive.answers import is_taken_back
from panelist.archive.board import entries, note_on, owner_of, parents_of, wordings_of
from panelist.archive.record import REMOVED, Record, Shown, gist, without_removed_notes
from panelist.archive.saved_prompts import blacked_out, prompt_reader
from panelist.archive.sketches import exported_sketches
from panelist.archive.themes import themes
from panelist.archive.turn_table import is_vote
from panelist.archive.vote_text import winners
from panelist.errors import UsageError
from panelist.state import DROPPED, Kind
from panelist_storage import listings
from panelist_storage.database import Database
from panelist_storage.rows import CallRow, SessionRow
from panelist_storage.tables import Saved


def document(saved: Saved, *, prompts: bool = False) -> dict[str, Any]:
    """What `--json` prints at the end of a session, with the backstage turns, the votes and the board.

    `prompts` adds what it takes to reconstruct the session: its options, its personas and every call.
    """
    record = Record(saved)
    backstage = [asdict(turn) for turn in record.transcript(backstage=True) if not turn.posted]
    whole = record.to_json() | {"backstage": backstage, "votes": list(_votes(record, saved))}
    whole["board"] = list(_board(record))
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
    """The document, any `sketches`, and the `themes` of the ideas on the board or, with no board, of them all."""
    record = Record(saved)
    ideas = [turn for turn in record.transcript(backstage=True) if turn.kind == "idea"]
    whole, own = document(saved, prompts=prompts), {idea.id for idea in ideas}
    if sketches := list(exported_sketches(record, saved.pictures)):
        whole["sketches"] = sketches
    last = max(record.turns.of(Kind.TALLY, Kind.RESULT), key=lambda row: row.number, default=None)
    if whole["result"] and last and is_vote(last) and (won := winners(record)):
        whole["voted_again"] = won
    named: dict[str, list[int]] = {}
    for item in sorted(whole["board"], key=lambda item: not item["theme"]):
        if item["id"] in own:
            named.setdefault(item["theme"], []).append(item["id"])
    if any(named):
        return whole | {"themes": [{"name": name, "ideas": ids} for name, ids in named.items()]}
    return whole | {"themes": themes([i for i in ideas if i.label] or ideas, record.topic, saved.steps)}


def later(db: Database, session: SessionRow) -> list[dict[str, Any]]:
    """How each session that came after this one in its thread ended, questions included."""
    rows = (row for row in listings.family(db, session.id) if row.ended is not None)
    here = (session.platform, session.channel, session.thread)
    following, found = {session.id}, []
    for row in rows:
        if row.parent in following and (row.platform, row.channel, row.thread) == here:
            following.add(row.id)
            record = Record(lookup.whole(db, row.id))
            if (result := record.result()) and not is_taken_back(record):
                speakers = [item["speaker"] for item in result["items"] if item["text"] == result["text"]]
                about = {"id": row.id, "method": row.method, "host": row.host_name, "created": row.created}
                said = {
                    "speaker": "".join(speakers[:1]),
                    "text": result["text"],
                }
                found.append(about | {"topic": record.topic} | said)
    return found


def _board(record: Record) -> Iterator[dict[str, Any]]:
    for entry in entries(record):
        if item := record.show(entry.turn):
            notes = (Kind.THEME, Kind.WARNING, Kind.SCORE, Kind.DECISION)
            yield {
                **_item(item),
                **{kind.value: note_on(record, entry, kind) for kind in notes},
                **({"decision": note_on(record, entry, DROPPED)} if DROPPED in entry.notes else {}),
                "dropped": DROPPED in entry.notes,
                **dict(zip(("owner", "due"), owner_of(record, entry), strict=True)),
                "comments": [{"authors": record.authors(n), "text": record.text(n)} for n in entry.comments],
                "parents": parents_of(record, entry),
                "wordings": [_item(shown) for n in wordings_of(record, entry) if (shown := record.show(n))],
            }


def _item(item: Shown) -> dict[str, Any]:
    return {key: getattr(item, key) for key in ("id", "label", "text", "authors")}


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
            counts = {
                key: entry[key] for key in ("label", "people", "panel", "winner", "shown") if key in entry
            }
            options.append({"turn": entry["id"], "text": text} | counts)
        # Nobody may vote for their own entry, so a ballot says something of who wrote what.
        cast = () if record.keeps_secrets else (b for b in saved.ballots if b.vote == row.key)
        ballots = [
            {"voter": b.voter_name, "kind": b.voter_kind, "picks": [names.get(p, REMOVED) for p in b.picks]}
            for b in cast
        ]
        if options:
            yield {
                "question": without_removed_notes(tally.data["question"]),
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
        reply = record.wordings[call.turn][0] if reply is None else reply
        reply = REMOVED if turn.removed else blacked_out(record, call.turn) or reply
    elif reply and any(turn.removed for turn in record.turns.values()):
        reply = REMOVED  # It became no turn, so nothing has taken its quotations out.
    data = asdict(call) | {"system": spell(call.system), "user": spell(call.user), "reply": reply or ""}
    del data["session"]
    return data | {"turn": position}
