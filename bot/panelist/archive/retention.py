"""Erasure by age."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from panelist.app import Panelist


async def expire(app: "Panelist") -> None:
    """Erase the sessions that ended more than `retention_days` ago."""
