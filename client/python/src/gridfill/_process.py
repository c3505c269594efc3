"""The request of one Process call, and what becomes of its response."""

import os
from collections.abc import Sequence

import numpy as np

from gridfill._files import Writable, write_atomically
from gridfill._inputs import ImageLike, default_to_pixels, image_message
from gridfill._results import ImageResult, ProcessResult
from gridfill._steps import Output, Steps
from gridfill.v1 import gridfill_pb2 as pb


class ProcessCall:
    """Both clients use it. Making it reads files, and `finish` writes them."""

    def __init__(
        self,
        image: ImageLike,
        outputs: Sequence[Steps | Output],
        shared: Steps | None = None,
        bgr: bool = False,
        variant: str | None = None,
        first_frame: bool = False,
    ) -> None:
        self._outputs = [as_output(output) for output in outputs or [Steps()]]
        places = [output.path for output in self._outputs if output.path is not None]
        paths = [repr(p) if isinstance(p, Writable) else os.path.realpath(p) for p in places]
        if len(set(paths)) < len(paths):
            raise ValueError(f"two outputs would be written to {max(paths, key=paths.count)}")
        self._own_path = os.path.realpath(image) if isinstance(image, str | os.PathLike) else None
        self._keeps_channel_axis = isinstance(image, np.ndarray) and image.ndim == 3
        self._bgr = bgr
        self.request = pb.ProcessRequest(
            image=image_message(image, "image", bgr),
            steps=shared.messages if shared else (),
            outputs=[output.message for output in self._outputs],
            launch=pb.LaunchOptions(variant=variant),
            first_frame=first_frame,
        )
        for branch in self.request.outputs:
            default_to_pixels(image, self.request.image, branch.output)

    def finish(self, response: pb.ProcessResponse) -> ProcessResult:
        images = tuple(
            ImageResult(result, self._keeps_channel_axis, self._bgr) for result in response.results
        )
        for image, output in zip(images, self._outputs, strict=True):
            path = output.path
            if isinstance(path, str | os.PathLike) and os.path.realpath(path) == self._own_path:
                write_atomically(path, image.data, old_data=self.request.image.encoded)
            elif path is not None:
                image.save(path)
        return ProcessResult(images, response)


def as_output(output: object) -> Output:
    if isinstance(output, Steps):
        return output.output()
    if isinstance(output, Output):
        return output
    raise TypeError(f"an output must be Steps() or Steps().output(...), not {output!r}")
