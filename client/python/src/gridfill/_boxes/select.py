"""Chooses the detections that are to be hidden."""

from gridfill._boxes.box_file import BoxFile, BoxFileError, Detection
from gridfill._boxes.text import label_key, listed
from gridfill._regions import are_fractions, looks_like_fractions

_SHIFTED = (
    '. The results do not seem to number them as "categories" does, so give the results\' number.'
    " Ultralytics counts from 1"
)


def select(file: BoxFile, classes: list[str], min_score: float | None) -> None:
    """Drops the detections that are ruled out, and checks the shapes of the rest.

    A detection whose class or score is unknown stays, as hiding too much is the safer mistake.
    """
    if min_score is not None and not 0 <= min_score <= 1:
        raise BoxFileError(f"the least score must be from 0 to 1, but is {min_score:g}")
    has_detections = any(entry.detections for entry in file.entries)
    unwanted = _unwanted_labels(classes, file) if classes and has_detections else set()

    def is_wanted(detection: Detection) -> bool:
        if min_score is not None and detection.score is not None and detection.score < min_score:
            return False
        return label_key(detection.label) not in unwanted

    for entry in file.entries:
        entry.detections = list(filter(is_wanted, entry.detections))
        for detection in entry.detections:
            _check_shape(detection, file.is_yolo)


def _known_classes(file: BoxFile) -> dict[str, str]:
    """The label_key of each class in the file, with that of its name."""
    known = {}
    for number, name in file.class_names.items():
        known[label_key(number)] = known[label_key(name)] = label_key(name)
    if not known:
        keys = {label_key(found.label) for entry in file.entries for found in entry.detections}
        known = {key: key for key in keys}
    return {label: name for label, name in known.items() if label and name}


def _unwanted_labels(classes: list[str], file: BoxFile) -> set[str]:
    known = _known_classes(file)
    for wanted in classes:
        # A misspelt class would otherwise hide nothing, and say nothing.
        if label_key(wanted) not in known:
            names = listed(sorted(set(known.values())))
            why = _SHIFTED if file.doubts_class_names else ""
            raise BoxFileError(
                f"the boxes have no class '{wanted}'. Their classes are {names}{why}"
            )
    wanted_names = {known[label_key(wanted)] for wanted in classes}
    return {label for label, name in known.items() if name not in wanted_names}


def _check_shape(detection: Detection, is_yolo: bool) -> None:
    place, numbers = detection.place, detection.numbers
    if is_yolo and not are_fractions(numbers):
        raise BoxFileError(f"{place} is not in 0..1, as YOLO's boxes and polygons are")
    if not is_yolo and looks_like_fractions(numbers):
        raise BoxFileError(f"{place} looks like fractions of the image, but must be in pixels")
    if len(numbers) == 4 and min(numbers[2:]) <= 0:
        raise BoxFileError(f"{place} has a box of no area")
