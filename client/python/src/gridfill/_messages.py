"""Keyword options to requests, and responses to results."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridfill._files import StrPath, write_atomically
from gridfill._inputs import ImageLike, image_message, matrix_message
from gridfill.v1 import gridfill_pb2 as pb

_Options = TypeVar("_Options", bound=Mapping[str, Any])

_COLOURS = {"black": (0, 0, 0), "white": (255, 255, 255)}
_EXTENSIONS = {".jpg": "jpeg", ".jpeg": "jpeg", ".png": "png", ".webp": "webp"}


class CallOptions(TypedDict, total=False):
    timeout: float
    request_id: str
    variant: str


class BlurOptions(CallOptions, total=False):
    """One filter, a resize or both. The proto describes each; a pair is (across, down)."""

    sigma: float | tuple[float, float]
    size: int | tuple[int, int]
    box: int | tuple[int, int]
    pixelate: int
    fill: tuple[int, int, int] | str  # or "black", "white" or "#RRGGBB"
    border: Literal["reflect_101", "reflect", "replicate", "wrap", "constant"]
    alpha: Literal["weighted", "independent"]
    regions: Iterable[Sequence[float]]  # x, y, width, height in pixels; fractions grow outward
    mask: ImageLike  # a bool array counts as 0 and 255
    coordinates: Literal["upright", "stored"]
    max_width: int
    max_height: int
    bgr: bool  # an array's channels are in OpenCV's order
    format: Literal["raw", "jpeg", "jpg", "png", "webp"]
    quality: int
    output: StrPath  # also writes the result there; its extension picks the format


class MatMulOptions(CallOptions, total=False):
    transpose_a: bool
    transpose_b: bool
    elementwise: bool
    tf32: bool


@dataclass(frozen=True)
class BlurResult:
    response: pb.BlurResponse = field(repr=False)
    keeps_channel_axis: bool = False

    @property
    def metrics(self) -> pb.LaunchMetrics:
        return self.response.metrics

    @property
    def data(self) -> bytes:
        """The encoded file."""
        if self.response.image.HasField("raw"):
            raise ValueError("the result is raw pixels: use .array, or ask for a format")
        return self.response.image.encoded

    @property
    def array(self) -> NDArray[Any]:
        """A new array of the pixels: (height, width) if grey, else (height, width, channels)."""
        if not self.response.image.HasField("raw"):
            raise ValueError('the result is a file: use .data, or ask for format="raw"')
        raw = self.response.image.raw
        samples = np.frombuffer(raw.data, "<u2" if raw.sample_type == pb.SAMPLE_TYPE_U16 else "u1")
        pixels = samples.reshape(raw.height, raw.width, -1).copy()
        return pixels[..., 0] if pixels.shape[2] == 1 and not self.keeps_channel_axis else pixels

    def save(self, path: StrPath) -> None:
        """Writes the file atomically. One that exists keeps its permissions and its symlinks."""
        write_atomically(path, self.data)


@dataclass(frozen=True)
class MatMulResult:
    array: NDArray[np.float32]
    metrics: pb.LaunchMetrics


def given(options: _Options, kind: type[_Options]) -> _Options:
    """The options that are not None."""
    # A misspelt `regions` must not blur something else without a word.
    if unknown := options.keys() - kind.__annotations__.keys():
        raise TypeError(f"unknown option: {', '.join(sorted(unknown))}")
    return cast(_Options, {name: value for name, value in options.items() if value is not None})


def _pair(value: Any) -> tuple[Any, Any]:
    across, down = value if np.ndim(value) else (value, value)
    return across, down


def _rect(region: Sequence[float]) -> pb.Rect:
    try:
        x, y, width, height = values = tuple(map(float, region))
    except (TypeError, ValueError):
        raise TypeError(
            f"regions must be a list of (x, y, width, height), but one item is {region!r}"
        ) from None
    if width <= 0 or height <= 0:
        raise ValueError(f"the region {values} has no area")
    if max(values) <= 1 and not all(value.is_integer() for value in values):
        raise ValueError(
            f"the region {values} looks like fractions of the image: multiply it by the image's"
            " width and height, as regions are in pixels"
        )
    left, top = int(x // 1), int(y // 1)
    right, bottom = int(np.ceil(x + width)), int(np.ceil(y + height))
    return pb.Rect(x=left, y=top, width=right - left, height=bottom - top)


def _fill(colour: Any) -> pb.Fill:
    parts = colour
    if isinstance(colour, str):
        is_hex = re.fullmatch("#[0-9a-fA-F]{6}", colour)
        parts = bytes.fromhex(colour[1:]) if is_hex else _COLOURS.get(colour)
    try:
        red, green, blue = parts
        return pb.Fill(red=red, green=green, blue=blue)
    except (TypeError, ValueError):
        raise ValueError(
            f'fill must be "black", "white", "#RRGGBB" or (red, green, blue), not {colour!r}'
        ) from None


def _filter(options: BlurOptions) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    if "sigma" in options or "size" in options:
        sigma, size = _pair(options.get("sigma", 0)), _pair(options.get("size", 0))
        chosen["gaussian"] = pb.Gaussian(
            sigma=sigma[0], sigma_y=sigma[1], size=size[0], size_y=size[1]
        )
    if "box" in options:
        across, down = _pair(options["box"])
        chosen["box"] = pb.Box(size=across, size_y=down)
    if "pixelate" in options:
        chosen["pixelate"] = pb.Pixelate(cell=options["pixelate"])
    if "fill" in options:
        chosen["fill"] = _fill(options["fill"])
    if len(chosen) > 1:
        raise ValueError(f"give one filter, not {' and '.join(chosen)}")
    return chosen


def _format(options: BlurOptions) -> str:
    if "format" in options or "output" not in options:
        name = options.get("format", "unspecified")
        return _EXTENSIONS.get(f".{name.lower()}", name)
    if kind := _EXTENSIONS.get(Path(options["output"]).suffix.lower()):
        return kind
    raise ValueError(
        f"{options['output']} must end in .jpg, .png or .webp, or format must say which"
    )


def blur_request(image: ImageLike, options: BlurOptions) -> pb.BlurRequest:
    regions, mask = options.get("regions"), options.get("mask")
    return pb.BlurRequest(
        image=image_message(image, "image", options.get("bgr", False)),
        border=f"BORDER_{options.get('border', 'unspecified').upper()}",
        alpha=f"ALPHA_MODE_{options.get('alpha', 'unspecified').upper()}",
        regions=None if regions is None else pb.Regions(rects=map(_rect, regions)),
        mask=None if mask is None else image_message(mask, "mask"),
        coordinates=f"COORDINATES_{options.get('coordinates', 'unspecified').upper()}",
        resize=pb.Resize(max_width=options.get("max_width"), max_height=options.get("max_height")),
        output=pb.Output(
            format=f"IMAGE_FORMAT_{_format(options).upper()}", quality=options.get("quality")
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
