"""The title that a model puts in bold before an idea."""

import re

_BOLD_TITLE = re.compile(
    r"""\A([^\w*]*)\*\*([^*\n]+?)
    (?: [.:。：]\*\*\s*(?![:：])                    # **Title.** text
      | \*\*(?:\s*(?:[:：。–—]|--|\.\s|\n)|\s+-\s)\s*  # **Title**—text
      | (?<=[!?！？])\*\*\s*                       # **Title!** text
      | \*\*\s+(?=["“]?(?P<initial>\w))            # **Title** Text
    )(?=\S)""",
    re.VERBOSE,
)
_OTHER_EMPHASIS = re.compile(r"\A(\*\*\*|\*|__?)([^\s*_][^*_\n]*)\1(?![\w*])")


def without_emphasis(idea: str) -> str:
    """The line without bold type. A title that only its bold type set apart gets a colon."""
    idea = _OTHER_EMPHASIS.sub(r"**\2**", idea)
    # Before a small letter, bold words only open a sentence.
    if (bold := _BOLD_TITLE.match(idea)) and not (bold["initial"] or "").islower():
        idea = f"{bold[1]}{bold[2]}: {idea[bold.end() :]}"
    return idea.replace("**", "")
