"""Plugin packages and Panelist's own wheel, built and installed as a stranger would."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "plugins" / "examples"


def python(*arguments, cwd=None, path=""):
    environ = os.environ | {"PYTHONPATH": str(path), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run([sys.executable, *arguments], cwd=cwd, env=environ, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(package, target):
    """Build a wheel and unpack it, entry points and all, into a folder for the import path."""
    python("-m", "hatchling", "build", "-t", "wheel", "-d", str(target), cwd=package)
    [wheel] = target.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(target)
        return archive.namelist()


def passes_its_tests(package, target):
    install(package, target)
    return " passed" in python(
        "-m", "pytest", "-p", "no:cacheprovider", "-p", "no:simcord", cwd=package, path=target
    )


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.iterdir()))
def test_an_example_installs_and_passes_its_own_tests(name, tmp_path):
    assert passes_its_tests(EXAMPLES / name, tmp_path / "site")
    assert f"panelist_{name} (panelist-{name} 0.1.0)" in python(
        "-m", "panelist", "plugins", path=tmp_path / "site"
    )


def test_a_new_method_takes_under_forty_lines():
    assert len((EXAMPLES / "premortem" / "panelist_premortem.py").read_text().splitlines()) < 40


def test_a_list_an_action_scores_and_a_command_take_under_sixty_lines():
    assert len((EXAMPLES / "shortlist" / "panelist_shortlist.py").read_text().splitlines()) < 60


def test_the_tutorial_works(tmp_path):
    python("-m", "panelist", "plugins", "new", "pitch")
    package = tmp_path / "panelist-pitch"
    assert passes_its_tests(package, tmp_path / "as-written")

    guide = (ROOT / "docs" / "plugins.md").read_text(encoding="utf-8")
    files = re.findall(r'```python title="(.+?)"\n(.*?)```', guide, re.DOTALL)
    assert {name for name, _ in files} == {path.name for path in package.glob("*.py")}
    for name, code in files:
        (package / name).write_text(code, encoding="utf-8")
    assert passes_its_tests(package, tmp_path / "as-changed")
    assert "--tone" in python("-m", "panelist", "pitch", "--help", path=tmp_path / "as-changed")


def test_a_new_package_fails_its_tests_on_a_forgotten_await(tmp_path):
    python("-m", "panelist", "plugins", "new", "pitch", cwd=tmp_path)
    package = tmp_path / "panelist-pitch"
    module, phase = package / "panelist_pitch.py", 'session.phase("Summary")'
    module.write_text(module.read_text("utf-8").replace(phase, 'session.post("hi", "Hello")'), "utf-8")
    with pytest.raises(AssertionError, match=r"'Session\.post' was never awaited") as failure:
        python("-m", "pytest", "-p", "no:cacheprovider", "-p", "no:simcord", "-k", "sums_up", cwd=package)
    assert "DeprecationWarning" not in str(failure.value)


def test_the_wheel_holds_all_four_packages_and_their_data(tmp_path):
    names = set(install(ROOT, tmp_path / "site"))
    for folder in (
        "bot/panelist",
        "plugins/panelist_plugins",
        "personas/panelist_personas",
        "storage/panelist_storage",
    ):
        files = (
            path for path in (ROOT / folder).rglob("*") if path.is_file() and "__pycache__" not in path.parts
        )
        assert {path.relative_to((ROOT / folder).parent).as_posix() for path in files} <= names
    assert "panelist/py.typed" in names
