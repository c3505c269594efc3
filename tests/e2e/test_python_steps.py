"""The Python client's interface to Process."""

import asyncio
import io

import cv2
import numpy as np
import pytest
from PIL import Image

import gridfill
from gridfill import Regions, Steps
from gridfill.v1 import gridfill_pb2 as pb
from harness import noise

same = np.testing.assert_array_equal


def test_three_sizes_of_one_upload(client, rng, tmp_path):
    Image.fromarray(noise(rng, 500, 2000)).save(tmp_path / "photo.jpg")
    large, square, placeholder = result = client.process(
        tmp_path / "photo.jpg",
        Steps().resize(width=1600).output(tmp_path / "large.jpg"),
        Steps().resize(200, 200, fit="cover").output(tmp_path / "square.webp"),
        Steps().resize(width=20).gaussian(sigma=2).output(format="webp", quality=40),
        request_id="mine",
    )
    files = [tmp_path / "large.jpg", tmp_path / "square.webp", io.BytesIO(placeholder.data)]
    want = [("jpeg", (1600, 400)), ("webp", (200, 200)), ("webp", (20, 5))]
    assert [(file.format.lower(), file.size) for file in map(Image.open, files)] == want
    assert [(image.format, image.size) for image in (large, square, placeholder)] == want
    assert len(result) == 3 and result.metrics.request_id == "mine"


def test_shared_steps_come_first_and_a_chain_can_be_reused(server, rng):
    image, turned = noise(rng, 30, 40), Steps().turn(90)
    outputs = turned.gaussian(2), turned, Steps().output(format="png")
    options = {"shared": Steps().crop(1, 2, 20, 10), "bgr": True, "timeout": None}

    async def in_a_loop():
        async with gridfill.AsyncClient(server.address) as client:
            return await client.process(image, *outputs, **options)

    part = image[2:12, 1:21]
    for result in server.client.process(image, *outputs, **options), asyncio.run(in_a_loop()):
        same(result[0].array, cv2.GaussianBlur(np.rot90(part, -1), (0, 0), 2))
        same(result[1].array, np.rot90(part, -1))
        same(Image.open(io.BytesIO(result[2].data)), part[..., ::-1])


def test_no_output_means_one_of_the_same_shape(client, rng):
    for image in noise(rng, 3, 4, 1), noise(rng, 3, 4)[..., 0]:
        (result,) = client.process(image)
        same(result.array, image, strict=True)


def test_every_argument_reaches_its_field():
    where = {"regions": [(1, 2, 3, 4)], "coordinates": "stored", "alpha": "independent"}
    placed = {
        "regions": {"rects": [{"x": 1, "y": 2, "width": 3, "height": 4}]},
        "coordinates": "COORDINATES_STORED",
        "alpha": "ALPHA_MODE_INDEPENDENT",
    }
    output = (
        Steps()
        .crop(1, 2, 3, 4)
        .resize(5, 6, fit="exact", filter="bicubic", enlarge=True, alpha="independent")
        .turn(270, mirror=True)
        .gaussian((1, 2), size=(3, 5), relative_sigma=0.5, border="reflect-101", **where)
        .box((3, 5), border="wrap", **where)
        .pixelate(7, cells=8, **where)
        .fill("#010203", **where)
        .step("resize", max_height=9, fit="COVER")
        .output("a.JPG", quality=7, subsampling="yuv444", effort="small", keep=["location"])
    )
    resize = {"max_width": 5, "max_height": 6, "enlarge": True, "fit": "FIT_EXACT"}
    gaussian = {"sigma": 1, "sigma_y": 2, "size": 3, "size_y": 5, "relative_sigma": 0.5}
    assert output.message == pb.Branch(
        steps=[
            {"crop": {"x": 1, "y": 2, "width": 3, "height": 4}},
            {"resize": resize | {"filter": "RESIZE_FILTER_BICUBIC"}, "alpha": placed["alpha"]},
            {"turn": {"degrees": 270, "mirror": True}},
            {"gaussian": gaussian, "border": "BORDER_REFLECT_101", **placed},
            {"box": {"size": 3, "size_y": 5}, "border": "BORDER_WRAP", **placed},
            {"pixelate": {"cell": 7, "cells": 8}, **placed},
            {"fill": {"red": 1, "green": 2, "blue": 3}, **placed},
            {"resize": {"max_height": 9, "fit": "FIT_COVER"}},
        ],
        output={
            "format": "IMAGE_FORMAT_JPEG",
            "quality": 7,
            "subsampling": "SUBSAMPLING_YUV444",
            "effort": "EFFORT_SMALL",
            "keep": ["METADATA_LOCATION"],
        },
    )
    kept = Steps().output(preserve=True, keep="capture").message.output
    assert kept == pb.Output(preserve=True, keep=["METADATA_CAPTURE"])


def test_any_operation_of_the_proto_is_reachable_by_name():
    for field in pb.Step.DESCRIPTOR.oneofs_by_name["operation"].fields:
        (step,) = Steps().step(field.name).messages
        assert step.WhichOneof("operation") == field.name


def test_each_operation_has_a_method():
    for field in pb.Step.DESCRIPTOR.oneofs_by_name["operation"].fields:
        assert callable(getattr(Steps, field.name))


