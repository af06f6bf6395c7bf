"""Slash commands, presses, shortcuts and submitted forms.

Slack gives three seconds to open a modal or to answer a form. When the core takes long, the person gets a
modal that says to wait, and the reply is drawn into it later.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from difflib import get_close_matches

from panelist import limits
from panelist.errors import UsageError
from panelist.events import Answers, Invoked, Said
from panelist.platforms import App
from panelist.platforms.kit import Verb, or_notice
from panelist.platforms.slack import files, home, layout, modals, threads
from panelist.platforms.slack.api import Api, Json
from panelist.platforms.slack.directory import Directory
from panelist.platforms.slack.inbox import Inbox
from panelist.platforms.slack.modals import START, Origin
from panelist.platforms.slack.reader import Reader
from panelist.platforms.slack.replies import REOPEN, HeldForms, Responder
from panelist.views import Attach, Form, Heard, Notice, Reply, Text

_MODAL_TIMEOUT = 0.7
_TYPO_CUTOFF = 0.8
"""The similarity at which a word is a mistyped command: "reveiw" is one, but "what" is not "chat"."""


class Interactions:
    def __init__(
        self, app: App, api: Api, directory: Directory, forms: HeldForms, inbox: Inbox, ready: asyncio.Event
    ) -> None:
        self._app = app
        self._api = api
        self._directory = directory
        self._reader = Reader(api, directory)
        self._forms = forms
        self._inbox = inbox
        self._ready = ready

    async def slash(self, body: Json) -> None:
        origin = Origin(body["channel_id"], response_url=body["response_url"])
        responder = Responder(self._api, self._forms, body["user_id"], origin, body["trigger_id"])
        word, rest = self._command_in(body.get("text", ""))
        command = self._app.router.commands.get(word.casefold())

        async def work() -> Reply:
            argument = await self._reader.text(rest)
            reply = await self._invoke(responder, body["trigger_id"], word, argument)
            return Notice("Done.") if isinstance(reply, Heard) else reply

        await self._answer(responder, work(), modal=bool(command and command.opens_form))

    async def press(self, body: Json) -> None:
        button = layout.pressed(body["actions"][0])
        view = body.get("view", {})
        origin = Origin.of(view) if view else await self._origin_of_press(body, button.context)
        responder = Responder(self._api, self._forms, body["user"]["id"], origin, body["trigger_id"])
        responder.modal_id = view["id"] if view.get("type") == "modal" else ""
        if button.command != REOPEN:
            work = self._invoke(responder, body["trigger_id"], button.command, button.argument)
            await self._answer(responder, work, modal=button.verb is Verb.OPEN or bool(responder.modal_id))
        elif held := self._forms.get((responder.user, button.argument)):
            form, responder.origin = held
            await responder.show(form)
        else:
            await responder.show(Notice("That form has expired. Ask for it again.", error=True))

    async def shortcut(self, body: Json) -> None:
        origin = replace(_origin_of_message(body, body["message"]), quoted=body["message"]["ts"])
        responder = Responder(self._api, self._forms, body["user"]["id"], origin, body["trigger_id"])
        await self._answer(responder, self._invoke(responder, body["trigger_id"], START, ""), modal=True)

    async def submit(self, body: Json, ack: Callable[[Json], None]) -> None:
        view = body["view"]
        responder = Responder(self._api, self._forms, body["user"]["id"], Origin.of(view))
        event_id = _submission_id(body)
        async with asyncio.TaskGroup() as group:
            work = group.create_task(or_notice(self._submission_reply(responder, event_id, view)))
            await asyncio.wait([work], timeout=_MODAL_TIMEOUT)
            if not work.done():
                await self._inbox.keep("submit", body, work)
                # Going on top of the form, rather than in its place, keeps what was typed.
                action = "update" if responder.origin.stacked else "push"
                responder.origin, responder.external_id = replace(responder.origin, stacked=True), event_id
                waiting = modals.waiting(responder.origin) | {"external_id": event_id}
                ack({"response_action": action, "view": waiting})
            elif answer := _form_response(responder, work.result(), view):
                ack(answer)
                return
            else:
                ack({"response_action": "clear"})
        await responder.show(work.result())
        if responder.origin.home:
            await self._publish_home(responder.user, responder.origin.channel)

    async def resubmit(self, body: Json) -> None:
        """Finish a form that an earlier process took. Its "One moment…" may still be on the screen."""
        view, event_id = body["view"], _submission_id(body)
        origin = replace(Origin.of(view), stacked=True)
        responder = Responder(self._api, self._forms, body["user"]["id"], origin, external_id=event_id)
        await responder.show(await or_notice(self._submission_reply(responder, event_id, view)))

    async def home_opened(self, event: Json) -> None:
        if event.get("tab") == "home":
            await self._publish_home(event["user"], event["channel"])

    async def _origin_of_press(self, body: Json, context: str) -> Origin:
        """Only its button knows the thread that a notice is about."""
        channel = body["channel"]["id"]
        origin = Origin.of_button(context, channel, body.get("response_url", ""))
        if "message" not in body or ("/" in context and origin.channel == channel):
            return origin
        # A private message that had to go by DM outlasts its reader's place in the channel.
        if origin.channel != channel and await self._directory.is_member(body["user"]["id"], origin.channel):
            return origin
        return _origin_of_message(body, body["message"])

    def _command_in(self, typed: str) -> tuple[str, str]:
        """The command and its argument. A topic with no method opens the form, unless it looks like a typo."""
        word, *rest = typed.split(maxsplit=1) or [START]
        known = [*self._app.router.methods, *self._app.router.commands]
        if rest and not get_close_matches(word.casefold(), known, cutoff=_TYPO_CUTOFF):
            return START, typed
        return word, "".join(rest)

    async def _publish_home(self, user: str, direct: str) -> None:
        view = await self._app.router.home(await self._directory.person(user), self._reader.place(direct))
        await self._api.call("views.publish", user_id=user, view=home.draw(view, Origin(direct, home=True)))

    async def _answer(self, responder: Responder, work: Awaitable[Reply], *, modal: bool) -> None:
        async with asyncio.TaskGroup() as group:
            reply = group.create_task(or_notice(work))
            await asyncio.wait([reply], timeout=_MODAL_TIMEOUT)
            if modal and not reply.done():
                await responder.show_waiting()
        await responder.show(reply.result())

    async def _invoke(
        self,
        responder: Responder,
        event_id: str,
        command: str,
        argument: str,
        answers: Answers | None = None,
        where: str = "",
    ) -> Reply:
        origin = responder.origin
        place = self._reader.place(where) if where else self._reader.place(origin.channel, origin.thread)
        person = await self._directory.person(responder.user)
        if command.casefold() in (START, *self._app.router.methods):
            # Say that the bot needs inviting before a form is filled in, or a session is saved.
            await self._directory.require_bot_in(place.channel)
        await self._ready.wait()
        reply = await self._app.router.handle(Invoked(event_id, place, person, command, argument, answers))
        reply = await self._directory.with_groups(reply)
        return _start_form(reply, origin) if isinstance(reply, Form) and reply.command == START else reply

    async def _submission_reply(self, responder: Responder, event_id: str, view: Json) -> Reply:
        origin, filled = responder.origin, modals.filled(view)
        if filled.where:
            await self._directory.require_bot_in(filled.where)
            if not await self._directory.is_member(responder.user, filled.where):
                raise UsageError("Join that channel first.")
        uploads = files.uploads(self._api, await files.with_details(self._api, filled.files))
        quoted = (await self._quoted(origin),) if origin.quoted else ()
        answers = Answers(filled.texts, filled.choices, uploads, quoted=quoted)
        return await self._invoke(responder, event_id, origin.command, origin.argument, answers, filled.where)

    async def _quoted(self, origin: Origin) -> Said:
        place = self._reader.place(origin.channel, origin.thread)
        if message := await threads.find(self._api, place, origin.quoted):
            return await self._reader.said(origin.channel, message)
        raise UsageError("That message has been deleted.")


def _submission_id(body: Json) -> str:
    return str(body.get("trigger_id") or f"{body['view']['id']}:{body['view']['hash']}")


def _origin_of_message(body: Json, message: Json) -> Origin:
    thread = message.get("thread_ts") or message["ts"]
    ephemeral_thread = "" if thread == message["ts"] else thread
    return Origin(body["channel"]["id"], thread, ephemeral_thread, body.get("response_url", ""))


def _form_response(responder: Responder, reply: Reply, view: Json) -> Json | None:
    """The acknowledgement that shows a reply in the modal that was sent, if that is where it belongs."""
    if not isinstance(reply, Form | Notice):
        return None
    if errors := modals.errors(reply, view):
        return {"response_action": "errors", "errors": errors}
    return {"response_action": "update", "view": responder.form(reply)} if isinstance(reply, Form) else None


def _start_form(form: Form, origin: Origin) -> Form:
    """A slash command cannot carry a file, so the form does, unless a message is the brief."""
    if not origin.quoted:
        return replace(
            form, fields=(*form.fields, Attach("file", "Files for the panel to read", limits.FILES))
        )
    hint = "The message is the brief. Add a question about it, if you like."
    fields = (
        replace(field, required=False, hint=hint)
        if isinstance(field, Text) and field.name == "topic"
        else field
        for field in form.fields
    )
    return replace(form, fields=tuple(fields))
