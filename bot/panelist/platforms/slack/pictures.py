"""A post's picture, as an image block in its first message.

A file shared to the thread would be a message of its own, which takes no key and appears some time later, so
a crash could double it. A block is posted, found and deleted with the words.
"""

import logging
from collections.abc import Sequence

from panelist.errors import PlatformError
from panelist.events import Place
from panelist.platforms.kit import Held, retry
from panelist.platforms.slack import files, layout, threads
from panelist.platforms.slack.api import Api, Json, Refused
from panelist.views import File, Post

log = logging.getLogger(__name__)
_PAUSES = (0.5, 1.0, 2.0, 4.0)


class PostParts(threads.MessageParts):
    """`uploaded` holds each picture's file id by its post, since an edit has to name the file again.

    `Delivery` reads the thread before it edits a post that this process did not send, and that refills it.
    """

    def __init__(
        self, api: Api, place: Place, post: Post, messages: Sequence[Json], uploaded: Held[str, str]
    ) -> None:
        super().__init__(api, place, messages, post.created, live=post.live)
        self._picture, self._uploaded = post.picture, uploaded
        self._pauses = [pause / api.settings.speed for pause in _PAUSES]

    async def find(self) -> list[tuple[int, str]]:
        found = await self._found()
        for _, message in found:
            if file := layout.picture_of(message):
                self._uploaded.put(self.key, file)
        return [(number, message["ts"]) for number, message in found]

    async def create(self, number: int) -> str:
        if number == 0 and self._picture and self.key not in self._uploaded:
            await self._upload(self._picture)
        if pictured := self._pictured(number):
            try:
                # Slack refuses the block until it has finished processing the upload.
                return await retry(
                    lambda: threads.post(self._api, self._place, pictured),
                    when=_is_bad_block,
                    pauses=self._pauses,
                )
            except Refused as refusal:
                await self._give_up(refusal)
        return await super().create(number)

    async def edit(self, number: int, message: str) -> bool:
        if pictured := self._pictured(number):
            try:
                return await threads.update(self._api, self._place, message, pictured)
            except Refused as refusal:
                await self._give_up(refusal)
        return await super().edit(number, message)

    async def discard_picture(self) -> None:
        """Deleting a message leaves its file in the workspace."""
        if file := self._uploaded.get(self.key):
            try:
                await self._api.call("files.delete", file=file)
            except Refused as refusal:
                log.info("Could not delete a picture: %s", refusal)
            self._uploaded.drop(self.key)

    def _pictured(self, number: int) -> Json | None:
        file = self._uploaded.get(self.key)
        return layout.with_picture(self._messages[0], file) if file and number == 0 else None

    async def _upload(self, picture: File) -> None:
        """Uploads go to another host, which a firewall may block, so even a temporary fault is not raised."""
        try:
            [file] = await retry(
                lambda: files.upload(self._api, [picture]),
                when=lambda error: isinstance(error, PlatformError) and not isinstance(error, Refused),
                pauses=self._pauses,
            )
        except PlatformError as error:
            log.warning("A picture could not be uploaded, so its post goes without it. %s", error)
        else:
            self._uploaded.put(self.key, file)

    async def _give_up(self, refusal: Refused) -> None:
        if not _is_bad_block(refusal):
            raise refusal
        log.warning("Slack refused a picture, so its post goes without it. %s", refusal)
        await self.discard_picture()


def _is_bad_block(error: BaseException) -> bool:
    return isinstance(error, Refused) and error.code in threads.BAD_BLOCKS
