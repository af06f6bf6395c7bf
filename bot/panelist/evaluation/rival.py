"""The rival on ideas: one well-written prompt, sent as it stands, with no panel rules and no persona."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from panelist.archive.record import Usage
from panelist.config import ModelChoice
from panelist.evaluation.contenders import Contender
from panelist.evaluation.notebook import Notebook, key_for
from panelist.evaluation.scores import Work, total
from panelist.evaluation.tasks import Task
from panelist.models import Models, Refusal, Request
from panelist.options import parse_options
from panelist.titles import without_emphasis
from panelist.turns import plain

PROMPT = """\
First jot down {jotted} ideas of a few words each. Then go over them, and make them bolder and more \
different from each other.
Then write FINAL, and under it the {count} that you would really recommend and that most people would not \
think of, no two of a kind, one a line, in the form
1. **Short Name**: at most 30 words."""
MORE = "Give me {count} more, different from all of those so far."
EARLIER = "<user>\n{asked}\n</user>\n\n<assistant>\n{reply}\n</assistant>"

_TOKENS_A_JOTTING = 100
"""Room to write it, rewrite it and finish it. The limit is generous, so that it never decides a result."""
_FINAL = re.compile(r"^\W*(?:FINAL\b.*|(?i:final(?: \d+)?(?: list| ideas)?)\W*)$", re.MULTILINE)
_NUMBERED = re.compile(r"(\*\*)?(\d+)[.)](?:\*\*)?\s+")
_UNNUMBERED = re.compile(r"[-*•]\s+|(?=\*\*.+\*\*.)")
_BULLET = re.compile(r"\A[-*•–]\s+")
_BARE_TITLE = re.compile(r"\*\*(?:[^\s*]+ ){0,6}[^\s*]+\*\*:?")


@dataclass(frozen=True)
class Rival:
    models: Models
    notebook: Notebook
    count: int
    more: int

    async def work(self, contender: Contender, task: Task, seed: int) -> Work:
        instruction = PROMPT.format(jotted=self._jotted, count=self.count)
        gap = "\n\n" if task.brief or task.constraints else "\n"
        asked = f"{task.in_full}{gap}{instruction}"
        earlier: list[str] = []
        lists: list[list[str]] = []
        spent: list[Usage] = []
        failure = ""
        while len(lists) <= self.more and not failure:
            try:
                # A request holds one user message, so the conversation so far is quoted in it.
                reply = await self._reply(contender, "\n\n".join([*earlier, asked]), seed)
            except Refusal as refusal:
                failure = str(refusal)
                break
            spent.append(Usage(**reply["usage"]))
            lists.append(read_final(reply["text"], self.count))
            failure = "" if lists[-1] else "Its reply has no list under FINAL."
            earlier.append(EARLIER.format(asked=asked, reply=reply["text"]))
            asked = f"{MORE.format(count=self.count)}\n{instruction}"
        first = tuple(lists[0]) if lists else ()
        return Work(
            method=contender.label,
            task=task,
            items=first,
            usage=total(spent[:1]),
            model=(await self.models.profile(ModelChoice(model=contender.model))).model,
            failure="" if first else failure,
            later=tuple(idea for ideas in lists[1:] for idea in ideas),
            whole_usage=total(spent),
            no_more=failure if first else "",
        )

    @property
    def _jotted(self) -> int:
        return max(30, self.count * 5 // 2)

    async def _reply(self, contender: Contender, prompt: str, seed: int) -> Any:
        choice = ModelChoice(model=contender.model)
        profile = await self.models.profile(choice)
        options = parse_options(contender.method.all_options, contender.options, small=False)
        temperature, top_p = options["temperature"], options["top_p"]
        key = key_for("rival", profile.model, prompt, seed, temperature, top_p)
        if key not in self.notebook:
            room = min(self._jotted * _TOKENS_A_JOTTING, profile.context // 2)
            done = await self.models.complete(
                Request("", prompt, room, choice, temperature, top_p, seed, lane=key)
            )
            tokens = done.input_tokens, done.output_tokens, done.cached_tokens
            usage = Usage(1, *tokens, done.seconds, done.cost or 0.0, int(done.cost is None))
            text = done.text.rpartition("\n")[0] if done.cut_short else done.text
            self.notebook[key] = {"text": plain(text), "usage": asdict(usage)}
        return self.notebook[key]


def read_final(reply: str, count: int) -> list[str]:
    """The ideas under the last FINAL. Without that word, a closing list will do, unless it is the jottings."""
    for part in reversed(_FINAL.split(reply)[1:]):
        if lists := _lists(part.splitlines()):
            return lists[0][:count]
    last = [] if _FINAL.search(reply) else _lists(reply.splitlines())[-1:]
    return last[0] if last and len(last[0]) <= count else []


def _lists(lines: Sequence[str]) -> list[list[str]]:
    """A list starts at each item numbered 1. A line that is indented, or under a bare title, carries on its item."""
    numbered = any(_NUMBERED.match(line.strip()) for line in lines)
    lists: list[list[str]] = []
    for line in filter(str.strip, lines):
        text = line.strip()
        if marker := (_NUMBERED if numbered else _UNNUMBERED).match(text):
            item = text[marker.end() :]
            if not lists or (numbered and marker[2] == "1"):
                lists.append([])
            lists[-1].append(f"**{item}" if item.count("**") % 2 else item)
        elif lists and _BARE_TITLE.fullmatch(lists[-1][-1]):
            lists[-1][-1] += f"\n{_BULLET.sub('', text)}"
        elif lists and line[0].isspace():
            lists[-1][-1] += f" {_BULLET.sub('', text)}"
    return [[without_emphasis(item) for item in items] for items in lists]
