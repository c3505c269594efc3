"""The resize step: its filters and its fits."""

import numpy as np
import pytest

import reference
from gridfill import Steps
from harness import noise
from pictures import saved, viewed

same = np.testing.assert_array_equal
FILTERS = ["bilinear", "bicubic", "lanczos"]


def resized(client, image, size, filter, **options):
    step = Steps().resize(*size, fit="exact", filter=filter, enlarge=True, **options)
    return client.process(image, step)[0].array


@pytest.mark.parametrize("filter", FILTERS)
def test_eight_bits_have_pillows_bytes(client, rng, filter):
    cases = [rng.integers(1, rng.choice([5, 200]), 4).tolist() for _ in range(40)]
    cases += [
        [50, 40, 50, 9],
        [50, 40, 9, 40],
        [3000, 2, 1, 1],
        [1, 1, 70, 70],
        [1400, 900, 333, 217],
    ]
    for width, height, *size in cases:
        image = noise(rng, height, width, rng.integers(1, 5))
        want = reference.pillow_resize(image, size, filter)
        got = resized(client, image, size, filter, alpha="independent")
        same(got, want, f"{image.shape} to {size}")


def test_lanczos_is_the_default_and_area_is_the_exact_mean(client, rng):
    image = noise(rng, 45, 70)
    same(
        resized(client, image, (31, 20), None), reference.pillow_resize(image, (31, 20), "lanczos")
    )
    for width, height in (31, 20), (100, 7), (1, 1):
        weights = reference.overlaps(70, width), reference.overlaps(45, height)
        want = reference.average(image.astype("f8"), *weights, by_alpha=False)
        same(resized(client, image, (width, height), "area"), want)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_preview_is_that_of_the_upright_picture(client, rng, orientation):
    for kind, channels in ("JPEG", 3), ("PNG", 3), ("PNG", 4):
        file = saved(noise(rng, *rng.integers(30, 300, 2), channels), kind, orientation)
        upright = viewed(file)
        height, width = upright.shape[:2]
        for size in (1, 1), (width - 1, height), (width + 3, 7), rng.integers(1, 30, 2).tolist():
            weights = reference.overlaps(width, size[0]), reference.overlaps(height, size[1])
            want = reference.average(upright.astype("f8"), *weights, by_alpha=channels == 4)
            step = Steps().resize(*size, fit="exact", filter="area", enlarge=True)
            same(client.process(file, step.output(format="raw"))[0].array, want)
        for fit in "inside", "cover":
            steps = Steps().resize(21, 16, fit=fit, filter="area").fill(regions=[(1, 2, 3, 4)])
            steps = steps.output(format="raw")
            others = [Steps().fill(regions=[(x, 0, 2, 9)]).output(format="raw") for x in (0, 5)]
            for outputs in [steps], [others[0], steps, others[1]]:
                got, want = (client.process(image, *outputs) for image in (file, upright))
                for one, other in zip(got, want, strict=True):
                    same(one.array, other.array)


@pytest.mark.parametrize("filter", FILTERS)
def test_sixteen_bits_keep_their_precision(client, rng, filter):
    image = noise(rng, 60, 80, 3, np.uint16) // 4 + 24_000
    for size in (33, 21), (130, 77):
        want = reference.float_resize(image, size, filter)
        np.testing.assert_allclose(resized(client, image, size, filter), want, atol=1.5)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("filter", FILTERS)
def test_alpha_weights_colour(client, rng, filter, dtype):
    top = np.iinfo(dtype).max
    image = noise(rng, 60, 80, 4, dtype) // 3 + top // 3
    colour, alpha = image[..., :3].astype("f8"), image[..., 3:]
    weight = reference.float_resize(alpha, (33, 21), filter)
    want = np.dstack([reference.float_resize(colour * alpha, (33, 21), filter) / weight, weight])
    np.testing.assert_allclose(resized(client, image, (33, 21), filter), want, atol=1.5)

    image[..., 3] = top
    opaque = resized(client, image, (33, 21), filter)
    same(opaque[..., :3], resized(client, image[..., :3], (33, 21), filter))
    image[:] = 0, top, 0, top
    image[:, 40:] = top, 0, 0, 0
    assert not resized(client, image, (33, 21), filter)[..., 0].any(), "a hidden colour shows"


@pytest.mark.parametrize(
    ("bounds", "options", "scaled", "kept"),
    [
        ((40, 40), {}, (40, 25), (40, 25)),
        ((4, None), {}, (4, 3), (4, 3)),  # 2.5 is rounded up
        ((None, 10), {"fit": "cover"}, (16, 10), (16, 10)),
        ((200, 200), {}, (80, 50), (80, 50)),
        ((200, 200), {"enlarge": True}, (200, 125), (200, 125)),
        ((21, 21), {"fit": "cover"}, (34, 21), (21, 21)),
        ((60, 7), {"fit": "cover"}, (60, 38), (60, 7)),
        ((60, 60), {"fit": "cover"}, (80, 50), (50, 50)),
        ((300, 100), {"fit": "cover"}, (80, 50), (80, 27)),
        ((9, 1000), {"fit": "cover"}, (80, 50), (1, 50)),
        ((160, 100), {"fit": "cover"}, (80, 50), (80, 50)),
        ((60, 60), {"fit": "cover", "enlarge": True}, (96, 60), (60, 60)),
        ((100, 9), {"fit": "exact"}, (100, 9), (100, 9)),
        ((100, 9), {"fit": "exact", "enlarge": True}, (100, 9), (100, 9)),
    ],
)
def test_a_fit_scales_and_keeps_the_centre(client, rng, bounds, options, scaled, kept):
    image = noise(rng, 50, 80)
    (result,) = client.process(image, Steps().resize(*bounds, **options))
    x, y = (np.subtract(scaled, kept)) // 2
    want = reference.pillow_resize(image, scaled, "lanczos")[y : y + kept[1], x : x + kept[0]]
    assert result.size == kept
    same(result.array, want)
