"""Show a reply to the one person who asked, in a modal, an ephemeral message or a DM, or else to all."""

import itertools
import logging
import secrets
from contextlib import suppress
from dataclasses import dataclass, replace

from panelist.errors import PlaceGone, PlatformError
from panelist.events import Place
from panelist.platforms.kit import Delivery, Held, retry
from panelist.platforms.slack import files, layout, modals, threads
from panelist.platforms.slack.api import Api, Json, Refused
from panelist.platforms.slack.modals import Origin
from panelist.views import Button, Form, Notice, Reply

log = logging.getLogger(__name__)
REOPEN = "slack:reopen"
_PUSH_DELAYS = (0.2, 0.5, 1.0, 2.0)
_POST_DELAYS = (0.5, 2.0, 5.0)

HeldForms = Held[tuple[str, str], tuple[Form, Origin]]
"""By person and ticket, forms that wait for a press: a typed message cannot open a modal."""


async def reply_openly(
    api: Api, place: Place, ts: str, notice: Notice, origin: Origin, *, again: bool
) -> None:
    """Answer the message `ts` where it was written. With `again`, an earlier process may have done so."""
    messages = layout.reply(notice, f"reply/{ts}", origin.to_context())
    parts, delivery = threads.MessageParts(api, place, messages, float(ts)), Delivery()
    attempts = itertools.count(int(again))
    await retry(
        lambda: delivery.send(parts, again=next(attempts) > 0),
        when=lambda error: isinstance(error, PlatformError) and not isinstance(error, PlaceGone),
        pauses=[pause / api.settings.speed for pause in _POST_DELAYS],
    )


@dataclass
class Responder:
    api: Api
    forms: HeldForms
    user: str
    origin: Origin
    trigger: str = ""
    modal_id: str = ""
    """The id of an open modal to draw in."""
    external_id: str = ""
    """Names an open modal whose id Slack never gave us, as when our acknowledgement opened it."""

    async def show_waiting(self) -> None:
        """Open a modal to update later, since the trigger lasts only three seconds, or use the open one."""
        await self._in_modal(modals.waiting(self.origin))

    async def show(self, reply: Reply) -> None:
        if isinstance(reply, Form):
            if await self._in_modal(self.form(reply)):
                return
            ticket = secrets.token_hex(8)
            self.forms.put((self.user, ticket), (reply, replace(self.origin, stacked=False)))
            reply = Notice(
                reply.title, (Button("Open the form", REOPEN, ticket, "primary", opens_form=True),)
            )
        notice = await self._with_files_sent(reply) if isinstance(reply, Notice) else None
        in_modal = self.modal_id or self.external_id or (notice and self.origin.home)
        if in_modal and await self._in_modal(modals.notice(notice or Notice("Done."), self.origin)):
            return
        if notice:
            for message in layout.notice(notice, self.origin.to_context()):
                await self._send_ephemeral(message)

    def form(self, form: Form) -> Json:
        return modals.form(form, self.origin, ask_channel=self.origin.home and form.command == modals.START)

    async def _with_files_sent(self, notice: Notice) -> Notice:
        if not notice.files:
            return notice
        names = ", ".join(f"`{file.name}`" for file in notice.files)
        try:
            await files.send_by_dm(self.api, self.user, notice.files)
        except PlatformError as error:
            text = f"I could not send you {names}. {error}\n\n{notice.text}"
            return replace(notice, text=text, files=(), error=True)
        return replace(notice, text=f"{notice.text}\n\nI sent you {names} in a direct message.", files=())

    async def _in_modal(self, view: Json) -> bool:
        """False if there is none: the trigger ran out, or the person closed it."""
        try:
            if self.modal_id or self.external_id:
                await self._update(view)
            elif self.trigger:
                await self._open(view)
            else:
                return False
        except PlatformError as error:
            log.info("Could not use a modal: %s", error)
            self.modal_id = self.external_id = ""
            return False
        return True

    async def _open(self, view: Json) -> None:
        trigger, self.trigger = self.trigger, ""
        try:
            opened = await self.api.call(
                "views.open", trigger_id=trigger, view=view | {"external_id": trigger}
            )
            self.modal_id = opened["view"]["id"]
        except Refused as refusal:
            if refusal.code != "exchanged_trigger_id":
                raise
            self.external_id = trigger  # An earlier attempt opened it, and its reply was lost.

    async def _update(self, view: Json) -> None:
        await retry(
            lambda: self.api.call(
                "views.update", view_id=self.modal_id, external_id=self.external_id, view=view
            ),
            # Slack may not yet have acted on the acknowledgement that opens the modal.
            when=lambda error: isinstance(error, Refused) and error.code == "not_found",
            pauses=_PUSH_DELAYS if self.external_id else (),
        )

    async def _send_ephemeral(self, message: Json) -> None:
        where = self.origin
        with suppress(PlatformError):
            await self.api.call(
                "chat.postEphemeral",
                channel=where.channel,
                thread_ts=where.ephemeral_thread,
                user=self.user,
                **message,
            )
            return
        if where.response_url:
            with suppress(PlatformError):
                private = {"response_type": "ephemeral", "replace_original": False}
                await self.api.send_to(where.response_url, json=message | private)
                return
        direct = (await self.api.call("conversations.open", users=self.user))["channel"]["id"]
        await self.api.call(
            "chat.postMessage", channel=direct, unfurl_links=False, unfurl_media=False, **message
        )
