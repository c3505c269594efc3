"""Files through the whole server. tests/codec covers the formats themselves."""

import io
from concurrent.futures import ThreadPoolExecutor

import cv2
import grpc
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from gridfill import GridfillError
from harness import BACKEND, noise

ON_GPU = BACKEND == "cuda"


def smooth(rng, height, width, channels=3):
    coarse = noise(rng, height // 16 + 2, width // 16 + 2, channels)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def saved(pixels, kind, orientation=1, **options):
    exif = Image.Exif()
    exif[0x112] = orientation
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, exif=exif, **options)
    return file.getvalue()


def viewed(file):
    return np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(file))))


def mean_error(got, want):
    assert got.shape == want.shape
    return np.abs(got.astype("f4") - want).mean()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_regions_and_masks_follow_the_orientation(client, rng, orientation):
    stored = smooth(rng, 45, 70)
    file = saved(stored, "PNG", orientation)
    filled = stored.copy()
    filled[3:20, 10:41] = 0
    want = viewed(saved(filled, "PNG", orientation))
    mask = np.zeros((45, 70), "u1")
    mask[3:20, 10:41] = 255
    for where in (
        {"regions": [(10, 3, 31, 17)], "coordinates": "stored"},
        {"mask": mask, "coordinates": "stored"},
        {"mask": saved(mask, "PNG", orientation)},
        {"mask": viewed(saved(mask, "PNG", orientation))},
    ):
        result = client.blur(file, fill=(0, 0, 0), **where)
        assert result.response.orientation_applied == orientation
        np.testing.assert_array_equal(viewed(result.data), want)


def test_jpegs_of_every_plain_kind_share_batches(batching_server):
    def check(seed):
        rng = np.random.default_rng(seed)
        pixels = smooth(rng, *rng.integers(1, rng.choice([20, 700]), 2), rng.choice([1, 3]))
        file = saved(
            pixels,
            "JPEG",
            int(rng.integers(1, 9)),
            quality=95,
            subsampling=int(rng.integers(3)) if pixels.ndim == 3 else 0,
            optimize=bool(rng.integers(2)),
            restart_marker_rows=int(rng.integers(2)),
        )
        raw = batching_server.client.blur(file, sigma=2, format="raw")
        want = cv2.GaussianBlur(viewed(file), (0, 0), 2)
        assert mean_error(raw.array, want) < 1, (seed, pixels.shape, raw.metrics.decoder)
        on_engines = ON_GPU and min(pixels.shape[:2]) >= 16
        assert raw.metrics.decoder == ("nvjpeg-hardware" if on_engines else "host"), (
            seed,
            pixels.shape,
        )
        encoded = batching_server.client.blur(file, sigma=2)
        assert encoded.metrics.encoder == ("nvjpeg" if ON_GPU else "host")
        assert mean_error(viewed(encoded.data), viewed(saved(want, "JPEG", quality=90))) < 2, (
            seed,
            pixels.shape,
        )

    with ThreadPoolExecutor(24) as pool:
        list(pool.map(check, range(200)))


@pytest.mark.parametrize("shape", [(1, 1), (1, 65500), (65500, 1), (16, 20000), (4100, 4100)])
def test_jpegs_of_extreme_shapes(client, rng, shape):
    file = saved(smooth(rng, *shape), "JPEG", quality=95)
    want = saved(viewed(file), "JPEG", quality=90)
    assert mean_error(viewed(client.blur(file, box=1).data), viewed(want)) < 2.5


def test_noise_survives_the_highest_quality(client, rng):
    pixels = noise(rng, 500, 700, 1)[..., 0]
    assert (
        mean_error(viewed(client.blur(pixels, box=1, format="jpeg", quality=100).data), pixels) < 1
    )


def test_a_redacted_and_resized_jpeg_stays_on_the_gpu_and_keeps_its_profile(client, rng):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    file = saved(smooth(rng, 600, 800), "JPEG", 6, icc_profile=profile)
    result = client.blur(
        file + b"trailing secret", pixelate=9, regions=[(5, 5, 90, 90)], max_width=300
    )
    codecs = result.metrics.decoder, result.metrics.encoder
    assert codecs == (("nvjpeg-hardware", "nvjpeg") if ON_GPU else ("host", "host"))
    image = Image.open(io.BytesIO(result.data))
    assert image.size == (300, 400) and image.info["icc_profile"] == profile and not image.getexif()
    assert result.data.endswith(b"\xff\xd9")


def test_a_damaged_jpeg_never_shows_another_callers_pixels(client, rng):
    """A scan that ends early but has an end marker passes the marker check."""
    victims = [saved(np.full((512, 512, 3), level, "u1"), "JPEG") for level in (30, 220)]
    whole = saved(noise(rng, 512, 512), "JPEG")
    middle = len(whole) // 2
    restarts = saved(noise(rng, 512, 512), "JPEG", restart_marker_rows=8)
    for damaged in (
        whole[:middle] + b"\xff\xd9",
        whole[:middle] + b"\xff\x00" * 500 + whole[middle:],
        restarts[: restarts.index(b"\xff\xd0") + 2] + restarts[restarts.index(b"\xff\xd1") - 500 :],
    ):
        outcomes = set()
        for victim in victims * 2:
            with ThreadPoolExecutor(16) as pool:
                list(pool.map(lambda file: client.blur(file, box=1), [victim] * 32))
            try:
                outcomes.add(client.blur(damaged, box=1, format="raw").array.tobytes())
            except GridfillError as error:
                assert error.code == grpc.StatusCode.INVALID_ARGUMENT and "JPEG" in error.message
                outcomes.add(None)
        assert len(outcomes) == 1


def test_each_format_comes_back_as_the_contract_says(client, rng):
    pixels = smooth(rng, 40, 50)
    for kind, options, back in [
        ("TIFF", {}, "PNG"),
        ("PNG", {}, "PNG"),
        ("WEBP", {"lossless": True}, "WEBP"),
    ]:
        result = client.blur(saved(pixels, kind, **options), sigma=1).data
        assert Image.open(io.BytesIO(result)).format == back
        np.testing.assert_array_equal(viewed(result), cv2.GaussianBlur(pixels, (0, 0), 1))


def test_a_side_too_long_for_the_output_is_refused(client):
    with pytest.raises(GridfillError, match="16,?383"):
        client.blur(np.zeros((1, 16384), "u1"), box=1, format="webp")
