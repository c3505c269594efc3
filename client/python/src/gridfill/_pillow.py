"""Pillow images as input. The client does not depend on Pillow, so it is known by its methods."""

import io
from typing import Any, Protocol, runtime_checkable

from numpy.typing import NDArray

# Any other mode's array would be misread: a palette's indices as grey, or CMYK as RGBA.
_MODES = {"1", "L", "LA", "RGB", "RGBA", "I;16", "I;16L", "I;16B", "I;16N"}
_ORIENTATION_TAG = 0x112


@runtime_checkable
class PillowImage(Protocol):
    def getbands(self) -> tuple[str, ...]: ...
    def getexif(self) -> Any: ...


def check_pillow(image: Any, name: str, bgr: bool) -> None:
    if image.mode not in _MODES:
        raise TypeError(
            f'{name} is a Pillow image of mode {image.mode}: .convert() it to "L", "RGB" or "RGBA"'
        )
    if bgr:
        raise TypeError(f"{name} is a Pillow image, which is never BGR: leave out bgr")


def tagged_png(image: Any, pixels: NDArray[Any]) -> bytes | None:
    """An uncompressed PNG, if the image has an orientation or a colour profile.

    Raw pixels can carry neither. In a file, the server treats both as it would in the original.
    `pixels` must be read first, as Pillow turns a TIFF upright while it loads it.
    """
    orientation = image.getexif().get(_ORIENTATION_TAG)
    is_turned = orientation in range(2, 9)
    profile = image.info.get("icc_profile")
    if not is_turned and not profile:
        return None
    from PIL import Image

    exif, file = Image.Exif(), io.BytesIO()
    exif[_ORIENTATION_TAG] = int(orientation) if is_turned else 1
    Image.fromarray(pixels).save(file, "PNG", exif=exif, icc_profile=profile, compress_level=0)
    return file.getvalue()
