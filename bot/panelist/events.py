"""What a platform tells the core, with nothing of the platform left in it.

Every event's `id` is the same each time the platform delivers that thing, so the core can drop repeats.
Text is plain Markdown: the platform has already turned mentions into display names.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Person:
    """A human. Ids are the platform's own."""

    id: str
    name: str
    roles: frozenset[str] = frozenset()
    admin: bool = False
    """Administers this server or workspace."""
    trusted: bool = False
    """Belongs to the operator's own community, and so may use the bot when no allow list says otherwise."""
    bot: bool = False
    """An app or a bot, as the author of a message that someone points at."""
    moderator: bool = False
    """The platform lets them delete other people's messages here."""


@dataclass(frozen=True)
class Place:
    """Where something happens. A thread has at most one open session."""

    platform: str
    space: str = ""
    """The server or workspace; empty where there is none."""
    channel: str = ""
    """For a thread, its parent channel."""
    thread: str = ""
    """Empty outside a thread. Where threads do not exist, as in a Discord DM, the channel again."""
    direct: bool = False
    """One person alone with the bot: a DM or a terminal."""


@dataclass(frozen=True)
class Upload:
    """A file, fetched only if the core wants it."""

    name: str
    size: int
    read: Callable[[], Awaitable[bytes]]
    voice: bool = False
    """A recording of the sender speaking, which stands for their words."""

    @classmethod
    def of(cls, name: str, data: bytes) -> "Upload":
        async def read() -> bytes:
            return data

        return cls(name, len(data), read)


@dataclass(frozen=True)
class Said:
    """A person's message. A mention of our bot is cut out of `text`.

    A bot's or an app's is never an event, but can be pointed at, and can be in a thread's history.
    """

    id: str
    place: Place
    person: Person
    text: str
    uploads: tuple[Upload, ...] = ()
    mentioned: bool = False
    replying_to: str = ""
    """The shown name of the persona whose post this is a reply to, where the platform has replies."""
    reply: "Said | None" = None
    """The message that this is a reply to, whoever wrote it. One of ours has its id as in its receipt."""
    quoted: tuple["Said", ...] = ()
    """What it forwards, shares or embeds. Those words are material, and are never the sender's request."""
    unread: tuple[str, ...] = ()
    """The name of each thing in it that the platform cannot fetch or make text of, such as "a Drive file"."""


@dataclass(frozen=True)
class Edited:
    """The message `id` now reads `text`."""

    id: str
    place: Place
    text: str


@dataclass(frozen=True)
class Deleted:
    id: str
    place: Place


@dataclass(frozen=True)
class Start:
    """A request for a session. Options are as typed; the core parses and checks them."""

    id: str
    place: Place
    person: Person
    method: str
    topic: str
    options: Mapping[str, str] = field(default_factory=dict)
    uploads: tuple[Upload, ...] = ()
    quoted: tuple[Said, ...] = ()
    """Messages to take as the brief, such as the target of a context menu. The topic may then be empty."""
    parent: str = ""
    """An ended session to follow up. The topic may then be empty, or one of its labels, such as "#4"."""
    model: str = ""
    """The operator's choice of model, from the command line. Never set from chat."""
    message: Said | None = None
    """The message that asked for it, if one did. A file of that which cannot be read is skipped, and named."""


@dataclass(frozen=True)
class Answers:
    """A submitted form, by field name. A `Choice` or a `Pick` gives the values chosen, any other field its text."""

    texts: Mapping[str, str] = field(default_factory=dict)
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    uploads: tuple[Upload, ...] = ()
    quoted: tuple[Said, ...] = ()
    """Messages that the form was opened on, to take as the brief."""
    more: bool = False
    """The person is still answering, as when a terminal sends each line as it is typed."""

    def chosen(self, name: str) -> str:
        return next(iter(self.choices.get(name, ())), "")


@dataclass(frozen=True)
class Invoked:
    """A slash command, a button press or, with `answers`, a submitted form.

    `command` may also name a method, with the topic and `key=value` options as its argument.
    """

    id: str
    place: Place
    person: Person
    command: str
    argument: str = ""
    answers: Answers | None = None
    typed: bool = False
    """It was a message in the thread, for all there to read."""


@dataclass(frozen=True)
class Gone:
    """A thread or channel was deleted. With no thread in `place`, all of the channel's threads went too."""

    place: Place
    reason: str


@dataclass(frozen=True)
class Joined:
    """The bot was added to a server or workspace, or to a channel. Any reply is a welcome for `person`."""

    place: Place
    person: Person
    """Whoever added it, if that is known, and else the owner."""


Incoming = Said | Edited | Deleted | Start | Invoked | Gone | Joined
