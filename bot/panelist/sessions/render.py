"""A session's state as neutral views. All that they say comes through the read path."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from panelist.actions import Action
from panelist.archive import board, board_text
from panelist.archive.record import (
    Record,
    Shown,
    byline,
    credit,
    gist,
    spending,
)
from panelist.archive.turn_table import has_duty, is_closed
from panelist.archive.vote_text import winners
from panelist.methods import FollowUp
from panelist.sessions.state import SessionState
from panelist.state import Kind, Status, Wait, WaitKind
from panelist.views import Button, Card, Listing, OpenWait, Post, Speaker
from panelist_storage.rows import PostRow, TurnRow

ACTION_COMMAND = "do-action"
CONTROLS_COMMAND = "host-controls"
HOST_COMMANDS = ("pause", "resume", "skip", "wrapup", "stop", "reveal")
CLOSED = "*This has closed.*"
_DECISIONS = 3
_KINDS: dict[str, Literal["notice", "prompt", "result"]] = {
    Kind.PROMPT: "prompt",
    Kind.RESULT: "result",
    Kind.NOTICE: "notice",
    Kind.PASS: "notice",
    Kind.RECALL: "notice",
    Kind.CHART: "notice",
    Kind.SKETCH: "notice",
}


def title(record: Record) -> str:
    return record.row.method.replace("-", " ").capitalize()


def listing(record: Record) -> Listing:
    row = record.row
    return Listing(row.id, title(record), gist(record.topic), row.status, row.url, row.created)


def speaker(data: dict[str, Any]) -> Speaker:
    return Speaker(data["id"], data["name"], data["emoji"], data["picture"])


def draw_post(state: SessionState, post: PostRow) -> Post:
    """Its text is empty if all of its turns have been removed."""
    record, first = state.record, state.record.turns[post.turns[0]]
    buttons = tuple(Button(**button) for button in post.buttons)
    # A blind entry is posted blind, even if the reveal has overtaken it in the queue.
    alone = all(record.turns[number].author_id == first.author_id for number in post.turns)
    named = first.author_kind == "persona" and alone and not (first.anonymous or buttons)
    who = next((speaker(p) for p in record.personas.values() if named and p["id"] == first.author_id), None)
    credited = first.anonymous or who is not None
    parts = [_headed(record, n, turn, named=credited) for n in post.turns if (turn := record.show(n))]
    if post.live == board.BOARD:
        heading, _, footing = "".join(parts).partition("\n")
        parts = [heading, board_text.draw(record), footing.strip()]
    closed = first.kind == Kind.PROMPT and all(wait.prompt != first.number for wait in state.waits)
    if first.kind == Kind.PROMPT and parts:
        over = [CLOSED] * bool(closed and post.receipt and any(button.opens_form for button in buttons))
        parts = ["\n".join([parts[0], *over])]
    return Post(
        f"{post.session}-{post.number}",
        "\n\n".join(filter(None, parts)),
        who,
        _KINDS.get(first.kind, "turn"),
        () if closed and post.receipt else buttons,
        None if closed and post.receipt else post.deadline,
        post.created,
        f"{post.session}:{first.key}" if who else "",
        bool(post.live),
        reply_to=state.setup.reply_to,
    )


def _headed(record: Record, number: int, turn: Shown, *, named: bool) -> str:
    row = record.turns[number]
    about = record.turns[row.about].label if row.about is not None else ""
    label = turn.label or (f"On {about}" if about else "")
    notes = []
    if turn.speaker_kind in ("person", "persona") and not named:
        notes.append(f"by {byline(turn.authors)}")
    elif turn.authors[1:] and not row.anonymous:
        notes.append(f"with {credit(turn.authors[1:])}")
    parents = [name for n in row.parents if (name := record.turns[n].label) not in ("", turn.label)]
    if parents and turn.kind != Kind.RESULT:
        notes.append(f"builds on {', '.join(parents)}")
    head = " ".join(filter(None, (f"**{label}**" if label else "", f"({'; '.join(notes)})" if notes else "")))
    if not head:
        return turn.text
    return f"{head}\n{turn.text}" if "\n" in turn.text or len(turn.text) > 400 else f"{head} {turn.text}"


def draw_card(state: SessionState, writing: Iterable[str] = ()) -> Card:
    """`writing` holds the names of those at work, with "" for each whose work is sealed."""
    record, row, estimate = state.record, state.row, state.setup.estimate
    waits = () if record.status is Status.PAUSED else state.waits
    usage = str(record.usage)
    if record.is_open and not record.usage.calls:
        usage = f"about {spending(estimate.calls, estimate.tokens, estimate.cost)}"
    shown = tuple(open_wait(state, wait) for wait in waits)
    activity = " · ".join(filter(None, (_waiting_for(waits), _at_work(writing))))
    buttons = _buttons(record, shown)
    return Card(
        row.id,
        title(record),
        gist(record.topic, 300),
        row.host_name,
        tuple(speaker(record.personas[key]) for key in state.setup.seated() if not state.setup.stand_ins),
        row.status,
        row.phase if record.is_open else "",
        activity or row.reason,
        min((wait.ends for wait in waits), default=None),
        usage,
        buttons,
        row.created,
        shown,
        _outcome(state),
        row.host_id,
        model=state.setup.model,
        invitation=_invitation(record, shown),
        for_all=_for_all(row.id, buttons),
    )


def _for_all(session: str, buttons: Sequence[Button]) -> tuple[Button, ...]:
    shared = tuple(button for button in buttons if button.command not in HOST_COMMANDS)
    controls = Button("Host controls", CONTROLS_COMMAND, session)
    return (*shared, controls) if len(shared) < len(buttons) else shared


def _invitation(record: Record, waits: Sequence[OpenWait]) -> str:
    if record.status is not Status.RUNNING:
        return ""
    where = "here" if record.row.direct else "in the thread"
    if answer := next((wait.answer for wait in waits if wait.answer), None):
        return f"Press “{answer.label}”, or write {where} to tell the panel something."
    return f"Write {where} to tell the panel something, or to ask a persona by name."


def _outcome(state: SessionState) -> str:
    """What has been decided since the session began, or else what won its last vote, or how its result opens."""
    record = state.record
    if every := record.decisions():
        standing = [row for row in every if not is_closed(row)]
        shown, more = (standing or every)[:_DECISIONS], (standing or every)[_DECISIONS:]
        named = "; ".join(_shortened(record, row, 300 // len(shown)) for row in shown)
        return f"{'Decided: ' * bool(standing)}{named}{f'; and {len(more)} more' * bool(more)}"
    if record.status is not Status.FINISHED:
        return ""
    results = (
        row for row in record.turns.of(Kind.RESULT) if row.audience == "room" and not (row.key or row.removed)
    )
    return winners(record) or next((_opening(record.text(row.number)) for row in results), "")


def _shortened(record: Record, decision: TurnRow, length: int) -> str:
    """Its owner and date stay whole."""
    words, _, duty = (text := record.text(decision.number)).rpartition(" · ")
    if is_closed(decision) or not (words and has_duty(decision)):
        return gist(text, length)
    return f"{gist(words, max(length - len(duty), length // 2))} · {gist(duty, 120)}"


def _opening(text: str) -> str:
    """The first line, and the next if that is only a heading. One item of a list would misrepresent the rest."""
    first, second, *_ = *text.split("\n", 2), ""
    if first.startswith("- "):
        return "" if second.startswith("- ") else gist(first[2:], 200)
    if not first.endswith("**"):
        return gist(first, 200)
    return "" if second.startswith("- ") else gist(f"{first}\n{second}", 200)


def ticket(state: SessionState, wait: Wait) -> str:
    """Names a wait in a button or a form, so that a late answer cannot land in the next one."""
    return f"{state.transcript.rows[wait.prompt].position}{wait.tag}"


def open_wait(state: SessionState, wait: Wait) -> OpenWait:
    address = f"{state.id}:{ticket(state, wait)}"
    answer = Button(wait.button, "answer", address, "primary", opens_form=True)
    move_on = Button("Move on", "skip", address)
    return OpenWait(move_on, None if wait.kind is WaitKind.HEAR else answer, wait.ends)


def follow_up_button(state: SessionState, step: FollowUp) -> Button:
    position = state.transcript.rows[step.about.number].position if step.about else None
    return Button(step.label, "follow", f"{state.id}:{step.method}:{position or ''}")


def action_buttons(session: str, actions: Iterable[Action]) -> list[Button]:
    return [
        Button(
            one.button,
            ACTION_COMMAND,
            f"{session}:{one.name}",
            opens_form=any(a.required for a in one.arguments),
        )
        for one in actions
        if one.button
    ]


def board_buttons(session: str, actions: Iterable[Action]) -> list[Button]:
    return [
        *action_buttons(session, (one for one in actions if not one.menu)),
        Button("Menu", "menu", session),
    ]


def follow_button(session: str) -> Button:
    return Button("Alert me", "follow", session)


def closing_buttons(record: Record) -> tuple[Button, ...]:
    row = record.row
    hidden = not row.revealed and any(turn.key for turn in record.turns.blind())
    buttons = (
        Button("Record decision", "decide", row.id, opens_form=True),
        Button("Export", "export", row.id),
    )
    if hidden and record.setup.options.get("reveal") != "never":
        return (Button("Reveal authors", "reveal", row.id), *buttons)
    return buttons


def _waiting_for(waits: Sequence[Wait]) -> str:
    answered = len({person for wait in waits for person in wait.answered})
    return f"Waiting for people{f' ({answered} answered)' if answered else ''}" if waits else ""


def _at_work(writing: Iterable[str]) -> str:
    names = list(dict.fromkeys(writing))
    if "" in names:
        return "The panel is writing in private"
    return f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} writing" if names else ""


def _buttons(record: Record, waits: Sequence[OpenWait]) -> tuple[Button, ...]:
    session = record.row.id
    stop = Button("Stop", "stop", session, "danger")
    if record.status is Status.PAUSED:
        return (Button("Resume", "resume", session, "primary"), stop)
    # Each wait's own post has its "Move on". The card has the oldest one's.
    now = (*(wait.answer for wait in waits[:5] if wait.answer), *(wait.move_on for wait in waits[:1]))
    if not record.is_open:
        return (*now, *closing_buttons(record))
    now = now or (Button("Skip ahead", "skip", session),)
    return (*now, Button("Pause", "pause", session), Button("Wrap up", "wrapup", session), stop)
