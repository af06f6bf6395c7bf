"""Install Panelist with its embedded model, and run it. Takes the same arguments as `panelist`."""

import sys

from environment import become, install

install("local")
become("panelist", *sys.argv[1:])
