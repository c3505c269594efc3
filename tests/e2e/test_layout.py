"""Fits, overlays and pixel formats. Pillow and OpenCV are the oracles."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

from gridfill import GridfillError, Regions, Steps
from harness import Server, noise
from pictures import hdr_png, opened, p3_profile, saved, smooth, viewed


def pixels(client, image, steps, **output):
    return client.process(image, steps.output(format="raw", **output))[0].array


def resized(image, width, height, kind=Image.LANCZOS):
    return np.array(Image.fromarray(image).resize((width, height), kind))


def rgba(image):
    return Image.fromarray(image.squeeze(2) if image.shape[2:] == (1,) else image).convert("RGBA")


def assert_near(got, want, levels=1):
    assert got.shape == np.shape(want)
    assert np.abs(got.astype(int) - np.asarray(want)).max() <= levels


def test_contain_pads_with_a_colour(client, rng):
    for _ in range(25):
        height, width, canvas_height, canvas_width = map(int, rng.integers(1, 90, 4))
        image, focus = noise(rng, height, width), tuple(rng.random(2))
        inside = pixels(client, image, Steps().resize(canvas_width, canvas_height))
        left = int((canvas_width - inside.shape[1]) * focus[0])
        top = int((canvas_height - inside.shape[0]) * focus[1])
        want = Image.new("RGB", (canvas_width, canvas_height), "#0a64c8")
        want.paste(Image.fromarray(inside), (left, top))
        steps = Steps().resize(
            canvas_width, canvas_height, fit="contain", focus=focus, background="#0a64c8"
        )
        assert_near(pixels(client, image, steps), want, 0)


@pytest.mark.parametrize(
    ("channels", "background", "corner"),
    [
        (1, None, [255]),
        (1, "#102030", [16, 32, 48]),
        (1, "transparent", [0, 0]),
        (2, "#102030", [16, 32, 48, 255]),
        (3, "#10203040", [16, 32, 48, 64]),
    ],
)
@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_a_background_adds_the_channels_that_it_needs(client, channels, background, corner, dtype):
    scale = np.iinfo(dtype).max // 255
    image = np.full((2, 4, channels), 255 * scale, dtype)
    got = pixels(client, image, Steps().resize(4, 4, fit="contain", background=background))
    assert got[0, 0].tolist() == [level * scale for level in corner]
    assert (got[1:3] == 255 * scale).all()


def test_a_cut_out_shows_its_background_and_opencv_keeps_its_order(client, rng):
    image = noise(rng, 9, 9, 4)
    steps = Steps().resize(9, 9, fit="contain", background="#ff8000")
    want = np.array(Image.alpha_composite(Image.new("RGBA", (9, 9), "#ff8000"), rgba(image)))
    assert_near(pixels(client, image, steps), want)
    swapped = [2, 1, 0, 3]
    assert_near(client.process(image[..., swapped], steps, bgr=True)[0].array, want[..., swapped])


def test_a_backdrop_is_the_picture_enlarged_and_blurred(client, rng):
    image = noise(rng, 30, 60)
    want = cv2.GaussianBlur(resized(image, 180, 90)[:, 60:120].copy(), (0, 0), 5)
    want[:30] = image
    steps = Steps().resize(60, 90, fit="contain", backdrop_sigma=5, focus="top")
    assert_near(pixels(client, image, steps), want, 0)


@pytest.mark.parametrize("where", ["regions", "mask"])
def test_what_was_found_on_the_source_follows_a_pad_but_not_a_backdrop(server, where):
    image, mask = np.full((20, 40, 3), 200, "u1"), np.zeros((20, 40), bool)
    mask[:, 20:] = True

    def hidden(**canvas):
        given = {"regions": [(20, 0, 20, 20)]} if where == "regions" else {"mask": mask}
        steps = Steps().resize(20, 20, fit="contain", filter="area", **canvas).fill(**given)
        if where == "regions":
            steps.messages[1].regions.found_on.SetInParent()
        return pixels(server.client, image, steps)[..., 0] == 0

    want = np.zeros((20, 20), bool)
    want[5:15, 10:] = True
    assert np.array_equal(hidden(), want)
    with pytest.raises(GridfillError, match="backdrop"):
        hidden(backdrop_sigma=1)


@pytest.mark.parametrize(
    ("focus", "left"), [(None, 25), ("left", 0), ((0.4, 0), 15), ((0.9, 1), 50)]
)
@pytest.mark.parametrize("orientation", [1, 6])
def test_cover_keeps_its_focus(client, rng, focus, left, orientation):
    image = noise(rng, 50, 100)
    file = saved(np.rot90(image) if orientation == 6 else image, "PNG", orientation)
    steps = Steps().resize(50, 50, fit="cover", filter="area", focus=focus)
    assert_near(pixels(client, file, steps), image[:, left : left + 50], 0)


def test_outside_and_a_centred_crop_are_torchvisions(client, rng):
    steps = Steps().resize(32, 32, fit="outside", filter="bicubic").center_crop(27)
    for _ in range(25):
        height, width = map(int, rng.integers(10, 120, 2))
        image, short = noise(rng, height, width), min(height, width)
        want = resized(image, int(32 * width / short), int(32 * height / short), Image.BICUBIC)
        top, left = (round((side - 27) / 2) for side in want.shape[:2])
        assert_near(pixels(client, image, steps), want[top : top + 27, left : left + 27], 0)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_any_pixels_convert_to_any_format(client, rng, mode, channels):
    image = noise(rng, 7, 9, channels)
    want = rgba(image)
    if "A" not in mode:
        want = Image.alpha_composite(Image.new("RGBA", want.size, "white"), want)
    want = np.atleast_3d(want.convert(mode))
    name = {"L": "gray", "LA": "gray_alpha"}.get(mode, mode)
    for source in image, image.astype("u2") * 257:
        assert_near(pixels(client, source, Steps(), pixel_format=name, sample_type="u8"), want)
    deep = pixels(client, image, Steps(), pixel_format=name, sample_type="u16")
    assert_near(deep, want.astype(int) * 257, 257)
    (file,) = client.process(image, Steps().output(format="png", pixel_format=name))
    assert opened(file.data).mode == mode


def test_overlays_are_composited_and_clipped(client, rng):
    for _ in range(40):
        image = noise(rng, *rng.integers(1, 50, 2), rng.integers(3, 5))
        logo = noise(rng, *rng.integers(1, 60, 2), rng.integers(1, 5))
        margin, position = int(rng.integers(12)), tuple(rng.random(2))
        left, top = (
            margin + int(np.floor((image.shape[axis] - 2 * margin - logo.shape[axis]) * share))
            for axis, share in zip((1, 0), position, strict=True)
        )
        layer = Image.new("RGBA", image.shape[1::-1])
        layer.paste(rgba(logo), (left, top))
        want = np.array(Image.alpha_composite(rgba(image), layer))[..., : image.shape[2]]
        steps = Steps().overlay(logo, margin=margin, position=position)
        assert_near(pixels(client, image, steps), want)
        assert_near(pixels(client, image.astype("u2") * 257, steps, sample_type="u8"), want)


def test_an_overlay_is_turned_resized_and_faded_for_one_output_alone(client, rng):
    image, logo = noise(rng, 60, 80), noise(rng, 10, 20)
    steps = Steps().overlay(saved(np.rot90(logo), "PNG", 6), relative_width=0.5, opacity=0.25)
    marked, plain = client.process(image, steps, Steps())
    assert_near(plain.array, image, 0)
    want = image.astype(float)
    want[40:, 40:] += (resized(logo, 40, 20) - want[40:, 40:]) / 4
    assert_near(marked.array, want.round())


def converted(image, source, target):
    profiles = [io.BytesIO(p) if p else ImageCms.createProfile("sRGB") for p in (source, target)]
    return np.array(ImageCms.profileToProfile(Image.fromarray(image), *profiles))


@pytest.mark.parametrize(
    ("own", "pictures"), [(None, p3_profile()), (p3_profile(), None)], ids=["on P3", "of P3"]
)
def test_an_overlay_and_a_background_are_shown_in_the_pictures_colours(client, rng, own, pictures):
    logo = noise(rng, 8, 8) // 2 + 80
    file = saved(np.zeros((8, 8, 3), "u1"), "PNG", icc_profile=pictures)
    steps = Steps().overlay(saved(logo, "PNG", icc_profile=own))
    got = pixels(client, file, steps.resize(8, 9, fit="contain", background="#c83214"))
    assert_near(got[:8], converted(logo, own, pictures), 2)
    assert_near(got[8:], converted(np.full((1, 8, 3), (200, 50, 20), "u1"), None, pictures), 2)


@pytest.mark.parametrize(("transfer", "paper_white"), [(16, 0.5807), (18, 0.75)])
def test_white_on_an_hdr_picture_is_paper_white(client, transfer, paper_white):
    steps = Steps().overlay(np.full((1, 1, 3), 255, "u1")).resize(2, 1, fit="contain")
    assert_near(
        pixels(client, hdr_png([0], transfer), steps), np.full((1, 2, 3), paper_white * 65535), 150
    )


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("relative_width", [None, 1])
def test_preserve_keeps_what_an_overlay_does_not_cover(client, rng, orientation, relative_width):
    file = saved(smooth(rng, 160, 160), "JPEG", orientation, subsampling=0)
    side = 40 if relative_width else 160
    logo = np.zeros((side, side, 4), "u1")
    logo[: side // 8, : side // 5] = 255
    steps = Steps().overlay(logo, relative_width=relative_width)
    (result,) = client.process(file, steps.output(preserve=True))
    assert result.response.kept_blocks >= 3 * 350
    assert np.array_equal(viewed(result.data)[48:], viewed(file)[48:])
    assert np.abs(viewed(result.data).astype(int) - pixels(client, file, steps)).mean() < 0.5


def test_a_watermark_is_decoded_once_and_never_mixed_up(rng):
    image = np.zeros((4, 4, 3), "u1")
    logos = [noise(rng, 1200, 1200) for _ in range(2)]
    chains = [Steps().overlay(saved(logo, "WEBP", lossless=True, method=0)) for logo in logos]
    with Server() as server:
        results = [server.client.process(image, steps) for steps in chains * 4]
    for result, logo in zip(results, logos * 4, strict=True):
        assert_near(result[0].array, logo[-4:, -4:], 0)
    times_us = [result.metrics.decode_us for result in results]
    assert min(times_us[2:]) < min(times_us[:2]) / 3


def test_an_overlay_counts_against_the_limits():
    large = saved(Image.new("L", (1100, 1000)), "PNG")
    steps = Steps().overlay(saved(Image.new("RGBA", (1000, 1000)), "PNG"))
    with Server("--max_megapixels=1", "--max_work_mib=100") as server:
        with pytest.raises(GridfillError, match=r"overlay.image: .*--max_megapixels"):
            pixels(server.client, np.zeros((1, 1), "u1"), Steps().overlay(large))
        with pytest.raises(GridfillError, match="--max_work_mib"):
            pixels(server.client, np.zeros((1, 1), "u1"), Steps(steps.messages * 32))


DOT = np.zeros((1, 1), "u1")
MOVING = saved(DOT, "GIF", save_all=True, append_images=[Image.new("L", (1, 1), 9)])


@pytest.mark.parametrize(
    ("output", "words"),
    [
        (Steps().resize(9, 9, focus="top"), "focus needs"),
        (Steps().resize(9, 9, background="black"), "CONTAIN"),
        (Steps().resize(9, 9, fit="cover", focus=(50, 50)), r"focus\.x"),
        (Steps().resize(9, 9, fit="contain", backdrop_sigma=0), "backdrop_sigma"),
        (Steps().resize(9, 9, fit="contain", backdrop_sigma=301), "backdrop_sigma"),
        (Steps().resize(9, 9, fit="contain", background=(0, 256, 0)), "green"),
        (Steps().resize(60000, 60000, fit="contain"), "--max_megapixels"),
        (Steps().center_crop(10), "not wholly inside"),
        (Steps().step("crop", x=1, width=1, height=1, centered=True), "centered"),
        (Steps().step("overlay"), "overlay.image needs"),
        (Steps().step("overlay", image={"encoded": MOVING}, regions=Regions([])), "still|filter"),
        (Steps().overlay(MOVING), "still"),
        (Steps().overlay(DOT, opacity=50), "opacity"),
        (Steps().overlay(DOT, relative_width=float("nan")), "relative_width"),
        (Steps().output(format="jpeg", pixel_format="rgba"), "alpha"),
        (Steps().output(format="png", pixel_format="bgr"), "blue first"),
        (Steps().output(format="webp", sample_type="u16"), "16 bits"),
        (Steps().output(format="avif", lossless=True), "PNG or WebP"),
        (Steps().output(format="webp", lossless=True, quality=9), "quality"),
    ],
)
def test_mistakes_are_named(client, output, words):
    with pytest.raises(GridfillError, match=words):
        client.process(np.zeros((9, 9), "u1"), output)


@pytest.mark.parametrize(
    ("words", "steps"),
    [
        (
            "--resize 50x50,contain,background=#ff800080,focus=bottom-left",
            Steps().resize(50, 50, fit="contain", background="#ff800080", focus=(0, 1)),
        ),
        (
            "--resize 50x50,contain,background=FF8000",
            Steps().resize(50, 50, fit="contain", background="#ff8000"),
        ),
        (
            "--resize 50x50,contain,backdrop-sigma=3",
            Steps().resize(50, 50, fit="contain", backdrop_sigma=3),
        ),
        ("--resize 20x20,cover,focus=0.3x0", Steps().resize(20, 20, fit="cover", focus=(0.3, 0))),
        (
            "--resize 30x30,outside --crop 21x20,centered",
            Steps().resize(30, 30, fit="outside").center_crop(21, 20),
        ),
        ("--overlay a,b.png", Steps().overlay(DOT)),
        (
            "--overlay a,b.png,position=top,margin=2,relative-width=0.5,opacity=0.5",
            Steps().overlay(DOT, position=(0.5, 0), margin=2, relative_width=0.5, opacity=0.5),
        ),
        ("--pixel-format gray", Steps().output(pixel_format="gray")),
    ],
)
def test_the_command_takes_the_same(client, run, picture, tmp_path, words, steps):
    (tmp_path / "a,b.png").write_bytes(saved(DOT, "PNG"))
    done = run("process", "in.png", "out.png", *words.split())
    assert done.returncode == 0, done.stderr
    want = client.process(picture, steps)[0].array
    assert np.array_equal(np.atleast_3d(Image.open(tmp_path / "out.png")), want)
