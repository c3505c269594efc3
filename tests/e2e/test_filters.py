"""Median, bilateral, sharpen and convolve, against OpenCV and NumPy."""

import cv2
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

import reference
from gridfill import GridfillError, Steps
from harness import noise
from pictures import smooth

same = np.testing.assert_array_equal
BORDERS = ["reflect_101", "reflect", "replicate", "wrap", "constant"]
FILTERS = {
    "median": {"size": 9},
    "bilateral": {"size": 5, "sigma_color": 90, "sigma_space": 3},
    "sharpen": {"sigma": 2},
    "convolve": {"width": 3, "height": 1, "weights": [-1, 0, 1], "offset": 128},
}


def filtered(client, image, name, **fields):
    return client.process(image, Steps().step(name, **fields))[0].array


def windows(image, width, height, border):
    padded = reference.pad(image.astype("i8"), width // 2, height // 2, border)
    return sliding_window_view(padded, (height, width), (0, 1))


def random_cases(count):
    """An image of any layout, and the fields that every filter takes."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        shape = rng.integers(1, rng.choice([5, 60, 170], 2))
        image = noise(rng, *shape, rng.integers(1, 5), rng.choice(["u1", "u2"]))
        yield rng, image, {"border": BORDERS[seed % 5], "alpha": ["independent", None][seed % 2]}


def with_alpha_kept(want, image, common):
    if image.shape[2] % 2 == 0 and common["alpha"] is None:
        want[..., -1] = image[..., -1]
    return np.clip(want, 0, np.iinfo(image.dtype).max)


@pytest.mark.parametrize("size", [3, 5, 7, 9, 51, 255])
def test_a_median_has_opencvs_bytes(client, rng, size):
    for image in noise(rng, 300, 131), smooth(rng, 70, 700), noise(rng, 2, 3, 4):
        same(filtered(client, image, "median", size=size), cv2.medianBlur(image, size))


def test_a_median_of_any_layout_and_border(client):
    for rng, image, common in random_cases(60):
        size, common["alpha"] = int(rng.choice([3, 5, 7, 9, 13])), "independent"
        want = np.median(windows(image, size, size, common["border"]), (3, 4))
        same(filtered(client, image, "median", size=size, **common), want)


@pytest.mark.parametrize("depth", ["u1", "u2"])
@pytest.mark.parametrize("size", [7, 11, 31])
def test_a_median_of_a_thin_image(client, rng, size, depth):
    """The CPU changes its method where a side is shorter than the window."""
    for side in 1, size - 1, size:
        for image in noise(rng, side, 90, 3, depth), noise(rng, 90, side, 3, depth):
            want = np.median(windows(image, size, size, "reflect"), (3, 4))
            same(filtered(client, image, "median", size=size, border="reflect"), want)


@pytest.mark.parametrize("size", [3, 9, 31])
@pytest.mark.parametrize(("color", "space"), [(40, 4), (0.5, 0.3), (55, 500), (9000, 2)])
def test_bilateral_is_within_a_level_of_opencv(client, rng, size, color, space):
    stars = 255 * (rng.random((70, 60, 1)) < 0.002).astype("u1")
    for image in smooth(rng, 60, 90), noise(rng, 50, 41), noise(rng, 33, 70, 1), stars:
        got = filtered(client, image, "bilateral", size=size, sigma_color=color, sigma_space=space)
        want = cv2.bilateralFilter(image, size, color, space).reshape(image.shape)
        assert np.abs(got.astype(int) - want).max() <= 1


def test_bilateral_of_any_layout_and_border(client):
    for rng, image, common in random_cases(40):
        level = 1 if image.dtype == "u1" else 257
        color, around = rng.uniform(10, 200) * level, windows(image, 5, 5, common["border"])
        squares = np.add.outer(np.arange(-2, 3) ** 2, np.arange(-2, 3) ** 2)
        want = np.empty(image.shape)
        colours = 3 if image.shape[2] > 2 else 1
        for group in slice(colours), slice(colours, None):
            distance = np.abs(around[:, :, group] - image[:, :, group, None, None]).sum(
                2, keepdims=True
            )
            weights = np.exp(-0.5 * (distance / color) ** 2 - squares / 8) * (squares <= 4)
            want[..., group] = (around[:, :, group] * weights).sum((3, 4)) / weights.sum((3, 4))
        got = filtered(
            client, image, "bilateral", size=5, sigma_color=color, sigma_space=2, **common
        )
        assert np.abs(got - with_alpha_kept(want, image, common)).max() <= 0.51 * level


def test_sharpen_of_any_layout_and_border(client):
    for rng, image, common in random_cases(60):
        sigma, percent, threshold = rng.uniform(0.3, 6), *map(int, rng.integers(0, [1001, 40]))
        blurred = reference.opencv_gaussian(image, (sigma, sigma), border=common["border"])
        detail = image.astype("i8") - blurred
        want = image + np.where(abs(detail) > threshold, (detail * (percent or 100) + 50) // 100, 0)
        got = filtered(
            client, image, "sharpen", sigma=sigma, percent=percent, threshold=threshold, **common
        )
        same(got, with_alpha_kept(want, image, common))


def test_convolve_of_any_layout_border_and_weights(client):
    for rng, image, common in random_cases(90):
        height, width = map(int, 2 * rng.integers(0, rng.choice([3, 16]), 2) + 1)
        most = rng.choice([2, 128, 2**31 - 1])
        weights = rng.integers(-most // 2, most, (height, width))
        divisor, offset = (
            int(rng.choice([0, 2, rng.integers(-most, most)])),
            int(rng.integers(-99, 99)),
        )
        total = (windows(image, width, height, common["border"]) * weights).sum((3, 4))
        used = divisor or max(weights.sum(), 1)
        kernel = {"width": width, "height": height, "weights": weights.ravel().tolist()}
        got = filtered(
            client, image, "convolve", **kernel, divisor=divisor, offset=offset, **common
        )
        same(got, with_alpha_kept((2 * total + used) // (2 * used) + offset, image, common))


@pytest.mark.parametrize("name", FILTERS)
def test_regions_and_masks_take_the_whole_images_pixels(client, rng, name):
    image = noise(rng, 80, 190)
    whole = filtered(client, image, name, **FILTERS[name]).astype(int)
    want = image.copy()
    for part in np.s_[20:50, 170:], np.s_[:9, 35:41]:
        want[part] = whole[part]
    regions = [(170, 20, 99, 30), (35, 0, 6, 9)]
    same(filtered(client, image, name, regions=regions, **FILTERS[name]), want)
    mask = noise(rng, 80, 190, 1)
    want = np.floor(image + (whole - image) * mask / 255 + 0.5)
    same(filtered(client, image, name, mask=mask, **FILTERS[name]), want)


@pytest.mark.parametrize(
    ("name", "wrong"),
    [
        ("median", {"size": 4}),
        ("median", {"size": 257}),
        ("bilateral", {"size": 33}),
        ("bilateral", {"sigma_color": float("nan")}),
        ("bilateral", {"sigma_space": 0}),
        ("sharpen", {"sigma": 0}),
        ("sharpen", {"percent": 1001}),
        ("convolve", {"height": 2}),
        ("convolve", {"weights": [1, 2]}),
    ],
)
def test_a_bad_field_is_named(client, rng, name, wrong):
    with pytest.raises(GridfillError, match=rf"steps\[0\]\.{name}\.{next(iter(wrong))} "):
        filtered(client, noise(rng, 4, 4), name, **FILTERS[name] | wrong)


def test_the_command_has_a_word_for_each(client, run, picture, tmp_path):
    words = "--median 9 --bilateral 5,90,3 --sharpen 2 --convolve 3x1,-1,0,1,offset=128"
    done = run("process", "in.png", "out.png", *words.split())
    assert done.returncode == 0, done.stderr
    for name, fields in FILTERS.items():
        picture = filtered(client, picture, name, **fields)
    same(Image.open(tmp_path / "out.png"), picture)
