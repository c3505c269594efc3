"""A busy GPU server decodes PNGs on the card, with the results that the host gives."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from gridfill import GridfillError, Regions, Steps
from harness import BACKEND, Server
from pictures import png_chunk, saved, smooth


@pytest.mark.skipif(BACKEND != "cuda", reason="only a GPU takes files from the host")
@pytest.mark.parametrize("kind", ["grey", "colour", "palette", "opaque", "translucent", "hole"])
def test_the_bytes_do_not_depend_on_the_load(rng, kind):
    pixels = smooth(rng, 900, 1200, {"grey": 1, "colour": 3, "palette": 3}.get(kind, 4))
    if kind in ("opaque", "hole"):
        pixels[..., 3] = 255
        pixels[100:120, 100:120, 3] = 0 if kind == "hole" else 255
    if kind == "palette":
        pixels = Image.fromarray(pixels).quantize()
    file = saved(pixels, "PNG", orientation=6)
    start = file.index(b"IDAT") + 4
    end = start + int.from_bytes(file[start - 8 : start - 4])
    body = file[start : start + 999] + b"damage" + file[start + 1005 : end]
    damaged = file[: start - 8] + png_chunk(b"IDAT", body) + file[end + 4 :]
    steps = Steps().gaussian(3, regions=Regions([(9, 9, 400, 300)])).resize(300)
    outputs = [steps.output(format=name) for name in ("png", "jpeg", "webp", "avif")]

    def call(index):
        try:
            return server.client.process(damaged if index % 8 == 7 else file, *outputs)
        except GridfillError as error:
            assert index % 8 == 7 and "PNG" in error.message

    with Server("--threads=1") as server, ThreadPoolExecutor(16) as pool:
        alone = call(0)
        results = [result for result in pool.map(call, range(48)) if result is not None]
        if kind == "hole":
            assert server.metric('gridfill_png_fallbacks_total{reason="alpha"}') > 0
    assert len(results) == 42
    decoders = {result.metrics.decoder for result in results}
    assert decoders == ({"host"} if kind == "hole" else {"host", "cuda"})
    for result in results:
        assert [image.data for image in result] == [image.data for image in alone]
