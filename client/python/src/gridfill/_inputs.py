"""Arrays, bytes and paths to Image and Matrix messages."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridfill._files import StrPath
from gridfill.v1 import gridfill_pb2 as pb

ImageLike = NDArray[Any] | bytes | bytearray | memoryview | StrPath

_LAYOUTS = {1: "GRAY", 2: "GRAY_ALPHA", 3: "RGB", 4: "RGBA"}
# Any other mode's array would be misread: a palette's indices as grey, or CMYK as RGBA.
_PILLOW_MODES = {"1", "L", "LA", "RGB", "RGBA", "I;16", "I;16L", "I;16B", "I;16N"}


def _check_pillow(image: Any, name: str, bgr: bool) -> None:
    if not hasattr(image, "getbands"):
        return
    if image.mode not in _PILLOW_MODES:
        raise TypeError(
            f'{name} is a Pillow image of mode {image.mode}: .convert() it to "L", "RGB" or "RGBA"'
        )
    if bgr:
        raise TypeError(f"{name} is a Pillow image, which is never BGR: leave out bgr")


def image_message(image: ImageLike, name: str, bgr: bool = False) -> pb.Image:
    if isinstance(image, str | os.PathLike):
        return pb.Image(encoded=Path(image).read_bytes())
    if isinstance(image, bytes | bytearray | memoryview):
        return pb.Image(encoded=bytes(image))
    _check_pillow(image, name, bgr)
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


def matrix_message(values: ArrayLike | StrPath, name: str) -> pb.Matrix:
    array = np.load(values) if isinstance(values, str | os.PathLike) else np.asarray(values)
    if isinstance(array, np.lib.npyio.NpzFile):
        array.close()
        raise ValueError(f"{name} is an .npz archive: pass one of its arrays, np.load(path)[key]")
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
