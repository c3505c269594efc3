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
from command_support import mock_server
from gridfill import Regions
from harness import BUILD, ROOT, noise
from pictures import saved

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


def test_fractions_take_one_call():
    requests = []
    with mock_server(lambda file, _: file, requests) as address, gridfill.Client(address) as client:
        client.redact(b"a file", Regions([(0.1, 0.1, 0.2, 0.2)], box_format="ltwhn"))
    assert len(requests) == 1


def test_a_polygon_does_not_keep_a_box_from_growing(client):
    regions = Regions([(60, 60, 20, 20)], polygons=[[(0, 0), (9, 0), (0, 9)]])
    got = client.redact(np.full((99, 99), 9, "u1"), regions, fill="black").array
    assert not got[57:83, 57:83].any()


def test_an_animation_needs_a_word_on_its_frames(client, tmp_path):
    first, *rest = (Image.new("L", (20, 20), 90 + 50 * i) for i in range(3))
    file, box = saved(first, "GIF", save_all=True, append_images=rest), [(2, 2, 9, 9)]
    with pytest.raises(gridfill.BoxFileError, match="3 frames.*all_frames"):
        client.redact(file, box, tmp_path / "out.gif")
    assert not list(tmp_path.iterdir())
    assert client.redact(file, []).frames == client.redact(file, box, all_frames=True).frames == 3
    assert client.redact(file, box, first_frame=True).frames == 1


@pytest.mark.parametrize("outside", ["0 1.3 .5 .1 .1", "0 1.2 .1 1.3 .1 1.3 .5"])
def test_an_error_names_the_box_files_line(client, tmp_path, outside):
    (tmp_path / "a.txt").write_text(f"0 .1 .1 .5 .1 .3 .5\n0 .5 .5 .1 .1\n{outside}")
    (regions,) = gridfill.read_boxes(tmp_path / "a.txt", ["a.png"], yolo="polygons").values()
    with pytest.raises(gridfill.GridfillError, match="a.txt: line 3 lies wholly outside"):
        client.redact(np.zeros((50, 50), "u1"), regions)


@pytest.mark.parametrize(
    ("paths", "result"), [("in out", "out/a/b.png"), ("in/a/b.png out.png", "out.png")]
)
def test_the_example_hides_the_face_that_opencv_finds(server, tmp_path, paths, result):
    photo = np.array(Image.open(ROOT / "docs/images/photos/astronaut.jpg"))
    (tmp_path / "in/a").mkdir(parents=True)
    (tmp_path / "in/a/b.png").write_bytes(sideways_png(photo))
    (tmp_path / "in/wall.png").write_bytes(sideways_png(photo * 0))
    (tmp_path / "in/notes.txt").write_text("not a picture")
    example = [sys.executable, ROOT / "examples/python/hide_faces.py", "--server", server.address]
    environment = os.environ | {"PATH": f"{BUILD}/bin:{os.environ['PATH']}"}
    said = subprocess.check_output([*example, *paths.split()], cwd=tmp_path, env=environment)
    assert b"Boxes hidden: 1\n" in said
    assert f'href="{result}"' in (tmp_path / f"{paths.split()[1]}-review.html").read_text()
    got, eyes_to_chin = np.array(Image.open(tmp_path / result)), np.s_[60:120, 105:165]
    assert colours(got[eyes_to_chin]) <= 16 < colours(photo[eyes_to_chin])
    same(got[140:], photo[140:])
