"""The checkout's own virtual environment, made and brought up to date as needed."""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Panelist needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    stamp = VENV / f"installed-{extras}"
    inputs = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    wanted = hashlib.sha256(inputs + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing Panelist in {VENV}. This takes a minute or so, once.", file=sys.stderr)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--prefer-binary"]
    try:
        if not (
            PYTHON.exists() and shutil.which("pip", path=PYTHON.parent)
        ):  # An earlier run may have been cut.
            venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        done = subprocess.run(
            [*pip, "-c", "constraints.txt", "-e", f".[{extras}]"], cwd=ROOT, capture_output=True
        )
    except KeyboardInterrupt:
        sys.exit("\nThe install was stopped. Run the same command to finish it.")
    if done.returncode:
        sys.exit(f"{done.stderr.decode(errors='replace')}\nThe install failed, for the reason above.")
    stamp.write_text(wanted)


def become(module: str, *arguments: str) -> None:
    """Hand over to a module in the environment."""
    command = [str(PYTHON), "-m", module, *arguments]
    if os.name == "nt":
        # Ctrl-C reaches both processes. This one must wait while the other saves its session and stops.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)
