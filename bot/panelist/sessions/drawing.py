"""A session's state as neutral views. All that they say comes through the read path."""

from collections.abc import Sequence
from typing import Any

from panelist.archive.record import Record, Shown, credit, gist, spending
from panelist.sessions import waiting
from panelist.sessions.ledger import Ledger
from panelist.views import Button, Card, Post, Speaker
from panelist_storage.rows import PostRow

_KINDS: dict[str, Any] = {
    "prompt": "prompt",
    "result": "result",
    "notice": "notice",
    "pass": "notice",
    "recall": "notice",
}


def title(record: Record) -> str:
    return record.row.method.replace("-", " ").capitalize()


def speaker(data: dict[str, Any]) -> Speaker:
    return Speaker(data["id"], data["name"], data["emoji"], data["picture"])


def draw_post(ledger: Ledger, post: PostRow) -> Post | None:
    """None if all of its turns have been removed."""
    shown = [(number, turn) for number in post.turns if (turn := ledger.show(number))]
    if not shown:
        return None
    number, first = shown[0]
    # A blind entry is posted blind, even if the reveal has overtaken it in the queue.
    blind = ledger.turns[number].anonymous
    seated = (speaker(data) for data in ledger.personas.values() if data["id"] == first.persona)
    who = None if blind else next(seated, None)
    buttons = tuple(Button(**button) for button in post.buttons)
    return Post(
        f"{post.session}-{post.number}",
        "\n\n".join(_headed(ledger, number, turn, named=blind or who is not None) for number, turn in shown),
        None if buttons else who,
        _KINDS.get(first.kind, "turn"),
        buttons,
        post.deadline,
        post.created,
        f"{post.session}:{ledger.turns[number].key}" if who else "",
    )


def _headed(record: Record, number: int, turn: Shown, *, named: bool) -> str:
    row = record.turns[number]
    subject = record.turns[row.about].label if row.about is not None else ""
    label = turn.label or (f"On {subject}" if subject else "")
    notes = []
    if turn.speaker_kind in ("person", "persona") and not named:
        notes.append(f"by {credit(turn.authors)}")
    elif turn.authors[1:] and not row.anonymous:
        notes.append(f"with {credit(turn.authors[1:])}")
    if parents := [name for n in row.parents if (name := record.turns[n].label) not in ("", turn.label)]:
        notes += [f"builds on {', '.join(parents)}"] if turn.kind != "result" else []
    head = " ".join(filter(None, (f"**{label}**" if label else "", f"({'; '.join(notes)})" if notes else "")))
    if not head:
        return turn.text
    return f"{head}\n{turn.text}" if "\n" in turn.text or len(turn.text) > 400 else f"{head} {turn.text}"


def draw_card(ledger: Ledger, writing: Sequence[str]) -> Card:
    """`writing` holds the names of those at work, with "" for each whose work is sealed."""
    row = ledger.row
    wait = waiting.open_wait(ledger) if row.status == "running" else None
    estimate = row.setup["estimate"]
    if ledger.usage.calls or not ledger.is_open:
        usage = str(ledger.usage)
    else:
        usage = f"about {spending(estimate['calls'], estimate['tokens'], estimate['cost'])}"
    return Card(
        row.id,
        title(ledger),
        gist(ledger.topic, 300),
        row.host_name,
        tuple(speaker(ledger.personas[key]) for key in row.setup["panel"]),
        row.status,
        row.phase if ledger.is_open else "",
        row.reason or " · ".join(filter(None, (_waiting_for(wait), _at_work(writing)))),
        wait.ends if wait else None,
        usage,
        _buttons(ledger, wait),
        row.created,
    )


def _waiting_for(wait: waiting.Wait | None) -> str:
    if not wait:
        return ""
    return f"Waiting for people ({len(wait.answered)} answered)" if wait.answered else "Waiting for people"


def _at_work(writing: Sequence[str]) -> str:
    if not writing:
        return ""
    names = list(dict.fromkeys(writing))
    if "" in names:
        return "The panel is writing in private"
    return f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} writing"


def _buttons(ledger: Ledger, wait: waiting.Wait | None) -> tuple[Button, ...]:
    session = ledger.row.id
    stop = Button("Stop", "stop", session, "danger")
    if ledger.row.status == "paused":
        return (Button("Resume", "resume", session, "primary"), stop)
    if not ledger.is_open:
        return closing_buttons(ledger)
    now = waiting.buttons(ledger, wait) if wait else (Button("Skip ahead", "skip", session),)
    return (*now, Button("Pause", "pause", session), Button("Wrap up", "wrapup", session), stop)


def closing_buttons(ledger: Ledger) -> tuple[Button, ...]:
    row = ledger.row
    hidden = not row.revealed and any(turn.anonymous and turn.key for turn in ledger.turns.values())
    reveal = (
        [Button("Reveal authors", "reveal", row.id)]
        if hidden and row.setup["options"].get("reveal") != "never"
        else []
    )
    return (
        *reveal,
        Button("Record decision", "decide", row.id, opens_form=True),
        Button("Export", "export", row.id),
    )
