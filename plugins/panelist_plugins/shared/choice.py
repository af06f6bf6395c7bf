"""Having a persona choose one of a few options. It replies with a number, which reads the same in any language."""

import re
from collections.abc import Mapping, Sequence

from panelist import Persona, Session, Turn

CHOOSE = """{question}
{options}
Reply only with JSON: {{"choice": <number>}}"""


async def choose(
    session: Session,
    key: str,
    persona: Persona,
    question: str,
    options: Mapping[str, str],
    *,
    seeing: Sequence[Turn] = (),
    quoting: Sequence[Turn] = (),
    blind: bool = False,
    closing: bool = False,
) -> str | None:
    """The name of the chosen option, or None for a pass. `options` maps names to what the persona reads."""
    names = list(options)
    listed = "\n".join(f"{number}. {text}" for number, text in enumerate(options.values(), 1))
    choice = await session.ask(
        key,
        persona,
        CHOOSE.format(question=question, options=listed),
        seeing=seeing,
        quoting=quoting,
        blind=blind,
        closing=closing,
        audience="backstage",
        kind="choice",
        max_tokens=24,
        temperature=0,
        check=lambda text: names[_number_in(text, len(names)) - 1],
        schema={
            "type": "object",
            "properties": {"choice": {"type": "integer", "enum": list(range(1, len(names) + 1))}},
            "required": ["choice"],
            "additionalProperties": False,
        },
    )
    return choice.text if choice.text in options else None


def _number_in(text: str, count: int) -> int:
    # In prose, a second number may be a rejection, so it is never guessed between.
    digits = re.findall(r'"choice"\W+(\d{1,9})', text) or re.findall(r"\d{1,9}", text)
    numbers = set(map(int, digits))
    if len(numbers) != 1 or not 1 <= min(numbers) <= count:
        raise ValueError(f"give exactly one of the numbers 1 to {count}")
    return min(numbers)
