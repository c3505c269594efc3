"""Arrays, bytes, paths and file objects to Image and Matrix messages."""

import inspect
import io
import os
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridfill._files import StrPath
from gridfill._pillow import PillowImage, check_pillow, tagged_png
from gridfill.v1 import gridfill_pb2 as pb


class Readable(Protocol):
    def read(self) -> bytes: ...


ImageLike = NDArray[Any] | bytes | bytearray | memoryview | StrPath | Readable | PillowImage
MatrixLike = ArrayLike | StrPath | Readable

_LAYOUTS = {1: "GRAY", 2: "GRAY_ALPHA", 3: "RGB", 4: "RGBA"}


def is_file(image: object) -> bool:
    """Whether it stands for an encoded file, and not for pixels."""
    is_path_or_bytes = isinstance(image, str | os.PathLike | bytes | bytearray | memoryview)
    return is_path_or_bytes or hasattr(image, "read")


def _contents(file: Any, name: str) -> bytes:
    if isinstance(file, io.TextIOBase):
        raise TypeError(f'{name} is a file in text mode: open it with "rb"')
    if inspect.iscoroutinefunction(file.read):
        raise TypeError(f"{name} is an asynchronous file: pass `await file.read()`")
    # From the start, as Pillow reads: a buffer that was just written stands at its end.
    if hasattr(file, "seekable") and file.seekable():
        file.seek(0)
    return bytes(file.read())


def image_message(image: ImageLike, name: str, bgr: bool = False) -> pb.Image:
    if hasattr(image, "read"):
        return pb.Image(encoded=_contents(image, name))
    if isinstance(image, str | os.PathLike):
        return pb.Image(encoded=Path(image).read_bytes())
    if isinstance(image, bytes | bytearray | memoryview):
        return pb.Image(encoded=bytes(image))
    if isinstance(image, PillowImage):
        check_pillow(image, name, bgr)
    array = _pixels(image, name)
    if isinstance(image, PillowImage) and (file := tagged_png(image, array)):
        return pb.Image(encoded=file)
    layout = _LAYOUTS[1 if array.ndim == 2 else array.shape[2]]
    raw = pb.RawImage(
        height=array.shape[0],
        width=array.shape[1],
        pixel_format="PIXEL_FORMAT_" + (layout.replace("RGB", "BGR") if bgr else layout),
        sample_type=pb.SAMPLE_TYPE_U8 if array.itemsize == 1 else pb.SAMPLE_TYPE_U16,
        data=array.tobytes(),
    )
    return pb.Image(raw=raw)


def _pixels(image: object, name: str) -> NDArray[Any]:
    array = np.asarray(image)
    if array.dtype.kind in "OSU":
        raise TypeError(
            f"{name} must be a path, bytes, a binary file, a Pillow image or an array,"
            f" not {type(image).__name__}"
        )
    if array.dtype == bool:
        array = array * np.uint8(255)
    if array.dtype.kind != "u" or array.itemsize > 2:
        raise TypeError(f"{name} must be uint8 or uint16, not {array.dtype}")
    if array.ndim != 2 and (array.ndim != 3 or array.shape[2] not in _LAYOUTS):
        raise ValueError(f"{name} must be (height, width) with up to 4 channels, not {array.shape}")
    return array.astype(array.dtype.newbyteorder("<"), copy=False)


def default_to_pixels(image: ImageLike, message: pb.Image, output: pb.Output) -> None:
    """A Pillow image that travels as a file must still come back as an array."""
    if message.HasField("encoded") and not is_file(image) and not output.format:
        output.format = pb.IMAGE_FORMAT_RAW


def matrix_array(values: MatrixLike, name: str) -> NDArray[Any]:
    """A matrix, or a stack of them."""
    if hasattr(values, "read"):
        array = np.load(io.BytesIO(_contents(values, name)))
    elif isinstance(values, str | os.PathLike):
        array = np.load(values)
    else:
        try:
            array = np.asarray(values)
        except ValueError as error:
            raise ValueError(f"{name} has rows or matrices of unequal sizes") from error
    if isinstance(array, np.lib.npyio.NpzFile):
        array.close()
        raise ValueError(f"{name} is an .npz archive: pass one of its arrays, np.load(path)[key]")
    if array.ndim < 2:
        raise ValueError(f"{name} must have 2 dimensions or more, not the shape {array.shape}")
    if array.dtype.kind not in "fiu" and array.dtype.name != "bfloat16":  # from ml_dtypes
        raise TypeError(f"{name} must hold floats or integers, not {array.dtype}")
    return np.asarray(array)


def matrix_message(array: NDArray[Any]) -> pb.Matrix:
    if array.dtype.name == "bfloat16":
        kind, data = pb.ELEMENT_TYPE_BF16, array.tobytes()
    elif array.dtype.name == "float16":
        kind, data = pb.ELEMENT_TYPE_F16, array.astype("<f2", copy=False).tobytes()
    else:
        with np.errstate(over="raise"):
            kind, data = pb.ELEMENT_TYPE_F32, array.astype("<f4", copy=False).tobytes()
    return pb.Matrix(rows=array.shape[0], cols=array.shape[1], element_type=kind, data=data)
