"""Smooth shapes and words on a picture, measured in points."""

import io

from PIL import Image, ImageDraw

from panelist.archive.lettering import bundled, legible

_DENSITY = 3
"""Pixels to a point, as on a phone."""
_SMOOTHING = 2
"""Pillow's shapes have jagged edges, so they are drawn this much larger and then reduced."""
_ZOOM = _DENSITY * _SMOOTHING
_SMALLEST = 10
_LONGEST = 80


class Canvas:
    def __init__(self, width: int, height: int, paper: str) -> None:
        self._image = Image.new("RGB", (width * _ZOOM, height * _ZOOM), paper)
        self._draw = ImageDraw.Draw(self._image)

    def box(
        self,
        left: float,
        top: float,
        right: float,
        bottom: float,
        fill: str,
        *,
        outline: str = "",
        radius: float = 0,
    ) -> None:
        corners = _zoomed(left, top, right, bottom)
        self._draw.rounded_rectangle(corners, radius * _ZOOM, fill, outline or None, _ZOOM)

    def line(self, start: float, end: float, y: float, ink: str, width: float) -> None:
        if start != end:
            self._draw.line(_zoomed(start, y, end, y), ink, round(width * _ZOOM))

    def dot(self, x: float, y: float, radius: float, fill: str, rim: str) -> None:
        self._draw.circle(_zoomed(x, y), (radius + 0.8) * _ZOOM, rim)
        self._draw.circle(_zoomed(x, y), radius * _ZOOM, fill)

    def diamond(self, x: float, y: float, radius: float, rim: str, fill: str) -> None:
        for r, ink in ((radius, rim), (radius - 1.6, fill)):
            self._draw.polygon(_zoomed(x - r, y, x, y - r, x + r, y, x, y + r), ink)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        ink: str,
        *,
        bold: bool = False,
        anchor: str = "lm",
        within: float | None = None,
        otherwise: str = "",
    ) -> None:
        """Words shrink, and then are cut, to stay `within` a width. `otherwise` replaces any that no font has."""
        font = bundled(size * _ZOOM)
        if otherwise:
            text, font = legible(text[:_LONGEST], font.size) or (otherwise, font)
        if within and (excess := font.getlength(text) / (within * _ZOOM)) > 1:
            font = font.font_variant(size=int(max(_SMALLEST, size / excess) * _ZOOM) - 1)
            whole = text
            while whole and font.getlength(text) > within * _ZOOM:
                whole = whole[:-1].rstrip()
                text = f"{whole}..."
        # The bundled font has one weight.
        self._draw.text((x * _ZOOM, y * _ZOOM), text, ink, font, anchor, stroke_width=1.6 * bold)

    def png(self) -> bytes:
        output = io.BytesIO()
        self._image.reduce(_SMOOTHING).save(output, "PNG")
        return output.getvalue()


def _zoomed(*points: float) -> list[float]:
    return [point * _ZOOM for point in points]
