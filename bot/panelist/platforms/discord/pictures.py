"""A picture for each persona, with nothing for the operator to host.

A webhook's picture must be an address. A local image, or an emoji drawn with the system's colour font, is
uploaded once as an emoji of the application, which gives it a lasting one.
"""

import asyncio
import io
import logging
import time
from hashlib import sha256
from pathlib import Path

import discord
from PIL import Image, ImageDraw, ImageFont, ImageOps

from panelist.platforms.discord.faults import FAILURES, is_temporary, with_retries
from panelist.platforms.discord.layout import SERVER_EMOJI
from panelist.platforms.kit import Tasks
from panelist.views import Speaker

log = logging.getLogger(__name__)

_SIDE = 128
_UPLOAD_TIMEOUT = 5.0
_FONTS = (("NotoColorEmoji.ttf", 109), ("Apple Color Emoji.ttc", 96), ("seguiemj.ttf", 109))
"""Colour fonts hold bitmaps, which load only at their own size."""


class Pictures:
    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._addresses: dict[tuple[str, str], str] = {}
        self._pending: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._deadlines: dict[tuple[str, str], float] = {}
        self._uploaded: dict[str, str] = {}
        self._lock = asyncio.Lock()
        self._tasks = Tasks()

    async def address(self, speaker: Speaker) -> str:
        """The picture's URL, or empty. A missing picture never fails a post, or delays it for long."""
        if speaker.picture.startswith("https://") and len(speaker.picture) <= 2048:
            return speaker.picture
        if not SERVER_EMOJI.fullmatch(speaker.emoji):
            return await self._drawn(speaker)
        return (speaker.picture and await self._drawn(speaker)) or discord.PartialEmoji.from_str(
            speaker.emoji
        ).url

    async def _drawn(self, speaker: Speaker) -> str:
        # A picture that is uploaded again in chat may keep its path.
        key = (speaker.picture and await asyncio.to_thread(_version, speaker.picture), speaker.emoji)
        if key not in self._addresses and key not in self._pending:
            self._pending[key] = self._tasks.start(self._prepare(key, speaker))
            self._pending[key].add_done_callback(lambda _: self._pending.pop(key))
            self._deadlines[key] = time.monotonic() + _UPLOAD_TIMEOUT
        if task := self._pending.get(key):
            # Uploads have a rate limit of their own, which can be long.
            await asyncio.wait([task], timeout=self._deadlines[key] - time.monotonic())
        return self._addresses.get(key, "")

    async def close(self) -> None:
        await self._tasks.close()

    async def _prepare(self, key: tuple[str, str], speaker: Speaker) -> None:
        async with self._lock:
            image = await asyncio.to_thread(draw, speaker)
            try:
                self._addresses[key] = await with_retries(lambda: self._upload(image)) if image else ""
            except FAILURES as error:
                if not is_temporary(error):
                    log.warning("Discord refused the picture of %s: %s", speaker.id, error)
                    self._addresses[key] = ""

    async def _upload(self, image: bytes) -> str:
        name = f"persona_{sha256(image).hexdigest()[:20]}"
        if name not in self._uploaded:
            await self._list()
        if name not in self._uploaded:
            try:
                return (await self._client.create_application_emoji(name=name, image=image)).url
            except discord.HTTPException:
                # The name is taken if discord.py repeated an upload whose reply was lost.
                await self._list()
                if name not in self._uploaded:
                    raise
        return self._uploaded[name]

    async def _list(self) -> None:
        self._uploaded = {emoji.name: emoji.url for emoji in await self._client.fetch_application_emojis()}


def _version(path: str) -> str:
    try:
        return f"{path}@{Path(path).stat().st_mtime_ns}"
    except (OSError, ValueError):
        return path


def draw(speaker: Speaker) -> bytes | None:
    """A small square PNG of the persona's image or else its emoji."""
    image = _photograph(speaker.picture) or _glyph(speaker.emoji)
    if image is None:
        return None
    png = io.BytesIO()
    ImageOps.fit(image, (_SIDE, _SIDE)).save(png, "PNG")
    return png.getvalue()


def _photograph(path: str) -> Image.Image | None:
    if not path:
        return None
    try:
        with Image.open(Path(path)) as image:
            return ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        log.warning("%s cannot be used as a picture: %s", path, error)
        return None


def _glyph(emoji: str) -> Image.Image | None:
    for name, size in () if emoji.isascii() else _FONTS:
        try:
            font = ImageFont.truetype(name, size)
        except OSError:
            continue
        # Discord crops a picture to a circle, so the glyph needs a margin.
        side = round(size * 1.7)
        image = Image.new("RGBA", (side, side))
        ImageDraw.Draw(image).text((side / 2, side / 2), emoji, font=font, anchor="mm", embedded_color=True)
        # A font that lacks the emoji draws nothing, or draws its parts side by side.
        if image.getbbox() and font.getlength(emoji) < side:
            return image
    return None
