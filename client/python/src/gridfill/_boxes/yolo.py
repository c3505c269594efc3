"""YOLO has a .txt file for each image. A line is a class, a box or polygon, and perhaps a score."""

import re
from collections.abc import Iterator
from pathlib import Path

from gridfill._boxes.box_file import BoxFile, BoxFileError, Detection, Entry
from gridfill._boxes.text import folded, label_key, read_text, with_either_mark


def read_yolo(path: Path) -> BoxFile:
    file = BoxFile(is_yolo=True)
    folder, paths = (path, _text_files_in(path)) if path.is_dir() else (path.parent, [path])
    for labels in sorted(paths):
        lines = read_text(labels).split("\n")
        if _is_class_list(labels, lines):
            _read_class_list(labels, lines, file.class_names)
            continue
        detections = [
            _read_line(_words(line), f"{labels}: line {number}")
            for number, line in enumerate(lines, 1)
            if _words(line)
        ]
        name = labels.relative_to(folder).with_suffix("")
        file.entries.append(Entry(str(name), detections=detections))
    if not file.entries:
        raise BoxFileError(f"{path}: holds no YOLO .txt file for an image")
    return file


def _text_files_in(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        if path.is_dir():
            if path.is_symlink():
                raise BoxFileError(f"{path}: is a link to a folder, which is not followed")
            yield from _text_files_in(path)
        elif path.suffix.lower() == ".txt":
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


def _read_line(words: list[str], place: str) -> Detection:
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
    # Coordinates come in pairs, so an odd one out is the score.
    score = numbers.pop() if len(numbers) % 2 else None
    if score is not None and not 0 <= score <= 1:
        raise BoxFileError(f"{place} ends in '{words[-1]}', which is no score in 0..1")
    return Detection(place, words[0], score, numbers)
