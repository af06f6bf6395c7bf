"""One frozen value for each table's row. Times are seconds since the epoch; lists and dicts are JSON."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

OPEN = ("running", "paused")


FACT = "/fact"
"""The method of a session that never runs, and only holds one fact for its channel."""


@dataclass(frozen=True, slots=True)
class SessionRow:
    """The topic is turn 0, like any other words that a person wrote."""

    table: ClassVar[str] = "session"
    id: str
    method: str
    method_version: int
    platform: str
    space: str
    channel: str
    thread: str
    direct: bool
    host_id: str
    host_name: str
    created: float
    setup: dict[str, Any]
    """Fixed at the start: options, seed, language, model, estimate, and the hashes of its personas."""
    parent: str | None = None
    status: str = "running"
    reason: str = ""
    phase: str = ""
    card: str | None = None
    """The receipt for the status card: None until the thread is open, empty if it has no card."""
    url: str = ""
    wait: dict[str, Any] | None = None
    deadline: float | None = None
    """When to wake a waiting session. None means that it has work to do."""
    skipped: str | None = None
    """The phase that the host skipped."""
    wrapping_up: bool = False
    revealed: bool = False
    paused_at: float | None = None
    ended: float | None = None
    epoch: int = 0
    """Raised by erasure, so that a process which still holds the old words can no longer write."""
    actions: list[dict[str, Any]] | None = None
    """The actions that people have asked for and that are not done yet."""


@dataclass(frozen=True, slots=True)
class TurnRow:
    table: ClassVar[str] = "turn"
    session: str
    number: int
    """In order of arrival, which can give an author away: readers go by `position`."""
    key: str
    kind: str
    phase: str
    author_id: str
    author_name: str
    author_kind: str
    audience: str
    created: float
    anonymous: bool = False
    position: int | None = None
    label: str = ""
    about: int | None = None
    parents: list[int] = field(default_factory=list)
    merged: list[int] = field(default_factory=list)
    addressee: str = ""
    message_id: str | None = None
    removed: bool = False
    data: dict[str, Any] | None = None
    item: int | None = None
    """Its number on the thread's board."""
    source: str | None = None
    """Set on a link, which has no wording: it stands for the turn `source_turn` of this other session."""
    source_turn: int | None = None


@dataclass(frozen=True, slots=True)
class WordingRow:
    """One version of a turn's words. It may hold references to other turns."""

    table: ClassVar[str] = "wording"
    session: str
    turn: int
    version: int
    text: str


@dataclass(frozen=True, slots=True)
class PictureRow:
    table: ClassVar[str] = "picture"
    session: str
    turn: int
    media_type: str
    content: bytes


@dataclass(frozen=True, slots=True)
class StepRow:
    table: ClassVar[str] = "step"
    session: str
    key: str
    kind: str
    result: Any


@dataclass(frozen=True, slots=True)
class PieceRow:
    """A stretch of a prompt: `text`, and then `[start:stop]` of a wording if `turn` is set."""

    table: ClassVar[str] = "piece"
    session: str
    number: int
    text: str
    turn: int | None
    version: int | None
    start: int | None
    stop: int | None


@dataclass(frozen=True, slots=True)
class CallRow:
    """A model call. `system` and `user` list piece numbers, as in "0-12,15"."""

    table: ClassVar[str] = "call"
    session: str
    number: int
    key: str
    phase: str
    persona: str
    provider: str
    model: str
    system: str
    user: str
    parameters: dict[str, Any]
    turn: int | None
    reply: str | None
    """The raw reply, or None when it is exactly the first wording of `turn`."""
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    cost: float | None
    seconds: float
    created: float


@dataclass(frozen=True, slots=True)
class PostRow:
    """The intent to post some turns, and the platform's receipt once that is done."""

    table: ClassVar[str] = "post"
    session: str
    number: int
    turns: list[int]
    buttons: list[dict[str, Any]]
    deadline: float | None
    created: float
    receipt: str | None = None
    live: str = ""
    """The name of a post that is redrawn in place."""
    revision: int = 0
    drawn: int = 0
    """The revision that the platform shows."""


@dataclass(frozen=True, slots=True)
class BallotRow:
    """`picks` are turn numbers in a vote and option numbers in a poll. None at all is an abstention."""

    table: ClassVar[str] = "ballot"
    session: str
    vote: str
    voter_kind: str
    voter_id: str
    voter_name: str
    picks: list[int]


@dataclass(frozen=True, slots=True)
class EventRow:
    """An incoming event, by the platform's id. It holds no words, and outlives erasure."""

    table: ClassVar[str] = "event"
    platform: str
    channel: str
    id: str
    session: str
    kind: str
    person: str
    created: float


@dataclass(frozen=True, slots=True)
class DeliveryRow:
    """An event that a plugin's listener has yet to take. It holds no words."""

    table: ClassVar[str] = "delivery"
    listener: str
    session: str
    kind: str
    turn: int | None
    detail: str
    id: int | None = None


@dataclass(frozen=True, slots=True)
class PersonaRow:
    """A persona as some session seated it."""

    table: ClassVar[str] = "persona"
    hash: str
    data: dict[str, Any]


@dataclass(frozen=True, slots=True)
class SpendRow:
    """Saving one adds to the day's total for a person or a space, which outlives erasure.

    For a session's own caps, `day` is the session's id.
    """

    table: ClassVar[str] = "spend"
    day: str
    scope: str
    tokens: int
    dollars: float


@dataclass(frozen=True, slots=True)
class SettingRow:
    """Small keyed JSON: a server's own personas and panels, or what a platform must remember."""

    table: ClassVar[str] = "setting"
    scope: str
    key: str
    value: Any


Row = (
    SessionRow
    | TurnRow
    | WordingRow
    | PictureRow
    | StepRow
    | PieceRow
    | CallRow
    | PostRow
    | BallotRow
    | EventRow
    | DeliveryRow
    | PersonaRow
    | SpendRow
    | SettingRow
)
