"""A server's own persona with all that was uploaded for it. It refers to no file and no address."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from panelist import limits
from panelist.errors import UsageError
from panelist.persona import Passage, Persona
from panelist.personas.knowledge import relevant

NAME_CHARACTERS = 80
AVATAR_PIXELS = 256
LORE = "Lore"
"""The name of knowledge that came from no file."""


@dataclass(frozen=True)
class KnowledgeFile:
    name: str
    passages: tuple[Passage, ...]

    @property
    def characters(self) -> int:
        return sum(len(one.text) + sum(map(len, one.keys)) for one in self.passages)

    def to_data(self) -> dict[str, Any]:
        return {"name": self.name, "passages": [[one.text, one.keys, one.constant] for one in self.passages]}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "KnowledgeFile":
        passages = (Passage(text, tuple(keys), constant) for text, keys, constant in data["passages"])
        return cls(data["name"], tuple(passages))


@dataclass(frozen=True)
class Bundle:
    words: Persona
    """With no knowledge and no picture."""
    files: tuple[KnowledgeFile, ...] = ()
    avatar: str = ""
    """A small PNG, in base64."""

    @classmethod
    def of(cls, persona: Persona, sources: Sequence[str] = (), avatar: str = "") -> "Bundle":
        """`sources` names the file of each passage."""
        files: dict[str, list[Passage]] = {}
        for passage, source in zip(persona.knowledge, sources or [""] * len(persona.knowledge), strict=True):
            files.setdefault(file_name(source), []).append(passage)
        words = replace(persona, knowledge=(), picture="", provider="", model="", bundled=False)
        return cls(words, tuple(KnowledgeFile(name, tuple(found)) for name, found in files.items()), avatar)

    @property
    def persona(self) -> Persona:
        return replace(self.words, knowledge=tuple(one for file in self.files for one in file.passages))

    @property
    def characters(self) -> int:
        return sum(file.characters for file in self.files)

    def index(self) -> None:
        """Blocks. Call it in a thread, so that the persona's first turn need not do it on the event loop."""
        relevant(self.persona.knowledge, "", 0)

    def checked(self) -> "Bundle":
        pieces = sum(1 + len(one.keys) for file in self.files for one in file.passages)
        for count, most, what in (
            (len(self.files), limits.KNOWLEDGE_FILES, "files"),
            (self.characters, limits.KNOWLEDGE_CHARACTERS, "characters"),
            (pieces, limits.KNOWLEDGE_PASSAGES, "passages and keys"),
        ):
            if count > most:
                raise UsageError(
                    f"That makes {count:,} {what} of knowledge, and a persona can have {most:,}.", "file"
                )
        return self


def file_name(name: str) -> str:
    return " ".join(name.split())[:NAME_CHARACTERS].strip() or LORE


def avatar_of(name: str, data: bytes) -> str:
    """Blocks. Always a PNG, which is not changed by being exported and imported again."""
    from PIL import Image

    from panelist.files.pictures import read_picture

    png = io.BytesIO()
    with Image.open(io.BytesIO(read_picture(name, data, AVATAR_PIXELS).data)) as image:
        image.save(png, "PNG")
    return base64.b64encode(png.getvalue()).decode()
