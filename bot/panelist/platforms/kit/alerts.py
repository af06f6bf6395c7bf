"""Tell an answer to an alert from a request. In a DM, "debate is too late for me" would start a debate."""

from collections.abc import Collection

from panelist.events import Said
from panelist.routing.messages import spoken_command
from panelist.turns import is_aside
from panelist.views import Notice

FRESH_SECONDS = 24 * 3600
"""For so long, a message that follows an alert may be an answer to it."""
NOT_PASSED_ON = Notice(
    "The panel does not see replies to an alert. To take part, follow its link to the thread. "
    "To start a session here, put `!` before the method's name."
)


def is_plain_talk(said: Said) -> bool:
    """Whether it is in a DM, with no `!`, `/` or mention to show that it is meant as a request."""
    marked = said.mentioned or said.text.startswith(("!", "/")) or is_aside(said.text)
    return said.place.direct and not marked


def names_a_method(said: Said, methods: Collection[str]) -> bool:
    spoken = spoken_command(said.text, methods, to_bot=True)
    return bool(spoken and spoken[0] in methods)
