"""A search by a provider's own `web_search` tool, in OpenAI's Responses API."""

from typing import Any

from panelist.models.server_json import dig
from panelist.tools import Source

_ASK = "Search the web, and report the main facts that you find, each in a short paragraph with its source."


def body_for(model: str, query: str) -> dict[str, Any]:
    return {
        "model": model,
        "instructions": _ASK,
        "input": query,
        "tools": [{"type": "web_search", "search_context_size": "low"}],
        "max_tool_calls": 1,
        "max_output_tokens": 4000,
        "store": False,
    }


def cited_in(answer: Any) -> list[Source]:
    """For each page, what the provider says of it: the paragraph that ends in its citation."""
    found: dict[str, Source] = {}
    for part in (part for item in dig(answer, "output") or () for part in item.get("content") or ()):
        for note in (note for note in part.get("annotations") or () if note.get("type") == "url_citation"):
            said = part["text"][: note["start_index"]].rstrip(" (\n").rpartition("\n")[2]
            before = found[note["url"]].text if note["url"] in found else ""
            found[note["url"]] = Source(f"{before}\n{said}".strip(), note.get("title") or "", note["url"])
    return list(found.values())
