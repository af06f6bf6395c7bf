"""What the core asks a platform to draw.

All text is untrusted Markdown of any length. A platform converts it, splits or shortens it to its own
limits, and sees to it that nothing pings.
"""

import re
from dataclasses import dataclass, field
from typing import Literal

_SERVER_EMOJI = re.compile(r"<a?:\w+:\d+>|:[\w+'-]+:")


@dataclass(frozen=True)
class Speaker:
    """A persona as people see it. `picture` is an https address, a local path, or empty.

    `emoji` may be a server's own: `<:name:id>` on Discord, or `:name:` on Slack.
    """

    id: str
    name: str
    emoji: str = ""
    picture: str = ""

    def __str__(self) -> str:
        """As plain text, in which a server's emoji would be only a code."""
        return f"{'' if _SERVER_EMOJI.fullmatch(self.emoji) else self.emoji} {self.name}".strip()


@dataclass(frozen=True)
class Button:
    """A press comes back as `Invoked(command, argument)`. The two together fit in 90 characters."""

    label: str
    command: str
    argument: str = ""
    style: Literal["plain", "primary", "danger"] = "plain"
    opens_form: bool = False
    """The reply may be a `Form`, so a platform that must answer with it first should not defer."""


@dataclass(frozen=True)
class File:
    name: str
    data: bytes


@dataclass(frozen=True)
class Post:
    """One message in a session's thread, from a persona or, with no `speaker`, from the bot."""

    key: str
    """Unique to this post, the same on every attempt, at most 20 characters, and silent on authorship."""
    text: str
    speaker: Speaker | None = None
    kind: Literal["turn", "notice", "prompt", "result"] = "turn"
    buttons: tuple[Button, ...] = ()
    """Only on the bot's own posts."""
    deadline: float | None = None
    """For a prompt, when its wait ends, in seconds since the epoch."""
    created: float = 0.0
    """No attempt at this post is older than this."""
    preview: str = ""
    """The key of the `Preview` that this post replaces, if there was one."""
    live: bool = False
    """It will be revised in place as it changes, as a board is. It is always the bot's own."""
    picture: File | None = None
    """A PNG to show with the text, which says the same in words. It is the bot's own, and is never revised."""
    reply_to: str = ""
    """The id of the message that it answers, in a place that `Output.beside` gave."""
    file: File | None = None
    """The whole of a long piece, for a platform that `attaches`. Its name ends in `-{key}.txt`."""


@dataclass(frozen=True)
class Preview:
    """The whole text so far of a reply being written. It is never saved."""

    key: str
    speaker: Speaker
    text: str
    kept: bool
    """A `Post` is meant to replace it. If false, this is work backstage, to show only in passing."""
    done: bool = False
    """The writing has ended. If the text is then empty, no post will come: take the preview down."""


@dataclass(frozen=True)
class OpenWait:
    """A wait for people, as a card shows it."""

    move_on: Button
    answer: Button | None
    """Opens its form. With none, it waits for a remark."""
    deadline: float


@dataclass(frozen=True)
class Card:
    """A session's one status message, edited in place."""

    session: str
    title: str
    topic: str
    host: str
    panel: tuple[Speaker, ...]
    status: str
    phase: str
    activity: str
    """What is happening now: who is writing, what is waited for, or why it paused."""
    deadline: float | None
    usage: str
    """The estimate at first, and then the tokens and cost so far."""
    buttons: tuple[Button, ...] = ()
    created: float = 0.0
    waits: tuple[OpenWait, ...] = ()
    """Oldest first. Their buttons are among `buttons` too. An action may open one after the result."""
    outcome: str = ""
    """What won or was decided, in a line, for those who read only the channel."""
    host_id: str = ""
    model: str = ""
    invitation: str = ""
    """What a participant can do now, in a line."""
    for_all: tuple[Button, ...] | None = None
    """`buttons`, with the host's behind one. For a platform on which a press can be answered privately."""

    @property
    def compact_buttons(self) -> tuple[Button, ...]:
        return self.buttons if self.for_all is None else self.for_all


@dataclass(frozen=True)
class Text:
    """A form's text field."""

    name: str
    label: str
    value: str = ""
    hint: str = ""
    required: bool = True
    long: bool = False
    error: str = ""


@dataclass(frozen=True)
class Choice:
    """A form's pick of up to `most` among up to 100 `(value, label)` options."""

    name: str
    label: str
    options: tuple[tuple[str, str], ...]
    value: tuple[str, ...] = ()
    most: int = 1
    required: bool = True
    error: str = ""


@dataclass(frozen=True)
class Attach:
    """A form's optional file upload."""

    name: str
    label: str
    most: int = 1
    error: str = ""


@dataclass(frozen=True)
class Pick:
    """A form's optional pick of up to 25 of a server's channels, roles or people, by id. Slack's roles are groups."""

    name: str
    label: str
    among: Literal["channels", "roles", "people"]
    value: tuple[str, ...] = ()
    error: str = ""


Field = Text | Choice | Attach | Pick


@dataclass(frozen=True)
class Form:
    """A private form of up to 40 fields; a ballot is one. It comes back as `Invoked` with `answers`.

    A submission with a wrong value is answered by the same form, with what was typed and an `error`.
    """

    title: str
    command: str
    argument: str
    fields: tuple[Field, ...]
    submit: str = "Send"


@dataclass(frozen=True)
class Notice:
    """A reply for the one person who asked, kept private wherever the platform can."""

    text: str
    buttons: tuple[Button, ...] = ()
    files: tuple[File, ...] = ()
    error: bool = False
    public: bool = False
    """It holds nothing private, so where there is no private reply it can simply be posted."""


@dataclass(frozen=True)
class Heard:
    """A message was taken as input, or a command was carried out. Acknowledge it: a reaction will do."""

    mark: str = "✅"
    """The emoji to react with, which says what the message was taken as."""
    remark: bool = field(default=False, compare=False)
    """It was passed to the panel, which ends a wait for people to speak."""


@dataclass(frozen=True)
class Listing:
    """A session in a list."""

    session: str
    title: str
    topic: str
    status: str
    url: str
    created: float


@dataclass(frozen=True)
class Home:
    """One person's overview: their sessions, open ones first, and each persona with a line about it."""

    sessions: tuple[Listing, ...]
    personas: tuple[tuple[Speaker, str], ...]
    buttons: tuple[Button, ...]
    notice: str = ""


Reply = Notice | Form | Heard | None
