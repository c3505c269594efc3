"""Formats that are refused by name. Their units and corners differ, and none is guessed at."""

from pathlib import Path

from gridfill._boxes.box_file import BoxFileError

_EXPORT = "Export the project as COCO or YOLO"
_CORNERS = "a CSV file with the columns file, xmin, ymin, xmax and ymax"
# A text that a format's files hold, its name, and its conversion. The first that is found counts.
_OTHER_FORMATS = [
    ("<annotations>", "CVAT's XML", _EXPORT),
    ("<annotation", "Pascal VOC", f"Write {_CORNERS}, and a row for each bndbox"),
    ("original_width", "a Label Studio export, in percentages", _EXPORT),
    ('"completed_by"', "a Label Studio export, in percentages", _EXPORT),
    ('"imagePath"', "LabelMe's JSON", "Convert it to COCO, as labelme2coco does"),
    ('"shape_attributes"', "a VGG Image Annotator project", "Export its annotations as COCO"),
    (
        '"BoundingBox"',
        "an Amazon Rekognition or Textract reply",
        "Write a YOLO line for each BoundingBox: 0, Left + Width / 2, Top + Height / 2, Width and"
        " Height",
    ),
    (
        '"boundingPoly"',
        "a Google Cloud Vision reply",
        f"Write {_CORNERS}, from the least and the greatest vertices of each boundingPoly",
    ),
    (
        '"faceRectangle"',
        "an Azure Face reply",
        "Write a CSV file with the columns file, left, top, width and height, and a row for each"
        " faceRectangle",
    ),
    (
        "detection_id",
        "Roboflow's predictions, whose x and y are a box's centre",
        "Write a CSV file with only the columns file, x, y, width and height, and take half the"
        " width from x and half the height from y",
    ),
    (
        '"x1"',
        "a list of corners, as from Ultralytics' to_json",
        f"Save YOLO labels with save_txt, or write {_CORNERS}",
    ),
]


def refuse_other_formats(path: Path, text: str) -> None:
    """For a file that its reader cannot take. Raises if its text is that of a known format."""
    for mark, name, conversion in _OTHER_FORMATS:
        if mark in text:
            raise BoxFileError(f"{path}: is not read, as it is {name}. {conversion}")
