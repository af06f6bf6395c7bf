"""A frame as a model would give it."""

import json

CAST = {"Usher": "🌱", "Sitter": "🎨", "Tutor": "📚", "Janitor": "🔧"}


def framed(**changes):
    seats = [
        {"role": role, "emoji": emoji, "knows": f"{role} lore", "direction": f"Look where the {role} looks"}
        for role, emoji in CAST.items()
    ]
    frame = {"form": "an event", "good": "Teens come back", "obvious": ["Free pizza", "Gaming night"]}
    return json.dumps(frame | {"question": "", "assumed": "", "seats": seats} | changes)
