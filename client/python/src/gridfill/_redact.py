"""What `redact` asks of the server, and what it checks before it saves."""

import re
from collections.abc import Iterable
from dataclasses import replace

from gridfill._boxes.box_file import BoxFileError
from gridfill._calls import GridfillError
from gridfill._enums import plain
from gridfill._fields import Colour, Coordinates, Metadata
from gridfill._files import Destination
from gridfill._inputs import ImageLike
from gridfill._process import ProcessCall
from gridfill._regions import Boxes, Regions, as_regions
from gridfill._results import ImageResult
from gridfill._steps import Steps
from gridfill.v1 import gridfill_pb2 as pb

# The defaults of `gridfill redact` too. docs/redaction.md gives the reasons.
_CELLS = 4
_GROW = 0.3

_SHAPE_PATH = re.compile(r"outputs\[0\]\.steps\[0\]\.regions\.(\w+)\[(\d+)\]")


class Redaction:
    """One call of `redact`, in either client. Making it reads a file, and `finish` writes one."""

    def __init__(
        self,
        image: ImageLike,
        regions: Regions | Boxes,
        path: Destination | None,
        *,
        fill: Colour | None,
        coordinates: Coordinates | None,
        keep: Iterable[Metadata],
        all_frames: bool,
        first_frame: bool,
        bgr: bool,
        variant: str | None,
    ) -> None:
        if all_frames and first_frame:
            raise ValueError("give all_frames or first_frame, not both")
        self._regions = as_regions(regions)
        self._is_stored = plain(coordinates) == "stored"
        self._all_frames = all_frames
        grow = _GROW if self._regions.grow is None else self._regions.grow
        # The server would scale the shapes from another size, which `finish` refuses.
        sent = replace(self._regions, grow=grow, image_size=None)
        if fill is None:
            steps = Steps().pixelate(cells=_CELLS, regions=sent, coordinates=coordinates)
        else:
            steps = Steps().fill(fill, regions=sent, coordinates=coordinates)
        output = steps.output(path, preserve=True, keep=keep)
        self._call = ProcessCall(image, [output], None, bgr, variant, first_frame)
        self.request = self._call.request

    def with_name(self, error: GridfillError) -> GridfillError:
        """The error, with a shape's own name in place of its path in the request."""
        if not (path := _SHAPE_PATH.match(error.message)):
            return error
        sent = self.request.outputs[0].steps[0].regions
        first = len(sent.rects) + len(sent.relative_rects) if path[1] == "polygons" else 0
        if (index := first + int(path[2])) >= len(self._regions.names):
            return error
        message = self._regions.names[index] + error.message[path.end() :]
        return GridfillError(error.code, message, error.request_id)

    def finish(self, response: pb.ProcessResponse) -> ImageResult:
        source = response.source
        self._check_size(source)
        if source.frames > 1 and response.results[0].regions and not self._all_frames:
            raise BoxFileError(
                f"the image has {source.frames} frames, and what its boxes hide may move. Pass"
                " first_frame=True to keep only the first, or all_frames=True if the boxes hold"
                " for all"
            )
        return self._call.finish(response)[0]

    def _check_size(self, source: pb.Source) -> None:
        width, height = source.width, source.height
        if self._is_stored and source.orientation >= 5:  # these orientations swap the sides
            width, height = height, width
        stated_width, stated_height = self._regions.image_size or (width, height)
        if (stated_width, stated_height) != (width, height):
            turned = (stated_width, stated_height) == (height, width)
            raise BoxFileError(
                f"the boxes are for an image of {stated_width}x{stated_height},"
                f" but this one is {width}x{height}"
                + (": check whether they are in stored or in upright coordinates" if turned else "")
            )
