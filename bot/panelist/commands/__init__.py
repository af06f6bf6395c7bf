"""Chat commands, written once for every platform.

A slash command, a button, a submitted form and a command typed in a thread all arrive as one `Invoked`.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from panelist.events import Invoked
from panelist.views import Reply

if TYPE_CHECKING:
    from panelist.app import Panelist


@dataclass(frozen=True)
class Command:
    """The router has checked access before `run`, and shows any `PanelistError` that it raises."""

    name: str
    run: Callable[["Panelist", Invoked], Awaitable[Reply]]
    help: str = ""
    argument: str = ""
    """What may follow the name, for help: "the words to find"."""
    slash: bool = False
    """Offered as `/panel NAME`. Any command with help can also be typed in a thread, as `!NAME`."""
    opens_form: bool = False
