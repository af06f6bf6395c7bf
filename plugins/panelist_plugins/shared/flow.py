"""The choice between a method's own flow and that of the paper behind it."""

from panelist import Option, Session

FLOW = Option(
    "flow",
    "practical",
    "Follow the flow made for real work, or the published one",
    choices=("practical", "paper"),
    small="paper",
    before="paper",
)


def is_practical(session: Session) -> bool:
    return bool(session.options.flow == "practical")
