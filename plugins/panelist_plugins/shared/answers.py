"""Finding the final answer in a worked reply, by its shape and not by any word."""

import re

from panelist import Turn

END_WITH_ANSWER = 'End with a line of the form "Answer: <the answer alone>".'

_LABELLED = re.compile(
    r"^[\W_]*(?:[^\W\d_]+ ?){1,4}[*_]*[:：][*_\s]*(?P<answer>\S.*?)[*_.。\s]*\Z", re.MULTILINE
)
_NUMBER = re.compile(r"-?\d+(?:[,.]\d+)*")


def final_answer(reply: Turn) -> Turn:
    """What follows a closing label such as "Answer:", or else the last line that has words in it."""
    if match := _LABELLED.search(reply.text):
        return reply.excerpt(*match.span("answer"))
    lines = list(re.finditer(r"^.*\w.*$", reply.text, re.MULTILINE))
    return reply.excerpt(*lines[-1].span()) if lines else reply


def comparable(answer: Turn) -> str:
    """The same string for two answers that differ only in dress, as "$1,200.00" and "1200 dollars" do."""
    if numbers := _NUMBER.findall(answer.text):
        return re.sub(r",(?=\d{3}\b)|\.0+$", "", numbers[-1])
    return " ".join(re.findall(r"\w+", answer.text.casefold()))
