"""Process and ProcessStream: steps in order, shared steps and several outputs."""

import io
from concurrent.futures import ThreadPoolExecutor

import cv2
import grpc
import numpy as np
import pytest
from PIL import Image, ImageOps

import reference
from gridfill import Regions, Steps
from gridfill.v1 import gridfill_pb2 as pb
from harness import BACKEND, noise, raw_request
from pictures import saved

same = np.testing.assert_array_equal


def test_branches_go_on_from_the_shared_steps(client, rng):
    image = noise(rng, 90, 120)
    filled, small, blurred, untouched = client.process(
        saved(image, "PNG"),
        Steps().fill("white", regions=[(5, 6, 7, 8)]).output(format="raw"),
        Steps().resize(30, filter="bicubic").box(3).output(format="raw"),
        Steps().gaussian(2).output(format="raw"),
        Steps(),
        shared=Steps().crop(10, 20, 100, 60).turn(90, mirror=True),
    )
    shared = np.rot90(image[20:80, 10:110][:, ::-1], -1).copy()
    same(Image.open(io.BytesIO(untouched.data)), shared)
    same(blurred.array, cv2.GaussianBlur(shared, (0, 0), 2))
    same(
        small.array,
        reference.blur(reference.pillow_resize(shared, (30, 50), "bicubic"), box=(3, 3)),
    )
    shared[6:14, 5:12] = 255
    same(filled.array, shared)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_crops_and_turns_move_whole_pixels(client, rng, channels, dtype):
    image = noise(rng, 67, 131, channels, dtype)
    turns = [(quarters, mirror) for quarters in range(4) for mirror in (False, True)]
    outputs = [Steps().turn(90 * quarters, mirror=mirror) for quarters, mirror in turns]
    for (quarters, mirror), result in zip(turns, client.process(image, *outputs), strict=True):
        same(result.array, np.rot90(image[:, ::-1] if mirror else image, -quarters), strict=True)
    crops = [(0, 0, 131, 67), (130, 66, 1, 1), (1, 2, 129, 3), (33, 0, 1, 67)]
    results = client.process(image, *(Steps().crop(*crop) for crop in crops))
    for (x, y, width, height), result in zip(crops, results, strict=True):
        same(result.array, image[y : y + height, x : x + width], strict=True)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_steps_see_the_upright_image(client, rng, orientation):
    exif, stored = Image.Exif(), noise(rng, 30, 50)
    exif[274] = orientation

    def upright(pixels):
        return np.array(
            ImageOps.exif_transpose(Image.open(io.BytesIO(saved(pixels, "PNG", exif=exif))))
        )

    cropped, filled = result = client.process(
        saved(stored, "PNG", exif=exif),
        Steps().crop(1, 2, 20, 9).output(format="raw"),
        Steps().fill(regions=[(3, 4, 20, 9)], coordinates="stored").output(format="raw"),
    )
    assert result.response.orientation_applied == orientation
    same(cropped.array, upright(stored)[2:11, 1:21])
    stored[4:13, 3:23] = 0
    same(filled.array, upright(stored))


def test_no_steps_converts_the_file(client, rng):
    file = saved(cv2.GaussianBlur(noise(rng, 40, 60), (0, 0), 2), "JPEG")
    formats = ["raw", "png", "webp", None]
    raw, png, *others = client.process(file, *(Steps().output(format=name) for name in formats))
    same(raw.array, Image.open(io.BytesIO(file)))
    same(Image.open(io.BytesIO(png.data)), raw.array)
    for result, format in zip(others, ["WEBP", "JPEG"], strict=True):
        picture = Image.open(io.BytesIO(result.data))
        assert (picture.format, result.format, result.response.frames) == (
            format,
            format.lower(),
            1,
        )
        assert abs(np.array(picture, "f8") - raw.array).mean() < 3


def random_place(rng, height, width):
    options = {"alpha": rng.choice(["weighted", "independent"])}
    if (choice := rng.random()) < 0.25:
        options["mask"] = noise(rng, height, width, 1) & 0xFE
    elif choice < 0.7:
        # Each shape is centred on a pixel, so that none is wholly outside.
        centres = rng.integers(0, (width, height), (3, 2)) + 0.5
        box, ellipse = ((*centre, *rng.integers(3, 40, 2)) for centre in centres[:2])
        options["regions"] = Regions(
            [box],
            ellipses=[ellipse],
            polygons=[centres[2] + [(-9, -7), (12, -3), (0, 15)]],
            box_format="cxcywh",
            grow=rng.choice([0, 0.4]),
            feather=rng.choice([0, 0.3]),
        )
    return options


