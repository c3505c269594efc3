"""Animations, GIF and AVIF output, and the choice of formats. Pillow is the viewer."""

import numpy as np
import pytest
from PIL import Image, ImageSequence

from gridfill import GridfillError, Steps
from harness import Server, noise
from pictures import opened, saved, smooth

KINDS = ["GIF", "PNG", "WEBP"]
DURATIONS_MS = [50, 120, 300]


def animation(frames, kind, **options):
    first, *later = map(Image.fromarray, frames)
    options = {"duration": DURATIONS_MS, "loop": 4, "lossless": True} | options
    return saved(first, kind, save_all=True, append_images=later, **options)


def played(file):
    """The frames, with no colour under alpha 0, and their durations."""
    frames, durations_ms = [], []
    for frame in ImageSequence.Iterator(opened(file)):
        pixels = np.array(frame.convert("RGBA"))
        frames.append(pixels * (pixels[..., 3:] > 0))
        durations_ms.append(frame.info["duration"])
    return np.array(frames), durations_ms


@pytest.fixture
def stills(rng):
    """Few colours, and a part that changes."""
    frames = np.array([noise(rng, 41, 57) & 0xC0] * 3)
    frames[1, 7:20, 9:33], frames[2, 15:, 31:] = 64, 128
    return frames


@pytest.mark.parametrize("source", KINDS)
@pytest.mark.parametrize("kind", [None, "gif", "png"])
def test_every_frame_is_redacted(client, stills, source, kind):
    mask = np.zeros((41, 57), bool)
    mask[30:, :5] = True
    steps = Steps().fill("white", regions=[(10, 10, 30, 20)]).fill((255, 0, 0), mask=mask)
    whole, part = client.process(
        animation(stills, source),
        Steps().output(format=kind),
        Steps().crop(3, 5, 40, 30).output(format=kind),
        shared=steps,
    )
    stills[:, 10:30, 10:40], stills[:, mask] = 255, (255, 0, 0)
    assert whole.format == (kind or source.lower()) and whole.frames == 3
    for result, want in [(whole, stills), (part, stills[:, 5:35, 3:43])]:
        frames, durations_ms = played(result.data)
        np.testing.assert_array_equal(frames[..., :3], want)
        assert durations_ms == DURATIONS_MS
    # A GIF counts its repeats, and the others their plays.
    assert opened(whole.data).info["loop"] == 4 + (source == "GIF") - (whole.format == "gif")


def test_filtered_frames_equal_filtered_stills(client, stills):
    steps = Steps().gaussian(2, regions=[(5, 5, 30, 20)]).pixelate(3).resize(30).turn(90)
    frames, _ = played(client.process(animation(stills, "PNG"), steps)[0].data)
    for frame, still in zip(frames, stills, strict=True):
        np.testing.assert_array_equal(frame[..., :3], client.process(still, steps)[0].array)


@pytest.mark.parametrize(
    ("kind", "options"),
    [("GIF", {"disposal": [1, mode, 1]}) for mode in (1, 2, 3)]
    + [("PNG", {"disposal": mode, "blend": blend}) for mode in (0, 1, 2) for blend in (0, 1)]
    + [("PNG", {"default_image": True, "duration": 50}), ("WEBP", {})],
)
def test_disposal_and_blending(client, stills, kind, options):
    frames = np.concatenate([stills, np.full((3, 41, 57, 1), 255, "u1")], axis=3)
    frames[:, :4], frames[1, 20:30, 20:30] = 0, 0
    file = animation(frames, kind, **options)
    want = played(file)[0] if "default_image" not in options else frames[1:]
    for output in ["png", "gif"]:
        got = played(client.process(file, Steps().output(format=output))[0].data)[0]
        np.testing.assert_array_equal(got, want)


