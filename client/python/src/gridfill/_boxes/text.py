"""Text, names and numbers, as all formats of box file have them."""

import re
import string
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from gridfill._boxes.box_file import BoxFileError

_NUMBER = re.compile(r"\s*-?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?\s*", re.ASCII)
_MAX_NUMBER = 1e9
_MAX_LISTED = 5


def read_text(path: Path) -> str:
    """A UTF-8 file, without its byte-order mark and with a newline for each line end."""
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        text = None
    # UTF-16 without a byte-order mark is valid UTF-8, but for its NULs.
    if text is None or "\0" in text:
        raise BoxFileError(f"{path}: is not UTF-8, or holds a NUL: save it as UTF-8 text")
    return text


def folded(text: str) -> str:
    """Equal for texts that differ only in letter case, Unicode spelling or outer spaces."""
    return unicodedata.normalize("NFKC", text).casefold().strip(string.whitespace)


def parse_number(text: str) -> float | None:
    """A decimal number with a point, of at most a billion, so that a box's edges fit 32 bits."""
    return float(text) if _NUMBER.fullmatch(text) and abs(float(text)) <= _MAX_NUMBER else None


def with_either_mark(text: str) -> float | None:
    """Also takes a decimal comma."""
    return parse_number(text.replace(",", "."))


def label_key(label: str) -> str:
    """Equal for all spellings of a class or an id, such as "Face." and "face", or "7" and "7.0"."""
    number = parse_number(label)
    if number is not None and number.is_integer():
        return str(int(number))
    return folded(label).removesuffix(".")


def stated_size(width: float | None, height: float | None) -> tuple[int, int] | None:
    """None unless both are positive, as some tools write 0 or -1 for an unknown size."""
    return (int(width), int(height)) if width and height and min(width, height) > 0 else None


def listed(names: Sequence[str]) -> str:
    """The first few, quoted, and how many more there are."""
    shown = ", ".join(f"'{name}'" for name in names[:_MAX_LISTED]) or "none"
    return shown if len(names) <= _MAX_LISTED else f"{shown} and {len(names) - _MAX_LISTED} more"
