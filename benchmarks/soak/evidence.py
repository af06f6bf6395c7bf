"""What the soak knows apart from the archive: what people did, and what the model was asked."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sides import DiscordSide, SlackSide

from panelist.archive import lookup
from panelist.archive.record import Record
from panelist.archive.saved_prompts import prompt_reader
from panelist.testing.model import calling, improvise_for
from panelist.testing.model_server import Body
from panelist_storage import listings, tables
from panelist_storage.database import opened

CAP = 32_000
"""In tokens, for a session and for a person's day."""
TOPIC = "How should we run fair number {}?"
FLOOD = "Floodwater"


class Contribution(NamedTuple):
    session: str
    words: str
    when: float


def number_in(text: str) -> int | None:
    return int(found[1]) if (found := re.search(r"fair number (\d+)", text)) else None


@dataclass
class Evidence:
    home: Path
    sides: dict[str, DiscordSide | SlackSide]
    sessions: int
    contributions: list[Contribution] = field(default_factory=list)
    done: Counter[str] = field(default_factory=Counter)
    """How often each act and each hazard has happened."""
    seen: Counter[str] = field(default_factory=Counter)
    """Faults that only an act could see, at the time."""
    hazards: list[tuple[float, float]] = field(default_factory=list)
    """When each began and ended."""
    prompts: list[str] = field(default_factory=list)
    spent: Counter[str] = field(default_factory=Counter)
    """Tokens by payer, as the model counts them."""
    saved_by: dict[str, int] = field(default_factory=dict)
    """For each saved prompt, how many the model had had when it was found saved."""

    @property
    def archive(self) -> Path:
        return self.home / "panelist.db"

    def load(self) -> list[tables.Saved]:
        with opened(self.archive) as db, listings.snapshot(db):
            return [lookup.whole(db, row.id) for row in listings.newest(db, -1)]

    def reply(self, body: Body) -> str:
        """The model. Each session has a host of its own, and each platform one member who floods."""
        prompt, reply = body["messages"][-1]["content"], improvise_for(body)
        if "tools" in body and "You have looked up" not in prompt and len(prompt) % 2:
            reply = calling("almanac", query="fairs")
            self.done["look-ups"] += 1
        number = number_in(prompt) or 0
        flooding = re.search(rf"(?:asks you|^Topic): \w+, {FLOOD}", prompt)
        payer = f"the flooder on {list(self.sides)[number % 2]}" if flooding else f"the host of {number}"
        self.spent[payer] += (sum(len(message["content"]) for message in body["messages"]) + len(reply)) // 4
        self.prompts.append(prompt)
        return reply

    def note_saved_calls(self) -> None:
        for saved in self.load():
            spell = prompt_reader(Record(saved), saved.pieces)
            for call in saved.calls:
                self.saved_by.setdefault(spell(call.user), len(self.prompts))
