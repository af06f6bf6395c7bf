"""The typed parts of a session's state, and the JSON that each is stored as."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from math import inf
from typing import Any, NamedTuple, Self

SHORTLIST = "shortlist"
"""In a decision's data: it only keeps ideas for later."""
DROPPED = "dropped"
"""In a decision's data: it takes back the one before it."""
DONE = "done"
"""In a decision's data: the one before it has been carried out."""
SUBJECT = "subject"
"""In a decision's data: the subject of the one that it replaces, where that is no idea."""


class Status(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    FINISHED = "finished"
    STOPPED = "stopped"
    FAILED = "failed"


class Kind(StrEnum):
    """The kinds of turn that the core acts on. A method may file its turns under any word."""

    TOPIC = "topic"
    BRIEF = "brief"
    FILE_NAME = "file-name"
    """It is about the turn that holds the file's text."""
    CONTEXT = "context"
    """What a follow-up is told of the session before it."""
    QUOTE = "quote"
    """A turn of another session in the thread."""
    PAGE = "page"
    """What a link led to, or why it has not been read."""
    MEMORY = "memory"
    """A fact or a decision that the channel remembers."""
    CONSTRAINT = "constraint"
    DECISION = "decision"
    REMARK = "remark"
    ANSWER = "answer"
    EXCHANGE = "exchange"
    """A question and its answer, for the rest of the thread to remember."""
    QUERY = "query"
    """A persona's call of a tool."""
    SOURCE = "source"
    """What a tool gave."""
    FINDING = "finding"
    """What a persona looked up, for the rest of the thread to know."""
    DIGEST = "talk-digest"
    """The chair's notes on the older part of a conversation, whose turns are its parents."""
    ACTION = "action"
    PROMPT = "prompt"
    NOTICE = "notice"
    PASS = "pass"
    RECALL = "recall"
    BALLOT = "ballot"
    TALLY = "tally"
    RESULT = "result"
    CHART = "chart"
    """Scores, which are drawn from its data."""
    HELD = "held"
    """Why a sealed turn waits for the host."""
    LETTER = "letter"
    """Sealed words for the author of the turn that it is about."""
    SKETCH = "sketch"
    """A picture that a model drew, and its caption."""
    SKETCH_PROMPT = "sketch-prompt"
    """What the sketch that it is about was drawn from."""
    # Notes on a board item.
    THEME = "theme"
    COMMENT = "comment"
    SCORE = "score"
    OWNER = "owner"
    WARNING = "warning"


@dataclass(frozen=True)
class Estimate:
    calls: int = 0
    tokens: int = 0
    cost: float | None = None


@dataclass(frozen=True)
class Setup:
    """What is fixed when a session starts."""

    options: Mapping[str, Any] = field(default_factory=dict)
    panel: Sequence[str] = ()
    """The hashes of the personas as they were seated."""
    chair: str = ""
    cast: int = 0
    """How many personas to generate, if the panel is empty."""
    seed: int = 0
    language: str = ""
    model: str = ""
    chosen_model: str = ""
    """The operator's choice, if any."""
    small: bool = False
    context: int = 0
    estimate: Estimate = Estimate()
    private: bool = False
    """Fewer people can read the thread than its channel."""
    stand_ins: bool = False
    """The method is about to seat a panel of its own, so this one is not shown."""
    seatings: Sequence[Sequence[Any]] = ()
    """Each change that the host has made to the panel: its turn, the persona's hash, and whether it joined."""
    reply_to: str = ""
    """For a question that is answered where it was asked, with no card, the id of its message."""

    def seated(self, until: float = inf) -> list[str]:
        """The hashes of the panel as it was at the turn with this number."""
        present = dict.fromkeys(self.panel, True) | {
            key: joined for at, key, joined in self.seatings if at <= until
        }
        return [key for key, here in present.items() if here]

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{**data, "estimate": Estimate(**data["estimate"])})


class TurnSnapshot(NamedTuple):
    """A turn as a step returned it, so that a replay returns the same even after an edit."""

    number: int
    version: int
    label: str
    merged: Sequence[int]


class WaitKind(StrEnum):
    HEAR = "hear"
    COLLECT = "collect"
    VOTE = "vote"
    POLL = "poll"
    FORM = "form"


@dataclass(frozen=True)
class WaitField:
    """One question of a form: a choice if it has options, and else text."""

    name: str
    label: str
    options: Sequence[Sequence[str]] = ()
    """Each a value and its label."""
    most: int = 1
    required: bool = True
    long: bool = False
    hint: str = ""
    about: int | None = None
    """The turn that it asks about. Its authors are not asked."""
    value: str | Sequence[str] = ""
    """What it holds until the person has answered."""


@dataclass(frozen=True)
class Wait:
    kind: WaitKind
    key: str
    button: str = ""
    entry_kind: str = ""
    many: bool = False
    turns: Sequence[int] = ()
    """The entries to vote on, or to write about."""
    options: Sequence[str] = ()
    picks: int = 1
    among: Sequence[str] | None = None
    """The only people who may answer."""
    prompt: int = 0
    """The turn that asked."""
    seconds: float = 0.0
    deadline: float = 0.0
    ends: float = 0.0
    """The deadline, or sooner once all who may answer have done so."""
    reminds: float = 0.0
    """When to remind those who have not answered, if that is still to do."""
    answered: Sequence[str] = ()
    fields: Sequence[WaitField] = ()
    tag: str = ""
    """Tells it from other waits that have no prompt."""
    action: int | None = None
    """The number of the request whose action opened it."""
    grows: bool = False
    """All of the session's own board items stand, whenever they came."""
    own: bool = False
    """People may vote for their own entries."""
    lasts: bool = False
    """A remark does not end it, unless one person is alone with the bot."""
    aside: str = ""
    """The label of a second field, beside the entry."""
    dealt: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """By person, those of `turns` that they are to write about."""
    beside: Sequence[int] = ()
    """Sealed turns, each shown with the one of `turns` that it is about."""
    drafts: Sequence[int] = ()
    """Each fills its author's form."""

    @property
    def aside_key(self) -> str:
        return f"{self.key}//aside"

    @property
    def wakes(self) -> float:
        """When something is next to be done about it."""
        return min(self.reminds or self.ends, self.ends)


def waits_from_json(data: Mapping[str, Any] | None) -> tuple[Wait, ...]:
    """The oldest wait is the object itself, and any others are under its `also`."""

    def wait(kind: str, fields: Sequence[Any] = (), also: object = None, **rest: Any) -> Wait:
        rest.pop("joined", None)  # Release 0.1.0 stored who was expected.
        return Wait(WaitKind(kind), fields=[WaitField(**one) for one in fields], **rest)

    return tuple(wait(**one) for one in (data, *data.get("also", ()))) if data else ()


def waits_to_json(waits: Sequence[Wait]) -> dict[str, Any] | None:
    def stored(wait: Wait) -> dict[str, Any]:  # `asdict` would copy every voter's id at every vote.
        return vars(wait) | {"fields": [asdict(one) for one in wait.fields]}

    return stored(waits[0]) | {"also": list(map(stored, waits[1:]))} if waits else None


@dataclass(frozen=True)
class ActionRequest:
    number: int
    name: str
    turn: int
    """The turn that says who asked."""
    values: Mapping[str, Any]
    """By argument. Words and board items are the numbers of their turns."""
    private: bool = False
    """Its answer is for the asker alone."""


class Alert(StrEnum):
    """Why one person is told something."""

    OPENED = "opened"
    CLOSING = "closing"
    NOTE = "note"
    LETTER = "letter"
