"""The form that a model fills in to generate a persona, and the cleaning of its answers.

The form asks for a role and its concerns, and has no place for a name, an age, a gender or an origin,
which is where models reach for stereotypes. Its answers are phrases, so a small model cannot get the
grammatical person wrong.
"""

import re

from pydantic import BaseModel, Field, field_validator

from panelist.archive.record import gist
from panelist.files.names import slug
from panelist.persona import Persona
from panelist.personas.toml_files import is_emoji

FAIRLY = "Describe them by what they do and know, never by a personal name, identity or stereotype."

_FIRST_SYMBOL = re.compile("[🇦-🇿]{2}|.(?:[\ufe0f\u20e3🏻-🏿]|\u200d.)*")
_LEADING = re.compile(r"^(?:\d+[.)]\s+|[-–•:,\s])+")


class Role(BaseModel):
    """The least that a model must say to cast a persona. A method can subclass it, to ask for more."""

    role: str = Field(description="job or role, 1 to 3 words")
    knows: str = Field(description="what they know well, a few words")
    emoji: str = Field("", description="one emoji")

    @field_validator("role", "knows", "wants", "asks", mode="before", check_fields=False)
    @classmethod
    def _phrase(cls, value: object) -> str:
        """Small models leave blanks, numbering, the form's own hints and stray JSON inside strings."""
        text = ", ".join(map(str, value)) if isinstance(value, list) else str(value or "")
        text = re.split(r'[{}\[\]]|",\s*"', text.lstrip("{[ "))[0]
        text = gist(_LEADING.sub("", re.sub(r'[<>"“”_]', " ", text)), 160)
        if not slug(text) or any(slug(text) == slug(f.description or "") for f in cls.model_fields.values()):
            raise ValueError("fill this in")
        return text

    @field_validator("emoji", mode="before")
    @classmethod
    def _emoji(cls, value: object) -> str:
        first = _FIRST_SYMBOL.match(str(value).strip())
        return first[0] if first and is_emoji(first[0]) else ""

    def persona(self, stance: str = "") -> Persona:
        name = gist(re.split(r"[,:;(，：]| [-–—] ", self.role)[0], 40).rstrip(".…")
        name = name if slug(name) else self.role[:40]
        return Persona(
            id=slug(name),
            name=name[0].upper() + name[1:],
            prompt=stance,
            emoji=self.emoji,
            speciality=self.knows.rstrip("."),
            generated=True,
        )


class Draft(Role):
    wants: str = Field(description="what they want most, a few words")
    asks: str = Field(description="one question they keep asking")

    def persona(self, stance: str = "") -> Persona:
        concerns = f"What you want: {self.wants.rstrip('.')}. You keep asking: {self.asks}"
        return super().persona(f"{stance} {concerns}".strip())
