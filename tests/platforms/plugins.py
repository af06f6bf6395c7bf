"""What the tests of running the bot from chat install, on both platforms."""

import textwrap

_SOURCE = """
    from panelist import hookimpl, tool
    from panelist.persona import Passage, Persona

    @tool(writes=True, button="File it")
    async def ticket(title: str, points: int = 1) -> str:
        return f"Filed {title.upper()} at {points + 1}"

    @hookimpl
    def register_tools():
        return [ticket]

    @hookimpl
    def register_personas():
        lore = (Passage("The ferry leaves at 6:40.", ("ferry",), False),)
        return [Persona("wren", "Wren", "You keep the harbour.", EMOJI, knowledge=lore)]
"""


def install(home, emoji):
    """A tool that writes, and a persona with knowledge and a server's emoji."""
    (home / "plugins").mkdir(parents=True)
    (home / "plugins/harbour.py").write_text(textwrap.dedent(_SOURCE).replace("EMOJI", repr(emoji)))
