"""Long work stops with its caller, and leaves threads for short work."""

import cv2
import numpy as np
import pytest

from gridfill import Steps
from gridfill.v1 import gridfill_pb2 as pb
from harness import FAULTY_SERVER, Server, eventually, noise
from pictures import p3_profile, saved, smooth

SIDE = 3000


def long_request(kind, rng):
    """It takes a core for ten seconds or more."""
    pixels = noise(rng, SIDE, SIDE, dtype=np.uint16 if kind == "median" else np.uint8)
    raw = {
        "width": SIDE,
        "height": SIDE,
        "pixel_format": "PIXEL_FORMAT_RGB",
        "data": pixels.tobytes(),
    }
    small = {"effort": "EFFORT_SMALL"}
    steps, outputs = [], [{}]
    if kind == "median":
        raw["sample_type"], steps = "SAMPLE_TYPE_U16", [{"median": {"size": 255}}]
    elif kind == "polygon":
        points = [{"x": rng.uniform(0, SIDE), "y": i % 2 * SIDE} for i in range(9000)]
        regions = {"polygons": [{"points": points}], "grow": 0.1}
        steps = [{"fill": {}, "regions": regions}] * 8
    elif kind == "webp":
        outputs = [small | {"format": "IMAGE_FORMAT_WEBP", "lossless": True}] * 2
    else:
        outputs = [small | {"format": f"IMAGE_FORMAT_{kind.upper()}"}] * (4 if kind == "gif" else 1)
    return pb.ProcessRequest(
        image={"raw": raw}, steps=steps, outputs=[{"output": o} for o in outputs]
    )


@pytest.mark.parametrize("kind", ["avif", "gif", "webp", "median", "polygon"])
def test_it_holds_up_no_thumbnail_and_ends_with_its_caller(kind, rng):
    request, photo = long_request(kind, rng), saved(smooth(rng, 480, 640), "JPEG")
    with Server("--threads=1", "--max_cost_s=1e6", backend="cpu") as server:
        call = server.method("Process", server.connect()).future(request)
        eventually(lambda: server.cpu_s() > 1.5)
        # The server's CPU time is the clock here, as a busy machine does not move it.
        before_s = server.cpu_s()
        server.client.process(photo, Steps().resize(200).output(format="webp"))
        assert server.cpu_s() - before_s < 0.7
        assert call.cancel()
        before_s = server.cpu_s()
        eventually(lambda: server.metric("gridfill_open_requests") == 0, 100)
        assert server.cpu_s() - before_s < 2


def test_a_child_process_writes_the_same_file(rng):
    frames = [smooth(rng, 400, 400) for _ in range(3)]
    animation = cv2.Animation()
    animation.frames, animation.durations, animation.loop_count = frames, [30, 50, 70], 2
    large = np.tile(smooth(rng, 30, 30, 4), (70, 70, 1))
    cases = [
        (saved(smooth(rng, 500, 500, 4), "PNG", 1, icc_profile=p3_profile()), {"format": "avif"}),
        (cv2.imencodeanimation(".png", animation)[1].tobytes(), {"format": "avif", "quality": 33}),
        (saved(large, "PNG", 1, icc_profile=p3_profile()), {"format": "webp", "lossless": True}),
    ]
    # The faulty server starts no children.
    with Server(backend="cpu") as server, Server(program=FAULTY_SERVER, backend="cpu") as plain:
        for file, settings in cases:
            output = Steps().output(effort="small", keep=["capture"], **settings)
            assert (
                server.client.process(file, output)[0].data
                == plain.client.process(file, output)[0].data
            )
