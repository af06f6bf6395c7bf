"""A session in memory, and the named operations that change it. Each is saved at the next `commit`."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any

from panelist.archive.board import BOARD, NOTES
from panelist.archive.digests import condensed_from
from panelist.archive.names import named_in
from panelist.archive.record import Record
from panelist.archive.saved_prompts import Piece, Pieces
from panelist.clock import Clock
from panelist.events import Person
from panelist.models import Completion
from panelist.output import Opened
from panelist.persona import Persona
from panelist.sessions.excerpts import Excerpts
from panelist.sessions.hands import Dealer
from panelist.sessions.prompts import Prompt
from panelist.sessions.spent_steps import lightened
from panelist.sessions.transcript import Transcript
from panelist.sessions.writer import Writer
from panelist.state import ActionRequest, Alert, Kind, Setup, Status, Wait, waits_from_json, waits_to_json
from panelist.turns import BOT, Author, shows
from panelist.views import Button
from panelist_storage import rows
from panelist_storage.store import Store
from panelist_storage.tables import Saved

THREAD = "/thread"
"""The queue, beside the listeners', of changes that the thread's other sessions have yet to draw."""
ALERTS = "/alerts"
"""The queue of what single people have yet to be told."""
PAGES = "/pages"
"""The queue of sessions that have links to read."""
_FOLLOWING = "/follow"
"""Asking for alerts is stored as a ballot, so that it is erased with the person's others."""


def persona_row(persona: Persona) -> rows.PersonaRow:
    data = json.dumps(persona.to_data(), sort_keys=True)
    return rows.PersonaRow(hashlib.sha256(data.encode()).hexdigest()[:24], json.loads(data))


