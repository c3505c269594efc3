"""Animations stay small and steady, and files that browsers show are read. Pillow is the viewer."""

import struct

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageSequence

from gridfill import GridfillError, Steps
from harness import Server, noise
from pictures import hdr_png, opened, p3_profile, saved, smooth


def animation(frames, kind="GIF", **options):
    options = {"duration": 80, "loop": 0, "lossless": True} | options
    return saved(frames[0], kind, save_all=True, append_images=frames[1:], **options)


def played(file):
    frames = np.array([frame.convert("RGBA") for frame in ImageSequence.Iterator(opened(file))])
    return frames * (frames[..., 3:] > 0)


def durations_ms(file):
    return [frame.info["duration"] for frame in ImageSequence.Iterator(opened(file))]


def result(client, file, steps=None, **output):
    return client.process(file, (steps or Steps()).output(**output))[0].data


@pytest.fixture(params=["photo", "drawing"])
def two_balls(rng, request):
    """Frames in which they cross the top and the bottom of a still backdrop."""
    backdrop = smooth(rng, 160, 200) // 2 + noise(rng, 160, 200) // 16
    if request.param == "drawing":
        backdrop = cv2.resize(noise(rng, 4, 5), (200, 160), interpolation=cv2.INTER_NEAREST)
    still = Image.fromarray(backdrop).quantize(250)
    still.putpalette([*(still.getpalette() + [0] * 750)[:750], 255, 30, 30])
    frames = [still.copy() for _ in range(12)]
    for i, frame in enumerate(frames):
        for left, top in (4 + 14 * i, 6), (170 - 14 * i, 130):
            ImageDraw.Draw(frame).ellipse((left, top, left + 22, top + 22), fill=250)
    return frames


@pytest.mark.parametrize(
    "output", [{}, {"format": "png"}, {"format": "webp", "lossless": True}], ids=str
)
def test_an_unedited_gif_is_exact_and_about_as_large(client, two_balls, output):
    source = animation(two_balls)
    file = result(client, source, **output)
    assert np.array_equal(played(file), played(source))
    assert len(file) <= 1.15 * len(source)


@pytest.mark.parametrize("steps", [Steps(), Steps().resize(150)], ids=["unedited", "resized"])
def test_a_gif_is_no_larger_as_a_webp(client, two_balls, steps):
    source = animation(two_balls)
    assert len(result(client, source, steps, format="webp")) <= len(result(client, source, steps))


@pytest.mark.parametrize(
    "output",
    [{}, {"format": "png"}, {"format": "webp"}, {"format": "webp", "quality": 70}],
    ids=str,
)
def test_a_still_backdrop_is_steady_and_costs_next_to_nothing(client, two_balls, output):
    source, steps = animation(two_balls), Steps().resize(150)
    frames = played(file := result(client, source, steps, **output))
    assert not np.diff(frames[:, 30:90], axis=0).any()
    want = played(result(client, source, steps, format="png"))
    assert np.abs(frames.astype(int) - want).mean(axis=(1, 2, 3)).max() < 5
    bare = animation([frame.crop((0, 0, 200, 36)) for frame in two_balls])
    first = result(client, animation(two_balls[:1]), steps, **output)
    assert len(file) < len(first) + 2.5 * len(result(client, bare, steps, **output))


@pytest.mark.parametrize("kind", ["gif", "png", "webp"])
@pytest.mark.parametrize("seed", range(12))
def test_any_frames_of_few_colours_come_back_exact(client, kind, seed):
    """Patches come and go, some as holes, from one palette or from many."""
    rng = np.random.default_rng(seed)
    frames = [np.full((24, 32, 4), 255 * (seed % 4 < 3), "u1")]
    for i in range(7):
        if i == 0 or seed % 2:
            colours = noise(rng, 1, 30, 4)[0] | np.uint8([0, 0, 0, 255])
            colours[: 5 * (seed % 4 > 1)] = 0
        frames.append(frames[-1].copy())
        for top, left, height, width in rng.integers(1, 20, (2, 4)):
            patch = frames[-1][top : top + height, left : left + width]
            patch[:] = colours[rng.integers(30, size=patch.shape[:2])]
    source = animation([Image.fromarray(frame) for frame in frames], "PNG")
    file = result(client, source, format=kind, lossless=kind != "gif")
    assert np.array_equal(played(file), played(source))
    assert np.array_equal(played(result(client, file, format="png")), played(source))


def test_what_stands_still_beside_a_moving_hole_is_steady(client, rng):
    frames = np.array([np.dstack([smooth(rng, 60, 90), np.full((60, 90), 255, "u1")])] * 6)
    for i, frame in enumerate(frames):
        frame[:10, 10 * i : 10 * i + 10] = frame[50:, 80 - 10 * i : 90 - 10 * i] = 0
    got = played(result(client, animation(list(map(Image.fromarray, frames)), "PNG"), format="gif"))
    assert np.array_equal(got[..., 3], frames[..., 3])
    assert not np.diff(got[:, 10:50], axis=0).any()


