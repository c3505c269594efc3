"""What Process refuses: mistakes, unknown fields, and requests past its limits."""

import grpc
import pytest

from gridfill.v1 import gridfill_pb2 as pb
from harness import Server, raw_request

GREY = raw_request(8, 6).image
BOX = {"box": {"size": 3}}
TURN = {"turn": {"degrees": 180}}
RECT = {"width": 2, "height": 2}
UNKNOWN_FIELD = b"\xf8\x07\x01"  # the number 1 in field 127


def refusal(server, request, method="Process"):
    with pytest.raises(grpc.RpcError) as failure:
        server.method(method)(request, timeout=60)
    assert failure.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    return failure.value.details()


def polygon(*points):
    return {"points": [{"x": x, "y": y} for x, y in points]}


def filled(**regions):
    return {"fill": {}, "regions": regions}


def stretch(width, height):
    return {
        "resize": {"max_width": width, "max_height": height, "fit": "FIT_EXACT", "enlarge": True}
    }


TRIANGLE = polygon((0, 0), (5, 0), (0, 5))


@pytest.mark.parametrize(
    ("naming", "step"),
    [
        ("operation is missing", {}),
        ("crop has no area", {"crop": {"width": 1}}),
        ("crop of 2x2 at 7,0 is not wholly inside", {"crop": RECT | {"x": 7}}),
        ("crop of 2x2 at 0,-1", {"crop": RECT | {"y": -1}}),
        ("crop of 4294967295x1", {"crop": {"x": 2, "width": 2**32 - 1, "height": 1}}),
        ("turn.degrees is -90", {"turn": {"degrees": -90}}),
        ("resize needs", {"resize": {}}),
        ("resize.fit", {"resize": {"max_width": 2, "fit": 99}}),
        ("resize.filter", {"resize": {"max_width": 2, "filter": 99}}),
        ("resize makes an image of 65536x1", stretch(65536, 1)),
        ("turn is no filter", TURN | {"regions": {}}),
        ("crop is no filter", {"crop": RECT, "mask": GREY}),
        ("coordinates cannot be STORED", BOX | {"coordinates": "COORDINATES_STORED"}),
        ("mask is 6x8", BOX | {"mask": raw_request(6, 8).image}),
        ("mask: ", BOX | {"mask": {"encoded": b"not an image"}}),
        ("mask and regions", BOX | {"mask": GREY, "regions": {}}),
        ("gaussian.relative_sigma", {"gaussian": {"relative_sigma": 0.1, "sigma": 1}}),
        ("gaussian.relative_sigma", {"gaussian": {"relative_sigma": -1}}),
        ("gaussian.relative_sigma", {"gaussian": {"relative_sigma": float("nan")}}),
        ("pixelate takes cell or cells", {"pixelate": {"cell": 2, "cells": 2}}),
        ("regions.grow", filled(rects=[RECT], grow=4.1)),
        ("regions.grow", filled(rects=[RECT], grow=float("nan"))),
        ("regions.feather", filled(rects=[RECT], feather=-0.1)),
        ("regions.rects[0].shape", filled(rects=[RECT | {"shape": 99}])),
        ("regions.rects[0] lies wholly outside", filled(rects=[RECT | {"x": 8}], grow=4)),
        (
            "regions.rects[0] lies wholly outside",
            filled(rects=[{"x": 7, "y": 5, "width": 40, "height": 40, "shape": "SHAPE_ELLIPSE"}]),
        ),
        (
            "regions.polygons[1] lies wholly outside",
            filled(polygons=[TRIANGLE, polygon((-9, 4), (4, -9), (-9, -9))]),
        ),
        ("regions.polygons[0] has 2 points", filled(polygons=[polygon((0, 0), (5, 5))])),
        (
            "regions.polygons[0].points[1]",
            filled(polygons=[polygon((0, 0), (float("inf"), 0), (0, 5))]),
        ),
        ("regions.polygons have 100001 points", filled(polygons=[{"points": [{}] * 100_001}])),
        ("regions has 10001", filled(rects=[RECT] * 10_000, polygons=[TRIANGLE])),
    ],
)
def test_a_mistake_is_named_with_its_step(server, naming, step):
    shared = pb.ProcessRequest(image=GREY, steps=[TURN, step])
    assert refusal(server, shared).startswith(f"steps[1].{naming}")
    branch = pb.ProcessRequest(image=GREY, steps=[TURN], outputs=[{}, {"steps": [step]}])
    assert refusal(server, branch).startswith(f"outputs[1].steps[0].{naming}")


