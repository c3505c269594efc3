"""Files through the whole server. tests/codec covers the formats themselves."""

import struct
import zlib

import cv2
import numpy as np
import pytest

from gridfill import GridfillError, Steps
from pictures import opened, saved, smooth, viewed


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


def test_each_format_comes_back_as_the_contract_says(client, rng):
    pixels = smooth(rng, 40, 50)
    for kind, options, back in [
        ("TIFF", {}, "PNG"),
        ("PNG", {}, "PNG"),
        ("WEBP", {"lossless": True}, "WEBP"),
    ]:
        result = client.blur(saved(pixels, kind, **options), sigma=1).data
        assert opened(result).format == back
        np.testing.assert_array_equal(viewed(result), cv2.GaussianBlur(pixels, (0, 0), 1))


def test_a_side_too_long_for_the_output_is_refused(client):
    with pytest.raises(GridfillError, match="16,?383"):
        client.blur(np.zeros((1, 16384), "u1"), box=1, format="webp")


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_png_with_every_row_filter_has_pillows_pixels(client, rng, channels):
    """Any bytes are valid rows, and few levels make Paeth's ties common."""
    rows = rng.choice(np.array([0, 1, 2, 128, 255], "u1"), (200, 1 + 37 * channels))
    rows[:, 0] = rng.integers(0, 5, 200)
    data = zlib.compress(rows.tobytes())
    header = struct.pack(">IIBBBBB", 37, 200, 8, [0, 4, 2, 6][channels - 1], 0, 0, 0)
    file = b"\x89PNG\r\n\x1a\n"
    for chunk in b"IHDR" + header, b"IDAT" + data[:99], b"IDAT" + data[99:], b"IEND":
        file += struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    (result,) = client.process(file, Steps().output(format="raw"))
    np.testing.assert_array_equal(result.array, viewed(file))
