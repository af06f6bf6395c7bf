"""Comparing the threads, the model's log, the bot's log and the archive with what people did."""

import re
from collections import Counter
from collections.abc import Iterator

from evidence import CAP, FLOOD, Evidence, number_in

from panelist.archive.record import Record
from panelist_storage.tables import Saved

REFUSED = "could not save that"
REPLIES = (
    REFUSED,
    "cannot save its work",
    "already moved on",
    "This session is over",
    "requests in a minute",
    "near its cap",
    "The session is paused",
    "has been removed",
    'no entry "#5"',
)
"""Words of the bot's answers to a person, which are no session's posts."""
_IN_TRANSIT_SECONDS = 10

Counts = Iterator[tuple[str, int]]


def faults(evidence: Evidence) -> Counter[str]:
    everything, found = evidence.load(), Counter(evidence.seen)
    for check in (_sessions, _contributions, _threads, _calls, _log):
        for name, count in check(evidence, everything):
            found[name] += count
    return found


def _sessions(evidence: Evidence, everything: list[Saved]) -> Counts:
    asked = [Record(saved) for saved in everything if not saved.session.parent]
    yield "sessions missing", evidence.sessions - len({record.topic for record in asked})
    yield (
        "sessions unfinished",
        sum(record.row.status != "finished" or bool(record.row.actions) for record in asked),
    )
    cards = [card for side in evidence.sides.values() for card in side.cards()]
    yield "cards wrong", abs(len(cards) - len(asked)) + sum("Finished" not in card for card in cards)


def _contributions(evidence: Evidence, everything: list[Saved]) -> Counts:
    """While the archive fails, a message may be refused, so long as its sender is told."""
    records = {saved.session.id: Record(saved) for saved in everything}
    threads = {
        key: "\n".join(text for _, text in evidence.sides[record.row.platform].posts(record.row))
        for key, record in records.items()
        if not record.row.parent
    }
    told = {key: evidence.sides[records[key].row.platform].answers(records[key].row) for key in threads}
    refusals = Counter({key: sum(REFUSED in text for text in texts) for key, texts in told.items()})
    for session, words, when in evidence.contributions:
        copies = sum(versions[-1] == words for versions in records[session].wordings.values())
        at_risk = any(start - _IN_TRANSIT_SECONDS < when < stop for start, stop in evidence.hazards)
        refused = not copies and at_risk and refusals[session] > 0
        refusals[session] -= refused
        evidence.done["contributions refused, and told so"] += refused
        if not (copies or refused):
            print(f"Lost, on {records[session].row.platform}{' near a hazard' * at_risk}: {words}")
        yield "contributions lost", not (copies or refused)
        yield "contributions doubled", copies > 1
    own = {key: number_in(record.topic) for key, record in records.items()}
    places = [
        *((own[key], text) for key, text in threads.items()),
        *((number_in(p), p) for p in evidence.prompts),
    ]
    for number, text in places:
        strangers = {own[key] for key in re.findall(r"Contribution (\w{8}) ", text)} - {number}
        yield "words leaked to another thread", bool(strangers)


def _threads(evidence: Evidence, everything: list[Saved]) -> Counts:
    for first in (saved for saved in everything if not saved.session.parent):
        row = first.session
        family = [
            one
            for one in everything
            if (one.session.channel, one.session.thread) == (row.channel, row.thread)
        ]
        shown = dict(evidence.sides[row.platform].posts(row))
        parts = {part for saved in family for post in saved.posts for part in _parts(post.receipt)}
        yield "posts lost", len(parts - shown.keys())
        for extra in (text for key, text in shown.items() if key not in parts):
            if stray := not any(words in extra for words in REPLIES):
                print(f"Not from the archive, in {row.id} on {row.platform}: {extra[:200]!r}")
            yield "posts doubled", stray
        # A live post moves down when it grows.
        fixed = [
            part for post in first.posts if not post.live for part in _parts(post.receipt) if part in shown
        ]
        yield "threads out of order", fixed != [key for key in shown if key in fixed]
        letters = re.sub(r"\W", "", "".join(shown.values()))
        for turn in Record(first).transcript():
            if turn.speaker_kind in ("persona", "anonymous") and not turn.label.startswith("#"):
                yield "turns missing from a thread", re.sub(r"\W", "", turn.text)[-30:] not in letters


def _parts(receipt: str | None) -> list[str]:
    return ["unsent"] if receipt is None else [part for part in receipt.split(",") if part]


def _calls(evidence: Evidence, everything: list[Saved]) -> Counts:
    # A request that was slow to be taken up is made again, and the two sessions have the same prompts.
    begun = Counter(number_in(Record(saved).topic) for saved in everything if not saved.session.parent)
    prompts = ((n, prompt) for n, prompt in enumerate(evidence.prompts) if begun[number_in(prompt)] < 2)
    # The same question may well be asked twice, of a session that has not changed.
    steps = ((n, prompt) for n, prompt in prompts if "A person asks you" not in prompt)
    yield "saved calls repeated", sum(n >= evidence.saved_by.get(prompt, n + 1) for n, prompt in steps)
    yield "caps passed", sum(tokens > CAP for tokens in evidence.spent.values())


def _log(evidence: Evidence, _: list[Saved]) -> Counts:
    log = (evidence.home / "serve.log").read_text()
    yield (
        "names or words leaked to the log",
        len(re.findall(rf"Contribution|{FLOOD}|member(?:\d|-guest)", log)),
    )
    filed = re.findall(r"Filed for (\w+)", log)
    evidence.done["writes by a tool"] += len(filed)
    yield "writes doubled", len(filed) - len({*filed})
    yield "tracebacks", log.count("Traceback")
