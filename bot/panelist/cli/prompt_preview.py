"""A persona's prompt, as the core would build it, with no session and no model."""

from dataclasses import asdict

from panelist.archive.record import TOPIC, Record
from panelist.models.language import detect_language
from panelist.persona import Persona
from panelist.sessions.prompts import Prompt, PromptInputs, Style, build
from panelist.state import Setup
from panelist_storage.rows import SessionRow, TurnRow, WordingRow
from panelist_storage.tables import Saved

ANY_TOPIC = "[the topic]"
ANY_INSTRUCTION = "[the method's instruction]"


def preview(persona: Persona, topic: str, *, small: bool) -> Prompt:
    setup = asdict(Setup(language=detect_language(topic) if topic else "English"))
    saved = Saved(
        SessionRow("", "", 1, "", "", "", "", True, "", "", 0.0, setup),
        turns=[TurnRow("", TOPIC, "", "topic", "", "", "", "person", "backstage", 0.0)],
        wordings=[WordingRow("", TOPIC, 0, topic or ANY_TOPIC)],
    )
    return build(
        Record(saved),
        PromptInputs(persona, ANY_INSTRUCTION),
        8_000 if small else 128_000,
        Style.of(small=small),
    )
