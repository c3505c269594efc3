"""What the calls return."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from gridfill._files import Destination, Writable, write_atomically
from gridfill.v1 import gridfill_pb2 as pb

_Source = TypeVar("_Source")


@dataclass(frozen=True)
class ImageResult:
    """One picture: a file in `data`, or raw pixels in `array`. `response` is its message."""

    response: pb.Result | pb.BlurResponse = field(repr=False)
    keeps_channel_axis: bool = False
    bgr: bool = False

    @property
    def size(self) -> tuple[int, int]:
        """The width and height in pixels, as a viewer shows the picture."""
        return self.response.width, self.response.height

    @property
    def frames(self) -> int:
        """1 for a still picture."""
        return self.response.frames

    @property
    def format(self) -> str:
        """Such as "jpeg" or "raw"."""
        return pb.ImageFormat.Name(self.response.format).removeprefix("IMAGE_FORMAT_").lower()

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
        # The server gives a file's pixels as RGB.
        if self.bgr and raw.pixel_format in (pb.PIXEL_FORMAT_RGB, pb.PIXEL_FORMAT_RGBA):
            pixels[..., [0, 2]] = pixels[..., [2, 0]]
        return pixels[..., 0] if pixels.shape[2] == 1 and not self.keeps_channel_axis else pixels

    def save(self, path: Destination) -> None:
        """Writes the file to a path or a binary file object.

        A path is written atomically. A file that exists keeps its permissions and its symlinks.
        """
        if isinstance(path, Writable):
            path.write(self.data)
        else:
            write_atomically(path, self.data)


@dataclass(frozen=True)
class BlurResult(ImageResult):
    """The picture that `blur` made, and the call's metrics."""

    response: pb.BlurResponse = field(repr=False)

    @property
    def metrics(self) -> pb.LaunchMetrics:
        return self.response.metrics


@dataclass(frozen=True)
class ProcessResult:
    """One ImageResult for each output, in order. Unpack it or index it like a tuple."""

    images: tuple[ImageResult, ...]
    response: pb.ProcessResponse = field(repr=False)

    @property
    def metrics(self) -> pb.LaunchMetrics:
        return self.response.metrics

    @property
    def source(self) -> pb.Source:
        """The image that was sent, as `Client.inspect` describes it."""
        return self.response.source

    def __iter__(self) -> Iterator[ImageResult]:
        return iter(self.images)

    def __getitem__(self, index: int) -> ImageResult:
        return self.images[index]

    def __len__(self) -> int:
        return len(self.images)


@dataclass(frozen=True)
class MapItem(Generic[_Source]):
    """What became of one image of `Client.map`.

    index: Its place among the images, from 0.
    image: The item as it was given, such as its path.
    """

    index: int
    image: _Source
    _outcome: ProcessResult | Exception

    @property
    def error(self) -> Exception | None:
        """A GridfillError from the server, an error in reading or saving the image, or None."""
        return self._outcome if isinstance(self._outcome, Exception) else None

    @property
    def result(self) -> ProcessResult:
        """What `process` would have returned. It raises `error`, if there is one."""
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome


@dataclass(frozen=True)
class MatMulResult:
    """What `matmul` returns.

    array: The product, or the stack of products.
    metrics: The server's timings. For a stack, those of its first product.
    all_metrics: Those of every product, in the stack's order.
    """

    array: NDArray[np.float32]
    metrics: pb.LaunchMetrics
    all_metrics: tuple[pb.LaunchMetrics, ...] = field(default=(), repr=False)
