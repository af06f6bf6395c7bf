"""Preparing a picture for a model: rotated upright, scaled down, and stripped of metadata."""

import io

from PIL import Image, ImageOps, UnidentifiedImageError

from panelist import limits
from panelist.errors import UsageError
from panelist.models import Picture

# Only decoders that run in this process: Pillow would hand PostScript to Ghostscript.
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")


def read_picture(name: str, data: bytes, longest: int = 1568) -> Picture:
    """The picture, or the first frame of an animation. Vision models shrink anything over `longest`."""
    too_large = UsageError(f"{name} has too many pixels. Scale it down to 25 megapixels or less.")
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            photo = image.format in ("JPEG", "MPO", "AVIF")
            image.draft("RGB", (longest, longest))
            if image.width * image.height * 4 > limits.UNPACKED_BYTES:
                raise too_large
            upright = _eight_bit(ImageOps.exif_transpose(image)).convert("RGBA")
    except UsageError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise UsageError(f"{name} is damaged or is not a picture. Save it as PNG or JPEG.") from None
    except Exception as error:  # Pillow's decoders raise whatever they meet.
        raise UsageError(f"{name} is a damaged picture. Save it again as PNG or JPEG.") from error
    upright.thumbnail((longest, longest))
    # A new image carries no metadata over, and white keeps dark lines on a clear ground visible.
    clean = Image.new("RGB", upright.size, "white")
    clean.paste(upright, mask=upright)
    saved = io.BytesIO()
    clean.save(saved, "JPEG" if photo else "PNG", quality=88)
    return Picture("image/jpeg" if photo else "image/png", saved.getvalue())


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow clips 16-bit greys to white where it should scale them."""
    return image.convert("I").point(lambda level: level / 257) if image.mode.startswith("I;16") else image
