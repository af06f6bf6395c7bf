"""Pytest fixtures. They need pytest-asyncio, and can make no paid call."""

from collections.abc import AsyncIterator
from pathlib import Path

import pytest
import pytest_asyncio

from panelist.testing import FakeClock, Room, ScriptedModel


@pytest.fixture
def model() -> ScriptedModel:
    return ScriptedModel()


@pytest.fixture
def clock() -> FakeClock:
    return FakeClock()


@pytest_asyncio.fixture
async def room(tmp_path: Path, model: ScriptedModel, clock: FakeClock) -> AsyncIterator[Room]:
    async with Room(tmp_path / "home", model, clock) as running:
        yield running
