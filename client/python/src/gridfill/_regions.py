"""The parts of an image that a filter applies to."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, get_args

from gridfill._enums import choose
from gridfill.v1 import gridfill_pb2 as pb

BoxFormat = Literal["ltwh", "xyxy", "cxcywh", "ltwhn", "xyxyn", "cxcywhn"]
Boxes = Iterable[Sequence[float]]


@dataclass(frozen=True)
class Regions:
    """Shapes to filter. Where they overlap, the stronger filter wins.

    boxes: Rectangles of four numbers each. Fractions of a pixel are rounded outward.
    ellipses: Boxes too, of which only the inscribed ellipse is filtered.
    polygons: Each is a list of at least three (x, y) points.
    box_format: What a box's four numbers are.
        "ltwh"    left, top, width and height, as OpenCV and COCO give them
        "xyxy"    left, top, right and bottom
        "cxcywh"  the centre's x and y, width and height
        With "n" appended, boxes and polygons are in fractions of the image, from 0 to 1.
        YOLO's are "cxcywhn".
    image_size: The (width, height) of the picture on which the shapes were found. A step scales
        them from it to its own input, and refuses an input of another aspect ratio.
        `Client.redact` refuses an image of any other size.
    grow: 0 to 4. Scales a box by 1 + grow about its centre, and moves a polygon's outline outward
        by grow / 2 of its longer side.
    feather: 0 to 1. Fades the filter out around each shape, over this part of its longer side.
    names: What the errors of `Client.redact` call the boxes, then the ellipses, then the polygons.
    """

    boxes: Boxes = ()
    _: KW_ONLY
    ellipses: Boxes = ()
    polygons: Iterable[Iterable[Sequence[float]]] = ()
    box_format: BoxFormat = "ltwh"
    image_size: tuple[int, int] | None = None
    grow: float | None = None
    feather: float | None = None
    names: Sequence[str] = field(default=(), repr=False, compare=False)

    def __post_init__(self) -> None:
        box_format = choose(self.box_format, get_args(BoxFormat), "box_format")
        object.__setattr__(self, "box_format", box_format)
        # Copies, as a generator would be empty at its second use, and then hide nothing.
        for name in "boxes", "ellipses":
            boxes = _rows(getattr(self, name), 4, "regions must be a list of four-number boxes")
            object.__setattr__(self, name, boxes)
        polygons = [_rows(p, 2, "a polygon must be a list of (x, y)") for p in self.polygons]
        object.__setattr__(self, "polygons", polygons)

    @property
    def in_fractions(self) -> bool:
        """Whether the shapes are in fractions of the image, and not in pixels."""
        return self.box_format.endswith("n")

    def message(self) -> pb.Regions:
        """The shapes as the server takes them."""
        message = pb.Regions(grow=self.grow, feather=self.feather)
        if self.image_size is not None:
            width, height = map(int, self.image_size)
            if min(width, height) < 1:
                raise ValueError(f"image_size must be a width and a height, not {self.image_size}")
            message.found_on.width, message.found_on.height = width, height
        for boxes, shape in (self.boxes, pb.SHAPE_UNSPECIFIED), (self.ellipses, pb.SHAPE_ELLIPSE):
            for box in boxes:
                self._add_rect(box, shape, message)
        for polygon in self.polygons:
            points = list(polygon)
            self._check_units([value for point in points for value in point])
            message.polygons.add(
                points=[pb.Point(x=x, y=y) for x, y in points], relative=self.in_fractions
            )
        return message

    def _add_rect(self, box: Sequence[float], shape: pb.Shape, message: pb.Regions) -> None:
        x, y, width, height = box
        if self.box_format.startswith("xyxy"):
            left, top, right, bottom = box
        elif self.box_format.startswith("cxcywh"):
            left, top, right, bottom = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        else:
            left, top, right, bottom = x, y, x + width, y + height
        if right <= left or bottom <= top:
            raise ValueError(f"the region {box} has no area as {self.box_format}")
        self._check_units(box)
        if self.in_fractions:
            message.relative_rects.add(
                x=left, y=top, width=right - left, height=bottom - top, shape=shape
            )
        else:
            x, y = math.floor(left), math.floor(top)
            width, height = math.ceil(right) - x, math.ceil(bottom) - y
            message.rects.add(x=x, y=y, width=width, height=height, shape=shape)

    def _check_units(self, values: Sequence[float]) -> None:
        if self.in_fractions:
            if not are_fractions(values):
                raise ValueError(f"the region {values} is not in 0..1, as {self.box_format} says")
        elif looks_like_fractions(values):
            raise ValueError(
                f"the region {values} looks like fractions of the image, but regions are in pixels."
                " For YOLO's boxes, which give the centre, pass"
                ' Regions(boxes, box_format="cxcywhn") to redact or process'
            )


def are_fractions(values: Sequence[float]) -> bool:
    """Allows for a detector's box that reaches past the image's edge."""
    return all(-0.5 <= value <= 1.5 for value in values)


def looks_like_fractions(values: Sequence[float]) -> bool:
    """Whether values that should be in pixels must be a mistake."""
    return all(value <= 1.5 for value in values) and not all(value % 1 == 0 for value in values)


def as_regions(regions: Regions | Boxes) -> Regions:
    return regions if isinstance(regions, Regions) else Regions(regions)


def _rows(rows: Iterable[Sequence[float]], length: int, rule: str) -> list[tuple[float, ...]]:
    copies = []
    for row in rows:
        try:
            values = tuple(map(float, row))
        except (TypeError, ValueError):
            values = ()
        if len(values) != length or not all(map(math.isfinite, values)):
            raise TypeError(f"{rule}, but one item is {row!r}")
        copies.append(values)
    return copies