@pytest.mark.parametrize(
    ("naming", "fields"),
    [
        ("image", {"image": None}),
        ("outputs[1].output.quality", {"outputs": [{}, {"output": {"quality": 101}}]}),
        ("outputs[0].output.format", {"outputs": [{"output": {"format": 99}}]}),
        (
            "outputs[0].output: ",
            {
                "steps": [stretch(20_000, 1)],
                "outputs": [{"output": {"format": "IMAGE_FORMAT_WEBP"}}],
            },
        ),
        ("launch.variant", {"steps": [BOX], "launch": {"variant": "none-such"}}),
    ],
)
def test_a_mistake_outside_the_steps_is_named(server, naming, fields):
    assert naming in refusal(server, pb.ProcessRequest(**{"image": GREY} | fields))


def messages_in(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for part in value if field.is_repeated else [value]:
                yield from messages_in(part)


def with_an_unknown_field(request):
    """A copy for each message in the request, which has the field in that message."""
    for place, _ in enumerate(messages_in(request)):
        copy = type(request).FromString(request.SerializeToString())
        message = list(messages_in(copy))[place]
        message.MergeFromString(UNKNOWN_FIELD)
        yield copy, f"field number 127 of {message.DESCRIPTOR.name} is unknown"


@pytest.mark.parametrize("method", ["Process", "Blur"])
def test_an_unknown_field_is_refused_at_any_depth(server, method):
    shapes = filled(rects=[RECT], polygons=[TRIANGLE])
    request = pb.BlurRequest(image=GREY, output={}, launch={}, **shapes, **stretch(4, 4))
    if method == "Process":
        outputs = [{"steps": [shapes, TURN, {"crop": RECT}, stretch(4, 4)], "output": {}}]
        steps = [{"gaussian": {"sigma": 1}, "mask": GREY}, BOX, {"pixelate": {"cell": 2}}]
        request = pb.ProcessRequest(image=GREY, steps=steps, outputs=outputs, launch={})
    assert server.method(method)(request).metrics.total_us > 0
    for changed, naming in with_an_unknown_field(request):
        assert naming in refusal(server, changed, method)

    item = getattr(pb, f"{method}StreamRequest")(request=request)
    cases = list(with_an_unknown_field(item))
    for i, (changed, _) in enumerate(cases):
        changed.id = i
    stream = server.method(f"{method}Stream", kind="stream_stream")
    replies = list(stream((changed for changed, _ in cases), timeout=60))
    assert len(replies) == len(cases)
    assert all(cases[reply.id][1] in reply.error.message for reply in replies)


def test_steps_and_outputs_go_up_to_their_limits(server, client):
    limits = client.info().limits
    assert (limits.max_steps, limits.max_outputs) == (32, 16)

    def request(shared, own, outputs):
        branches = [{"steps": [TURN] * own}] * outputs
        return pb.ProcessRequest(image=GREY, steps=[BOX] * shared, outputs=branches)

    assert len(server.method("Process")(request(20, 12, 16)).results) == 16
    assert "limit of 32" in refusal(server, request(33, 0, 0))
    assert "limit of 32" in refusal(server, request(20, 13, 1))
    assert "limit of 16" in refusal(server, request(0, 0, 17))


def test_an_image_on_the_way_keeps_to_the_pixel_limit():
    def request(height):
        return pb.ProcessRequest(image=GREY, steps=[stretch(1000, height), {"crop": RECT}])

    with Server("--max_megapixels=1") as server:
        assert server.method("Process")(request(1000)).results[0].width == 2
        message = refusal(server, request(1001))
    assert message.startswith("steps[0].resize") and "--max_megapixels" in message


def test_a_costly_request_is_refused_whether_its_steps_or_its_codecs_take_the_time():
    blur = {"gaussian": {"sigma": 9}}
    with Server("--max_cost_s=0.001") as server:
        assert server.client.info().limits.max_cost_s == 0.001
        assert server.method("Process")(pb.ProcessRequest(image=GREY, steps=[blur])).results
        costly = pb.ProcessRequest(image=GREY, steps=[stretch(8000, 8000), *[blur] * 30])
        assert "--max_cost_s" in refusal(server, costly)
        assert "--max_cost_s" in refusal(
            server, raw_request(9000, 9000, box={"size": 2401}), "Blur"
        )
    with Server("--max_cost_s=1") as server:
        slow = {
            "format": "IMAGE_FORMAT_AVIF",
            "effort": "EFFORT_SMALL",
            "subsampling": "SUBSAMPLING_YUV444",
        }
        pixel = pb.RawImage(width=1, height=1, pixel_format="PIXEL_FORMAT_RGB", data=b"rgb")
        request = pb.ProcessRequest(
            image={"raw": pixel}, steps=[stretch(2000, 2000)], outputs=[{"output": slow}]
        )
        assert "--max_cost_s" in refusal(server, request)
