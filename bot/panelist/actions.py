"""An action is something that people may ask of a session at any time, such as `!more #4`.

It is declared once, as an async function. Its command, its button and its form derive from its signature.
"""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum, auto
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from panelist.errors import called
from panelist.options import Duration, Option
from panelist.turns import Item, Turn

Perform = Callable[..., Awaitable[Turn | str | None]]
"""Takes a `Session`, and then its arguments. Any text that it returns is posted."""


class Takes(Enum):
    WORDS = auto()
    """The rest of the line, as a `Turn` by whoever asked."""
    TEXT = auto()
    """The rest of the line, as a `str`."""
    ITEM = auto()
    ITEMS = auto()
    VALUE = auto()
    """One word, which its `option` parses."""


@dataclass(frozen=True)
class Argument:
    name: str
    takes: Takes
    label: str
    required: bool
    option: Option


@dataclass(frozen=True)
class Action:
    name: str
    run: Perform
    help: str
    arguments: tuple[Argument, ...] = ()
    button: str = ""
    """Its button's label. With none, it can only be typed."""
    who: Literal["anyone", "host"] = "anyone"
    """The host includes admins."""
    menu: bool = False
    """Its button is in the board's menu, and not under the board."""
    private: bool = False
    """Its words come sealed and, unless they were typed in the open, only the asker sees its answer."""
    after: Literal["", "constraint"] = ""
    """It also runs, with no arguments, for whoever adds a constraint once the board has items."""

    @property
    def usage(self) -> str:
        """What may follow its name, such as "[#4] [hint]"."""
        examples = {Takes.ITEM: "#4", Takes.ITEMS: "#2 #7"}
        words = ((examples.get(a.takes) or "|".join(a.option.choices) or a.name, a) for a in self.arguments)
        return " ".join(word if argument.required else f"[{word}]" for word, argument in words)


@called("action")
def action(
    *,
    button: str = "",
    who: Literal["anyone", "host"] = "anyone",
    name: str = "",
    help: str = "",
    menu: bool = False,
    private: bool = False,
    after: Literal["", "constraint"] = "",
) -> Callable[[Perform], Action]:
    """Make an `Action` of a function. Its name and its docstring's first line are what people see."""

    def declare(run: Perform) -> Action:
        if not inspect.iscoroutinefunction(run):
            raise TypeError(f"The action {run.__name__} must be an async function.")
        if who not in ("anyone", "host"):
            raise TypeError(f'The action {run.__name__} has who="{who}". Use "anyone" or "host".')
        hints = get_type_hints(run, include_extras=True)
        parameters = list(inspect.signature(run).parameters.values())
        if not parameters or get_type_hints(run).get(parameters[0].name) in (Turn, Item, list[Item], str):
            raise TypeError(f"The first argument of the action {run.__name__} must be the session.")
        arguments = tuple(_argument(one, hints.get(one.name, str)) for one in parameters[1:])
        if any(argument.takes in (Takes.WORDS, Takes.TEXT) for argument in arguments[:-1]):
            raise TypeError(
                f"Only the last argument of {run.__name__} can be text: it takes the rest of the line."
            )
        if after and any(argument.required for argument in arguments):
            raise TypeError(f"The action {run.__name__} runs after a {after}, so it can require no argument.")
        summary = (run.__doc__ or "").strip().partition("\n")[0]
        typed_as = name or run.__name__.replace("_", "-")
        return Action(typed_as, run, help or summary, arguments, button, who, menu, private, after)

    return declare


def _argument(parameter: inspect.Parameter, hint: Any) -> Argument:
    name, label = parameter.name, parameter.name.replace("_", " ").capitalize()
    while get_origin(hint) in (Annotated, Union, UnionType):
        inner = [part for part in get_args(hint) if part is not NoneType]
        if get_origin(hint) is Annotated:
            label = str(inner.pop())
        elif inner[1:]:
            break
        hint = inner[0]
    choices = get_args(hint) if get_origin(hint) is Literal else ()
    if any([choice] != str(choice).casefold().split() for choice in choices):
        raise TypeError(f'The choices of the argument "{name}" must each be one word in lower case.')
    known: dict[Any, Takes] = {Turn: Takes.WORDS, str: Takes.TEXT, Item: Takes.ITEM, list[Item]: Takes.ITEMS}
    if not (choices or hint in (*known, int, float, bool, Duration)):
        raise TypeError(
            f'The argument "{name}" must be a Turn, Item, list[Item], str, int, float, bool, Duration or Literal.'
        )
    option = Option(name, "" if choices or hint in known else hint(), label, choices)
    return Argument(name, known.get(hint, Takes.VALUE), label, parameter.default is parameter.empty, option)
