"""Reads a detector's boxes for a set of images.

docs/redaction.md gives the rules. The command's client/cli/boxes follows them too, file for file.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar, get_args

from gridfill._boxes.box_file import BoxFile
from gridfill._boxes.coco import read_coco
from gridfill._boxes.csv import read_csv
from gridfill._boxes.match import match
from gridfill._boxes.select import select
from gridfill._boxes.yolo import YoloShapes, read_yolo
from gridfill._enums import choose
from gridfill._files import StrPath
from gridfill._regions import Regions

_Path = TypeVar("_Path", bound=StrPath)


def read_boxes(
    path: StrPath,
    images: Iterable[_Path],
    *,
    classes: Iterable[str | int] = (),
    min_score: float | None = None,
    coco_images: StrPath | None = None,
    yolo: YoloShapes | None = None,
) -> dict[_Path, Regions]:
    """Returns the regions of each image, ready for `Client.redact`.

    path: A COCO .json file, a YOLO .txt file or a folder of them, or else a CSV file with the
        columns file, x, y, width and height.
    images: The paths of all images of the job. They are matched to the names in the box file, and
        not opened. One that has no boxes gets empty regions.
    classes: Keeps only boxes of these classes, given by name or by number.
    min_score: From 0 to 1. Keeps only boxes that score at least this.
    coco_images: For a COCO results list, the annotation file whose "images" name the files.
    yolo: What a YOLO line of more than five numbers is: "boxes" if keypoints or a track id follow
        its box, or "polygons".

    Raises BoxFileError if the file is malformed or ambiguous, if boxes match no image or several,
    if a wanted class occurs nowhere, or if a COCO file's "images" do not list one of the images.
    """
    if isinstance(images, str | os.PathLike):
        raise TypeError(f"images must be a list of paths, not {images!r}")
    paths = list(dict.fromkeys(images))
    shapes = None if yolo is None else choose(yolo, get_args(YoloShapes), "yolo")
    file = _read_any_format(Path(path), None if coco_images is None else Path(coco_images), shapes)
    wanted = [classes] if isinstance(classes, str | int) else classes
    select(file, [str(name) for name in wanted], min_score)
    return dict(zip(paths, match(file, [os.fsdecode(image) for image in paths]), strict=True))


def _read_any_format(path: Path, coco_images: Path | None, shapes: str | None) -> BoxFile:
    if path.is_dir() or path.suffix.lower() == ".txt":
        return read_yolo(path, shapes)
    if path.suffix.lower() == ".json":
        return read_coco(path, coco_images)
    return read_csv(path)
