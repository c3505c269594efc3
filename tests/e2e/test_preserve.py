"""`preserve`: what no region touches comes back as it was, and nothing hidden survives."""

import numpy as np
import pytest
from PIL import Image, JpegImagePlugin

from gridfill import Regions, Steps
from harness import BACKEND, noise
from pictures import opened, saved, smooth, viewed

same = np.testing.assert_array_equal
KINDS = {
    "420": {"subsampling": 2},
    "422": {"subsampling": 1},
    "444": {"subsampling": 0, "optimize": True},
    "restarts": {"subsampling": 2, "restart_marker_blocks": 3},
    "progressive": {"subsampling": 2, "progressive": True},
}


def photo(rng, height=203, width=301):
    return smooth(rng, height, width) // 8 * 7 + noise(rng, height, width) // 8


def preserved(client, file, steps):
    return client.process(file, steps.output(preserve=True))[0]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("orientation", [1, 3, 6, 7])
def test_a_jpeg_changes_only_in_the_units_that_are_touched(client, rng, kind, orientation):
    file = saved(photo(rng), "JPEG", orientation, quality=83, **KINDS[kind])
    steps = Steps().fill("white", regions=[(70, 40, 20, 30)], coordinates="stored")
    (result,) = reply = client.process(file, steps.output(preserve=True))
    before, after = opened(file), opened(result.data)
    assert after.quantization == before.quantization
    assert JpegImagePlugin.get_sampling(after) == JpegImagePlugin.get_sampling(before)
    assert after.getexif().get(0x112, 1) == orientation
    assert result.size == viewed(file).shape[1::-1]
    assert len(result.data) <= 1.15 * len(file)
    on_gpu = BACKEND == "cuda" and kind != "progressive"
    assert reply.metrics.encoder == ("cuda" if on_gpu else "host")

    changed = (np.array(before) != np.array(after)).any(axis=2)
    changed[31:81, 63:97] = False  # the units, and a pixel's chroma blends with its neighbour's
    assert not changed.any()
    assert np.array(after)[44:66, 74:86].mean() > 245
    across, down = {2: (16, 16), 1: (16, 8), 0: (8, 8)}[KINDS[kind]["subsampling"]]
    touched = (89 // across - 70 // across + 1) * (69 // down - 40 // down + 1)
    kept = -(-301 // across) * -(-203 // down) - touched
    assert result.response.kept_blocks == kept * (across * down // 64 + 2)


@pytest.mark.parametrize("kind", KINDS)
def test_a_jpeg_with_no_regions_keeps_every_pixel(client, rng, kind):
    file = saved(photo(rng), "JPEG", **KINDS[kind])
    same(viewed(preserved(client, file, Steps().gaussian(5, regions=[])).data), viewed(file))


@pytest.mark.parametrize("orientation", [1, 6])
def test_touched_units_are_those_of_the_whole_picture_filtered(client, rng, orientation):
    """Only parts of the picture are decoded, and they must hold all that the filters read."""
    file = saved(photo(rng, 400, 400), "JPEG", orientation, quality=90, subsampling=0)
    mask = np.zeros((400, 400), "u1")
    mask[200:230, 100:140] = 200
    chain = Steps().gaussian(9, regions=[(96, 200, 48, 32)])
    for steps in (
        chain,
        chain.box(41, regions=Regions([(100, 204, 20, 20)], feather=0.2)),
        Steps().gaussian(4, mask=mask),
    ):
        stored = Image.fromarray(client.process(file, steps.output(format="raw"))[0].array)
        stored = stored.rotate(90 if orientation == 6 else 0)
        want = viewed(saved(stored, "JPEG", orientation, quality=90, subsampling=0))
        got = viewed(preserved(client, file, steps).data)
        same(got[200:232, 96:144], want[200:232, 96:144])
        same(got[:190], viewed(file)[:190])


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_of_a_hidden_corner_survives_in_padding_or_metadata(client, rng, kind):
    """Two files differ only in their last unit, which the picture's edge cuts."""
    pixels, results = photo(rng, 67, 99), set()
    for _ in range(2):
        pixels[64:, 96:] = noise(rng, 3, 3)
        secret = rng.bytes(16)
        file = saved(pixels, "JPEG", comment=secret, **KINDS[kind]) + secret
        results.add(preserved(client, file, Steps().fill(regions=[(90, 58, 9, 9)])).data)
    assert len(results) == 1


def test_a_resized_jpeg_keeps_its_tables_and_no_blocks(client, rng):
    file = saved(photo(rng), "JPEG", 6, quality=61, subsampling=1)
    result = preserved(client, file, Steps().resize(100))
    want = Image.fromarray(viewed(file)).resize(result.size, Image.Resampling.LANCZOS)
    assert result.data == saved(want, "JPEG", quality=61, subsampling=1, optimize=True)
    assert result.response.kept_blocks == 0


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
@pytest.mark.parametrize("transparent", [False, True])
def test_a_palette_png_keeps_its_palette_and_depth(client, rng, bits, transparent):
    indices = rng.integers(0, 1 << bits, (40, 53), "u1")
    palette = rng.integers(0, 256, (1 << bits, 3))
    image = Image.fromarray(indices, "P")
    image.putpalette(palette.astype("u1").tobytes())
    file = saved(image, "PNG", bits=bits, **({"transparency": 0} if transparent else {}))
    result = preserved(client, file, Steps().fill((200, 30, 90), regions=[(3, 4, 10, 11)])).data
    assert result[24:26] == file[24:26]  # the depth and the colour type
    assert opened(result).getpalette() == opened(file).getpalette()
    assert opened(result).info.get("transparency") == opened(file).info.get("transparency")
    distances = ((palette - (200, 30, 90)) ** 2).sum(axis=1)
    indices[4:15, 3:13] = distances[int(transparent) :].argmin() + transparent
    same(opened(result), indices)


def test_a_one_bit_scan_stays_so(client, rng):
    pixels = noise(rng, 30, 45, 1)[..., 0] > 127
    result = preserved(client, saved(pixels, "PNG"), Steps().fill(regions=[(1, 2, 9, 9)]))
    pixels[2:11, 1:10] = False
    assert opened(result.data).mode == "1"
    same(opened(result.data), pixels)
