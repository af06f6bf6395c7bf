"""Plugins written for 0.1.0 pass their own tests, unchanged."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

PLUGINS = Path(__file__).parent / "0.1.0" / "plugins"


def install(package, site):
    """Leave the module and its entry point as pip would, without the time that a build takes."""
    settings = tomllib.loads((package / "pyproject.toml").read_text(encoding="utf-8"))
    project = settings["project"]
    for module in settings["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]:
        shutil.copy(package / module, site)
    info = site / f"{project['name'].replace('-', '_')}-{project['version']}.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    points = (f"{name} = {module}\n" for name, module in project["entry-points"]["panelist"].items())
    (info / "entry_points.txt").write_text("[panelist]\n" + "".join(points))


def test_the_tutorial_the_template_and_the_examples_pass_their_own_tests(tmp_path):
    packages = shutil.copytree(PLUGINS, tmp_path / "plugins")
    site, report = tmp_path / "site", tmp_path / "report.xml"
    site.mkdir()
    for package in packages.iterdir():
        install(package, site)

    # All four have the same pytest settings, so one process can run them.
    arguments = ["-c", "tutorial/pyproject.toml", "--rootdir=.", "-p", "asyncio", f"--junitxml={report}", "."]
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, "-m", "pytest", f"--basetemp={tmp_path / 'temp'}", *arguments],
        cwd=packages,
        env=os.environ | {"PYTHONPATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stdout + done.stderr
    [suite] = ElementTree.parse(report).getroot()
    assert (suite.get("tests"), suite.get("skipped")) == ("8", "0")
