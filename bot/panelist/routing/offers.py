"""Readings of a message that wait for its sender's press. They hold its words, so they are kept only in memory."""

import re
import secrets
from collections import OrderedDict
from collections.abc import Iterable, Sequence

from panelist.archive.record import credit, gist
from panelist.errors import UsageError
from panelist.events import Invoked, Said
from panelist.methods import Methods
from panelist.routing.meanings import Meaning
from panelist.views import Button, Notice

COMMAND = "as-meant"
_MOST = 2_000
_QUESTIONS = {"command": "Press “{label}” to confirm. It cannot be undone.", "start": "Shall I start it?"}
_SAID_AS = {"wrapup": "wrap up", "skip": "move on"}


class Offers:
    def __init__(self) -> None:
        self._open: OrderedDict[str, tuple[Said, Sequence[Meaning]]] = OrderedDict()
        self._met: OrderedDict[tuple[str, str, str], None] = OrderedDict()

    def meet(self, said: Said) -> None:
        """Note a message that has cost a call. Outside a session, nothing else would know a repeat of it."""
        self._met[said.place.platform, said.place.channel, said.id] = None
        if len(self._met) > _MOST:
            self._met.popitem(last=False)

    def forget(self, said: Said) -> None:
        self._met.pop((said.place.platform, said.place.channel, said.id), None)

    def has_met(self, said: Said) -> bool:
        return (said.place.platform, said.place.channel, said.id) in self._met

    def make(self, said: Said, meanings: Sequence[Meaning]) -> Notice:
        self._open[key := secrets.token_hex(6)] = (said, meanings)
        if len(self._open) > _MOST:
            self._open.popitem(last=False)
        buttons = tuple(Button(_label(one), COMMAND, f"{key}:{n}") for n, one in enumerate(meanings))
        only = meanings[0].kind if len(meanings) == 1 else ""
        text = _QUESTIONS.get(only, "What shall I do with that?").format(label=credit([buttons[0].label]))
        # A label is too short to show all that a press would do.
        several = next((one.commands for one in meanings if one.commands[1:]), [])
        lines = (f"- `!{gist(f'{name} {argument}', 200)}`" for name, argument in several)
        return Notice("\n".join([text, *lines]), buttons, public=True)

    def take(self, event: Invoked) -> tuple[Said, Meaning]:
        key, _, place = event.argument.partition(":")
        said, meanings = self._open.get(key, (None, ()))
        if not (said and place.isdecimal() and int(place) < len(meanings)):
            raise UsageError("That has been answered, or is too old. Say it again, or see `!help`.")
        if (event.place.platform, event.person.id) != (said.place.platform, said.person.id):
            raise UsageError("That is for the person who wrote the message to press.")
        del self._open[key]
        return said, meanings[int(place)]


def starts(methods: Methods, said: Said) -> list[Meaning]:
    """The default method and those of the message menus, which suit anything that people point at."""
    listed = [method for method in methods.values() if method.listed]
    likely = [
        one for one in listed if one.role == "default" or (one.menu and (said.uploads or not one.reads_files))
    ]
    return distinct(Meaning("start", method.name) for method in (*likely, *listed[:3]))[:4]


def distinct(meanings: Iterable[Meaning]) -> list[Meaning]:
    found: dict[tuple[str, str], Meaning] = {}
    for meaning in meanings:
        found.setdefault((meaning.kind, meaning.name), meaning)
    return list(found.values())


def leading_number(text: str) -> tuple[str, str]:
    found = re.match(r"\s*(#?\d+)?[\s:,]*", text)
    return (found[1] or "", text[found.end() :]) if found else ("", text)


def _label(meaning: Meaning) -> str:
    if meaning.commands[1:]:
        return "Do these"
    if meaning.kind in ("start", "command"):
        colon = ":" * bool(meaning.kind == "start" and meaning.text)
        return gist(f"{_SAID_AS.get(meaning.name, meaning.name).capitalize()}{colon} {meaning.text}", 60)
    return "Just answer it" if meaning.kind == "ask" else "Tell the panel"
