"""Finds the faces in a folder of photos, hides them, and writes a page to check the results on.

    python hide_faces.py photos/ redacted/ --model face_detection_yunet_2023mar.onnx

It needs OpenCV, a server, and the gridfill command on the path. The model is YuNet, from the OpenCV
Zoo. Without one, it uses OpenCV's cascade, which misses faces that are turned, tilted or covered.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
from cv2.typing import MatLike

# Where conda's OpenCV keeps it. With pip's, it is in the folder cv2.data.haarcascades.
CASCADE = Path(sys.prefix, "share/opencv4/haarcascades/haarcascade_frontalface_default.xml")

# Gives the left, top, width and height of each face in a picture.
Detector = Callable[[MatLike], list[list[float]]]


def yunet(model: Path) -> Detector:
    detector = cv2.FaceDetectorYN.create(str(model), "", (320, 320), score_threshold=0.6)

    def detect(picture: MatLike) -> list[list[float]]:
        boxes: list[list[float]] = []
        # YuNet finds faces of up to about 300 pixels, so it also sees ever smaller copies.
        scale = 1
        while scale == 1 or max(picture.shape[:2]) / scale > 200:
            size = max(picture.shape[1] // scale, 1), max(picture.shape[0] // scale, 1)
            detector.setInputSize(size)
            _, faces = detector.detect(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
            boxes += [] if faces is None else (faces[:, :4] * scale).tolist()
            scale *= 4
        return boxes

    return detect


def cascade(path: Path) -> Detector:
    classifier = cv2.CascadeClassifier(str(path))

    def detect(picture: MatLike) -> list[list[float]]:
        grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        return [list(map(float, box)) for box in classifier.detectMultiScale(grey, minNeighbors=5)]

    return detect


def search(photos: Path, output: Path, detect: Detector) -> dict[str, Any]:
    """A COCO file's tables. gridfill fails any image that they leave out as unreadable."""
    images: list[dict[str, Any]] = []
    annotations = []
    for photo in sorted(photos.rglob("*")) if photos.is_dir() else [photos]:
        name = photo.relative_to(photos if photos.is_dir() else photos.parent)
        # gridfill passes over these too.
        is_hidden = photo != photos and any(part.startswith(".") for part in name.parts)
        if is_hidden or photo.resolve().is_relative_to(output.resolve()) or not photo.is_file():
            continue
        # Like gridfill, imread turns the picture upright, so both mean the same pixels.
        if (picture := cv2.imread(photo)) is None:
            continue
        height, width = picture.shape[:2]
        annotations += [{"image_id": len(images), "bbox": box} for box in detect(picture)]
        images.append({"id": len(images), "file_name": str(name), "width": width, "height": height})
    return {"images": images, "annotations": annotations}


def main() -> int:
    parser = argparse.ArgumentParser(description="Hides the faces that OpenCV finds in photos.")
    parser.add_argument("photos", type=Path, help="a folder, or one photo")
    parser.add_argument("output", type=Path, help="the folder or the file for the results")
    parser.add_argument("--model", type=Path, help="YuNet's ONNX file")
    parser.add_argument("--cascade", type=Path, default=CASCADE, help="the cascade's XML file")
    parser.add_argument("--review", type=Path, help="the page; by default OUTPUT-review.html")
    parser.add_argument("--server", default="127.0.0.1:50051")
    arguments = parser.parse_args()
    if not (weights := arguments.model or arguments.cascade).is_file():
        parser.error(f"give --model or --cascade, as there is no {str(weights)!r}")

    detect = yunet(weights) if arguments.model else cascade(weights)
    output = arguments.output.resolve()
    with tempfile.TemporaryDirectory() as folder:
        boxes = Path(folder, "faces.json")
        boxes.write_text(json.dumps(search(arguments.photos, output, detect)))
        options = {
            "boxes": boxes,
            "review": arguments.review or f"{output}-review.html",
            "server": arguments.server,
        }
        flags = [f"--{name}={value}" for name, value in options.items()]
        line = ["gridfill", "redact", *flags, arguments.photos.absolute(), output]
        return subprocess.run(line).returncode


if __name__ == "__main__":
    sys.exit(main())
