"""A CSV file has a header that names its columns, and then a box in each row."""

import csv
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gridfill._boxes.box_file import BoxFile, BoxFileError, Detection, Entry
from gridfill._boxes.text import folded, listed, read_text, stated_size, with_either_mark

# What else a header may call each column, in order of preference.
_OTHER_NAMES = {
    "file": ["filename", "file_name", "image", "path"],
    "x": ["left"],
    "y": ["top"],
    "width": ["w"],
    "height": ["h"],
    "score": ["confidence", "conf"],
    "image_width": [],
    "image_height": [],
    "class": ["label", "category"],
}
_BOX = ["x", "y", "width", "height"]
_NUMBERS = [*_BOX, "score", "image_width", "image_height"]
# A number whose point or comma could also set off thousands, as in 1,234.
_COULD_BE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")


@dataclass
class _Header:
    line: int
    separator: str
    names: list[str]
    positions: dict[str, int]


@dataclass
class _Row:
    place: str
    cells: dict[str, str]


def read_csv(path: Path) -> BoxFile:
    lines = read_text(path).split("\n")
    try:
        header = _find_header(path, lines)
        rows = list(_read_rows(path, lines, header))
    except csv.Error as error:
        raise BoxFileError(f"{path}: has no CSV table: {error}") from None
    decimal_marks = _decimal_marks(rows, header.separator)
    return BoxFile([_read_entry(row, decimal_marks) for row in rows])


def _split(line: str, separator: str) -> list[str]:
    """Without outer spaces, and without the empty cells at the end."""
    (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
    cells = [cell.strip(string.whitespace) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _as_names(cells: list[str]) -> list[str]:
    return [folded(cell).replace(" ", "_") for cell in cells]


def _as_header(line: int, text: str, separator: str) -> _Header:
    header = _Header(line, separator, _as_names(_split(text, separator)), {})
    for column, others in _OTHER_NAMES.items():
        if found := [name for name in [column, *others] if name in header.names]:
            header.positions[column] = header.names.index(found[0])
    return header


def _find_header(path: Path, lines: list[str]) -> _Header:
    """The first line that names all required columns. Titles and notes may stand above it."""
    fewest_missing = required = ["file", *_BOX]
    for line, text in enumerate(lines):
        for separator in ",;\t":
            header = _as_header(line, text, separator)
            missing = [column for column in required if column not in header.positions]
            if not missing:
                return header
            fewest_missing = min(fewest_missing, missing, key=len)
    raise BoxFileError(
        f"{path}: has no CSV header with file, x, y, width and height:"
        f" it lacks {listed(fewest_missing)}"
    )


def _read_rows(path: Path, lines: list[str], header: _Header) -> Iterator[_Row]:
    for position in header.positions.values():
        if header.names.count(header.names[position]) > 1:
            raise BoxFileError(f"{path}: has two columns named '{header.names[position]}'")
    for line, text in enumerate(lines):
        place, cells = f"{path}: line {line + 1}", _split(text, header.separator)
        if line < header.line:
            # Sorting a file moves its header down among the rows.
            if sum(with_either_mark(cell) is not None for cell in cells) >= 4:
                raise BoxFileError(f"{place} looks like a box, but is above the header")
            continue
        # Files that were joined repeat the header.
        if not cells or _as_names(cells) == header.names:
            continue
        # If a cell could go on in the next line, a stray quote would swallow the boxes there.
        if text.count('"') % 2:
            raise BoxFileError(f"{place} has a quote that is not closed. A cell cannot span lines")
        if len(cells) > len(header.names):
            raise BoxFileError(
                f"{place} has more cells than the header. Quote any that holds the separator"
            )
        given = {column: cells[at] for column, at in header.positions.items() if at < len(cells)}
        yield _Row(place, dict.fromkeys(_OTHER_NAMES, "") | given)


def _decimal_marks(rows: list[_Row], separator: str) -> set[str]:
    """The marks, of point and comma, that the file is seen to use for decimals."""
    marks = {"."} if separator == "," else set()
    for cell in (row.cells[column] for row in rows for column in _NUMBERS):
        if (mark := re.search("[.,]", cell)) and not _COULD_BE_THOUSANDS.fullmatch(cell):
            marks.add(mark[0])
    return marks


def _read_entry(row: _Row, decimal_marks: set[str]) -> Entry:
    if not row.cells["file"]:
        raise BoxFileError(f"{row.place} names no file")
    # A row with no box at all lists an image in which nothing was found.
    if not any(row.cells[column] for column in _BOX):
        return Entry(row.cells["file"])
    numbers = {
        column: _read_number(row, column, decimal_marks)
        for column in _NUMBERS
        if row.cells[column] or column in _BOX
    }
    box = [numbers[column] for column in _BOX]
    return Entry(
        row.cells["file"],
        stated_size(numbers.get("image_width"), numbers.get("image_height")),
        [Detection(row.place, row.cells["class"], numbers.get("score"), box)],
    )


def _read_number(row: _Row, column: str, decimal_marks: set[str]) -> float:
    cell = row.cells[column]
    if (number := with_either_mark(cell)) is None:
        why = "is not a number"
    elif _COULD_BE_THOUSANDS.fullmatch(cell) and decimal_marks != {cell[-4]}:
        why = "could be decimals or thousands. Use commas between cells, and plain numbers"
    else:
        return number
    raise BoxFileError(f"{row.place} has '{cell}' for {column}, which {why}")
