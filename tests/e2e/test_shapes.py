"""Regions: their shapes, grow and feather, and strengths that follow their size."""

import math
from fractions import Fraction

import numpy as np
import pytest

import reference
from gridfill import Regions, Steps
from harness import noise

same = np.testing.assert_array_equal
HEIGHT, WIDTH = 70, 90
X, Y = reference.centres(HEIGHT, WIDTH)


def coverage(client, regions):
    """How strongly each pixel is filtered, from 0 to 255."""
    black = np.zeros((HEIGHT, WIDTH), "u1")
    return client.process(black, Steps().fill("white", regions=regions))[0].array


def random_box(rng):
    """It may reach past an edge, but its centre is in the image."""
    size = rng.integers(2, 60, 2)
    return (*(rng.integers(1, (WIDTH - 1, HEIGHT - 1)) - size // 2).tolist(), *size.tolist())


def area_of(box):
    x, y, width, height = box
    return (abs(X - x - width / 2) < width / 2) & (abs(Y - y - height / 2) < height / 2)


def test_an_ellipse_holds_the_pixels_whose_centres_it_holds(client, rng):
    for grow in [0, 0.37] * 20:
        x, y, width, height = box = random_box(rng)
        got = coverage(client, Regions(ellipses=[box], grow=grow))
        reach = np.hypot((2 * (X - x) - width) / width, (2 * (Y - y) - height) / height)
        clear = abs(reach - (1 + grow)) > 1e-9
        same(got[clear], 255 * (reach < 1 + grow)[clear], f"{box} {grow=}")


def distance_to_outline(points):
    nearest = np.inf
    for a, b in zip(points, np.roll(points, 1, 0), strict=True):
        (across, down), x, y = b - a, X - a[0], Y - a[1]
        along = np.clip((x * across + y * down) / (across**2 + down**2), 0, 1)
        nearest = np.minimum(nearest, np.hypot(x - along * across, y - along * down))
    return nearest


def test_a_polygon_is_filled_by_the_non_zero_rule_and_grows_outward(client, rng):
    for grow in [0, 0.05, 0.37] * 20:
        points = rng.uniform(-15, (WIDTH + 15, HEIGHT + 15), (rng.integers(4, 12), 2))
        points[-1] = rng.uniform(1, (WIDTH - 1, HEIGHT - 1))
        if rng.random() < 0.3:
            points[1, 1], points[2, 0] = points[0, 1], points[1, 0]  # a level and an upright edge
        reach = np.ptp(points, axis=0).max() * grow / 2
        want = reference.in_polygon(points, X, Y) | (distance_to_outline(points) < reach)
        same(coverage(client, Regions(polygons=[points], grow=grow)), 255 * want, f"{points}")


def test_a_shape_between_centres_takes_the_pixels_that_it_touches(client):
    sliver = [(10.6, 20.1), (13.4, 20.2), (12, 20.4)]
    got = coverage(client, Regions(polygons=[sliver]))
    assert np.argwhere(got).tolist() == [[20, 10], [20, 11], [20, 12], [20, 13]]


def test_a_grown_rectangle_is_rounded_outward(client, rng):
    for grow in ["0.1", "0.2", "0.3", "1", "4"] * 6:
        x, y, width, height = box = random_box(rng)
        across, down = (math.ceil(side * Fraction(grow) / 2) for side in (width, height))
        want = area_of((x - across, y - down, width + 2 * across, height + 2 * down))
        same(coverage(client, Regions([box], grow=float(grow))), 255 * want, f"{box} {grow=}")


@pytest.mark.parametrize("kind", ["boxes", "ellipses"])
def test_a_feather_fades_outward_only(client, kind):
    shape = {kind: [(30, 20, 32, 24)]}
    inside = coverage(client, Regions(**shape)) == 255
    got = coverage(client, Regions(**shape, feather=0.25))
    distance = np.hypot(X[..., None] - X[inside], Y[..., None] - Y[inside]).min(-1)
    assert (got[inside] == 255).all() and not got[distance > 8.5].any()
    # The shape's edge is half a pixel from the centre of its last pixel.
    np.testing.assert_allclose(got, 255 * np.clip(1 - (distance - 0.5) / 8, 0, 1), atol=1)


def test_a_feather_never_weakens_a_neighbour(client):
    boxes = [(10, 10, 12, 12), (24, 5, 40, 40)]
    got = coverage(client, Regions(boxes, feather=0.5))
    assert (got[area_of(boxes[0]) | area_of(boxes[1])] == 255).all()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_each_region_gets_its_own_strength_and_the_stronger_wins(client, rng, dtype):
    for _ in range(10):
        image = noise(rng, HEIGHT, WIDTH, rng.choice([1, 3]), dtype)
        by_side = {max(box[2:]): box for box in (random_box(rng) for _ in range(5))}
        regions = list(by_side.values())
        blurred, pixelated = client.process(
            image,
            Steps().gaussian(relative_sigma=0.125, regions=regions),
            Steps().pixelate(cells=4, regions=regions),
        )
        want_blurred, want_pixelated = image.copy(), image.copy()
        for side, box in sorted(by_side.items()):
            area = area_of(box)
            want_blurred[area] = reference.opencv_gaussian(image, (side / 8, side / 8))[area]
            want_pixelated[area] = reference.pixelate_box(image, box, 4)[area]
        same(blurred.array, want_blurred, f"{regions}")
        same(pixelated.array, want_pixelated, f"{regions}")


def test_strength_follows_the_grown_box_or_else_the_image(client, rng):
    image, grown = noise(rng, HEIGHT, WIDTH), (20, 15, 60, 30)
    ellipse = Regions(ellipses=[(30, 20, 40, 20)], grow=0.5)
    inside = (coverage(client, ellipse) == 255)[..., None]
    for relative_sigma, sigma in (0.125, WIDTH / 8), (5, 300):
        (result,) = client.process(image, Steps().gaussian(relative_sigma=relative_sigma))
        same(result.array, reference.opencv_gaussian(image, (sigma, sigma)))
    whole, blurred, pixelated = client.process(
        image,
        Steps().pixelate(cells=7),
        Steps().gaussian(relative_sigma=0.125, regions=ellipse),
        Steps().pixelate(cells=7, regions=ellipse),
    )
    same(whole.array, reference.pixelate_box(image, (0, 0, WIDTH, HEIGHT), 7))
    same(blurred.array, np.where(inside, reference.opencv_gaussian(image, (7.5, 7.5)), image))
    same(pixelated.array, np.where(inside, reference.pixelate_box(image, grown, 7), image))


def test_regions_and_masks_refer_to_their_steps_own_input(client, rng):
    image, mask = noise(rng, 80, 120), noise(rng, 40, 60, 1)
    steps = Steps().resize(60).box(5, mask=mask).pixelate(4, regions=[(3, 5, 20, 9)])
    want = reference.blur(
        reference.pillow_resize(image, (60, 40), "lanczos"), box=(5, 5), mask=mask
    )
    want = reference.blur(want.astype("u1"), pixelate=4, regions=[(3, 5, 20, 9)])
    same(client.process(image, steps)[0].array, want)
