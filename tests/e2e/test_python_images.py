"""The Python client gives the same picture, however the image is handed to it."""

import asyncio
import io
import os
import tempfile

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

import gridfill
from gridfill import Regions, Steps
from harness import noise
from pictures import opened, saved, viewed

same = np.testing.assert_array_equal


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_bgr_gives_a_files_pixels_in_opencvs_order(client, rng, tmp_path, channels, dtype):
    cv2.imwrite(path := str(tmp_path / "a.png"), noise(rng, 9, 8, channels, dtype))
    want = cv2.imread(path, cv2.IMREAD_UNCHANGED)
    same(client.blur(path, box=1, bgr=True, format="raw").array, want)
    for image in path, want:
        array, file = client.process(
            image, Steps().output(format="raw"), Steps().output(format="png"), bgr=True
        )
        same(array.array, want)
        same(cv2.imdecode(np.frombuffer(file.data, "u1"), cv2.IMREAD_UNCHANGED), want)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_pillow_image_comes_back_upright(client, rng, kind, orientation):
    file = saved(noise(rng, 20, 30), kind, orientation)
    same(client.blur(opened(file), box=1).array, viewed(file))
    same(client.process(opened(file))[0].array, viewed(file))


@pytest.mark.parametrize("mode", ["1", "L", "LA", "RGBA", "I;16"])
def test_a_turned_pillow_image_keeps_its_mode(client, rng, mode):
    image = opened(
        saved(Image.fromarray(noise(rng, 5, 7, 4)).convert("LA").convert(mode), "PNG", 6)
    )
    plain = client.process(np.asarray(image))[0].array
    same(client.process(image)[0].array, np.rot90(plain, -1), strict=True)


def test_boxes_on_a_pillow_image_mean_what_they_mean_on_its_file(client, rng):
    pixels = noise(rng, 20, 30)
    file, box = saved(pixels, "PNG", 6), Regions([(1, 2, 8, 4)], grow=0)
    upright, stored = np.rot90(pixels, -1).copy(), pixels.copy()
    upright[2:6, 1:9] = stored[2:6, 1:9] = 0
    same(client.redact(opened(file), box, fill="black").array, upright)
    hidden = client.redact(opened(file), box, fill="black", coordinates="stored")
    same(hidden.array, np.rot90(stored, -1))


def test_a_pillow_image_keeps_its_colour_profile(client, rng):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    image = opened(saved(pixels := noise(rng, 8, 8), "PNG", icc_profile=profile))
    array, file = client.process(image, Steps(), Steps().output(format="jpeg"))
    same(array.array, pixels)
    assert opened(file.data).info["icc_profile"] == profile
    image.info["icc_profile"] = b"left by a conversion"
    same(client.process(image)[0].array, pixels)


def test_file_objects_in_and_out(client, picture, tmp_path):
    file, want = (tmp_path / "in.png").read_bytes(), cv2.GaussianBlur(picture, (0, 0), 2)
    with open(tmp_path / "in.png", "rb") as real, tempfile.SpooledTemporaryFile() as upload:
        upload.write(file)  # which leaves it at its end
        for image in io.BytesIO(file), real, real, upload:
            client.blur(image, sigma=2, output=(result := io.BytesIO()))
            same(viewed(result.getvalue()), want)
    with open(tmp_path / "out.webp", "wb") as named:
        client.process(picture, Steps().output(named))
    assert Image.open(tmp_path / "out.webp").format == "WEBP"
    mask = io.BytesIO(saved(np.full((60, 80), 255, "u1"), "PNG"))
    assert not client.blur(picture, fill="black", mask=mask).array.any()
    np.save(matrix := io.BytesIO(), [[1, 2]])
    assert client.matmul(matrix, matrix, transpose_b=True).array.tolist() == [[5]]


def test_redact_reads_a_pipe_once_although_it_calls_twice(server):
    left_half = Regions([(0, 0, 0.5, 1)], box_format="xyxyn", grow=0)

    async def in_a_loop(*arguments, **options):
        async with gridfill.AsyncClient(server.address) as client:
            return await client.redact(*arguments, **options)

    for redact in server.client.redact, lambda *a, **k: asyncio.run(in_a_loop(*a, **k)):
        reader, writer = os.pipe()
        with open(writer, "wb") as pipe:
            pipe.write(saved(np.full((1, 4), 9, "u1"), "PNG"))
        with open(reader, "rb") as pipe:
            assert viewed(redact(pipe, left_half, fill="black").data).tolist() == [[0, 0, 9, 9]]


class AsyncUpload:
    async def read(self):
        return b""


@pytest.mark.parametrize(
    ("image", "naming"),
    [
        (io.StringIO(), 'open it with "rb"'),
        (AsyncUpload(), "await file.read"),
        (None, "a path, bytes, a binary file, a Pillow image or an array, not NoneType"),
        (["a.jpg", "b.jpg"], "not list"),
    ],
)
def test_what_is_no_image_is_named(client, image, naming):
    with pytest.raises(TypeError, match=naming):
        client.process(image)
