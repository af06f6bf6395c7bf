"""pyproject.toml declares what the source imports, and nothing else."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PACKAGES = [ROOT / path for path in PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]]
EXTRAS = PYPROJECT["project"]["optional-dependencies"]


def names(requirements):
    return {re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", line)[0]).lower() for line in requirements}


REQUIRED = names(PYPROJECT["project"]["dependencies"])
OPTIONAL = names(line for extra, lines in EXTRAS.items() if extra != "dev" for line in lines) - {"panelist"}


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


@pytest.fixture(scope="module")
def imported():
    """Each distribution that the source imports, with one file that does."""
    own = {package.name for package in PACKAGES}
    providers = packages_distributions()
    return {
        distribution: str(path.relative_to(ROOT))
        for package in PACKAGES
        for path in package.rglob("*.py")
        for module in set(imported_modules(path)) - own - sys.stdlib_module_names
        for distribution in names(providers.get(module, [module]))
    }


def test_whatever_the_source_imports_is_declared(imported):
    assert {name: path for name, path in imported.items() if name not in REQUIRED | OPTIONAL} == {}


def test_whatever_is_declared_is_imported(imported):
    assert (REQUIRED | OPTIONAL) - set(imported) == {"tzdata"}  # The standard library's zoneinfo imports it.


def test_whatever_is_declared_is_pinned():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    assert (REQUIRED | OPTIONAL | names(EXTRAS["dev"])) - names(x for x in lines if "==" in x) == {"panelist"}


def test_no_dependency_installs_a_package_that_hides_a_projects_tests():
    assert names(packages_distributions().get("tests", [])) & (REQUIRED | OPTIONAL) == set()
