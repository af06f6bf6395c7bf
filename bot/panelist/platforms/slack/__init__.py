"""Slack, on slack-bolt. The SDK is imported only once Slack is asked for.

`platform` is what the core calls. `messages` and `interactions` handle what Slack sends, and `replies` shows
the answers. `reader` and `wording` read messages, and `inbox` keeps a request until it has been dealt with.
`richtext`, `layout`, `modals` and `home` build blocks, with no I/O. Every call goes through `api`.
"""

from collections.abc import Sequence

from panelist.config import Config
from panelist.errors import UsageError
from panelist.platforms import Check, Platform
from panelist.platforms.slack.settings import Settings

__all__ = ["create", "doctor", "setup"]


def create(config: Config) -> Platform | None:
    settings = Settings.read(config)
    if not settings.wanted:
        return None
    if problems := settings.problems():
        raise UsageError(" ".join(problems))
    from panelist.platforms.slack.platform import Slack

    return Slack(settings)


async def setup(config: Config) -> str:
    from panelist.platforms.slack.checks import instructions

    return instructions(config)


async def doctor(config: Config, channel: str, live: bool) -> Sequence[Check]:
    try:
        settings = Settings.read(config)
    except UsageError as error:
        return [Check(False, "Slack settings", str(error))]
    if not settings.wanted:
        return []
    from panelist.platforms.slack.checks import run_checks

    return [check async for check in run_checks(settings, channel, live)]
