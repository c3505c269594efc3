"""A CSV file has a header that names its columns, and then a box in each row."""

import csv
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gridfill._boxes.box_file import BoxFile, BoxFileError, Detection, Entry
from gridfill._boxes.other_formats import refuse_other_formats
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
    "rotation": ["angle"],
    "class": ["label", "category"],
    "unit": ["units"],
}
# Not x1 or x2, which also name a face's landmarks. With these, "width" and "height" stand for the
# right and the bottom.
_CORNERS = {
    "x": ["xmin", "x_min"],
    "y": ["ymin", "y_min"],
    "width": ["xmax", "x_max"],
    "height": ["ymax", "y_max"],
}
_BOX = ["x", "y", "width", "height"]
_NUMBERS = [*_BOX, "score", "image_width", "image_height", "rotation"]
# A number whose point or comma could also set off thousands, as in 1,234.
_COULD_BE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")


@dataclass
class _Header:
    line: int
    separator: str
    names: list[str]
    positions: dict[str, int]
    has_corners: bool = False

    def positions_of(self, columns: dict[str, list[str]]) -> dict[str, int]:
        found = {
            column: [self.names.index(name) for name in names if name in self.names]
            for column, names in columns.items()
        }
        return {column: positions[0] for column, positions in found.items() if positions}


@dataclass
class _Row:
    place: str
    cells: dict[str, str]


def read_csv(path: Path) -> BoxFile:
    lines = read_text(path).split("\n")
    try:
        header = _find_header(path, lines)
        # These columns show that x and y are not a corner in pixels.
        gives_centres = not header.has_corners and {"detection_id", "class_id"} <= set(header.names)
        if gives_centres or "original_width" in header.names:
            refuse_other_formats(path, ",".join(header.names))
        rows = list(_read_rows(path, lines, header))
    except csv.Error as error:
        refuse_other_formats(path, "\n".join(lines))
        raise BoxFileError(f"{path}: has no CSV table: {error}") from None
    decimal_marks = _decimal_marks(rows, header.separator)
    return BoxFile([_read_entry(row, header, decimal_marks) for row in rows])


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
    names = {column: [column, *others] for column, others in _OTHER_NAMES.items()}
    header.positions = header.positions_of(names)
    # A width beside the corners is the image's in some files and the box's in others: it is unused.
    if len(corners := header.positions_of(_CORNERS)) == 4:
        header.positions |= corners
        header.has_corners = True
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
    refuse_other_formats(path, "\n".join(lines))
    raise BoxFileError(
        f"{path}: has no CSV header with file, x, y, width and height,"
        f" or with file, xmin, ymin, xmax and ymax: it lacks {listed(fewest_missing)}"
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


def _read_entry(row: _Row, header: _Header, decimal_marks: set[str]) -> Entry:
    if not row.cells["file"]:
        raise BoxFileError(f"{row.place} names no file")
    # A row with no box at all lists an image in which nothing was found.
    if not any(row.cells[column] for column in _BOX):
        return Entry(row.cells["file"])
    numbers = {
        column: _read_number(row, header, column, decimal_marks)
        for column in _NUMBERS
        if row.cells[column] or column in _BOX
    }
    if numbers.get("rotation"):
        raise BoxFileError(f"{row.place} has a turned box. Give it as a polygon, in COCO or YOLO")
    if folded(unit := row.cells["unit"]) not in ("", "px", "pixel", "pixels"):
        raise BoxFileError(f"{row.place} has the unit '{unit}', but must be in pixels")
    box = [numbers[column] for column in _BOX]
    if header.has_corners:
        box[2:] = box[2] - box[0], box[3] - box[1]
    return Entry(
        row.cells["file"],
        stated_size(numbers.get("image_width"), numbers.get("image_height")),
        [Detection(row.place, row.cells["class"], numbers.get("score"), box)],
    )


def _read_number(row: _Row, header: _Header, column: str, decimal_marks: set[str]) -> float:
    cell = row.cells[column]
    if (number := with_either_mark(cell)) is None:
        why = "is not a number"
    elif _COULD_BE_THOUSANDS.fullmatch(cell) and decimal_marks != {cell[-4]}:
        why = "could be decimals or thousands. Use commas between cells, and plain numbers"
    else:
        return number
    raise BoxFileError(
        f"{row.place} has '{cell}' for {header.names[header.positions[column]]}, which {why}"
    )
