"""All that a platform needs, with no chat SDK imported. docs/platforms.md shows its use."""

from panelist.config import Config
from panelist.errors import PanelistError, PlaceGone, PlatformError, UsageError
from panelist.platforms import App, Check, Opened, Platform, PlatformKind
from panelist.platforms.kit.delivery import Delivery, Parts
from panelist.platforms.kit.held import Held
from panelist.platforms.kit.labels import one_line, shorten, unlinked
from panelist.platforms.kit.notices import or_notice
from panelist.platforms.kit.payloads import Payload, Verb
from panelist.platforms.kit.rates import Gate
from panelist.platforms.kit.retries import retry
from panelist.platforms.kit.splitter import SMALLEST_LIMIT, split
from panelist.platforms.kit.tasks import Locks, Tasks

__all__ = [
    "SMALLEST_LIMIT",
    "App",
    "Check",
    "Config",
    "Delivery",
    "Gate",
    "Held",
    "Locks",
    "Opened",
    "PanelistError",
    "Parts",
    "Payload",
    "PlaceGone",
    "Platform",
    "PlatformError",
    "PlatformKind",
    "Tasks",
    "UsageError",
    "Verb",
    "one_line",
    "or_notice",
    "retry",
    "shorten",
    "split",
    "unlinked",
]
