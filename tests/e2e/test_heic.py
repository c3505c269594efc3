"""HEIC input. heic/make.py wrote the files, from the ramps below."""

from pathlib import Path

import numpy as np
import pytest

from gridfill import GridfillError, Steps
from harness import Server

down, across = np.mgrid[:80, :120]
RAMPS = np.dstack([2 * across, 3 * down, 0 * down + 60, 255 - 2 * across])
RGB = RAMPS[..., :3]


@pytest.fixture(scope="module")
def client():
    with Server("--formats=all") as server:
        yield server.client


def heic(name):
    return Path(__file__).with_name("heic").joinpath(f"{name}.heic").read_bytes()


@pytest.mark.parametrize(
    ("name", "want", "back"),
    [
        ("alpha", RAMPS, "png"),
        ("ten-bits", RGB * 257, "jpeg"),
        ("cropped", RGB[:37, :51], "jpeg"),
        ("grid", RGB, "jpeg"),
        ("turned", np.rot90(RGB, -1), "jpeg"),
        ("p3", RGB * 0 + (194, 84, 51), "jpeg"),
    ],
)
def test_the_primary_picture_is_as_a_viewer_shows_it(client, name, want, back):
    raw, default = client.process(heic(name), Steps().output(format="raw", srgb=True), Steps())
    assert raw.array.shape == want.shape and default.format == back
    assert abs(raw.array - want).mean() < 2 * np.iinfo(raw.array.dtype).max / 255


@pytest.mark.parametrize("name", ["grid", "alpha", "cropped"])
def test_a_cut_file_is_refused(client, name):
    for missing_bytes in [1, 40, 200]:
        with pytest.raises(GridfillError, match="HEIC"):
            client.process(heic(name)[:-missing_bytes])
