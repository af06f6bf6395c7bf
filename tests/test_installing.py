"""The README's commands, on platforms that the tests cannot run on, and when they are interrupted."""

import importlib.util
import os
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from panelist.cli import main
from panelist_storage import health

ROOT = Path(__file__).parents[1]
INTEL, ARM, WINDOWS = "x86_64-apple-darwin", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"
SCRIPTS = ["--extra", "dev", "-c", "constraints.txt"]
PIP = ["--extra", "local"]
TARGETS = [
    *((INTEL, "13.0", python) for python in ("3.11", "3.14")),
    *((ARM, "13.0", python) for python in ("3.11", "3.13")),
    (ARM, "14.0", "3.14"),
    *((WINDOWS, "", python) for python in ("3.11", "3.14")),
]


@pytest.mark.wheels
@pytest.mark.parametrize("command", [SCRIPTS, PIP], ids=["scripts", "pip"])
@pytest.mark.parametrize(("platform", "macos", "python"), TARGETS)
def test_all_that_would_be_installed_has_a_wheel(platform, macos, python, command):
    def resolve(*options):
        target = ["--python-platform", platform, "--python-version", python]
        quiet = ["--quiet", "--no-header", "--no-annotate", "--system-certs"]
        done = subprocess.run(
            [
                sys.executable,
                "-m",
                "uv",
                "pip",
                "compile",
                "pyproject.toml",
                *quiet,
                *target,
                *command,
                *options,
            ],
            cwd=ROOT,
            env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos or "13.0"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    # Left to itself, pip takes the newest version even if it must compile it.
    assert resolve() == resolve("--only-binary", ":all:")


@pytest.fixture
def environment(tmp_path, monkeypatch):
    spec = importlib.util.spec_from_file_location("environment", ROOT / "scripts/environment.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    monkeypatch.setattr(module, "VENV", tmp_path)
    monkeypatch.setattr(module, "PYTHON", tmp_path / "python")
    return module


def test_an_interrupted_install_says_so_and_starts_over(environment, monkeypatch):
    def interrupted(*_, **__):
        environment.PYTHON.touch()  # pip is put in later.
        attempts.append(1)
        raise KeyboardInterrupt

    attempts = []
    monkeypatch.setattr(environment.venv, "create", interrupted)
    for _ in range(2):
        with pytest.raises(SystemExit, match="Run the same command"):
            environment.install("local")
    assert len(attempts) == 2


def test_on_windows_the_script_outlives_ctrl_c_and_passes_the_status_on(environment, monkeypatch):
    def run_until_ctrl_c(command):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            pytest.fail("The script died before Panelist had stopped.")
        return 7

    monkeypatch.setattr(environment, "os", SimpleNamespace(name="nt"))
    monkeypatch.setattr(environment.subprocess, "call", run_until_ctrl_c)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(SystemExit, match="7"):
            environment.become("panelist")
    finally:
        signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize(
    "command", [["doctor"], ["resume"], ["brainstorm", "Bread"]], ids=lambda words: words[0]
)
def test_an_old_sqlite_is_refused_by_name_before_anything_is_written(monkeypatch, tmp_path, command):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 30, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.30.1")
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == 1
    assert "needs SQLite 3.34 or later, with FTS5 and JSON, and this Python has 3.30.1" in result.output
    assert not list(tmp_path.rglob("*.db"))


def test_a_sqlite_that_lacks_a_feature_is_refused(monkeypatch):
    assert health.sqlite_fault() == ""
    monkeypatch.setitem(health._FEATURES, "FTS5", "create virtual table probe using not_built_in(words)")
    assert "lacks FTS5" in health.sqlite_fault()
