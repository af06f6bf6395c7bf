"""A frame, and a sorting of people's ideas, as a model would give them."""

import json
import re

from panelist_plugins.brainstorm.prompts import DIRECTIONS

SORTING = "People sent these entries"
CAST = {"Usher": "🌱", "Sitter": "🎨", "Tutor": "📚", "Janitor": "🔧"}


def framed(**changes):
    seats = [
        {"role": role, "emoji": emoji, "knows": f"{role} lore", "direction": direction}
        for (role, emoji), direction in zip(CAST.items(), DIRECTIONS, strict=True)
    ]
    frame = {"form": "an event", "good": "Teens come back", "obvious": ["Free pizza", "Gaming night"]}
    return json.dumps(frame | {"question": "", "assumed": "", "seats": seats} | changes)


def sorter(held=None, ruled_out=None, themes=None, same=()):
    """Each argument picks out entries by words in them."""

    def reply(request):
        entries = re.findall(r'<entry id="(\d+)">\n(.*)', request.user)

        def ids(*phrases):
            return [int(n) for words in phrases for n, text in entries if words in text]

        def each(notes, name):
            return [{"id": n, name: note} for words, note in (notes or {}).items() for n in ids(words)]

        return json.dumps(
            {
                "held": each(held, "why"),
                "ruled_out": each(ruled_out, "constraint"),
                "themes": [{"name": name, "ids": ids(words)} for words, name in (themes or {}).items()],
                "same": [ids(*phrases) for phrases in same],
            }
        )

    return reply
