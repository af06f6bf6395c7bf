"""The one read path.

Posts, the status card, `--json`, `show`, search, exports and the event hook all learn what a session holds
from the public methods here, which give out no sealed word, no removed word and no unrevealed name, nor
the order of arrival. The attributes are the raw rows, for the code that runs the session.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from panelist.archive.names import unsigned
from panelist.archive.references import defuse
from panelist.archive.turn_table import TurnTable, is_closed, is_dropped, is_shortlist
from panelist.events import Place
from panelist.persona import Persona
from panelist.state import Kind, Setup, Status
from panelist.turns import REFERENCE
from panelist_storage.rows import OPEN, CallRow, SessionRow, TurnRow
from panelist_storage.tables import Saved

ANONYMOUS = "Anonymous"
REMOVED = "[removed]"
MASK = "█"
"""What a copy of words that have gone is blacked out with."""
TOPIC = 0
"""The number of the topic's turn."""
_TITLE_LINE = re.compile(r"\A(#+ [^\n]*\w|\*\*[^*\n]*\w\*\*|[^\n]{0,60}\w(?=\n\n))\n\s*(?=\S)")
SHORT_NAME = re.compile(r"\*\*([^*\n]{1,80})\*\*(?=:)")
"""How an idea that has a name begins."""


@dataclass(frozen=True)
class Shown:
    """A turn as the room may know it. `id` is its place in the transcript, and other turns go by theirs."""

    id: int
    kind: str
    phase: str
    speaker: str
    speaker_kind: str
    """One of "persona", "person", "bot" and "anonymous"."""
    persona: str | None
    authors: tuple[str, ...]
    label: str
    text: str
    posted: bool
    """False for work done backstage."""
    about: int | None
    parents: tuple[int, ...]
    created: float | None
    data: Mapping[str, Any] | None


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    seconds: float = 0.0
    dollars: float = 0.0
    unpriced: int = 0
    """Calls whose price is unknown."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def plus(self, call: CallRow) -> "Usage":
        return Usage(
            self.calls + 1,
            self.input_tokens + call.input_tokens,
            self.output_tokens + call.output_tokens,
            self.cached_tokens + call.cached_tokens,
            self.seconds + call.seconds,
            self.dollars + (call.cost or 0.0),
            self.unpriced + (call.cost is None),
        )

    def to_json(self) -> dict[str, Any]:
        data = asdict(self) | {"seconds": round(self.seconds, 2)}
        dollars, unpriced = data.pop("dollars"), data.pop("unpriced")
        return data | {"cost": None if unpriced else round(dollars, 6)}

    def __str__(self) -> str:
        return spending(self.calls, self.tokens, None if self.unpriced else self.dollars)


def spending(calls: int, tokens: int, dollars: float | None) -> str:
    return f"{calls} call{'s' * (calls != 1)}, {tokens:,} tokens, {money(dollars)}"


def money(dollars: float | None) -> str:
    if dollars is None:
        return "cost unknown"
    if not dollars:
        return "free"
    return "under $0.01" if dollars < 0.005 else f"${dollars:.2f}"


def gist(text: str, length: int = 90) -> str:
    """The opening words, on one line and with no emphasis left open."""
    opening = _TITLE_LINE.sub(r"\1: ", text[: length * 4])
    line = " ".join(re.sub(r"[*`]+|^#+ ", "", opening, flags=re.MULTILINE).split())
    return line if len(line) <= length else line[: length - 1].rsplit(" ", 1)[0].rstrip(".,;:") + "…"


def without_removed_notes(question: str) -> str:
    """The lines under a question are notes, and one on something that has been removed goes with it."""
    asked, *notes = question.split("\n")
    return "\n".join([asked, *(line for line in notes if REMOVED not in line)])


def credit(names: Iterable[str]) -> str:
    """Names as Markdown, with nothing in them taken as markup."""
    return re.sub(r"[\\`*\[\]|~<]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", ", ".join(names))


def byline(names: Sequence[str]) -> str:
    """`credit`, with a long list cut short."""
    return f"{credit(names[:3])} and {len(names) - 3} more" if len(names) > 5 else credit(names)


def place_of(row: SessionRow) -> Place:
    return Place(row.platform, row.space, row.channel, row.thread, row.direct)


class Record:
    """A session as it was when read. Only its methods and properties, `row.id`, `row.status` and `usage` are API."""

    def __init__(self, saved: Saved) -> None:
        self.row = saved.session
        self.setup = Setup.from_json(self.row.setup)
        self.turns = TurnTable(saved.turns)
        self.wordings: dict[int, list[str]] = {}
        for wording in saved.wordings:
            self.wordings.setdefault(wording.turn, []).append(wording.text)
        defuse(self.wordings)
        self.personas = {persona.hash: persona.data for persona in saved.personas}
        self.usage = Usage()
        for call in saved.calls:
            self.usage = self.usage.plus(call)

    @property
    def status(self) -> Status:
        return Status(self.row.status)

    @property
    def is_open(self) -> bool:
        return self.row.status in OPEN

    @property
    def place(self) -> Place:
        return place_of(self.row)

    @property
    def topic(self) -> str:
        return self.text(TOPIC)

    @property
    def panel(self) -> list[Persona]:
        """The personas as they were when the session began."""
        return [Persona.from_data(self.personas[key]) for key in self.setup.panel]

    @property
    def chair(self) -> Persona:
        return Persona.from_data(self.personas[self.setup.chair])

    @property
    def at_table(self) -> list[Persona]:
        """The panel now, with those whom the host has seated and without those dropped."""
        return [Persona.from_data(self.personas[key]) for key in self.setup.seated()]

    @property
    def keeps_secrets(self) -> bool:
        """Whether anything is sealed or unrevealed. If so, prompts and ballots would give it away."""
        return any(
            (turn.audience == "sealed" and not turn.removed) or self._nameless(turn)
            for turn in self.turns.values()
        )

    def text(self, number: int, span: tuple[int, int] | None = None) -> str:
        turn = self.turns[number]
        if turn.removed:
            return REMOVED
        if turn.audience == "sealed":
            return "[sealed]"
        text = self.wordings[number][-1]
        text = self.resolve(text[slice(*span)] if span else text)
        return unsigned(text, turn.author_name) if self._nameless(turn) else text

    def authors(self, number: int) -> tuple[str, ...]:
        turn = self.turns[number]
        if self._nameless(turn) or turn.audience == "sealed":
            return (ANONYMOUS,)
        return tuple(dict.fromkeys(self.turns[n].author_name for n in (number, *turn.merged)))

    def resolve(self, text: str) -> str:
        """Text with its references replaced by what the room may read."""

        def words(match: re.Match[str]) -> str:
            kind, number = match[1], int(match[2])
            if number not in self.turns:
                return ""
            if kind == "by":
                return byline(self.authors(number))
            whole = self.text(number, (int(match[3]), int(match[4])) if match[3] else None)
            return gist(whole) if kind == "gist" else whole

        return REFERENCE.sub(words, text)

    def show(self, number: int) -> Shown | None:
        turn = self.turns[number]
        if turn.position is None or turn.removed or (turn.kind == Kind.NOTICE and self._is_moot(number)):
            return None
        nameless = self._nameless(turn)
        return Shown(
            id=turn.position,
            kind=turn.kind,
            phase=turn.phase,
            speaker=ANONYMOUS if nameless else turn.author_name,
            speaker_kind="anonymous" if nameless else turn.author_kind,
            persona=turn.author_id if turn.author_kind == "persona" and not nameless else None,
            authors=self.authors(number),
            label=turn.label,
            text=without_removed_notes(self.text(number)) if turn.kind == Kind.PROMPT else self.text(number),
            posted=turn.audience == "room",
            about=None if turn.about is None else self.turns[turn.about].position,
            parents=tuple(p for n in turn.parents if (p := self.turns[n].position) is not None),
            created=None if nameless else turn.created,
            data=self._data(turn.data),
        )

    def transcript(self, *, backstage: bool = False) -> list[Shown]:
        """Every turn after the topic, in the order that the room saw them."""
        held = Kind.BALLOT if backstage and self.keeps_secrets else None
        shown = (
            self.show(n) for n, t in self.turns.items() if n != TOPIC and t.kind != held and not t.source
        )
        return sorted((s for s in shown if s and (backstage or s.posted)), key=lambda s: s.id)

    def board(self) -> list[Shown]:
        """The thread's board as this session last saw it, in order of number."""
        folded = self.folded()
        items = sorted((t.item, t.number) for t in self.turns.on_board() if t.number not in folded)
        return [shown for _, number in items if (shown := self.show(number))]

    def folded(self) -> dict[int, int]:
        """Each item that has been merged into another, and that other, by the numbers of their turns."""
        return self.turns.folded

    def decisions(self) -> list[TurnRow]:
        """The thread's since the session began: on ideas, then in words, and last those that are done or dropped."""
        rows = [
            row for row in self.turns.decisions() if row.created >= self.row.created and not is_shortlist(row)
        ]
        return sorted(rows, key=lambda row: (is_closed(row), is_dropped(row), row.about is None))

    def result(self) -> dict[str, Any] | None:
        """The result's `text`, its `items` best first, the method's `data`, and a line of `decision` for each."""
        results = (one for one in reversed(self.turns.of(Kind.RESULT)) if one.audience != "sealed")
        if not (turn := next((one for one in results if not (one.removed or one.source)), None)):
            return None
        items = (self.show(number) for number in turn.parents)
        return {
            "text": self.text(turn.number),
            "items": [asdict(item) for item in items if item],
            "data": self._data(turn.data) or {},
            "decision": "\n".join(self.text(row.number) for row in self.decisions()) or None,
        }

    def to_json(self, *, backstage: bool = False) -> dict[str, Any]:
        row, sat = self.row, {persona.id: persona for persona in (*self.panel, *self.at_table)}
        return {
            "id": row.id,
            "method": row.method,
            "topic": self.topic,
            "status": row.status,
            "reason": row.reason,
            "parent": row.parent,
            "platform": row.platform,
            "url": row.url,
            "host": row.host_name,
            "created": row.created,
            "model": self.setup.model,
            "panel": [{"id": p.id, "name": p.name, "generated": p.generated} for p in sat.values()],
            "turns": [asdict(turn) for turn in self.transcript(backstage=backstage)],
            "result": self.result(),
            "usage": self.usage.to_json(),
        }

    def _is_moot(self, notice: int) -> bool:
        """Whether it announced constraints or a decision, all of which have been removed or erased."""
        quoted = [
            self.turns.get(int(m[2])) for m in REFERENCE.finditer(self.wordings[notice][-1]) if m[1] == "text"
        ]
        kinds = (Kind.CONSTRAINT, Kind.DECISION)
        return bool(quoted) and all(row and row.kind in kinds and row.removed for row in quoted)

    def _nameless(self, turn: TurnRow) -> bool:
        # A turn carried over from another session under no name is not this session's to reveal.
        return turn.anonymous and (not self.row.revealed or turn.author_name == ANONYMOUS)

    def _data(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._data(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._data(item) for item in value]
        return self.resolve(value) if isinstance(value, str) else value
