"""A frame as a model would give it."""

import json

from panelist_plugins.brainstorm.prompts import DIRECTIONS

CAST = {"Usher": "🌱", "Sitter": "🎨", "Tutor": "📚", "Janitor": "🔧"}


def framed(**changes):
    seats = [
        {"role": role, "emoji": emoji, "knows": f"{role} lore", "direction": direction}
        for (role, emoji), direction in zip(CAST.items(), DIRECTIONS, strict=True)
    ]
    frame = {"form": "an event", "good": "Teens come back", "obvious": ["Free pizza", "Gaming night"]}
    return json.dumps(frame | {"question": "", "assumed": "", "seats": seats} | changes)
