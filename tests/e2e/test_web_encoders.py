"""WebP and AVIF results, on either back end. OpenCV is the viewer."""

import cv2
import numpy as np
import pytest

from gridfill import Steps
from harness import BACKEND, noise
from pictures import smooth

on_gpu = pytest.mark.skipif(BACKEND != "cuda", reason="only a GPU has encoders of its own")


def shown(file):
    image = cv2.imdecode(np.frombuffer(file, "u1"), cv2.IMREAD_UNCHANGED)
    return image[..., [2, 1, 0, 3][: image.shape[2]]]


def encoded(client, pixels, **output):
    return client.process(pixels, Steps().output(**output))[0].data


@pytest.mark.parametrize(("format", "quality"), [("jpeg", 90), ("webp", 80), ("avif", 60)])
def test_each_format_has_its_own_default_quality(client, rng, format, quality):
    pixels = smooth(rng, 70, 90)
    file = encoded(client, pixels, format=format)
    assert file == encoded(client, pixels, format=format, quality=quality)
    assert file != encoded(client, pixels, format=format, quality=quality - 10)
    assert np.abs(shown(file) - pixels.astype(int)).mean() < 5


@pytest.mark.parametrize("format", ["webp", "avif"])
def test_alpha_is_exact(client, rng, format):
    pixels = np.dstack([smooth(rng, 70, 90), noise(rng, 70, 90, 1)])
    assert np.array_equal(shown(encoded(client, pixels, format=format))[..., 3], pixels[..., 3])


@on_gpu
@pytest.mark.parametrize(
    ("reason", "channels", "dtype", "output"),
    [
        ("overflow", 3, "u1", {"format": "webp", "quality": 100}),
        ("alpha", 4, "u1", {"format": "avif"}),
        ("depth", 3, "u2", {"format": "avif"}),
        ("sampling", 3, "u1", {"format": "avif", "subsampling": "yuv444"}),
    ],
)
def test_one_output_goes_to_the_host_for_a_counted_reason(
    server, rng, reason, channels, dtype, output
):
    pixels = noise(rng, 300, 400, channels, np.dtype(dtype))
    series = f'gridfill_{output["format"]}_fallbacks_total{{reason="{reason}"}}'
    before = server.metric(series)
    png, other = server.client.process(
        pixels, Steps().output(format="png"), Steps().output(**output)
    )
    assert server.metric(series) == before + 1
    assert shown(other.data).shape == pixels.shape
    # The host would have given the PNG other bytes.
    assert png.data == encoded(server.client, pixels, format="png")
