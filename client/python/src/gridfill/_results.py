"""What the calls return."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridfill._files import StrPath, write_atomically
from gridfill.v1 import gridfill_pb2 as pb


@dataclass(frozen=True)
class ImageResult:
    """One picture: a file in `data`, or raw pixels in `array`. `response` is its message."""

    response: pb.Result | pb.BlurResponse = field(repr=False)
    keeps_channel_axis: bool = False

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
        return pixels[..., 0] if pixels.shape[2] == 1 and not self.keeps_channel_axis else pixels

    def save(self, path: StrPath) -> None:
        """Writes the file atomically. One that exists keeps its permissions and its symlinks."""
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

    def __iter__(self) -> Iterator[ImageResult]:
        return iter(self.images)

    def __getitem__(self, index: int) -> ImageResult:
        return self.images[index]

    def __len__(self) -> int:
        return len(self.images)


@dataclass(frozen=True)
class MatMulResult:
    array: NDArray[np.float32]
    metrics: pb.LaunchMetrics
