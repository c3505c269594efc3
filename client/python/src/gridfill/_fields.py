"""Short forms of fields that `blur` and the steps both take."""

import operator
import re
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from gridfill._enums import choose, plain
from gridfill._files import Destination, Writable

Alpha = Literal["weighted", "independent"]
Border = Literal["reflect_101", "reflect-101", "reflect", "replicate", "wrap", "constant"]
Colour = tuple[int, int, int] | str
Coordinates = Literal["upright", "stored"]
Format = Literal["raw", "jpeg", "jpg", "png", "webp", "gif", "avif"]
Metadata = Literal["capture", "location", "panorama"]
PixelFormat = Literal["gray", "gray_alpha", "rgb", "rgba", "bgr", "bgra"]
Place = tuple[float, float] | str

_COLOURS = {"black": (0, 0, 0), "white": (255, 255, 255), "transparent": (0, 0, 0, 0)}
_SIDES: dict[str, dict[str, float]] = {
    "left": {"x": 0},
    "right": {"x": 1},
    "top": {"y": 0},
    "bottom": {"y": 1},
    "center": {},
    "centre": {},
}
_EXTENSIONS = dict.fromkeys([".jpg", ".jpe", ".jfif", ".mpo"], "jpeg") | {
    f".{name}": name for name in ["jpeg", "png", "webp", "gif", "avif"]
}


def pair(name: str, value: Any) -> dict[str, Any]:
    """The fields NAME and NAME_y, from one number or from (across, down)."""
    across, down = value if np.ndim(value) else (value, value)
    return {name: across, f"{name}_y": down}


def _levels(colour: Any) -> list[int]:
    """Empty if it is not a colour."""
    try:
        if not isinstance(colour, str):
            return [operator.index(part) for part in colour]
        text = colour.strip().lower()
        if re.fullmatch("#([0-9a-f]{2}){3,4}", text):
            return list(bytes.fromhex(text[1:]))
        return list(_COLOURS.get(text) or map(int, text.split(",")))
    except (TypeError, ValueError):
        return []


def colour_fields(colour: Any) -> dict[str, Any]:
    if len(levels := _levels(colour)) != 3:
        raise ValueError(
            f'fill must be "black", "white", "#RRGGBB" or (red, green, blue), not {colour!r}'
        )
    return dict(zip(["red", "green", "blue"], levels, strict=True))


def background_fields(colour: Any) -> dict[str, Any]:
    if len(levels := _levels(colour)) not in (3, 4):
        raise ValueError(
            'background must be "black", "white", "transparent", "#RRGGBB", "#RRGGBBAA" or three or'
            f" four levels, not {colour!r}"
        )
    return colour_fields(levels[:3]) | {"transparency": 255 - [*levels, 255][3]}


def point_fields(place: Place | None, name: str) -> dict[str, float] | None:
    """From fractions (across, down), or from sides such as "top-left"."""
    if not isinstance(place, str):
        return None if place is None else dict(zip("xy", place, strict=True))
    point = {"x": 0.5, "y": 0.5}
    for side in re.split(r"[-_\s]+", place.strip()):
        point |= _SIDES[choose(side, _SIDES, name)]
    return point


def kernel_fields(weights: ArrayLike) -> dict[str, Any]:
    """The size and weights of a convolution, from its rows. A flat list is one row."""
    rows = np.atleast_2d(np.asarray(weights, float))
    if rows.ndim != 2:
        raise ValueError(f"weights must be rows of numbers, not of the shape {rows.shape}")
    if not (np.abs(rows) < 2**31).all() or (rows != rows.round()).any():
        raise ValueError(
            "weights must be whole numbers that fit 32 bits: for fractions, scale them and give"
            " the scale as divisor"
        )
    height, width = rows.shape
    return {"width": width, "height": height, "weights": rows.astype(int).ravel().tolist()}


def format_name(format: str | None, destination: Destination | None) -> str | None:
    """The format that was asked for, or else the one that the file's extension stands for."""
    if format is not None:
        if plain(format) == "raw" and destination is not None:
            raise ValueError(f"raw pixels cannot be written to {destination}: choose a file format")
        return "jpeg" if plain(format) == "jpg" else format
    if destination is None:
        return None
    if isinstance(destination, Writable):
        return _EXTENSIONS.get(Path(str(getattr(destination, "name", ""))).suffix.lower())
    if name := _EXTENSIONS.get(Path(destination).suffix.lower()):
        return name
    raise ValueError(
        f"{destination} must end in .jpg, .png, .webp, .gif or .avif, or format must say which"
    )
