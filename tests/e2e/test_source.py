"""What the server says of a source, and shapes that were found on another picture."""

import math
from fractions import Fraction

import grpc
import numpy as np
import pytest
from PIL import Image

from gridfill.v1 import gridfill_pb2 as pb
from harness import noise
from pictures import opened, saved, viewed

same = np.testing.assert_array_equal
WHITE = np.full((120, 200), 255, "u1")


def process(server, file, *steps, **output):
    request = pb.ProcessRequest(image={"encoded": file}, steps=steps, outputs=[{"output": output}])
    return server.method("Process")(request)


def filled(server, regions, *before, orientation=1, **step):
    """The box that a fill blackens in a white picture."""
    file = saved(WHITE, "PNG", orientation)
    [result] = process(server, file, *before, {"fill": {}, "regions": regions, **step}).results
    rows, columns = np.nonzero(viewed(result.image.encoded) == 0)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def refusal(call, *arguments, **options):
    with pytest.raises(grpc.RpcError) as failure:
        call(*arguments, **options)
    assert failure.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    return failure.value.details()


def box(x, y, width, height):
    return {"x": x, "y": y, "width": width, "height": height}


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF"])
def test_inspect_agrees_with_pillow_and_with_process(server, rng, kind):
    orientation = 6 if kind in ("JPEG", "PNG", "WEBP") else None
    file = saved(noise(rng, 20, 50, 4 if kind in ("PNG", "WEBP") else 3), kind, orientation)
    source = server.method("Inspect")(pb.InspectRequest(image={"encoded": file})).source
    assert source == pb.Source(
        format="IMAGE_FORMAT_" + kind,
        width=viewed(file).shape[1],
        height=viewed(file).shape[0],
        orientation=orientation or 1,
        frames=1,
        has_alpha=opened(file).has_transparency_data,
    )
    assert process(server, file, {"resize": {"max_width": 5}}).source == source


def test_inspect_counts_frames(server):
    first, *later = (Image.new("L", (9, 9), 50 * i) for i in range(3))
    image = {"encoded": saved(first, "GIF", save_all=True, append_images=later)}
    for first_frame, frames in (False, 3), (True, 1):
        request = pb.InspectRequest(image=image, first_frame=first_frame)
        assert server.method("Inspect")(request).source.frames == frames


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("SVG", b'<?xml version="1.0"?>\n<svg width="9" height="9"/>'),
        ("PDF", b"%PDF-1.7\n"),
        ("ICO", saved(WHITE, "ICO")),
    ],
    ids=["svg", "pdf", "ico"],
)
def test_formats_that_are_not_read_are_named(server, name, file):
    assert name in refusal(server.method("Inspect"), pb.InspectRequest(image={"encoded": file}))


def test_relative_and_scaled_rectangles_are_rounded_outward(server, rng):
    for _ in range(30):
        x, y, width, height = rng.integers(1, 150, 4).tolist()
        edges = [Fraction(at * 200, 500) for at in (x, y, x + width, y + height)]
        want = (*map(math.floor, edges[:2]), *map(math.ceil, edges[2:]))
        found_on = {"width": 500, "height": 300}
        assert filled(server, {"rects": [box(x, y, width, height)], "found_on": found_on}) == want
        relative = box(x / 500, y / 300, width / 500, height / 300)
        assert filled(server, {"relative_rects": [relative], "found_on": found_on}) == want


def test_relative_shapes_follow_the_steps_input_as_its_coordinates_see_it(server):
    corner = {"relative_rects": [box(0, 0, 0.5, 0.25)]}
    assert filled(server, corner, {"resize": {"max_width": 100}}) == (0, 0, 50, 15)
    assert filled(server, corner, orientation=6) == (0, 0, 60, 50)
    stored = filled(server, corner, orientation=6, coordinates="COORDINATES_STORED")
    assert stored == (90, 0, 120, 100)
    points = [{"x": x, "y": y} for x, y in [(0.5, 0.5), (1, 0.5), (1, 1), (0.5, 1)]]
    assert filled(server, {"polygons": [{"points": points, "relative": True}]})[:2] == (100, 60)
    assert "relative" in refusal(filled, server, {"polygons": [{"points": points}]})


def test_shapes_on_the_source_follow_a_cover(server):
    cover = {"resize": {"max_width": 60, "max_height": 60, "fit": "FIT_COVER"}}
    assert filled(server, {"rects": [box(60, 20, 40, 40)], "found_on": {}}, cover) == (
        10,
        10,
        30,
        30,
    )


@pytest.mark.parametrize(
    ("words", "regions"),
    [
        ("found_on is 120x200", {"found_on": {"width": 120, "height": 200}}),
        ("found_on is 200x123", {"found_on": {"width": 200, "height": 123}}),
        ("found_on.height", {"found_on": {"width": 200}}),
        (
            "rects[0] lies wholly outside",
            {"rects": [box(50, 0, 9, 9)], "found_on": {"width": 50, "height": 30}},
        ),
        ("relative_rects[0] is relative", {"relative_rects": [box(20, 30, 10, 10)]}),
        ("relative_rects[0] is relative", {"relative_rects": [box(0, 0, math.nan, 1)]}),
        ("relative_rects[0] has no area", {"relative_rects": [box(0.5, 0.5, -0.1, 0.1)]}),
    ],
)
def test_shapes_in_the_wrong_units_are_refused(server, words, regions):
    assert words in refusal(filled, server, regions)


def test_each_result_counts_its_own_shapes(server):
    def fill(count):
        return {"fill": {}, "regions": {"rects": [box(i, 0, 5, 5) for i in range(count)]}}

    request = pb.ProcessRequest(
        image={"encoded": saved(WHITE, "PNG")}, steps=[fill(2)], outputs=[{"steps": [fill(3)]}, {}]
    )
    assert [result.regions for result in server.method("Process")(request).results] == [5, 2]


@pytest.mark.parametrize("kind", ["PNG", "WEBP"])
@pytest.mark.parametrize("preserve", [False, True])
def test_a_redacted_file_holds_no_colour_under_alpha_0(server, rng, kind, preserve):
    cutout = noise(rng, 40, 60, 4)
    cutout[20:, :, 3] = 0
    file = saved(cutout, kind, lossless=True, exact=True)
    want = np.where(cutout[..., 3:] == 0, 0, cutout)
    mask = np.zeros((40, 60), "u1")
    mask[0] = 255
    for where in (
        {"regions": {"rects": [box(0, 0, 60, 1)]}},
        {"regions": {}},
        {"mask": {"encoded": saved(mask, "PNG")}},
    ):
        step = {"fill": {}} | where
        for more, pixels in ({}, want), ({"alpha": "ALPHA_MODE_INDEPENDENT"}, cutout):
            [result] = process(server, file, step | more, preserve=preserve).results
            same(viewed(result.image.encoded)[1:], pixels[1:])
        [result] = process(server, file, step, format="IMAGE_FORMAT_RAW").results
        assert result.image.raw.data[240:] == cutout[1:].tobytes()


def test_a_palettes_transparent_entries_become_one(server, rng):
    indices = rng.integers(0, 4, (30, 30), "u1")
    picture = Image.fromarray(indices, "P")
    picture.putpalette([255, 255, 255, 250, 200, 200, 0, 0, 0, 9, 9, 9])
    file = saved(picture, "PNG", transparency=bytes([0, 0, 5, 255]))
    [result] = process(server, file, {"fill": {}, "regions": {}}, preserve=True).results
    same(np.array(opened(result.image.encoded)), np.maximum(indices, 1))
