"""The keyword options of `blur` and `matmul` to requests, and responses to results."""

from collections.abc import Mapping
from typing import Any, TypedDict, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from gridfill._fields import (
    Alpha,
    Border,
    Colour,
    Coordinates,
    Format,
    colour_fields,
    format_name,
    pair,
)
from gridfill._files import StrPath
from gridfill._inputs import ImageLike, image_message, matrix_message
from gridfill._regions import Boxes, Regions
from gridfill._results import BlurResult, MatMulResult
from gridfill.v1 import gridfill_pb2 as pb

_Options = TypeVar("_Options", bound=Mapping[str, Any])


class CallOptions(TypedDict, total=False):
    timeout: float
    request_id: str
    bulk: bool
    variant: str


class BlurOptions(CallOptions, total=False):
    """One filter, a resize or both. The proto describes each; a pair is (across, down)."""

    sigma: float | tuple[float, float]
    size: int | tuple[int, int]
    box: int | tuple[int, int]
    pixelate: int
    fill: Colour  # (red, green, blue), "black", "white" or "#RRGGBB"
    border: Border
    alpha: Alpha
    regions: Boxes  # left, top, width, height in pixels; fractions grow outward
    mask: ImageLike  # a bool array counts as 0 and 255
    coordinates: Coordinates
    max_width: int
    max_height: int
    bgr: bool  # an array's channels are in OpenCV's order
    format: Format
    quality: int
    output: StrPath  # also writes the result there; its extension picks the format


class MatMulOptions(CallOptions, total=False):
    transpose_a: bool
    transpose_b: bool
    elementwise: bool
    tf32: bool


def given(options: _Options, kind: type[_Options]) -> _Options:
    """The options that are not None."""
    # A misspelt `regions` must not blur something else without a word.
    if unknown := options.keys() - kind.__annotations__.keys():
        raise TypeError(f"unknown option: {', '.join(sorted(unknown))}")
    return cast(_Options, {name: value for name, value in options.items() if value is not None})


def _filter(options: BlurOptions) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    if "sigma" in options or "size" in options:
        chosen["gaussian"] = pair("sigma", options.get("sigma")) | pair("size", options.get("size"))
    if "box" in options:
        chosen["box"] = pair("size", options["box"])
    if "pixelate" in options:
        chosen["pixelate"] = {"cell": options["pixelate"]}
    if "fill" in options:
        chosen["fill"] = colour_fields(options["fill"])
    if len(chosen) > 1:
        raise ValueError(f"give one filter, not {' and '.join(chosen)}")
    return chosen


def blur_request(image: ImageLike, options: BlurOptions) -> pb.BlurRequest:
    regions, mask = options.get("regions"), options.get("mask")
    # Release 0.1.0 of the server would ignore the shapes that it does not know.
    if isinstance(regions, Regions):
        raise TypeError("blur takes a plain list of boxes: pass Regions to process or redact")
    format = format_name(options.get("format"), options.get("output"))
    return pb.BlurRequest(
        image=image_message(image, "image", options.get("bgr", False)),
        border=f"BORDER_{options.get('border', 'unspecified').upper()}",
        alpha=f"ALPHA_MODE_{options.get('alpha', 'unspecified').upper()}",
        regions=None if regions is None else Regions(regions).message(),
        mask=None if mask is None else image_message(mask, "mask"),
        coordinates=f"COORDINATES_{options.get('coordinates', 'unspecified').upper()}",
        resize=pb.Resize(max_width=options.get("max_width"), max_height=options.get("max_height")),
        output=pb.Output(
            format=f"IMAGE_FORMAT_{(format or 'unspecified').upper()}",
            quality=options.get("quality"),
        ),
        launch=pb.LaunchOptions(variant=options.get("variant")),
        **_filter(options),
    )


def blur_result(response: pb.BlurResponse, image: ImageLike, options: BlurOptions) -> BlurResult:
    result = BlurResult(response, isinstance(image, np.ndarray) and image.ndim == 3)
    if "output" in options:
        result.save(options["output"])
    return result


def matmul_request(
    a: ArrayLike | StrPath, b: ArrayLike | StrPath, options: MatMulOptions
) -> pb.MatMulRequest:
    return pb.MatMulRequest(
        a=matrix_message(a, "a"),
        b=matrix_message(b, "b"),
        transpose_a=options.get("transpose_a", False),
        transpose_b=options.get("transpose_b", False),
        mode=pb.MAT_MUL_MODE_ELEMENTWISE if options.get("elementwise") else pb.MAT_MUL_MODE_PRODUCT,
        precision=pb.PRECISION_TF32 if options.get("tf32") else pb.PRECISION_FP32,
        launch=pb.LaunchOptions(variant=options.get("variant")),
    )


def matmul_result(response: pb.MatMulResponse) -> MatMulResult:
    c = response.c
    return MatMulResult(
        np.frombuffer(c.data, "<f4").reshape(c.rows, c.cols).copy(), response.metrics
    )
