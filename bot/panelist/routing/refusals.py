"""Telling someone that they may not use the bot, and only now and then, lest they flood a channel."""

import re
from dataclasses import replace

from panelist.archive.record import credit
from panelist.commands.command import Context
from panelist.events import Said
from panelist.views import Notice

_QUIET_SECONDS = 600
_NAMED = 5
_ERASING = re.compile(r"delet|eras|forget|remov|my data", re.IGNORECASE)
_ADMINS_MAY = "`{slash} settings` and `{slash} usage` work everywhere."
_ANYONE_MAY = "`{slash} forget` erases your words, and works everywhere."


class Refusals:
    def __init__(self, context: Context) -> None:
        self._context, self._clock = context, context.clock
        self._told: dict[tuple[str, ...], float] = {}

    async def told(self, said: Said, reason: str) -> Notice:
        """With what they can do instead."""
        context, place, person = self._context, said.place, said.person
        platform, rules = context.sessions.platform(place.platform), context.spaces.rules(place)
        elsewhere = (
            replace(place, channel=one, thread="", direct=False) for one in rules.server.channels[:_NAMED]
        )
        # The name of a channel that they cannot read is not theirs to learn.
        usable = [
            one.channel
            for one in elsewhere
            if not context.refusal(person, one) and await platform.can_read(person, one)
        ]
        lacked = [
            role for each in (rules.server, rules.channel) if not each.admits(person) for role in each.roles
        ]
        lines, shut_out = [reason], place.direct or person.id in rules.server.blocked
        if ids := usable or ([] if shut_out else lacked[:_NAMED]):
            names = await platform.names(place.space, ids)
            lines.append(
                f"{'It works in' if usable else 'It is for'} {credit(names.get(one, one) for one in ids)}."
            )
        still = (
            _ADMINS_MAY
            if context.is_admin(person) and place.space
            else _ANYONE_MAY * bool(shut_out or _ERASING.search(said.text))
        )
        return Notice(" ".join([*lines, still.format(slash=platform.slash)]).strip(), error=True)

    def is_news(self, said: Said, reason: str) -> bool:
        """A plea for erasure is answered even if they have just been refused something else."""
        plea = "erase" * bool(_ERASING.search(said.text))
        now, key = self._clock.now(), (said.place.platform, said.place.channel, said.person.id, reason, plea)
        if self._told.get(key, 0.0) > now:
            return False
        self._told = {other: until for other, until in self._told.items() if until > now}
        self._told[key] = now + _QUIET_SECONDS
        return True
