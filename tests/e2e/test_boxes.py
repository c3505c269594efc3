"""Holds the command's readers of box files, and the Python client's, to the same cases."""

import csv
import json
import math
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import json_format

import gridfill
from box_cases import CASES, HEADER, LINE, SIZE
from gridfill.v1 import gridfill_pb2 as pb
from harness import BUILD


def shapes(regions):
    """In pixels of an image of SIZE."""

    def in_pixels(x, y, relative=True):
        return round(x * SIZE[0] ** relative, 6), round(y * SIZE[1] ** relative, 6)

    rects = [(rect.x, rect.y, rect.width, rect.height) for rect in regions.rects]
    for rect in regions.relative_rects:
        left, top = map(math.floor, in_pixels(rect.x, rect.y))
        right, bottom = map(math.ceil, in_pixels(rect.x + rect.width, rect.y + rect.height))
        rects.append((left, top, right - left, bottom - top))
    return rects + [[in_pixels(p.x, p.y, q.relative) for p in q.points] for q in regions.polygons]


def read_in_cpp(path, images, **options):
    job = json.dumps({"path": path, "images": images, "size": SIZE, **options})
    line = [BUILD / "tests/bin/print-boxes", job]
    done = subprocess.run(line, capture_output=True, text=True, timeout=60)
    if done.returncode == 1:
        raise gridfill.BoxFileError(done.stderr)
    done.check_returncode()
    return [shapes(json_format.ParseDict(item, pb.Regions())) for item in json.loads(done.stdout)]


@pytest.fixture(params=["cpp", "python"])
def read(request, client, tmp_path, monkeypatch):
    """Returns the shapes of each image, which is of SIZE."""

    def read_in_python(path, images, **options):
        for regions in gridfill.read_boxes(path, images, **options).values():
            if regions.image_size:  # it is redact that checks a stated size
                client.redact(np.zeros(SIZE[::-1], "u1"), regions)
            yield shapes(regions.message())

    monkeypatch.chdir(tmp_path)
    reader = read_in_cpp if request.param == "cpp" else read_in_python
    return lambda *arguments, **options: list(reader(*arguments, **options))


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


@pytest.mark.parametrize("name", CASES)
def test_case(read, name):
    case = CASES[name]
    for file, content in case.files.items():
        write(file, content)
    path = Path(next(iter(case.files))).parts[0]
    if isinstance(case.want, str):
        with pytest.raises(gridfill.BoxFileError) as failure:
            read(path, case.images, **case.options)
        assert case.want in str(failure.value)
    else:
        want = [case.want.get(image, []) for image in case.images]
        assert read(path, case.images, **case.options) == want


@pytest.mark.parametrize("seed", range(10))
def test_random_boxes_come_back_from_every_format(read, seed):
    rng = np.random.default_rng(seed)
    images = [f"set {i % 3}/é, {i // 3};.jpg" for i in range(12)]
    # Edges at odd eighths, which no format's rounding can move into another pixel.
    boxes = [
        (i, *(rng.integers(0, 160, 2) / 4 + 1 / 8).tolist(), *(rng.integers(5, 40, 2) / 4).tolist())
        for i in rng.integers(0, len(images), 30).tolist()
    ]
    want = [[] for _ in images]
    for i, x, y, width, height in boxes:
        left, top = math.floor(x), math.floor(y)
        want[i].append((left, top, math.ceil(x + width) - left, math.ceil(y + height) - top))

    with open("b.csv", "w", encoding=rng.choice(["utf-8", "utf-8-sig"]), newline="") as file:
        writer = csv.writer(file, delimiter=rng.choice(list(",;\t")), quoting=seed % 3)
        writer.writerow(HEADER.strip().split(","))
        writer.writerows([images[i].replace("/", "\\"), *box] for i, *box in boxes)
    coco = {
        "images": [{"id": i, "file_name": name} for i, name in enumerate(images)],
        "annotations": [{"image_id": i, "bbox": box} for i, *box in boxes],
    }
    write("b.json", json.dumps(coco))
    for i, name in enumerate(images):
        centred = [(x + w / 2, y + h / 2, w, h) for at, x, y, w, h in boxes if at == i]
        lines = ["0 {:f} {:f} {:f} {:f}\n".format(*np.divide(box, SIZE * 2)) for box in centred]
        write(Path("labels", name).with_suffix(".txt"), "".join(lines))
    for path in "b.csv", "b.json", "labels":
        assert read(path, [f"/photos/{name}" for name in images]) == want, path


def test_thousands_of_images_of_one_name_each_get_their_own_box(read):
    images = [f"{i}/a.jpg" for i in range(5000)]
    write("b.csv", HEADER + "".join(f"D:/{name},{i},0,2,2\n" for i, name in enumerate(images)))
    assert read("b.csv", images) == [[(i, 0, 2, 2)] for i in range(5000)]


def test_what_cannot_be_read_is_named(read):
    write("labels/a.txt", LINE)
    with pytest.raises((OSError, gridfill.BoxFileError), match="none.csv"):
        read("none.csv", ["a.jpg"])
    os.mkfifo("labels/b.txt")
    with pytest.raises(gridfill.BoxFileError, match="b.txt: is not a regular file"):
        read("labels", ["a.jpg"])
    os.remove("labels/b.txt")
    os.symlink(".", "labels/more")
    with pytest.raises(gridfill.BoxFileError, match="more: is a link to a folder"):
        read("labels", ["a.jpg"])


def test_pythons_messages_hold_no_control_characters(tmp_path):
    write(tmp_path / "b.csv", HEADER + "\x1b[2Jé.jpg,1,2,3,4")
    with pytest.raises(gridfill.BoxFileError, match=r"'\\x1b\[2Jé.jpg'"):
        gridfill.read_boxes(tmp_path / "b.csv", [])
