"""Panelist's public API: all that a plugin needs, and all that is kept working between releases.

The names are listed in `__init__.pyi`, and imported when first used, so that the command line starts quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
