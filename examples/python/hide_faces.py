"""Hides the faces that OpenCV finds in a photo.

    python hide_faces.py photo.jpg out.jpg

This detector needs no download, but misses faces that are turned, tilted or partly covered. For
real work, put a stronger one in `find_faces`, and look at the results.
"""

import argparse
import sys
from pathlib import Path

import cv2

import gridfill

# Where conda's OpenCV keeps it. With pip's, it is in the folder cv2.data.haarcascades.
CASCADE = Path(sys.prefix, "share/opencv4/haarcascades/haarcascade_frontalface_default.xml")


def find_faces(photo: Path, cascade: Path) -> gridfill.Regions:
    # Like gridfill, imread turns the picture upright, so both mean the same pixels.
    grey = cv2.imread(photo, cv2.IMREAD_GRAYSCALE)
    if grey is None:
        sys.exit(f"OpenCV cannot read {str(photo)!r}")
    boxes = cv2.CascadeClassifier(cascade).detectMultiScale(grey, minNeighbors=5)
    return gridfill.Regions(boxes, box_format="ltwh", image_size=(grey.shape[1], grey.shape[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description="Hides the faces that OpenCV finds in a photo.")
    parser.add_argument("photo", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--server", default="127.0.0.1:50051")
    parser.add_argument("--cascade", type=Path, default=CASCADE, help="the detector's XML file")
    arguments = parser.parse_args()
    if not arguments.cascade.is_file():
        parser.error(f"give --cascade, as there is no {arguments.cascade}")

    faces = find_faces(arguments.photo, arguments.cascade)
    with gridfill.Client(arguments.server) as client:
        client.redact(arguments.photo, faces, arguments.output)
    print(f"Faces hidden: {len(list(faces.boxes))}")


if __name__ == "__main__":
    main()
