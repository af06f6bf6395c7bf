"""Carrying out the commands that a message in plain words was read as. Each checks the sender's rights itself."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from panelist.commands.command import Context, is_host, only_the_host
from panelist.errors import UsageError
from panelist.events import Invoked, Said
from panelist.routing.meanings import Meaning
from panelist.routing.offers import leading_number
from panelist.sessions.remarks import take_remark
from panelist.sessions.run import Run
from panelist.views import Heard, Notice, Reply

_OWN_WORDS = ("idea", "comment", "remember", "constraint")
"""Requests whose words are posted under the sender's name, and so must not be a model's."""
_THE_REST = Notice("The rest goes ahead.", public=True)
_DECIDING = {"decide", "undecide", "done"}
_WITH_REASONS = 120
_BARE_REQUEST = 60
"""The characters of a message that asks for something and says no more."""


def not_done(command: str, error: UsageError) -> Notice:
    return Notice(f"`!{command}` was not done. {error}", error=True)


def joined(replies: Sequence[Reply]) -> Reply:
    """One reply to a message that asked for several things. It is private if any part is."""
    if not (notices := list(dict.fromkeys(reply for reply in replies if isinstance(reply, Notice)))):
        return next(filter(None, reversed(replies)), None)
    notices.sort(key=lambda one: not one.error)
    said_already = any(_THE_REST.text in one.text for one in notices)  # A part may itself have had parts.
    if notices[0].error and any(isinstance(reply, Heard) for reply in replies) and not said_already:
        notices.append(_THE_REST)
    return Notice(
        "\n\n".join(one.text for one in notices),
        tuple(button for one in notices for button in one.buttons),
        tuple(file for one in notices for file in one.files),
        # Some platforms post an error openly, so a private answer must not go out as one.
        error=notices[0].error and all(one.error or one.public for one in notices),
        public=all(one.public for one in notices),
    )


class MeantCommands:
    def __init__(self, context: Context, invoke: Callable[[Invoked], Awaitable[Reply]]) -> None:
        self._context, self._invoke = context, invoke

    def final(self, meaning: Meaning) -> list[str]:
        """Those of its commands that cannot be undone."""
        commands = self._context.commands
        return [name for name, _ in meaning.commands if name in commands and commands[name].final]

    async def refused(self, said: Said, meaning: Meaning, session: str) -> dict[str, UsageError]:
        """Its final commands that are not the sender's to use, so that they are spared a button that would refuse."""
        context, names = self._context, self.final(meaning)
        row = names and await context.finder.row(await context.finder.steered(said.place) or session)
        if not row or said.person.id == row.host_id or context.is_admin(said.person):
            return {}
        barred = ("host",) if context.moderates(said.person, said.place) else ("host", "moderator")
        return {
            name: only_the_host(row, f"use `!{name}`", moderators=only_for == "moderator")
            for name in names
            if (only_for := context.commands[name].only_for) in barred
        }

    async def before_the_press(self, said: Said, session: str) -> None:
        """Keep a last contribution to a conversation."""
        async with self._context.sessions.hold(session) as run:
            if self._is_conversation(run) and len(said.text) > _BARE_REQUEST:
                await take_remark(run, said, "")

    async def is_a_guests_goodbye(self, said: Said, meaning: Meaning, session: str) -> bool:
        """A guest who ends their turn in a conversation with "we are done" has asked for no control of the host's."""
        if "wrapup" not in dict((meaning.besides or meaning).commands):
            return False
        async with self._context.sessions.hold(session) as run:
            says_more = meaning.kind == "remark" or len(said.text) > _BARE_REQUEST
            return says_more and self._is_conversation(run) and not is_host(self._context, run, said.person)

    async def run(self, said: Said, meaning: Meaning) -> Reply:
        """Of several, one that is refused does not stop the rest, and the reply names it."""
        first, *others = meaning.commands
        if await self._keep_the_reasons(said, meaning):
            said = replace(said, id=f"{said.id}/")
        if not others:
            return await self._one(said, said.id, *first)
        replies: list[Reply] = []
        for n, (name, argument) in enumerate(meaning.commands):
            try:
                replies.append(await self._one(said, f"{said.id}+{n}" if n else said.id, name, argument))
            except UsageError as error:
                replies.append(not_done(name, error))
        return joined(replies)

    async def _keep_the_reasons(self, said: Said, meaning: Meaning) -> bool:
        """A long message that decides something says why, which its commands leave out. So it is a fact too."""
        if len(said.text) <= _WITH_REASONS or not dict(meaning.commands).keys() & _DECIDING:
            return False
        if not (session := await self._context.finder.origin(said.place)):
            return False
        async with self._context.sessions.hold(session) as run:
            return await take_remark(run, said, "", fact=True) is not None

    def _is_conversation(self, run: Run) -> bool:
        method = self._context.methods.get(run.state.row.method)
        return bool(method and method.conversational and run.state.record.is_open)

    async def _one(self, said: Said, event: str, name: str, argument: str) -> Reply:
        if name == "constraint" and argument and argument in said.text and argument != said.text:
            event += "/"  # Or an edit would make a rule of the whole message.
        if name in _OWN_WORDS:
            number, words = leading_number(argument) if name == "comment" else ("", argument)
            argument = f"{number} {words if words and words in said.text else said.text}".strip()
        # A colon is how a button addresses another session, or says that something has been confirmed.
        argument = argument.replace(":", " ") if name == "forget" else argument
        return await self._invoke(Invoked(event, said.place, said.person, name, argument, typed=True))