def test_an_avif_animation_keeps_its_frames_and_timing(client, rng):
    frames = np.array([smooth(rng, 48, 64) for _ in range(3)])
    output = Steps().output(format="avif", subsampling="yuv444")
    avif = client.process(animation(frames, "PNG"), output)[0].data
    again = client.process(avif, Steps().fill(regions=[(0, 0, 16, 16)]))[0]
    assert again.format == "avif" and again.frames == 3
    file = client.process(again.data, Steps().output(format="png"))[0].data
    got, durations_ms = played(file)
    frames[:, :16, :16] = 0
    assert abs(got[..., :3].astype(int) - frames).mean() < 4
    assert durations_ms == DURATIONS_MS and opened(file).info["loop"] == 4


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_avif_takes_every_layout(client, rng, channels, dtype):
    scale = 1 if dtype == "u1" else 257
    pixels = smooth(rng, 33, 47, 4)[..., :channels].astype(dtype) * scale
    file = client.process(pixels, Steps().output(format="avif", subsampling="yuv444"))[0].data
    got = client.process(file, Steps().output(format="raw"))[0].array.reshape(pixels.shape)
    assert file[4:12] == b"ftypavif" and abs(got.astype(int) - pixels).mean() < 3 * scale


@pytest.mark.parametrize("kind", [*KINDS, "TIFF"])
def test_a_still_output_needs_first_frame(client, stills, kind):
    file = animation(stills, kind)
    for output in ["raw", "jpeg"]:
        with pytest.raises(GridfillError, match="first_frame"):
            client.process(file, Steps().output(format=output))
    (poster,) = client.process(file, Steps().output(format="raw"), first_frame=True)
    np.testing.assert_array_equal(poster.array[..., :3], stills[0])


@pytest.mark.parametrize("kind", KINDS)
def test_a_thousand_frames_are_the_limit(client, kind):
    frames = [np.full((4, 4, 3), i % 2 * 255, "u1") for i in range(1001)]
    (result,) = client.process(animation(frames[:1000], kind, duration=20), Steps().box(3))
    assert result.frames == opened(result.data).n_frames == 1000
    file = animation(frames, kind, duration=20)
    with pytest.raises(GridfillError, match="more frames than the limit of 1000"):
        client.process(file)
    assert client.process(file, first_frame=True)[0].frames == 1


def test_all_frames_together_keep_to_the_pixel_limit(stills):
    large = [np.full((600, 600, 3), i, "u1") for i in range(3)]
    with Server("--max_megapixels=1") as server:
        with pytest.raises(GridfillError, match="3 frames.*--max_megapixels"):
            server.client.process(animation(large, "PNG"))
        with pytest.raises(GridfillError, match="each frame.*--max_megapixels"):
            server.client.process(animation(stills, "PNG"), Steps().resize(800, enlarge=True))


def test_a_gif_is_as_close_as_pillows(client, rng):
    pixels = smooth(rng, 120, 160)

    def error(file):
        return ((np.array(opened(file).convert("RGB")).astype(int) - pixels) ** 2).mean()

    ours = client.process(pixels, Steps().output(format="gif"))[0].data
    assert error(ours) <= error(saved(pixels, "GIF"))


def test_formats_names_what_is_decoded(client, stills):
    heic = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"
    with pytest.raises(GridfillError, match="HEIC.*--formats=all"):
        client.process(heic)
    with Server("--formats=png,heic") as server:
        assert server.client.process(saved(stills[0], "PNG"))[0].size == (57, 41)
        with pytest.raises(GridfillError, match="JPEG.*--formats"):
            server.client.process(saved(stills[0], "JPEG"))
        with pytest.raises(GridfillError, match="HEIC file is"):
            server.client.process(heic)


def test_the_command_keeps_an_animation_or_takes_its_first_frame(run, stills, tmp_path):
    (tmp_path / "in.gif").write_bytes(animation(stills, "GIF"))
    assert run("process", "in.gif", "out/", "--turn", "180").returncode == 0
    frames, _ = played((tmp_path / "out/in.gif").read_bytes())
    np.testing.assert_array_equal(frames[..., :3], stills[:, ::-1, ::-1])
    assert run("process", "in.gif", "poster.avif", "--first-frame", "--srgb").returncode == 0
    assert (tmp_path / "poster.avif").read_bytes()[4:12] == b"ftypavif"
