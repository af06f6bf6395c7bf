import pytest


@pytest.fixture
def folder(tmp_path):
    """The personas folder of a new home."""
    path = tmp_path / "home" / "personas"
    path.mkdir(parents=True, exist_ok=True)
    return path
