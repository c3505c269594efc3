"""A COCO annotation file has tables of images, categories and annotations.

A results list has only the annotations. Each names its own file, or the other tables come from an
annotation file.
"""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gridfill._boxes.box_file import BoxFile, BoxFileError, Detection, Entry
from gridfill._boxes.other_formats import refuse_other_formats
from gridfill._boxes.text import label_key, parse_number, read_text, stated_size

_NEEDS_IMAGES = (
    ". If this is a COCO results list, also give the annotation file that lists the images"
)


def read_coco(path: Path, images_path: Path | None) -> BoxFile:
    text = read_text(path)
    root = _parse_json(path, text)
    is_results = isinstance(root, list)
    annotations = root if is_results else _member(root, "annotations")
    if not _is_coco(annotations):
        refuse_other_formats(path, text)
    if not isinstance(annotations, list):
        raise BoxFileError(f'{path}: has no list of "annotations"')
    file, by_id = BoxFile(), {}
    if images_path is not None or not is_results:
        tables = root if images_path is None else _parse_json(images_path, read_text(images_path))
        by_id = _read_images(tables, images_path or path)
        class_names = _read_categories(tables, images_path or path)
        file = BoxFile(list(by_id.values()), class_names, lists_images=True)
    elif not annotations:
        raise BoxFileError(f"{path}: names no image{_NEEDS_IMAGES}")

    by_name = {entry.image_name: entry for entry in reversed(file.entries)}
    for i, annotation in enumerate(annotations):
        place = f"{path}: {'results' if is_results else 'annotations'}[{i}]"
        # Ultralytics makes up a result's image_id from its name, and it may be another image's id.
        if is_results and (name := _text(_member(annotation, "file_name"))):
            if name not in by_name:
                by_name[name] = Entry(name)
                file.entries.append(by_name[name])
            entry = by_name[name]
        elif not file.lists_images:
            raise BoxFileError(f"{place} has no file_name{_NEEDS_IMAGES}")
        elif (id := _id(_member(annotation, "image_id"))) in by_id:
            entry = by_id[id]
        else:
            raise BoxFileError(
                f"{place} has the image_id '{id}', which is not among the \"images\""
            )
        entry.detections += _read_annotation(annotation, place)
    if is_results and _may_be_shifted(annotations, file.class_names):
        file.class_names, file.doubts_class_names = {}, True
    return file


def _is_coco(annotations: Any) -> bool:
    return isinstance(annotations, list) and all(
        isinstance(first, dict) and first.keys() & {"image_id", "file_name"}
        for first in annotations[:1]
    )


def _may_be_shifted(results: list[Any], table: dict[str, str]) -> bool:
    """Whether the results may count their classes from 1 and the table from 0, or the reverse."""
    classes = {_id(_member(result, "category_id")) for result in results} - {""}
    return bool(table) and (not classes <= table.keys() or ("0" in table and "0" not in classes))


def _parse_json(path: Path, text: str) -> Any:
    try:
        # Numbers stay text, as tools write ids and numbers both with quotes and without.
        return json.loads(text, parse_int=str, parse_float=str, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        raise BoxFileError(f"{path}: is not valid JSON: {error}") from None


def _refuse(constant: str) -> None:
    raise ValueError(f"it has {constant} for a number")


def _member(item: Any, key: str) -> Any:
    return item.get(key) if isinstance(item, dict) else None


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _id(value: Any) -> str:
    """Ids may be names, in which letter case counts."""
    text = _text(value)
    return text if parse_number(text) is None else label_key(text)


def _numbers(items: Any) -> list[float]:
    """Empty unless `items` is a list of numbers."""
    if not isinstance(items, list):
        return []
    numbers = [number for item in items if (number := parse_number(_text(item))) is not None]
    return numbers if len(numbers) == len(items) else []


def _read_images(tables: Any, path: Path) -> dict[str, Entry]:
    images = _member(tables, "images")
    if not isinstance(images, list):
        raise BoxFileError(f'{path}: has no list of "images"')
    entries = {}
    for i, image in enumerate(images):
        id, name = _id(_member(image, "id")), _text(_member(image, "file_name"))
        if not id or not name:
            raise BoxFileError(f"{path}: images[{i}] needs an id and a file_name")
        if id in entries:
            raise BoxFileError(f"{path}: two images have the id '{id}'")
        width, height = (parse_number(_text(image.get(side))) for side in ("width", "height"))
        entries[id] = Entry(name, stated_size(width, height))
    return entries


def _read_categories(tables: Any, path: Path) -> dict[str, str]:
    categories = _member(tables, "categories")
    names: dict[str, str] = {}
    for category in categories if isinstance(categories, list) else ():
        id, name = _id(_member(category, "id")), _text(_member(category, "name"))
        if names.setdefault(id, name) != name:
            raise BoxFileError(f"{path}: two categories have the id '{id}'")
    return names


def _rotation_degrees(annotation: dict[str, Any], place: str) -> float:
    """CVAT turns a box clockwise about its centre. Other tools have other units and centres."""
    for key in "rotation", "angle":
        if annotation.get(key) is not None and parse_number(_text(annotation[key])) != 0:
            raise BoxFileError(
                f"{place}.{key} is not read. Give a turned box as a polygon, with no bbox"
            )
    rotation = _member(annotation.get("attributes"), "rotation")
    degrees = 0 if rotation is None else parse_number(_text(rotation))
    if degrees is None:
        raise BoxFileError(f"{place}.attributes.rotation is not a number")
    return degrees


def _turned(box: list[float], degrees: float) -> list[float]:
    """The x and y of each corner."""
    left, top, width, height = box
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    corners = []
    for across, down in (-1, -1), (1, -1), (1, 1), (-1, 1):
        x, y = across * width / 2, down * height / 2
        corners.append(left + width / 2 + x * cosine - y * sine)
        corners.append(top + height / 2 + x * sine + y * cosine)
    return corners


def _read_annotation(annotation: dict[str, Any], place: str) -> Iterator[Detection]:
    """Its box, which covers its segments too. One without a box gives their polygons."""
    label = _text(annotation.get("category_id"))
    score = parse_number(_text(annotation.get("score")))
    if score is None and annotation.get("score") is not None:
        raise BoxFileError(f"{place}.score is not a number")
    if annotation.get("bbox") not in (None, [], {}):
        if len(box := _numbers(annotation["bbox"])) != 4:
            raise BoxFileError(f"{place}.bbox is not four numbers")
        degrees = _rotation_degrees(annotation, place)
        # A box of no area stays a box, to be refused as one.
        is_turned = degrees != 0 and min(box[2:]) > 0
        yield Detection(place, label, score, _turned(box, degrees) if is_turned else box)
        return
    polygons = annotation.get("segmentation")
    if not isinstance(polygons, list) or not polygons:
        raise BoxFileError(f"{place} has no bbox or polygon")
    for numbers in map(_numbers, polygons):
        if len(numbers) < 6 or len(numbers) % 2:
            raise BoxFileError(f"{place}.segmentation is not polygons of at least three points")
        yield Detection(place, label, score, numbers)