class SessionState:
    def __init__(
        self, saved: Saved, store: Store, clock: Clock, listeners: Sequence[str], *, new: bool = False
    ) -> None:
        self.id = saved.session.id
        self.record = Record(saved)
        self.writer = Writer(self.record, store, new=new)
        self.commit = self.writer.commit
        self.transcript = Transcript(self.record, saved.pictures, self.save, clock)
        self.excerpts = Excerpts()
        self.vectors: dict[str, tuple[str, str, int]] = {}
        """By text, the kind, vector and key that it was given, so that a growing board is not embedded anew."""
        self.dealers: dict[str, Dealer] = defaultdict(Dealer)
        """By vote."""
        self.steps = {step.key: step for step in saved.steps}
        self.posts = list(saved.posts)
        self.ballots = {(b.vote, b.voter_kind, b.voter_id): b for b in saved.ballots}
        self.waits = waits_from_json(saved.session.wait)
        self.requests = tuple(ActionRequest(**one) for one in saved.session.actions or ())
        self._events = {event.id for event in saved.events}
        self.last_seen = {event.person: event.created for event in saved.events}
        """When each person last did anything here."""
        self._pieces = Pieces(self.id, saved.pieces, self.save)
        self._clock, self._listeners = clock, listeners
        if new:
            self.writer.pending += saved.personas
            self.notify("status", detail=Status.RUNNING)

    @property
    def row(self) -> rows.SessionRow:
        return self.record.row

    @property
    def setup(self) -> Setup:
        return self.record.setup

    def save(self, row: rows.Row) -> None:
        self.writer.pending.append(row)

    def notify(self, kind: str, turn: int | None = None, detail: str = "") -> None:
        """Queue an event for plugins. It is saved with the change that it tells of."""
        for listener in self._listeners:
            self.save(rows.DeliveryRow(listener, self.id, kind, turn, str(detail)))

    # Its course

    def open_thread(self, opened: Opened) -> None:
        self._set_up(private=opened.private)
        self._set(channel=opened.place.channel, thread=opened.place.thread, card=opened.card, url=opened.url)

    def fail_to_open(self, reason: str) -> None:
        self._set(card="")
        self.end(Status.FAILED, reason)
        for post in self.posts:
            self.mark_drawn(post.number, "", post.revision)

    def seat(self, personas: Sequence[Persona]) -> None:
        seated = [persona_row(persona) for persona in personas]
        self.record.personas |= {row.hash: row.data for row in seated}
        self.writer.pending += seated
        self._set_up(panel=[row.hash for row in seated], stand_ins=False)

    def reseat(self, persona: Persona | str, notice: str) -> None:
        """Seat a persona beside the panel, or drop the one with this hash."""
        if joined := isinstance(persona, Persona):
            self.save(row := persona_row(persona))
            self.record.personas[persona := row.hash] = row.data
        self._set_up(seatings=[*self.setup.seatings, [self.announce(notice), persona, joined]])

    def choose_model(self, model: str) -> None:
        self._set_up(model=model, chosen_model=model)

    def begin_phase(self, name: str) -> None:
        self._set(phase=name)

    def skip_phase(self) -> None:
        self._set(skipped=self.row.phase)

    def wrap_up(self, notice: str) -> None:
        if not self.row.wrapping_up:
            self._set(wrapping_up=True)
            self.announce(notice)

    def reveal(self) -> None:
        self._set(revealed=True)
        blind = self.transcript.rows.blind()
        masked = {
            row.number for row in blind if named_in(self.record.wordings[row.number][-1], [row.author_name])
        }
        self.redraw([post for post in self.posts if post.live or masked.intersection(post.turns)])
        self._tell_thread(turn.number for turn in self.transcript.rows.values() if turn.anonymous)

    def sleep_until(self, deadline: float | None) -> None:
        """None means that it has work to do."""
        if deadline != self.row.deadline:
            self._set(deadline=deadline)

    def pause(self, reason: str) -> None:
        self._set(status=Status.PAUSED.value, reason=reason, paused_at=self._clock.now())
        self.notify("status", detail=Status.PAUSED)

    def resume(self) -> None:
        lost = self._clock.now() - (self.row.paused_at or 0.0)
        self.extend(lost)
        self._set(status=Status.RUNNING.value, reason="", paused_at=None)
        self.notify("status", detail=Status.RUNNING)

    def end(self, status: Status, reason: str = "") -> None:
        self.close_waits([wait for wait in self.waits if wait.action is None])
        self._set(status=status.value, reason=reason, deadline=None, ended=self._clock.now())
        if reason:
            self.announce(reason)
        self.notify("status", detail=status)

    # Waits and actions

    def wait(self, key: str) -> Wait | None:
        return next((wait for wait in self.waits if wait.key == key), None)

    def put_wait(self, wait: Wait) -> None:
        """Open a wait, or replace the one with its key."""
        self.waits = tuple(({one.key: one for one in self.waits} | {wait.key: wait}).values())
        self._set(wait=waits_to_json(self.waits))

    def extend(self, seconds: float) -> None:
        """Put off the end of every open wait."""
        for wait in self.waits:
            deadline, reminds = wait.deadline + seconds, wait.reminds and wait.reminds + seconds
            self.put_wait(replace(wait, deadline=deadline, ends=wait.ends + seconds, reminds=reminds))
            self.redraw(
                [replace(post, deadline=deadline) for post in self.posts if post.turns == [wait.prompt]]
            )

    def close_waits(self, closing: Sequence[Wait]) -> None:
        if closing:
            self.waits = tuple(wait for wait in self.waits if wait not in closing)
            self._set(wait=waits_to_json(self.waits))
            if prompts := [[wait.prompt] for wait in closing if wait.prompt]:
                self.redraw([post for post in self.posts if post.turns in prompts])

    def queue_action(self, request: ActionRequest) -> None:
        self.requests += (request,)
        self._set(actions=[asdict(one) for one in self.requests])

    def drop_action(self, request: ActionRequest) -> None:
        self.close_waits([wait for wait in self.waits if wait.action == request.number])
        self.requests = tuple(one for one in self.requests if one != request)
        self._set(actions=[asdict(one) for one in self.requests] or None)
        for step in lightened(self.steps.values(), f"@{request.number}/"):
            self.add_step(step.key, step.kind, step.result)

    # Posts

    def post(
        self,
        turns: Sequence[int],
        buttons: Sequence[Button] = (),
        deadline: float | None = None,
        live: str = "",
    ) -> None:
        drawn = [asdict(button) for button in buttons]
        now = self._clock.now()
        self._put_post(rows.PostRow(self.id, len(self.posts), list(turns), drawn, deadline, now, live=live))
        for number in turns:
            self.notify("turn", number)

    def announce(self, text: str, buttons: Sequence[Button] = ()) -> int:
        """Post as the bot."""
        number = self.transcript.add(Kind.NOTICE, BOT, text, "room")
        self.post([number], buttons)
        return number

    def put_live(self, name: str, text: str, buttons: Sequence[Button]) -> None:
        """Post under this name, or redraw the post that has it."""
        if post := next((post for post in self.posts if post.live == name), None):
            self.transcript.reword(post.turns[0], text)
            self.notify("turn", post.turns[0])
            self.redraw([post], buttons)
        else:
            self.post([self.transcript.add(Kind.NOTICE, BOT, text, "room")], buttons, live=name)

    def redraw(self, posts: Sequence[rows.PostRow], buttons: Sequence[Button] | None = None) -> None:
        for post in posts:
            drawn = post.buttons if buttons is None else [asdict(button) for button in buttons]
            self._put_post(replace(post, buttons=drawn, revision=post.revision + 1))

    def redraw_board(self) -> bool:
        """False if this session has not posted it."""
        self.redraw(posts := [post for post in self.posts if post.live == BOARD])
        self._tell_thread([None])
        return bool(posts)

    def amended(self, turns: Collection[int]) -> None:
        """These turns have been edited or removed: redraw what shows them, in the whole thread."""
        for digest in condensed_from(self.transcript.rows.of(Kind.DIGEST), turns):
            self.transcript.remove(digest)
        self.redraw_showing(turns)
        self._tell_thread(turns)

    def redraw_showing(self, turns: Collection[int], *, board: bool = False) -> None:
        def is_stale(number: int) -> bool:
            return shows(number, turns, lambda one: self.record.wordings.get(one, [""])[-1])

        if not (turns or board):
            return
        on_board = (*self.transcript.rows.on_board(), *self.transcript.rows.of(*NOTES))
        board = board or any(is_stale(row.number) for row in on_board)
        self.redraw(
            [p for p in self.posts if (board and p.live == BOARD) or (turns and any(map(is_stale, p.turns)))]
        )

    def mark_drawn(self, number: int, receipt: str, revision: int) -> None:
        self._put_post(replace(self.posts[number], receipt=receipt, drawn=revision))

    # Alerts

    @property
    def followers(self) -> set[str]:
        """The host, unless they have opted out, and those who have asked."""
        asked = {b.voter_id: bool(b.picks) for b in self.ballots.values() if b.vote == _FOLLOWING}
        return {person for person, wanted in ({self.row.host_id: True} | asked).items() if wanted}

    def follow(self, person: Author, *, wanted: bool) -> None:
        self.cast_ballot(_FOLLOWING, person, [1] * wanted)

    def alert(self, people: Iterable[str], why: Alert, turn: int) -> None:
        for person in sorted(people):
            self.save(rows.DeliveryRow(ALERTS, self.id, why.value, turn, person))

    def tell(self, people: Iterable[str], text: str) -> None:
        """Send each a private message. Its turn has no place in the transcript."""
        self.alert(people, Alert.NOTE, self.transcript.add(Kind.NOTICE, BOT, text, held=True))

    # What is saved beside the turns

    def add_step(self, key: str, kind: str, result: Any) -> None:
        self.steps[key] = rows.StepRow(self.id, key, str(kind), result)
        self.save(self.steps[key])

    def cast_ballot(self, vote: str, voter: Author, picks: Sequence[int]) -> None:
        ballot = rows.BallotRow(self.id, vote, voter.kind, voter.id, voter.name, list(picks))
        self.ballots[vote, voter.kind, voter.id] = ballot
        self.save(ballot)

    def add_call(
        self, step: tuple[str, str, str], prompt: Prompt, done: Completion, turn: int | None
    ) -> None:
        """`step` is its key, phase and persona, and `turn` the one that its reply became."""
        same = turn is not None and done.raw == self.record.wordings[turn][0]
        call = rows.CallRow(
            self.id,
            self.record.usage.calls,
            *step,
            provider=done.provider,
            model=done.model,
            system=self._pieces.store([Piece(prompt.system)]),
            user=self._pieces.store(prompt.pieces),
            parameters=dict(done.parameters),
            turn=turn,
            reply=None if same else done.raw,
            input_tokens=done.input_tokens,
            output_tokens=done.output_tokens,
            cached_tokens=done.cached_tokens,
            cost=done.cost,
            seconds=done.seconds,
            created=self._clock.now(),
        )
        self.record.usage = self.record.usage.plus(call)
        self.save(call)

    def note_event(self, event_id: str, kind: str, person: Person) -> bool:
        """Note an incoming event. False means that it is a repeat."""
        if event_id in self._events:
            return False
        self._events.add(event_id)
        row, now = self.row, self._clock.now()
        self.last_seen[person.id] = now
        self.save(rows.EventRow(row.platform, row.channel, event_id, row.id, kind, person.id, now))
        return True

    def _tell_thread(self, turns: Iterable[int | None]) -> None:
        """None stands for the board."""
        for number in turns:
            self.save(rows.DeliveryRow(THREAD, self.id, "changed", number, ""))

    def _set(self, **changes: Any) -> None:
        self.record.row = replace(self.row, **changes)

    def _set_up(self, **changes: Any) -> None:
        self.record.setup = replace(self.setup, **changes)
        self._set(setup=asdict(self.setup))

    def _put_post(self, post: rows.PostRow) -> None:
        self.posts[post.number : post.number + 1] = [post]
        self.save(post)
