"""Panelist's public API: all that a plugin needs, and all that is kept working between releases.

Names are imported when first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from panelist.app import Panelist
    from panelist.archive.exporter import Exporter
    from panelist.archive.record import Record
    from panelist.config import Config
    from panelist.errors import PanelistError, PlaceGone, PlatformError, UsageError
    from panelist.hookspecs import Event, hookimpl
    from panelist.methods import FollowUp, Method, Result, method
    from panelist.metrics import Instruments, Metric, Sample
    from panelist.models import Embeddings
    from panelist.options import DECISION, LENGTH, REVEAL, ROUNDS, WAIT, Duration, Option, Options
    from panelist.persona import Cue, Panel, Passage, Persona
    from panelist.personas.toml_files import load_panels, load_personas
    from panelist.platforms import Opened, Platform, PlatformKind
    from panelist.sessions.session import Session
    from panelist.sessions.tally import Poll, Tally
    from panelist.turns import Author, Turn
    from panelist.variety import Variety

_HOMES = {
    "app": "Panelist",
    "archive.exporter": "Exporter",
    "archive.record": "Record",
    "personas.toml_files": "load_panels load_personas",
    "config": "Config",
    "errors": "PanelistError PlaceGone PlatformError UsageError",
    "metrics": "Instruments Metric Sample",
    "hookspecs": "Event hookimpl",
    "methods": "FollowUp Method Result method",
    "models": "Embeddings",
    "options": "DECISION LENGTH REVEAL ROUNDS WAIT Duration Option Options",
    "persona": "Cue Panel Passage Persona",
    "platforms": "Opened Platform PlatformKind",
    "sessions.session": "Session",
    "sessions.tally": "Poll Tally",
    "turns": "Author Turn",
    "variety": "Variety",
}

__all__ = [
    "DECISION",
    "LENGTH",
    "REVEAL",
    "ROUNDS",
    "WAIT",
    "Author",
    "Config",
    "Cue",
    "Duration",
    "Embeddings",
    "Event",
    "Exporter",
    "FollowUp",
    "Instruments",
    "Method",
    "Metric",
    "Opened",
    "Option",
    "Options",
    "Panel",
    "Panelist",
    "PanelistError",
    "Passage",
    "Persona",
    "PlaceGone",
    "Platform",
    "PlatformError",
    "PlatformKind",
    "Poll",
    "Record",
    "Result",
    "Sample",
    "Session",
    "Tally",
    "Turn",
    "UsageError",
    "Variety",
    "hookimpl",
    "load_panels",
    "load_personas",
    "method",
]

if not TYPE_CHECKING:

    def __getattr__(name):
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"panelist.{home}"), name)
        raise AttributeError(f"module 'panelist' has no attribute {name!r}")
