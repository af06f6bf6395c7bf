"""Fakes for testing plugins. For fixtures, put `pytest_plugins = ["panelist.testing.fixtures"]` in conftest.py."""

from panelist.testing.clock import FakeClock
from panelist.testing.conformance import PLATFORM_CHECKS, ShownMessage, ThreadReader, check_platform
from panelist.testing.crashes import check_resumable
from panelist.testing.model import ScriptedModel, calling
from panelist.testing.room import Room, Thread

__all__ = [
    "PLATFORM_CHECKS",
    "FakeClock",
    "Room",
    "ScriptedModel",
    "ShownMessage",
    "Thread",
    "ThreadReader",
    "calling",
    "check_platform",
    "check_resumable",
]