def random_step(rng, height, width):
    x, y = rng.integers(0, (width // 2 + 1, height // 2 + 1))
    border, place = rng.choice(list(reference.BORDERS)), random_place(rng, height, width)
    return rng.choice(
        [
            Steps().crop(x, y, *rng.integers(1, (width - x + 1, height - y + 1))),
            Steps().turn(90 * rng.integers(4), mirror=rng.random() < 0.5),
            Steps().resize(
                *rng.integers(1, 120, 2),
                fit=rng.choice(["inside", "cover", "exact"]),
                filter=rng.choice(["area", "bilinear", "bicubic", "lanczos"]),
                enlarge=rng.random() < 0.7,
                alpha=place["alpha"],
            ),
            Steps().gaussian(rng.uniform(0.3, 6), border=border, **place),
            Steps().gaussian(relative_sigma=rng.uniform(0.01, 0.2), border=border, **place),
            Steps().box(2 * rng.integers(9) + 1, border=border, **place),
            Steps().pixelate(**{rng.choice(["cell", "cells"]): rng.integers(1, 12)}, **place),
            Steps().fill(tuple(rng.integers(0, 256, 3)), **place),
        ]
    )


def test_a_chain_equals_its_steps_sent_one_by_one(batching_server):
    client = batching_server.client

    def walk(rng, image):
        messages = ()
        for _ in range(rng.integers(0, 4)):
            step = random_step(rng, *image.shape[:2])
            image, messages = client.process(image, step)[0].array, messages + step.messages
        return Steps(messages), image

    def check(seed):
        rng = np.random.default_rng(seed)
        dtype = rng.choice([np.uint8, np.uint16])
        image = noise(rng, *rng.integers(1, 100, 2), rng.integers(1, 5), dtype)
        if rng.random() < 0.5:  # an opaque image may take a quicker path
            image[..., -1] = np.iinfo(dtype).max
        shared, middle = walk(rng, image)
        branches = [walk(rng, middle) for _ in range(rng.integers(1, 4))]
        results = client.process(image, *(steps for steps, _ in branches), shared=shared)
        for result, (_, want) in zip(results, branches, strict=True):
            same(result.array, want, f"{seed=}", strict=True)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(check, range(120)))


def test_metrics_list_the_launches_of_every_step(client, rng):
    image, steps = noise(rng, 64, 64), [Steps().turn(90), Steps().resize(20), Steps().gaussian(1)]
    metrics = client.process(image, *steps).metrics
    assert metrics.backend == BACKEND and metrics.total_us > 0
    alone = [len(client.process(image, step).metrics.launches) for step in steps]
    assert len(metrics.launches) == sum(alone) and all(alone) == (BACKEND == "cuda")


def test_a_stream_answers_every_id_and_an_error_stays_with_its_own(server, rng):
    images = [noise(rng, *rng.integers(2, 80, 2), 1) for _ in range(60)]

    def items():
        for i, image in enumerate(images):
            sent = raw_request(*image.shape[1::-1]).image
            sent.raw.data = image.tobytes()
            outputs = [{}, {"steps": [{"turn": {"degrees": 90 if i % 7 else 45}}]}]
            request = {"image": sent, "steps": [{"gaussian": {"sigma": 2}}], "outputs": outputs}
            yield pb.ProcessStreamRequest(id=i, request=request)

    replies = list(server.method("ProcessStream", kind="stream_stream")(items(), timeout=60))
    assert sorted(reply.id for reply in replies) == list(range(len(images)))
    for reply in replies:
        if reply.id % 7:
            want = reference.opencv_gaussian(images[reply.id], (2, 2))
            got = [result.image.raw.data for result in reply.response.results]
            assert got == [want.tobytes(), np.rot90(want, -1).tobytes()]
        else:
            assert reply.error.code == grpc.StatusCode.INVALID_ARGUMENT.value[0]
            assert "outputs[1].steps[0].turn.degrees" in reply.error.message
