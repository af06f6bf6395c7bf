"""Asking for a list of ideas, and reading it. Methods that are compared must ask in the same form."""

import re

from panelist import without_emphasis

LIST = """\
List {count} varied, practical ideas, each of a different kind. {form}
Every idea must answer this: {topic}"""

TITLED = """\
Write only the list, one idea a line, in this form:
1. **Short Name**: what to do, in a sentence or two and at most 30 words."""

# Asked for titles, a small model copies the form out, or writes seven variations on its first title.
PLAIN = "Write only a numbered list. Each idea is one specific sentence of about 12 words."

_MARK = re.compile(r"(\s*)(?:[*_#]+\s*)?(?:\(?\d{1,3}(?:[.):](?!\d)|[、．）])|[-*•–](?=\s))\s*")
_TITLED = re.compile(r"([^:：]{1,60}?)(?::\s+|：\s*|\s[-–—]\s)(.+)")
_TITLE_WORDS = 7
_FINAL = re.compile(r"^[^\w\n]*FINAL\b.*", re.MULTILINE)
_FIRST = re.compile(r"^[*_# ]*1[.)、．](?!\d)", re.MULTILINE)


def list_form(*, small: bool) -> str:
    return PLAIN if small else TITLED


def list_tokens(count: int, *, small: bool) -> int:
    """Room for a list, allowing for languages that cost more and for models that run over."""
    return 20 + count * (28 if small else 110)


def read_list(text: str) -> list[str]:
    """One text an idea, without its number and with any title in bold. Talk round the list is left out."""
    lines = [line for line in text.splitlines() if re.search(r"\w", line)]
    if len(lines) == 1 and re.match(r"1\. .*\s2\. .*\s3\. ", lines[0]):
        lines = re.split(r"\s(?=\d+\. )", lines[0])
    if lines[2:] and all(re.match(rf"(#+ ?)?{n} ", line) for n, line in enumerate(lines, 1)):
        lines = [line.lstrip("# ").replace(" ", ". ", 1) for line in lines]
    marks = [_MARK.match(line) for line in lines]
    numbered = [mark for mark in marks if mark and re.search(r"\d", mark[0])]
    heads = numbered or [mark for mark in marks if mark]
    if not heads:
        return [
            idea for line in lines if not line.rstrip("* ").endswith((":", "：")) and (idea := _tidy(line))
        ]
    outermost = min(len(mark[1]) for mark in heads) + 1
    ideas: list[str] = []
    for line, mark in zip(lines, marks, strict=True):
        words = line[mark.end() if mark else 0 :].strip()
        if mark and mark in heads and len(mark[1]) <= outermost:
            ideas.append(
                f"{words}:" if line.startswith("#") and len(words.split()) <= _TITLE_WORDS else words
            )
        elif ideas and _is_bare_title(ideas[-1]):
            ideas[-1] = f"{ideas[-1].rstrip('*.:： ')}: {words}"
        elif ideas and (mark or line[0].isspace()):
            ideas[-1] += f" {words}"
    return [idea for line in ideas if (idea := _tidy(line))]


def read_final(text: str) -> list[str]:
    """The ideas under the last FINAL or, since a model may translate that word, those of the last list."""
    text = _FINAL.split(text)[-1]
    return read_list(text[max((first.start() for first in _FIRST.finditer(text)), default=0) :])


def _is_bare_title(text: str) -> bool:
    return text.endswith(("**", ":", "：")) and len(text.split()) <= _TITLE_WORDS


def _tidy(line: str) -> str:
    line = line.strip().removeprefix("** ")
    if line.count("**") % 2:  # The bold type began before the idea's number.
        line = f"**{line}"
    text = " ".join(without_emphasis(line).split())
    text = re.sub(r"(?i)^short name\s*:\s*|(?<=: )what to do\s*[:,]\s*", "", text)  # The form, copied out.
    if (titled := _TITLED.fullmatch(text)) and len(titled[1].split()) <= _TITLE_WORDS:
        title = re.sub(r'^["“]([^"“”]*)["”]$', r"\1", titled[1].strip("_* "))
        return f"**{title}**: {titled[2]}" if re.search(r"\w", title) else titled[2]
    return text.rstrip(":：") if re.search(r"[^\W\d]", text) else ""
