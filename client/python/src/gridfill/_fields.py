"""Short forms of fields that `blur` and the steps both take."""

import operator
import re
from pathlib import Path
from typing import Any, Literal

import numpy as np

from gridfill._files import StrPath

Alpha = Literal["weighted", "independent"]
Border = Literal["reflect_101", "reflect", "replicate", "wrap", "constant"]
Colour = tuple[int, int, int] | str
Coordinates = Literal["upright", "stored"]
Format = Literal["raw", "jpeg", "jpg", "png", "webp", "gif", "avif"]
Metadata = Literal["capture", "location", "panorama"]

_COLOURS = {"black": (0, 0, 0), "white": (255, 255, 255)}
_EXTENSIONS = {".jpg": "jpeg"} | {
    f".{name}": name for name in ["jpeg", "png", "webp", "gif", "avif"]
}


def pair(name: str, value: Any) -> dict[str, Any]:
    """The fields NAME and NAME_y, from one number or from (across, down)."""
    across, down = value if np.ndim(value) else (value, value)
    return {name: across, f"{name}_y": down}


def colour_fields(colour: Any) -> dict[str, Any]:
    parts: Any = colour
    if isinstance(colour, str):
        is_hex = re.fullmatch("#[0-9a-fA-F]{6}", colour)
        parts = bytes.fromhex(colour[1:]) if is_hex else _COLOURS.get(colour)
    try:
        red, green, blue = map(operator.index, parts)
    except (TypeError, ValueError):
        raise ValueError(
            f'fill must be "black", "white", "#RRGGBB" or (red, green, blue), not {colour!r}'
        ) from None
    return {"red": red, "green": green, "blue": blue}


def format_name(format: str | None, path: StrPath | None) -> str | None:
    """The format that was asked for, or else the one that the path's extension stands for."""
    if format is not None:
        return _EXTENSIONS.get(f".{format.lower()}", format)
    if path is None:
        return None
    if name := _EXTENSIONS.get(Path(path).suffix.lower()):
        return name
    raise ValueError(
        f"{path} must end in .jpg, .png, .webp, .gif or .avif, or format must say which"
    )
