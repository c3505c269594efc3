"""The keyword arguments of the clients' methods, as dictionary types."""

from collections.abc import Mapping
from typing import Any, TypedDict, TypeVar, cast

from gridfill._fields import Alpha, Border, Colour, Coordinates, Format
from gridfill._files import Destination
from gridfill._inputs import ImageLike
from gridfill._regions import Boxes

_Options = TypeVar("_Options", bound=Mapping[str, Any])


class CallOptions(TypedDict, total=False):
    timeout: float
    request_id: str
    bulk: bool
    variant: str


class BlurOptions(CallOptions, total=False):
    """The keyword arguments of `Client.blur`, for a dictionary that is passed with **."""

    sigma: float | tuple[float, float]
    size: int | tuple[int, int]
    box: int | tuple[int, int]
    pixelate: int
    fill: Colour
    border: Border
    alpha: Alpha
    regions: Boxes
    mask: ImageLike
    coordinates: Coordinates
    max_width: int
    max_height: int
    bgr: bool
    format: Format
    quality: int
    output: Destination


class MatMulOptions(CallOptions, total=False):
    """The keyword arguments of `Client.matmul`, for a dictionary that is passed with **."""

    transpose_a: bool
    transpose_b: bool
    elementwise: bool
    tf32: bool


def given(kind: type[_Options], arguments: Mapping[str, Any]) -> _Options:
    """Those of a method's arguments that belong to `kind` and are not None."""
    names = kind.__annotations__
    return cast(_Options, {name: arguments[name] for name in names if arguments[name] is not None})
