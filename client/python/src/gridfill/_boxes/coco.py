"""A COCO annotation file has tables of images, categories and annotations.

A results list has only the annotations, and takes the other tables from an annotation file.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gridfill._boxes.box_file import BoxFile, BoxFileError, Detection, Entry
from gridfill._boxes.text import label_key, parse_number, read_text, stated_size


def read_coco(path: Path, images_path: Path | None) -> BoxFile:
    root = _read_json(path)
    is_results = isinstance(root, list)
    annotations = root if is_results else _member(root, "annotations")
    if not isinstance(annotations, list):
        raise BoxFileError(f'{path}: has no list of "annotations"')
    if is_results and images_path is None:
        raise BoxFileError(
            f"{path}: is a COCO results list, which names no files."
            " Also give the annotation file that lists the images"
        )
    tables = root if images_path is None else _read_json(images_path)
    entries = _read_images(tables, images_path or path)
    class_names = _read_categories(tables, images_path or path)
    for i, annotation in enumerate(annotations):
        place = f"{path}: {'results' if is_results else 'annotations'}[{i}]"
        if (id := _id(_member(annotation, "image_id"))) not in entries:
            raise BoxFileError(
                f"{place} has the image_id '{id}', which is not among the \"images\""
            )
        entries[id].detections += _read_annotation(annotation, place)
    return BoxFile(list(entries.values()), class_names)


def _read_json(path: Path) -> Any:
    text = read_text(path)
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


def _read_annotation(annotation: dict[str, Any], place: str) -> Iterator[Detection]:
    """Its box, which covers its segments too. One without a box gives their polygons."""
    label = _text(annotation.get("category_id"))
    score = parse_number(_text(annotation.get("score")))
    if score is None and annotation.get("score") is not None:
        raise BoxFileError(f"{place}.score is not a number")
    if annotation.get("bbox") not in (None, [], {}):
        if len(box := _numbers(annotation["bbox"])) != 4:
            raise BoxFileError(f"{place}.bbox is not four numbers")
        yield Detection(place, label, score, box)
        return
    polygons = annotation.get("segmentation")
    if not isinstance(polygons, list) or not polygons:
        raise BoxFileError(f"{place} has no bbox or polygon")
    for numbers in map(_numbers, polygons):
        if len(numbers) < 6 or len(numbers) % 2:
            raise BoxFileError(f"{place}.segmentation is not polygons of at least three points")
        yield Detection(place, label, score, numbers)
