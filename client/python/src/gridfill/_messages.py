"""Arrays, bytes and paths to messages, and back."""

import os
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridfill.v1 import gridfill_pb2 as pb

StrPath = str | os.PathLike[str]
ImageLike = NDArray[Any] | bytes | bytearray | memoryview | StrPath

_LAYOUTS = {1: "GRAY", 2: "GRAY_ALPHA", 3: "RGB", 4: "RGBA"}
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
    fill: tuple[int, int, int]
    border: Literal["reflect_101", "reflect", "replicate", "wrap", "constant"]
    alpha: Literal["weighted", "independent"]
    regions: Iterable[Sequence[float]]  # x, y, width, height; fractions grow outward
    mask: ImageLike  # a bool array counts as 0 and 255
    coordinates: Literal["upright", "stored"]
    max_width: int
    max_height: int
    bgr: bool  # an array's channels are in OpenCV's order
    format: Literal["raw", "jpeg", "png", "webp"]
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
        """Writes the file, so that a reader never sees a part of it."""
        part = Path(path).with_name(f".gridfill-{secrets.token_hex(8)}.part")
        try:
            part.write_bytes(self.data)
            part.replace(path)
        finally:
            part.unlink(missing_ok=True)


@dataclass(frozen=True)
class MatMulResult:
    array: NDArray[np.float32]
    metrics: pb.LaunchMetrics


def _check_names(options: Mapping[str, Any], known: Iterable[str]) -> None:
    # A misspelt `regions` must not blur something else without a word.
    if unknown := options.keys() - set(known):
        raise TypeError(f"unknown option: {', '.join(sorted(unknown))}")


def _image(image: ImageLike, name: str, bgr: bool = False) -> pb.Image:
    if isinstance(image, str | os.PathLike):
        return pb.Image(encoded=Path(image).read_bytes())
    if isinstance(image, bytes | bytearray | memoryview):
        return pb.Image(encoded=bytes(image))
    array = np.asarray(image)
    if array.dtype == bool:
        array = array * np.uint8(255)
    if array.dtype.kind != "u" or array.itemsize > 2:
        raise TypeError(f"{name} must be uint8 or uint16, not {array.dtype}")
    channels = 1 if array.ndim == 2 else array.shape[2] if array.ndim == 3 else 0
    if channels not in _LAYOUTS:
        raise ValueError(f"{name} must be (height, width) with up to 4 channels, not {array.shape}")
    layout = _LAYOUTS[channels].replace("RGB", "BGR" if bgr else "RGB")
    raw = pb.RawImage(
        height=array.shape[0],
        width=array.shape[1],
        pixel_format=f"PIXEL_FORMAT_{layout}",
        sample_type=pb.SAMPLE_TYPE_U8 if array.itemsize == 1 else pb.SAMPLE_TYPE_U16,
        data=array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes(),
    )
    return pb.Image(raw=raw)


def _pair(value: Any) -> tuple[Any, Any]:
    across, down = value if np.ndim(value) else (value, value)
    return across, down


def _rect(region: Sequence[float]) -> pb.Rect:
    x, y, width, height = map(float, region)
    if width <= 0 or height <= 0:
        raise ValueError(f"the region {(x, y, width, height)} has no area")
    left, top = int(x // 1), int(y // 1)
    right, bottom = int(np.ceil(x + width)), int(np.ceil(y + height))
    return pb.Rect(x=left, y=top, width=right - left, height=bottom - top)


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
        red, green, blue = options["fill"]
        chosen["fill"] = pb.Fill(red=red, green=green, blue=blue)
    if len(chosen) > 1:
        raise ValueError(f"give one filter, not {' and '.join(chosen)}")
    return chosen


def _format(options: BlurOptions) -> str:
    if "format" in options or "output" not in options:
        return options.get("format", "unspecified")
    if kind := _EXTENSIONS.get(Path(options["output"]).suffix.lower()):
        return kind
    raise ValueError(
        f"{options['output']} must end in .jpg, .png or .webp, or format must say which"
    )


def blur_request(image: ImageLike, options: BlurOptions) -> pb.BlurRequest:
    _check_names(options, BlurOptions.__annotations__)
    regions, mask = options.get("regions"), options.get("mask")
    return pb.BlurRequest(
        image=_image(image, "image", options.get("bgr", False)),
        border=f"BORDER_{options.get('border', 'unspecified').upper()}",
        alpha=f"ALPHA_MODE_{options.get('alpha', 'unspecified').upper()}",
        regions=None if regions is None else pb.Regions(rects=map(_rect, regions)),
        mask=None if mask is None else _image(mask, "mask"),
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


def _matrix(values: ArrayLike | StrPath, name: str) -> pb.Matrix:
    array = np.load(values) if isinstance(values, str | os.PathLike) else np.asarray(values)
    if array.ndim != 2:
        raise ValueError(f"{name} must have 2 dimensions, not the shape {array.shape}")
    if array.dtype.name == "bfloat16":  # from ml_dtypes
        kind, data = pb.ELEMENT_TYPE_BF16, array.tobytes()
    elif array.dtype.name == "float16":
        kind, data = pb.ELEMENT_TYPE_F16, array.astype("<f2", copy=False).tobytes()
    elif array.dtype.kind in "fiu":
        with np.errstate(over="raise"):
            kind, data = pb.ELEMENT_TYPE_F32, array.astype("<f4", copy=False).tobytes()
    else:
        raise TypeError(f"{name} must hold floats or integers, not {array.dtype}")
    return pb.Matrix(rows=array.shape[0], cols=array.shape[1], element_type=kind, data=data)


def matmul_request(
    a: ArrayLike | StrPath, b: ArrayLike | StrPath, options: MatMulOptions
) -> pb.MatMulRequest:
    _check_names(options, MatMulOptions.__annotations__)
    return pb.MatMulRequest(
        a=_matrix(a, "a"),
        b=_matrix(b, "b"),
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
