"""Seeded Blur requests still give the pixels that release 0.1.0's CPU back end gave.

pixels.txt has a digest for each seed. Running this file prints those of the server in
GRIDFILL_BUILD. RandomState is used because NumPy promises never to change its numbers.
"""

import hashlib
import io
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from harness import Server

SEEDS = range(240)
BORDERS = ["reflect_101", "reflect", "replicate", "wrap", "constant"]


def random_image(rng, kind):
    """Raw pixels or a file, and its stored width and height."""
    height, width = rng.randint(1, rng.choice([8, 90, 300]), 2)
    channels = rng.choice([1, 3]) if kind == "JPEG" else rng.randint(1, 5)
    dtype = np.uint16 if kind == "raw" and rng.randint(3) == 0 else np.uint8
    top = np.iinfo(dtype).max
    pixels = rng.randint(0, top + 1, (height, width, channels)).astype(dtype)
    if channels % 2 == 0:
        pixels[rng.rand(height) < rng.choice([0, 0.5, 1]), :, -1] = rng.choice([0, top])
    if kind == "raw":
        return pixels, width, height
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x112] = int(rng.randint(1, 9))
    Image.fromarray(pixels[..., 0] if channels == 1 else pixels).save(file, kind, exif=exif)
    return file.getvalue(), width, height


def random_options(rng, width, height):
    def odd():
        return int(2 * rng.randint(rng.choice([3, 20, 90])) + 1)

    options = [
        {"sigma": (rng.uniform(0.1, 30), rng.uniform(0.1, 30))},
        {"size": (odd(), odd())},
        {"box": (odd(), odd())},
        {"pixelate": odd() + 1},
        {"fill": tuple(rng.randint(0, 256, 3))},
    ][rng.randint(5)]
    options |= {"border": rng.choice(BORDERS), "alpha": rng.choice(["weighted", "independent"])}
    if rng.randint(3) == 0:
        options |= {"max_width": rng.randint(1, width + 9), "max_height": rng.randint(height + 9)}
    where = rng.randint(3)
    if where == 1:
        mask = 2 * rng.randint(0, 128, (height, width)).astype("u1")
        options |= {"mask": mask, "coordinates": "stored"}
    elif where == 2:
        corners = rng.randint(-5, min(width, height), (rng.randint(6), 2))
        options["regions"] = [(x, y, *rng.randint(6, 70, 2)) for x, y in corners]
        options["coordinates"] = rng.choice(["upright", "stored"])
    return options


def digest(client, seed):
    rng = np.random.RandomState(seed)
    kind = ["raw", "raw", "PNG", "JPEG"][seed % 4]
    image, width, height = random_image(rng, kind)
    result = client.blur(image, **random_options(rng, width, height))
    pixels = result.array if kind == "raw" else np.array(Image.open(io.BytesIO(result.data)))
    return hashlib.sha256(str(pixels.shape).encode() + pixels.tobytes()).hexdigest()[:12]


def digests():
    with Server("--batch_wait_us=2000") as server, ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda seed: digest(server.client, seed), SEEDS))


def test_seeded_blurs_have_the_released_pixels():
    released = Path(__file__).with_name("pixels.txt").read_text().split()
    pairs = zip(SEEDS, digests(), released, strict=True)
    assert [seed for seed, now, then in pairs if now != then] == []


if __name__ == "__main__":
    print(*digests(), sep="\n")
