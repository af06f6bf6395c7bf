import json

import pytest
from click.testing import CliRunner

from panelist.cli import main
from tests.archive.scenes import contest, pitch


@pytest.fixture
async def room(room):
    await room.install(pitch, contest)
    return room


@pytest.fixture
def cli():
    """Runs a command on the same archive as `room`, and checks its exit status."""

    def run(*arguments, status=0, typed=None, color=False):
        result = CliRunner().invoke(
            main, [str(a) for a in arguments], input=typed, color=color, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def as_json(cli):
    return lambda *arguments: json.loads(cli(arguments[0], "--json", *arguments[1:]).stdout)
