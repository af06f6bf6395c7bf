"""Carrying out what a message in plain words was read as, or offering the readings when it takes a press."""

from dataclasses import replace

from panelist.archive.record import credit, gist
from panelist.commands.command import Context
from panelist.errors import UsageError
from panelist.events import Said
from panelist.options import split_options
from panelist.routing import offers
from panelist.routing.exact import ExactRequests, Routes
from panelist.routing.meanings import Meaning
from panelist.routing.meant_commands import MeantCommands, joined, not_done
from panelist.routing.talks import NOT_SEATED
from panelist.sessions.remarks import take_remark
from panelist.sessions.waits import find_wait
from panelist.state import WaitKind
from panelist.views import Button, Heard, Notice, Reply

_NO_SEAT = "This kind of session seats only {most}, so it has started without {who}."
_EXPORT_LATER = "Once it is written, press this for a page to forward."
_MOST_NAMED = 5
_LACKING = (
    "I cannot do this part: {what}. If it is something that the panel could write, ask for it by itself."
)
HELP = Button("What can it do?", "help")


class MeantRequests:
    def __init__(
        self, context: Context, router: Routes, exact: ExactRequests, offered: offers.Offers
    ) -> None:
        self._context, self._exact, self._offers = context, exact, offered
        self._methods, self._commands = context.methods, context.commands
        self._sessions, self._finder = context.sessions, context.finder
        self._meant_commands = MeantCommands(context, router.invoke)

    async def carry_out(self, said: Said, meaning: Meaning, session: str | None, confirmed: bool) -> Reply:
        replies: list[Reply] = []
        meaning = meaning.question_first()
        if session and await self._meant_commands.is_a_guests_goodbye(said, meaning, session):
            meaning = Meaning("remark")
        if meaning.kind in ("ask", "start") and (
            later := [one for one in meaning.also if one.lstrip("!/ ").startswith("export")]
        ):
            meaning = replace(meaning, also=[one for one in meaning.also if one not in later])
            replies.append(
                Notice(_EXPORT_LATER, (Button("Export the answer", "export", "answer"),), public=True)
            )
        if besides := meaning.besides:
            replies.append(await self._part(replace(said, id=f"{said.id}+"), besides, session, False))
        if meaning.lacking and meaning.kind in ("start", "command") and not confirmed:
            replies.append(
                Notice(_LACKING.format(what=credit([gist(meaning.lacking, 150).rstrip(".")])), public=True)
            )
        main = meaning if meaning.kind == "command" else replace(meaning, also=[])
        if not replies:
            return await self._one(said, main, session, confirmed)
        return joined([*replies, await self._part(said, main, session, confirmed)])

    async def _part(self, said: Said, meaning: Meaning, session: str | None, confirmed: bool) -> Reply:
        """One of several things in a message. Its refusal is a reply, so that it does not cut off the others."""
        try:
            return await self._one(said, meaning, session, confirmed)
        except UsageError as error:
            return (
                not_done(meaning.name, error) if meaning.kind == "command" else Notice(str(error), error=True)
            )

    async def _one(self, said: Said, meaning: Meaning, session: str | None, confirmed: bool) -> Reply:
        addressed = said.mentioned or said.place.direct
        meaning = replace(meaning, name=meaning.name.strip("!/@ ").casefold())
        if meaning.kind in ("chatter", "about") and not (session and (said.uploads or said.quoted)):
            answer = Notice(gist(meaning.text, 400) or "👍", (HELP,) * (meaning.kind == "about"), public=True)
            return answer if addressed or meaning.kind == "about" else None
        if (
            session
            and meaning.sure
            and (refused := await self._meant_commands.refused(said, meaning, session))
        ):
            if not meaning.commands[1:]:
                raise refused.popitem()[1]
            rest = meaning.as_commands(
                f"{name} {text}" for name, text in meaning.commands if name not in refused
            )
            done = await self._part(said, rest, session, confirmed) if rest else None
            return joined([*(not_done(name, error) for name, error in refused.items()), done])
        if not confirmed and (choices := await self._to_confirm(said, meaning, session, addressed)):
            return self._offers.make(said, choices) if addressed or meaning.sure else None
        if meaning.kind == "start":
            return await self._start(said, meaning)
        if meaning.kind == "command":
            return await self._meant_commands.run(said, meaning)
        if not session:
            return await self._exact.start(
                said, self._methods.in_role("question"), said.text, {"panel": meaning.name}
            )
        if meaning.kind == "constraint":
            reply = await self._meant_commands.run(said, Meaning("command", "constraint", meaning.text))
            return Heard("📌") if isinstance(reply, Heard) else reply
        return await self._to_the_panel(said, meaning, session)

    async def _to_confirm(
        self, said: Said, meaning: Meaning, session: str | None, addressed: bool
    ) -> list[Meaning]:
        """The readings to offer, if this one is unsure, cannot be undone, or names what there is not."""
        offered = [name for name, command in self._commands.items() if command.help]
        names = {meaning.name, *(name for name, _ in meaning.commands)}
        final = bool(self._meant_commands.final(meaning))
        if not session:
            known = {"start": list(self._methods), "command": offered}.get(meaning.kind)
            if meaning.sure and (names.issubset(known) if known else meaning.kind == "ask"):
                return [meaning] * final
            first = [meaning] * bool(known and names.issubset(known))
            return offers.distinct([*first, *offers.starts(self._methods, said), Meaning("ask", "chair")])
        if meaning.kind not in ("start", "command"):
            return []
        known_here = (*offered, *await self._finder.actions(said.place))
        real = names.issubset(self._methods if meaning.kind == "start" else known_here)
        # An export changes nothing and offers the other files, so a guess serves better than a question.
        if not (real and (meaning.sure or names == {"export"})):
            return [*[meaning] * real, Meaning("ask", "chair"), Meaning("remark")]
        if final:
            await self._meant_commands.before_the_press(said, session)
            return [meaning]
        # People who say "we should debate this" to each other have not yet asked for a session.
        return [meaning] * (meaning.kind == "start" and not addressed)

    async def _start(self, said: Said, meaning: Meaning) -> Reply:
        method = self._methods.named(meaning.name)
        typed, options = split_options(said.text, method.all_options)
        options = split_options(meaning.options, method.all_options)[1] | options
        if seats := meaning.panel[: method.max_panel]:
            catalogue = await self._context.roster.catalogue(said.place)
            here: set[str] = set()
            if origin := await self._finder.origin(said.place):
                async with self._sessions.hold(origin) as run:
                    here = {persona.id for persona in run.seats.at_table}
            options["panel"] = ", ".join(one if one in here else catalogue.as_seat(one) for one in seats)
        started = await self._exact.start(said, method.name, meaning.text or typed, options)
        left_out = credit(gist(one, 40) for one in meaning.panel[len(seats) :][:_MOST_NAMED])
        return Notice(_NO_SEAT.format(most=len(seats), who=left_out), public=True) if left_out else started

    async def _to_the_panel(self, said: Said, meaning: Meaning, session: str) -> Reply:
        async with self._sessions.hold(session) as run:
            state = run.state
            listening = state.record.is_open or find_wait(state, "", WaitKind.HEAR)
        origin = await self._finder.record(await self._finder.origin(said.place) or session)
        seated = [persona.id for persona in await self._finder.panellists(origin)]
        asks = meaning.kind == "ask" or (meaning.kind == "fact" and meaning.name)
        guests = (await self._context.roster.own(said.place)).personas.keys() - {*seated}
        if asks and listening and meaning.name in guests:
            raise UsageError(NOT_SEATED.format(persona=meaning.name))
        to = (meaning.name if meaning.name in (*seated, *guests) else "chair") if asks else ""
        if to and meaning.kind == "fact" and not listening:
            await self._to_the_panel(replace(said, id=f"{said.id}/"), Meaning("fact"), session)
        if not listening and (to or (meaning.kind == "remark" and said.mentioned)):
            return await self._exact.ask(said, to or "chair", origin)
        if not listening and meaning.kind == "remark":
            return None
        async with self._sessions.hold(session if listening else origin.row.id) as run:
            chatter = meaning.kind in ("chatter", "about")
            return await take_remark(run, said, to, fact=chatter or meaning.kind == "fact", chatter=chatter)
