"""Messages that the bot has yet to act on, so that it acts on them as they read by then."""

from dataclasses import dataclass
from weakref import WeakValueDictionary

from panelist.events import Deleted, Edited, Said


class Changed(Exception):
    """The message is no longer the one that was read."""


@dataclass(eq=False)
class Latest:
    text: str | None
    """None once it is deleted."""
    unread: bool = False


class Pending:
    def __init__(self) -> None:
        self._latest: WeakValueDictionary[tuple[str, str, str], Latest] = WeakValueDictionary()

    def follow(self, said: Said) -> Latest:
        """It is followed for as long as the caller keeps this."""
        return self._latest.setdefault(_key(said), Latest(said.text))

    def note(self, change: Edited | Deleted) -> None:
        text = change.text if isinstance(change, Edited) else None
        if (latest := self._latest.get(_key(change))) and latest.text != text:
            latest.text, latest.unread = text, True

    def check(self, said: Said) -> None:
        """Raise `Changed`, once for each change."""
        if (latest := self._latest.get(_key(said))) and latest.unread:
            latest.unread = False
            raise Changed


def _key(event: Said | Edited | Deleted) -> tuple[str, str, str]:
    return event.place.platform, event.place.channel, event.id
