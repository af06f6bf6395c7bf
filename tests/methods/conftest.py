import json
import re
from itertools import count

import pytest


@pytest.fixture
def marking(model):
    """Make matching calls reply with a fresh marker that says who wrote it, as in DRAFT_xHumanist_3.

    The x keeps a blind call from hiding the name.
    """
    serial = count(1)

    def mark(phrase, prefix):
        def reply(request):
            name = re.findall(r"You are (\w+)", request.user)[0]
            n = next(serial)
            return f"{prefix}_x{name}_{n} " + " ".join(f"{prefix[0].lower()}{n}w{k}" for k in range(30))

        model.when(phrase, reply=reply)

    return mark


@pytest.fixture
def choosing(model):
    """Make matching calls choose the first option that holds the wanted words, wherever it was shuffled to."""

    def choose(phrase, *wanted):
        turns = count()

        def reply(request):
            words = wanted[min(next(turns), len(wanted) - 1)]
            options = re.findall(r"^(\d+)\. (.*)", request.user.partition(phrase)[2], re.MULTILINE)
            return json.dumps({"choice": next(int(n) for n, text in options if words in text)})

        model.when(phrase, reply=reply)

    return choose


@pytest.fixture
def paper(room, monkeypatch):
    """Sessions follow the published flow."""
    start = room.start
    monkeypatch.setattr(room, "start", lambda *given, **options: start(*given, **{"flow": "paper"} | options))
