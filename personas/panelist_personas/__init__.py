"""The bundled personas and panels: the TOML files beside this one, in the format that users write."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from panelist import Panel, Persona, hookimpl, load_panels, load_personas


@cache
def _personas() -> tuple[Persona, ...]:
    """Read once, since the test kit starts Panelist again for every test and every crash."""
    return tuple(replace(persona, bundled=True) for persona in load_personas(Path(__file__).parent))


@hookimpl
def register_personas() -> list[Persona]:
    return list(_personas())


@hookimpl
def register_panels() -> list[Panel]:
    return load_panels(Path(__file__).parent)
