"""A server's persona from a file that was uploaded, and as a file to download."""

from dataclasses import replace

from panelist.files.documents import Readers
from panelist.files.names import slug
from panelist.persona import Persona
from panelist.personas.bundle import LORE, Bundle, KnowledgeFile
from panelist.views import File


async def imported(readers: Readers, name: str, data: bytes, sender: str) -> tuple[Bundle, list[str]]:
    """The persona in a card or a TOML file, and what was left out. Raises `UsageError`."""
    reply = await readers.read_with("panelist.personas.upload_worker", name, data, sender)
    files = tuple(map(KnowledgeFile.from_data, reply["files"]))
    return Bundle(Persona.from_data(reply["words"]), files, reply["avatar"]), reply["left_out"]


def exported(bundle: Bundle) -> File:
    """Blocks. One TOML file that holds the picture and the knowledge too."""
    from panelist.personas.writer import to_toml

    persona = replace(bundle.persona, picture=bundle.avatar and f"data:image/png;base64,{bundle.avatar}")
    sources = [file.name * (file.name != LORE) for file in bundle.files for _ in file.passages]
    text = to_toml(persona, sources, with_id=persona.id != slug(persona.name))
    return File(f"{persona.id}.toml", text.encode())
