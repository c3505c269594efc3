"""What `redact` asks of the server, and what it checks before it saves."""

from collections.abc import Iterable
from dataclasses import replace

from gridfill._boxes.box_file import BoxFileError
from gridfill._enums import plain
from gridfill._fields import Colour, Coordinates, Metadata
from gridfill._files import Destination
from gridfill._regions import Boxes, Regions, as_regions
from gridfill._results import ImageResult, ProcessResult
from gridfill._steps import Output, Steps

# The defaults of `gridfill redact` too. docs/redaction.md gives the reasons.
_CELLS = 4
_GROW = 0.3

# The client reads no image format, so it asks the server for one row and for one column. No side
# grows, which makes them as long as the image's sides.
_MAX_SIDE = 65535
SIZE_PROBE = [
    Steps().resize(*bounds, fit="exact", filter="area").output(format="png")
    for bounds in [(_MAX_SIDE, 1), (1, _MAX_SIDE)]
]


class Redaction:
    """One call of `redact`, in either client."""

    def __init__(
        self,
        regions: Regions | Boxes,
        path: Destination | None,
        fill: Colour | None,
        coordinates: Coordinates | None,
        keep: Iterable[Metadata],
    ) -> None:
        self._regions = as_regions(regions)
        # A concave polygon that is scaled up no longer covers all that it did.
        if self._regions.grow is None and not self._regions.polygons:
            self._regions = replace(self._regions, grow=_GROW)
        self._path = path
        self._fill = fill
        self._coordinates = coordinates
        self._keep = keep

    @property
    def needs_size(self) -> bool:
        return self._regions.in_fractions and self._regions.image_size is None

    def take_size(self, probe: ProcessResult) -> None:
        row, column = probe
        size = self._as_the_boxes_see((row.size[0], column.size[1]), probe)
        self._regions = replace(self._regions, image_size=size)

    def chain(self) -> Output:
        regions, coordinates = self._regions, self._coordinates
        if self._fill is None:
            steps = Steps().pixelate(cells=_CELLS, regions=regions, coordinates=coordinates)
        else:
            steps = Steps().fill(self._fill, regions=regions, coordinates=coordinates)
        # The path picks the format, but nothing is written before `finish` has checked the size.
        return replace(steps.output(self._path, preserve=True, keep=self._keep), path=None)

    def finish(self, result: ProcessResult) -> ImageResult:
        (image,) = result
        width, height = self._as_the_boxes_see(image.size, result)
        stated_width, stated_height = self._regions.image_size or (width, height)
        if (stated_width, stated_height) != (width, height):
            turned = (stated_width, stated_height) == (height, width)
            raise BoxFileError(
                f"the boxes are for an image of {stated_width}x{stated_height},"
                f" but this one is {width}x{height}"
                + (": check whether they are in stored or in upright coordinates" if turned else "")
            )
        if self._path is not None:
            image.save(self._path)
        return image

    def _as_the_boxes_see(self, upright: tuple[int, int], result: ProcessResult) -> tuple[int, int]:
        is_sideways = result.response.orientation_applied >= 5
        is_stored = plain(self._coordinates) == "stored"
        return upright[::-1] if is_sideways and is_stored else upright
