"""Finding the final answer in a worked reply, by its shape and not by any word."""

import re

from panelist import Turn

END_WITH_ANSWER = 'End with a line of the form "Answer: <the answer alone>".'

_LABELLED = re.compile(
    r"(?:^|(?<=[.!?。]))[ *_#]*(?:[^\W\d_]+ ){0,3}[^\W\d_]+[*_ ]*[:：][*_\s]*(?P<answer>\S.*?)[*_.。 ]*$",
    re.MULTILINE,
)
_NUMBER = re.compile(r"-?\d+(?:[,.]\d+)*")


def final_answer(reply: Turn) -> Turn:
    """What follows the last label such as "Answer:", unless more working does. Or else the last line."""
    labelled = list(_LABELLED.finditer(reply.text))
    if labelled and not _NUMBER.search(reply.text, labelled[-1].end()):
        return reply.excerpt(*labelled[-1].span("answer"))
    lines = list(re.finditer(r"^.*\w.*$", reply.text, re.MULTILINE))
    return reply.excerpt(*lines[-1].span()) if lines else reply


def contradicts(answer: Turn, key: Turn) -> bool:
    """Whether a key that is a bare number is missing from the answer. Words can be put in too many ways."""
    return bool(_NUMBER.fullmatch(key.text)) and comparable(key) not in _numbers(answer.text)


def same(one: Turn, other: Turn) -> bool | None:
    """Whether two answers agree. None if they are put in different words, which code cannot judge."""
    ours, theirs = _numbers(one.text), _numbers(other.text)
    if len(ours) == len(theirs) == 1:
        return ours == theirs
    return (ours == theirs and comparable(one) == comparable(other) and len(ours) != 1) or None


def comparable(answer: Turn) -> str:
    """The same string for two answers that differ only in dress, as "$1,200.00" and "1200 dollars" do."""
    if numbers := _numbers(answer.text):
        return numbers[-1]
    return " ".join(re.findall(r"\w+", answer.text.casefold()))


def _numbers(text: str) -> list[str]:
    """Each without its thousands' commas or a fraction of zeros."""
    return [re.sub(r",(?=\d{3}\b)|\.0+$", "", number) for number in _NUMBER.findall(text)]
