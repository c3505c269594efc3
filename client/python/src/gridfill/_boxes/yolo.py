"""YOLO has a .txt file for each image. A line is a class, a box or polygon, and perhaps a score."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from gridfill._boxes.box_file import BoxFile, BoxFileError, Detection, Entry
from gridfill._boxes.other_formats import refuse_other_formats
from gridfill._boxes.text import folded, label_key, read_text, with_either_mark

YoloShapes = Literal["boxes", "polygons"]


def read_yolo(path: Path, shapes: str | None) -> BoxFile:
    file = BoxFile(is_yolo=True)
    folder, paths = (path, _files_in(path, ".txt")) if path.is_dir() else (path.parent, [path])
    for labels in sorted(paths):
        lines = read_text(labels).split("\n")
        if _is_class_list(labels, lines):
            _read_class_list(labels, lines, file.class_names)
            continue
        detections = [
            _read_line(_words(line), shapes, f"{labels}: line {number}")
            for number, line in enumerate(lines, 1)
            if _words(line)
        ]
        name = labels.relative_to(folder).with_suffix("")
        file.entries.append(Entry(str(name), detections=detections))
    if not file.entries:
        if path.is_dir():
            _refuse_folder_of_other_format(path)
        raise BoxFileError(f"{path}: holds no YOLO .txt file for an image")
    return file


def _refuse_folder_of_other_format(folder: Path) -> None:
    """Other tools also write a file for each image."""
    for extension in ".xml", ".json":
        if first := min(_files_in(folder, extension), default=None):
            refuse_other_formats(first, first.read_text("utf-8", errors="replace"))


def _files_in(folder: Path, extension: str) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        if path.is_dir():
            if path.is_symlink():
                raise BoxFileError(f"{path}: is a link to a folder, which is not followed")
            yield from _files_in(path, extension)
        elif path.suffix.lower() == extension:
            # Reading a pipe would wait for ever.
            if not path.is_file():
                raise BoxFileError(f"{path}: is not a regular file")
            yield path


def _words(line: str) -> list[str]:
    return re.findall(r"[^ \t]+", line)


def _is_class_list(path: Path, lines: list[str]) -> bool:
    """Labelling tools leave a classes.txt of names. One that has boxes is an image's."""
    return folded(path.name) == "classes.txt" and not any(
        len(words) >= 5 and with_either_mark(words[-1]) is not None for words in map(_words, lines)
    )


def _read_class_list(path: Path, lines: list[str], names: dict[str, str]) -> None:
    for number, line in enumerate(lines):
        if _words(line) and label_key(names.setdefault(str(number), line)) != label_key(line):
            raise BoxFileError(f"{path}: differs from another classes.txt in line {number + 1}")


def _read_line(words: list[str], shapes: str | None, place: str) -> Detection:
    if len(words) < 5 or (with_either_mark(words[0]) or 0) % 1:
        raise BoxFileError(
            f"{place} must be a class and at least four numbers, with spaces between"
        )
    numbers = []
    for word in words[1:]:
        # No value reaches 1,000, so a comma can only be a decimal one.
        if (number := with_either_mark(word)) is None:
            raise BoxFileError(f"{place} has '{word}', which is not a number")
        numbers.append(number)
    if len(numbers) > 5 and shapes is None:
        raise BoxFileError(
            f'{place} has more than a box and a score. Pass yolo="boxes" if keypoints or a track'
            ' id follow its box, or yolo="polygons" if it is a polygon'
        )
    ends_in_fraction = 0 <= numbers[-1] <= 1
    # Nothing tells a score from what else may follow a box. With no score, a box is always hidden.
    if shapes == "boxes" and (len(numbers) > 5 or not ends_in_fraction):
        del numbers[4:]
    # Coordinates come in pairs, so an odd one out is the score.
    if len(numbers) % 2 == 0:
        return Detection(place, words[0], None, numbers)
    if not ends_in_fraction:
        advice = '. If it is a track id, pass yolo="boxes"' if len(numbers) == 5 else ""
        raise BoxFileError(f"{place} ends in '{words[-1]}', which is no score in 0..1{advice}")
    # No detector reports a box that scores 0, so that is a track id.
    return Detection(place, words[0], numbers[-1] or None, numbers[:-1])
