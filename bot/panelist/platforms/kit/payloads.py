"""What a button or a form means, as text that the chat service hands back.

It is all in the posted message, so a button outlives the process. For the same reason the format never changes.
"""

from dataclasses import dataclass
from enum import StrEnum

from panelist.errors import UsageError
from panelist.views import Button


class Verb(StrEnum):
    PRESS = "p"
    OPEN = "o"
    """A press that a form may answer."""
    REOPEN = "r"
    """Show the form that is being held for this person."""
    REVEAL = "v"
    """Show the notice that is being held for this person."""
    SUBMIT = "s"


@dataclass(frozen=True)
class Payload:
    """As a string, it is three characters longer than its command, argument and context."""

    verb: Verb
    command: str
    argument: str = ""
    context: str = ""
    """The platform's own, with no "|": a button's position, a form's page, or a thread's id."""

    @classmethod
    def of(cls, button: Button, context: str = "") -> "Payload":
        return cls(Verb.OPEN if button.opens_form else Verb.PRESS, button.command, button.argument, context)

    @classmethod
    def parse(cls, text: str) -> "Payload":
        try:
            head, command, argument = text.split("|", 2)
            return cls(Verb(head[:1]), command, argument, head[1:])
        except ValueError:
            raise UsageError("This version of Panelist does not know that button.") from None

    def __str__(self) -> str:
        return f"{self.verb}{self.context}|{self.command}|{self.argument}"
