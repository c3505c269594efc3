"""What a box file says, whatever its format."""

from dataclasses import dataclass, field


class BoxFileError(ValueError):
    """A box file is malformed or ambiguous, or does not fit the images."""

    def __str__(self) -> str:
        # The message quotes the user's files, whose control characters must not reach a terminal.
        return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in super().__str__())


@dataclass
class Detection:
    place: str  # for messages, such as "faces.csv: line 3"
    label: str  # the class's name or number, or empty
    score: float | None
    numbers: list[float]  # a box's four in the format's own order, or x and y for each point


@dataclass
class Entry:
    """Detections in one image. Several entries may name the same image."""

    image_name: str
    stated_size: tuple[int, int] | None = None
    detections: list[Detection] = field(default_factory=list)


@dataclass
class BoxFile:
    entries: list[Entry] = field(default_factory=list)
    # The name of each class number, if the file has such a table.
    class_names: dict[str, str] = field(default_factory=dict)
    # YOLO gives centre and size in 0..1. The others give corner and size in pixels.
    is_yolo: bool = False
    # Every image that was searched has an entry, whether or not anything was found in it.
    lists_images: bool = False
    # The file has a table of classes, but its detections seem to be numbered in another way.
    doubts_class_names: bool = False
