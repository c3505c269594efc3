"""Finds the image that each name in a box file stands for."""

import os
import re
from collections import defaultdict

from gridfill._boxes.box_file import BoxFile, BoxFileError, Entry
from gridfill._boxes.text import folded, listed
from gridfill._regions import Regions


def match(file: BoxFile, images: list[str]) -> list[Regions]:
    """The regions of each image, in order. Every name that has boxes must fit exactly one image."""
    index = _ImageIndex(images)
    matched: list[list[Entry]] = [[] for _ in images]
    missing = set()
    unlisted = set(range(len(images))) if file.lists_images else set()
    for entry in file.entries:
        found = sorted(index.find(_parts_of(entry.image_name)))
        if len(found) == 1:
            unlisted.discard(found[0])
        if not entry.detections:
            continue
        if len(found) > 1:
            paths = listed([images[image] for image in found])
            raise BoxFileError(f"the boxes for '{entry.image_name}' could belong to any of {paths}")
        if found:
            matched[found[0]].append(entry)
        else:
            missing.add(entry.image_name)
    if missing:
        raise BoxFileError(f"no image matches the boxes for {listed(sorted(missing))}")
    if unlisted:
        raise BoxFileError(
            f"{listed([images[image] for image in sorted(unlisted)])}:"
            ' the COCO file\'s "images" do not list it, so it may never have been searched.'
            " If it has nothing to hide, add it there"
        )
    return [_merged(entries, images[i], file.is_yolo) for i, entries in enumerate(matched)]


def _merged(entries: list[Entry], image: str, is_yolo: bool) -> Regions:
    names = ["/".join(_parts_of(entry.image_name)) for entry in entries]
    for name in names:
        # Such as cam1/a.jpg and cam2/a.jpg, when only one of those folders is in the job.
        if folded(name) != folded(names[0]):
            raise BoxFileError(f"the boxes for '{names[0]}' and '{name}' both match {image}")
    sizes = {entry.stated_size for entry in entries if entry.stated_size}
    if len(sizes) > 1:
        raise BoxFileError(f"the boxes state two sizes for '{entries[-1].image_name}'")
    detections = [detection for entry in entries for detection in entry.detections]
    detections.sort(key=lambda detection: len(detection.numbers) > 4)  # boxes first, as names are
    shapes = [detection.numbers for detection in detections]
    return Regions(
        [shape for shape in shapes if len(shape) == 4],
        polygons=[zip(shape[::2], shape[1::2], strict=True) for shape in shapes if len(shape) > 4],
        box_format="cxcywhn" if is_yolo and shapes else "ltwh",
        image_size=next(iter(sizes), None),
        names=[detection.place for detection in detections],
    )


def _parts_of(path: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", path) if part not in ("", ".")]


class _PathTable:
    """Images by path. A path that is spelt exactly wins over one that is equal only when folded."""

    def __init__(self) -> None:
        self._exact: dict[str, set[int]] = defaultdict(set)
        self._folded: dict[str, set[int]] = defaultdict(set)

    def add(self, path: str, image: int) -> None:
        self._exact[path].add(image)
        self._folded[folded(path)].add(image)

    def find(self, parts: list[str]) -> set[int]:
        path = "/".join(parts)
        return self._exact.get(path) or self._folded.get(folded(path), set())


class _ImageIndex:
    """Boxes are often made on another machine, so paths are compared by their ends.

    An image goes by its path below the folder that all images share, with or without its extension.
    """

    def __init__(self, images: list[str]) -> None:
        self._whole_paths, self._path_ends = _PathTable(), _PathTable()
        paths = [_parts_of(image) for image in images]
        shared = len(os.path.commonprefix([parts[:-1] for parts in paths]))
        for image, parts in enumerate(paths):
            for first in range(shared, len(parts)):
                table = self._whole_paths if first == shared else self._path_ends
                path = "/".join(parts[first:])
                table.add(path, image)
                table.add(os.path.splitext(path)[0], image)

    def find(self, name: list[str]) -> set[int]:
        """The images whose path is the name, else ends with it, else is the longest end of it."""
        found = self._whole_paths.find(name) or self._path_ends.find(name)
        for first in range(1, len(name)):
            found = found or self._whole_paths.find(name[first:])
        return found
