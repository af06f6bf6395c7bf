"""A method is a short async function over a `Session`, with what the core must know before it runs."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypedDict, Unpack

from panelist import limits
from panelist.actions import Action
from panelist.errors import UsageError, called, nearest
from panelist.options import COMMON, Option, Options
from panelist.turns import Turn


@dataclass(frozen=True)
class FollowUp:
    """A button under a result, which starts a linked session on one turn or on the whole result."""

    label: str
    method: str
    about: Turn | None = None


@dataclass(frozen=True)
class Result:
    """How a session ends. Keep `text` to a phone screen, and quote turns in it by reference."""

    text: str
    items: Sequence[Turn] = ()
    """What the session produced, best first: ideas, pieces, captions. Evaluation scores these."""
    data: Mapping[str, Any] = field(default_factory=dict)
    """JSON for programs. Strings in it may hold references."""
    follow_ups: Sequence[FollowUp] = ()


Agenda = Callable[[Any], Awaitable[Result | Turn | str]]
"""Takes a `Session`, which is on a floor above this one."""


@dataclass(frozen=True)
class Method:
    name: str
    run: Agenda
    help: str
    panel: tuple[str, ...]
    """The default panel, as ids of personas or panels."""
    options: tuple[Option, ...] = ()
    version: int = 1
    """Raise it when saved steps no longer mean what they did. Rewording a prompt needs no new version."""
    min_panel: int = 1
    max_panel: int = limits.PANEL
    calls: Callable[[int, Options], int] | None = None
    """About how many model calls it makes, given the panel's size and the options. For the estimate."""
    reads_files: bool = False
    """It hands out `session.briefs` itself. Otherwise they join every prompt."""
    conversational: bool = False
    """It answers people itself. Otherwise the core has a persona answer whoever addresses it."""
    listed: bool = True
    """If false it is left out of chat menus, and has no status card when it follows another session."""
    check: Callable[[Options, Sequence[Turn]], None] | None = None
    """Raises `UsageError` to refuse these options and briefs, before any model call."""
    menu: str = ""
    """Its entry in a message's context menu, such as "Critique this", where the platform has one."""
    actions: Sequence[Action] = ()
    casts: Callable[[Options], bool] | None = None
    """Whether it will `seat` a panel if the host names none. The card shows nobody until it does."""
    role: Literal["", "default", "question"] = ""
    """The first "default" is started by a bare mention. The first "question" answers after a result."""
    plain_words: bool = False
    """Messages in its thread are interpreted, so it hears no chatter and no requests. Having actions implies it."""
    everyday_name: bool = False
    """Its name often opens a request that means something else, so there the name alone does not start it."""

    @property
    def is_interpreted(self) -> bool:
        return self.plain_words or bool(self.actions)

    @property
    def all_options(self) -> tuple[Option, ...]:
        """The method's own options, then the common ones that it does not replace."""
        own = {option.name for option in self.options}
        return (*self.options, *(option for option in COMMON if option.name not in own))


class Traits(TypedDict, total=False):
    """The other fields of `Method`."""

    name: str
    help: str
    version: int
    min_panel: int
    max_panel: int
    calls: Callable[[int, Options], int]
    reads_files: bool
    conversational: bool
    listed: bool
    menu: str
    actions: Sequence[Action]
    casts: Callable[[Options], bool]
    plain_words: bool
    everyday_name: bool
    role: Literal["", "default", "question"]
    check: Callable[[Options, Sequence[Turn]], None]


@called("method")
def method(
    *, panel: Sequence[str], options: Sequence[Option] = (), **traits: Unpack[Traits]
) -> Callable[[Agenda], Method]:
    """Make a `Method` of a function. Its name and its docstring's first line are what people see."""

    def declare(run: Agenda) -> Method:
        summary = (run.__doc__ or "").strip().partition("\n")[0]
        seated = [name.strip() for name in panel.split(",")] if isinstance(panel, str) else panel
        found = Method(run.__name__.replace("_", "-"), run, summary, tuple(seated), tuple(options))
        return replace(found, **traits)

    return declare


class Methods(dict[str, Method]):
    """The installed methods, by name."""

    def named(self, name: str) -> Method:
        if found := self.get(name.casefold()):
            return found
        raise UsageError(f'There is no method "{name}"{nearest(name, self)}', "method")

    def in_role(self, role: Literal["default", "question"]) -> str:
        return next((method.name for method in self.values() if method.role == role), "")

    def actions(self, method: str) -> dict[str, Action]:
        return {action.name: action for action in self[method].actions} if method in self else {}

    @property
    def action_names(self) -> set[str]:
        return {action.name for method in self.values() for action in method.actions}
