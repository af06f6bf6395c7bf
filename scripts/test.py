"""Install Panelist with its development tools, and run the tests. Takes pytest's arguments."""

import os
import sys

from environment import ROOT, become, install

install("dev")
os.chdir(ROOT)
become("pytest", *(sys.argv[1:] or ["-q", "-n", "auto"]))
