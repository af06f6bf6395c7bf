"""Making sense of what a model wrote. Nothing here depends on the language that it wrote in."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any, Generic, TypeVar

from panelist.turns import cleaned, plain

T = TypeVar("T")

_SENTENCE_END = re.compile(r"(?<![0-9])[.!?…][\"'”’)*]*(?=\s|$)|[。！？]|\n")
_OPENING = 30
_ECHOED_TAG = re.compile(
    r"^[ \t]*<(?:entry|background)(?: id=[^>\n]*)?>\s*|(?<!\s)\s*</(?:entry|background)>[ \t]*$", re.MULTILINE
)
"""Small models wrap their replies as the prompt wrapped its quotations."""


@lru_cache(maxsize=256)
def _speaker_label(names: tuple[str, ...]) -> re.Pattern[str]:
    spelt = "|".join(map(re.escape, names)) or "(?!)"
    return re.compile(
        rf"^[^\w\n>\"“'-]{{0,8}}(?:{spelt})[*_\]]*(?: \([^)\n]*\))?[*_]*[:：][*_]*\s*",
        re.MULTILINE | re.IGNORECASE,
    )


def own_words(
    text: str, speaker: str, others: Iterable[str], was_said: Callable[[str], bool] = lambda _: False
) -> str:
    """Drop the speaker's name from the front, and all that follows a line put in another's mouth.

    A quotation survives, whether it is inline, in quotation marks or after `>`. So does a whole text whose lines
    are credited to others, if they really said them.
    """
    text = plain(text)
    text = text if "```" in text else _ECHOED_TAG.sub("", text)
    mine, theirs = _speaker_label((speaker,)), _speaker_label(tuple(others))
    credited = [text[label.end() :].partition("\n")[0][:_OPENING] for label in theirs.finditer(text)]
    if credited and all(words and was_said(words) for words in credited):
        return text.strip()
    if theirs.match(text) and (own := mine.search(text)):
        text = text[own.start() :]
    # A small model may run on into its prompt.
    text = mine.sub("", text).partition(f"\nYou are {speaker}.")[0]
    # At the very start, "Bo: ..." is how one addresses Bo.
    intrusion = theirs.search(text, 1)
    return (text[: intrusion.start()] if intrusion else text).strip()


def finish_sentence(text: str) -> str:
    """Tidy a reply that ran into its token limit."""
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    return text[: ends[-1]].rstrip() if ends and ends[-1] > len(text) // 3 else f"{text}…"


def loose_json(text: str) -> Any:
    """JSON from a reply that may wrap it in prose or a fence, or leave it unclosed. None if there is none."""
    import json_repair

    return json_repair.loads(text) or None if re.search(r"[{\[]", text) else None


def read_picks(text: str, count: int, wanted: int) -> list[int]:
    """The numbers on a ballot, from 1 to `count`. Raises ValueError rather than guess."""
    data = loose_json(text)
    listed = data.get("picks") if isinstance(data, dict) else None
    source = text if listed is None else json.dumps(listed)
    picks = list(dict.fromkeys(int(digits) for digits in re.findall(r"\d{1,9}", source)))
    # In prose, a number too many or too few may be a rejection or an aside.
    unclear = listed is None and len(picks) != wanted
    if not picks or unclear or not all(1 <= pick <= count for pick in picks):
        raise ValueError(f"give exactly {wanted} of the numbers 1 to {count}")
    return picks[:wanted]


class Shape(Generic[T]):
    """A dataclass or pydantic model that a reply must fill."""

    def __init__(self, kind: type[T]) -> None:
        from pydantic import TypeAdapter

        self._adapter = TypeAdapter(kind)
        schema = self._adapter.json_schema()
        self.schema: dict[str, Any] = _strict(schema, schema.get("$defs", {}))
        self.sketch = _sketch(self.schema)

    def tidy(self, text: str) -> str:
        """The reply as valid JSON of this shape. Raises ValueError saying what is wrong."""
        from pydantic import ValidationError

        data = loose_json(text)
        if isinstance(data, list) and self.schema.get("type") == "object":
            data = next((item for item in data if isinstance(item, dict)), None)
        try:
            return self._adapter.dump_json(self._adapter.validate_python(cleaned(data, plain))).decode()
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc'])) or 'the reply'}: {e['msg']}" for e in error.errors())
            raise ValueError("; ".join(islice(faults, 3))) from None

    def read(self, text: str) -> T:
        return self._adapter.validate_json(text)


def closed_object(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The schema of an object with all of these fields and no others."""
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _strict(schema: Mapping[str, Any], definitions: Mapping[str, Any]) -> dict[str, Any]:
    """The schema inlined, with every field required and no others, as strict servers want it."""
    if "$ref" in schema:
        return _strict(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    out = {key: value for key, value in schema.items() if key not in ("$defs", "title", "default")}
    if "properties" in out:
        out |= closed_object({name: _strict(field, definitions) for name, field in out["properties"].items()})
    if "items" in out:
        out["items"] = _strict(out["items"], definitions)
    if "anyOf" in out:
        out["anyOf"] = [_strict(option, definitions) for option in out["anyOf"]]
    return out


def _sketch(schema: Mapping[str, Any]) -> str:
    """The shape in few tokens, for the servers that ignore a schema."""
    if "properties" in schema:
        fields = ", ".join(f'"{name}": {_sketch(field)}' for name, field in schema["properties"].items())
        return "{" + fields + "}"
    if "items" in schema:
        return f"[{_sketch({'description': schema.get('description')} | schema['items'])}, ...]"
    if "enum" in schema:
        return " or ".join(json.dumps(value, ensure_ascii=False) for value in schema["enum"])
    if "anyOf" in schema:
        return " or ".join(map(_sketch, schema["anyOf"]))
    return f"<{schema.get('description') or schema.get('type', 'value')}>"
