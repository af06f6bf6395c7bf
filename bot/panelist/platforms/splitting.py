"""Where `split` was in 0.1.0. New code imports it from `panelist.platforms.kit`."""

from panelist.platforms.kit.splitter import SMALLEST_LIMIT, split

__all__ = ["SMALLEST_LIMIT", "split"]