def test_frames_with_full_palettes_of_their_own_are_exact(client, rng):
    frames = [Image.fromarray(noise(rng, 40, 40, 1)[..., 0]) for _ in range(4)]
    for frame in frames:
        frame.putpalette(noise(rng, 1, 256).tobytes())
    source = animation(frames)
    assert np.array_equal(played(result(client, source)), played(source))


def test_a_gradient_has_no_bands_and_flat_colours_no_speckle(client):
    across, down = np.meshgrid(np.arange(256), np.arange(256))
    image = np.dstack([across, down, 255 - across // 2]).astype("u1")
    image[:60, :60] = 200, 30, 90
    got = played(result(client, image, format="gif"))[0, ..., :3]
    error = cv2.GaussianBlur(got.astype(float) - image, (0, 0), 2)[70:-20, 70:-20]
    assert np.abs(error).mean() < 0.5
    assert len(np.unique(got[:60, :60].reshape(-1, 3), axis=0)) == 1


@pytest.mark.parametrize(("each_ms", "total_ms"), [(33, 990), (16, 480), (11, 330), (10, 3000)])
def test_a_gifs_clock_does_not_drift(client, each_ms, total_ms):
    source = animation([Image.new("L", (9, 9), 8 * i) for i in range(30)], "WEBP", duration=each_ms)
    (gif,) = client.process(source, Steps().output(format="gif"))
    delays_ms = durations_ms(gif.data)
    assert abs(sum(delays_ms) - total_ms) <= 10 and min(delays_ms) >= 20
    assert gif.frames == len(delays_ms)
    assert played(gif.data)[-1, 0, 0, 0] == 8 * 29


WHOLE = animation([Image.new("L", (20, 9), 50 * i) for i in range(1, 4)])
LAST = WHOLE.rindex(b"!\xf9\x04")


def with_canvas(width, height):
    return WHOLE[:6] + struct.pack("<HH", width, height) + WHOLE[10:]


@pytest.mark.parametrize(
    "file",
    [
        WHOLE[:-1],
        WHOLE[:-1] + b"\0;",
        WHOLE[:-1] + b"\r\n<p>junk, and more</p>",
        WHOLE[:LAST] + b"\0" + WHOLE[LAST:],
        with_canvas(10, 5),
        with_canvas(0, 0),
    ],
    ids=["no trailer", "stray", "junk", "stray between", "small canvas", "no canvas"],
)
def test_a_gif_that_browsers_play_is_read(client, file):
    assert np.array_equal(played(result(client, file, format="png")), played(WHOLE))


@pytest.mark.parametrize(("left", "top"), [(15, 4), (500, 0)])
def test_a_later_frame_is_clipped_to_the_canvas(client, left, top):
    file = WHOLE[: LAST + 9] + struct.pack("<HH", left, top) + WHOLE[LAST + 13 :]
    want = played(WHOLE)[1]
    want[top:, left:, :3] = 150
    assert np.array_equal(played(result(client, file, format="png"))[2], want)


@pytest.mark.parametrize("kind", ["jpeg", "png", "webp"])
def test_a_small_result_drops_a_large_profile_and_keeps_its_look(client, kind):
    file = saved(np.full((300, 300, 3), (180, 90, 60), "u1"), "PNG", icc_profile=p3_profile(50_000))
    small, large = (opened(result(client, file, Steps().resize(w), format=kind)) for w in (20, 290))
    assert "icc_profile" in large.info and "icc_profile" not in small.info
    assert np.abs(np.array(small)[9, 9] - (195, 83, 49)).max() <= 4


@pytest.mark.parametrize(
    ("transfer", "signals"), [(16, [0, 0.38, 0.58, 0.75, 1]), (18, [0, 0.38, 0.75, 0.9, 1])]
)
def test_hdr_is_tone_mapped_where_it_cannot_be_marked(client, transfer, signals):
    """The signals are black, a middle grey, paper white and two highlights."""
    file = hdr_png(np.repeat(signals, 16), transfer)
    for output in {"format": "jpeg"}, {"format": "webp"}, {"format": "gif"}, {"srgb": True}:
        data = result(client, file, sample_type="u8", **output)
        black, grey, white, bright, peak = played(data)[0, 0, 8::16, 1]
        assert black < 3 and 92 < grey < 108 and 215 < white < 232 and white < bright < peak
        assert b"cICP" not in data
    assert b"cICP" in result(client, file)


def test_jpeg_xl_comes_back_as_a_jpeg(client):
    file = bytes.fromhex("ff0a4340240800010050004b188b1500d488c1983807100107a90a206a5020")
    assert opened(result(client, file)).format == "JPEG"
    assert (client.process(file, Steps().output(format="raw"))[0].array == (200, 40, 40)).all()


def test_a_refusal_offers_only_what_the_server_reads(client):
    with pytest.raises(GridfillError, match="SVG.*JPEG XL") as refusal:
        client.process(b"<svg/>")
    assert "HEIC" not in refusal.value.message
    with (
        Server("--formats=png,jxl") as server,
        pytest.raises(GridfillError, match="reads PNG, JPEG XL($| [(])"),
    ):
        server.client.process(b"<svg/>")
