"""The Python client's redact, and the example that gives it a detector's boxes."""

import asyncio
import io
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import gridfill
from gridfill import Regions
from harness import ROOT, noise

same = np.testing.assert_array_equal


def sideways_png(upright):
    """A file that stores the pixels turned, with the EXIF orientation that undoes it."""
    exif, file = Image.Exif(), io.BytesIO()
    exif[274] = 6
    Image.fromarray(np.rot90(upright)).save(file, "PNG", exif=exif)
    return file.getvalue()


def colours(pixels):
    return len(np.unique(np.ascontiguousarray(pixels).view("V3")))


@pytest.mark.parametrize("side", [20, 1000])
def test_a_face_of_any_size_keeps_only_sixteen_colours(client, rng, side):
    image, margin = noise(rng, side * 3 // 2, side * 3 // 2), side // 10
    got = client.redact(image, [(side // 4, side // 4, side, side)]).array
    grown = np.s_[margin:-margin, margin:-margin]
    assert colours(got[grown]) <= 16
    got[grown] = image[grown]
    same(got, image)


def test_a_concave_polygon_is_hidden_whole(client):
    corners = [(10, 10), (90, 10), (90, 15), (15, 15), (15, 90), (10, 90)]
    got = client.redact(np.full((99, 99), 9, "u1"), Regions(polygons=[corners]), fill="black").array
    assert not got[10:15, 10:90].any() and not got[10:90, 10:15].any()


@pytest.mark.parametrize(
    ("coordinates", "box"),
    [("upright", (0.25, 0.125, 0.5, 0.25)), ("stored", (0.125, 0.75, 0.25, 0.5))],
)
def test_fractions_follow_the_size_of_a_sideways_file(server, rng, coordinates, box):
    want = noise(rng, 40, 60)
    arguments = sideways_png(want), Regions([box], box_format="cxcywhn", grow=0)
    options = {"fill": "white", "coordinates": coordinates}

    async def in_a_loop():
        async with gridfill.AsyncClient(server.address) as client:
            return await client.redact(*arguments, **options)

    want[:10, :30] = 255
    for result in server.client.redact(*arguments, **options), asyncio.run(in_a_loop()):
        same(Image.open(io.BytesIO(result.data)), want)


def test_boxes_for_another_size_write_nothing(client, rng, tmp_path):
    file, regions = sideways_png(noise(rng, 40, 60)), Regions([(1, 1, 9, 9)], image_size=(40, 60))
    with pytest.raises(gridfill.BoxFileError, match="40x60, but this one is 60x40: .* stored"):
        client.redact(file, regions, tmp_path / "out.png")
    assert not list(tmp_path.iterdir())
    client.redact(file, regions, tmp_path / "out.webp", coordinates="stored")
    assert Image.open(tmp_path / "out.webp").format == "WEBP"


def test_an_image_with_no_boxes_is_unchanged(client, rng):
    image = noise(rng, 9, 9)
    same(client.redact(image, []).array, image)


def test_the_example_hides_the_face_that_opencv_finds(server, tmp_path):
    photo = np.array(Image.open(ROOT / "docs/images/photos/astronaut.jpg"))
    (tmp_path / "in.png").write_bytes(sideways_png(photo))
    example = [sys.executable, ROOT / "examples/python/hide_faces.py", "--server", server.address]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "client/python/src")}
    said = subprocess.check_output([*example, "in.png", "out.png"], cwd=tmp_path, env=environment)
    assert said == b"Faces hidden: 1\n"
    got, eyes_to_chin = np.array(Image.open(tmp_path / "out.png")), np.s_[60:120, 105:165]
    assert colours(got[eyes_to_chin]) <= 16 < colours(photo[eyes_to_chin])
    same(got[140:], photo[140:])
