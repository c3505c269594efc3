"""Writes the HEICs beside it. Run it by hand: it needs pillow-heif, whose encoder is GPL."""

from pathlib import Path

import numpy as np
import pillow_heif  # type: ignore[import-not-found]

# Red grows across, and green down.
down, across = np.mgrid[:80, :120]
RAMPS = np.dstack([2 * across, 3 * down, 0 * down + 60, 255 - 2 * across]).astype("u1")


def write(name: str, mode: str, pixels: np.ndarray, **options: object) -> None:
    picture = pillow_heif.from_bytes(mode, pixels.shape[1::-1], pixels.tobytes())
    picture.save(Path(__file__).with_name(f"{name}.heic"), quality=70, **options)


RGB = RAMPS[..., :3]
write("alpha", "RGBA", RAMPS)
write("ten-bits", "RGB;16", RGB.astype("<u2") * 257)
write("cropped", "RGB", RGB[:37, :51])
write("grid", "RGB", RGB, tile_size=64)
write("turned", "RGB", RGB, exif=b"Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6\0\0\0\0\0\0")
write(
    "p3", "RGB", RGB * 0 + np.uint8([180, 90, 60]), color_primaries=12, transfer_characteristics=13
)
