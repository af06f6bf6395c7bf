"""The bundled personas and panels: the TOML files beside this one, in the format that users write."""

from dataclasses import replace
from pathlib import Path

from panelist import Panel, Persona, hookimpl, load_panels, load_personas


@hookimpl
def register_personas() -> list[Persona]:
    return [replace(persona, bundled=True) for persona in load_personas(Path(__file__).parent)]


@hookimpl
def register_panels() -> list[Panel]:
    return load_panels(Path(__file__).parent)