def test_median_bilateral_sharpen_and_convolve(client, rng):
    image, kernel = noise(rng, 30, 40), np.array([[1.0, 0, -3], [0, 2, 0], [5, 0, 0]])
    median, bilateral, sharpened, convolved, shifted = client.process(
        image,
        Steps().median(5),
        Steps().bilateral(7, 60, 2),
        Steps().sharpen(1.5, percent=200, threshold=9, border="replicate"),
        Steps().convolve(kernel, divisor=1, offset=-100),
        Steps().convolve([[0], [0], [1]], border="wrap", regions=[(0, 0, 9, 30)]),
    )
    same(median.array, cv2.medianBlur(image, 5))
    assert cv2.absdiff(bilateral.array, cv2.bilateralFilter(image, 7, 60, 2)).max() <= 1
    blurred = cv2.GaussianBlur(image, (0, 0), 1.5, borderType=cv2.BORDER_REPLICATE)
    detail = image.astype(int) - blurred
    same(sharpened.array, np.clip(image + 2 * detail * (abs(detail) > 9), 0, 255))
    same(convolved.array, cv2.filter2D(image, -1, kernel, delta=-100))
    same(shifted.array, np.hstack([np.roll(image, -1, 0)[:, :9], image[:, 9:]]))


@pytest.mark.parametrize(
    ("box_format", "box"),
    [
        ("ltwh", (7, 10, 20, 30)),
        ("xyxy", (7.9, 10.1, 26.2, 39.5)),
        ("cxcywh", (17, 25, 20, 30)),
        ("ltwhn", (0.07, 0.2, 0.2, 0.6)),
        ("xyxyn", (0.07, 0.2, 0.27, 0.8)),
        ("cxcywhn", (0.17, 0.5, 0.2, 0.6)),
    ],
)
def test_each_box_format_names_the_same_pixels(client, box_format, box):
    want = np.full((50, 100), 255, "u1")
    regions = Regions(iter([box]), box_format=box_format, image_size=(100, 50))
    results = client.process(want, Steps().fill(regions=regions), Steps().fill(regions=regions))
    want[10:40, 7:27] = 0
    for result in results:
        same(result.array, want)


@pytest.mark.parametrize(
    "regions",
    [
        Regions([(0.5, 0.25, 0.25, 0.5)], box_format="ltwhn"),
        Regions([(0.5, 0.25, 0.25, 0.5)], box_format="ltwhn", image_size=(280, 280)),
        Regions([(140, 70, 70, 140)], image_size=(280, 280)),
        Regions(
            polygons=[[(0.5, 0.25), (0.75, 0.25), (0.75, 0.75), (0.5, 0.75)]], box_format="xyxyn"
        ),
    ],
)
def test_shapes_follow_a_resize(client, regions):
    white, want = np.full((280, 280), 255, "u1"), np.full((140, 140), 255, "u1")
    want[35:105, 70:105] = 0
    same(client.process(white, Steps().resize(140).fill(regions=regions))[0].array, want)
    same(client.blur(white, max_width=140, fill="black", regions=regions).array, want)


def test_shapes_from_a_picture_of_another_shape_are_refused(client):
    regions = Regions([(0.5, 0.25, 0.25, 0.5)], box_format="ltwhn", image_size=(280, 140))
    with pytest.raises(gridfill.GridfillError, match="280x140"):
        client.process(np.zeros((140, 280), "u1"), Steps().turn(90).fill(regions=regions))


@pytest.mark.parametrize(
    ("mistake", "naming"),
    [
        (
            lambda: Steps().resize(9, fit="fill"),
            "fit must be one of inside, cover, exact, contain, outside, not",
        ),
        (lambda: Steps().output(keep=["gps"]), "keep must be one of capture, location"),
        (lambda: Steps().step("emboss"), "operation must be one of crop, resize"),
        (lambda: Steps().step("box", region=[]), "Box has no field 'region', only size"),
        (lambda: Steps().convolve([[0.25, 0.5, 0.25]]), "whole numbers.*divisor"),
        (lambda: Steps().convolve(np.ones((3, 3, 3))), "rows of numbers"),
        (lambda: Steps().sharpen(1, percent=0), "percent must be from 1"),
        (lambda: Steps().output("a.xyz"), "must end in"),
        (lambda: Steps().output("a.png", format="raw"), "raw pixels cannot be written"),
        (lambda: Regions(box_format="xywh"), "box_format must be one of ltwh"),
        (lambda: Regions([(0, 0, float("nan"), 1)]), "four-number boxes"),
        (lambda: Regions(polygons=[[0, 0, 9, 0, 0, 9]]), "list of .x, y."),
        (lambda: Regions([(0.5, 0.5, 0.2, 0.2)]).message(), 'centre.*box_format="cxcywhn"'),
        (lambda: Regions(polygons=[[(0, 0), (0.5, 0), (0, 1)]]).message(), "like fractions"),
        (lambda: Regions([(0, 0, 9, 9)], image_size=(0, 0)).message(), "image_size must be"),
        (lambda: Regions([(9, 9, 4, 4)], box_format="cxcywhn").message(), "not in 0..1"),
        (lambda: Regions([(9, 9, 4, 4)], box_format="xyxy").message(), "no area as xyxy"),
    ],
)
def test_a_mistake_is_named_where_it_is_made(mistake, naming):
    with pytest.raises((TypeError, ValueError), match=naming):
        mistake()


def test_a_mistaken_call_is_named(client, tmp_path):
    twice = Steps().output(tmp_path / "a.png")
    with pytest.raises(ValueError, match="two outputs would be written to .*a.png"):
        client.process(b"", twice, twice)
    with pytest.raises(TypeError, match="an output must be Steps"):
        client.process(b"", "out.jpg")
    with pytest.raises(TypeError, match="argument 'regions'"):
        client.process(b"", Steps().fill(), regions=[])
