"""Seeded requests still give the pixels that release 0.2.0's CPU back end gave.

pixels/ has a digest for each seed. Running this file writes those of the server in GRIDFILL_BUILD.
"""

import hashlib
import io
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import seeded
from harness import Server

SEEDS = range(240)
FOLDER = Path(__file__).with_name("pixels")


def digest_of(*images):
    state = hashlib.sha256()
    for image in images:
        if image.HasField("raw"):
            raw = image.raw
            state.update(f"{raw.width} {raw.height} {raw.pixel_format}".encode() + raw.data)
            continue
        picture = Image.open(io.BytesIO(image.encoded))
        pixels = np.array(picture)
        # The release left colours under transparent pixels, which a file must no longer hold.
        if picture.mode.endswith("A"):
            pixels[pixels[..., -1] == 0] = 0
        state.update(f"{picture.format} {pixels.shape}".encode() + pixels.tobytes())
    return state.hexdigest()[:12]


def image_and_options(seed):
    rng = np.random.RandomState(seed)
    image, stored, _ = seeded.random_image(rng, seeded.KINDS[seed % 4])
    return image, seeded.blur_options(rng, *stored)


def blur(server, seed):
    return digest_of(server.method("Blur")(seeded.as_blur_request(*image_and_options(seed))).image)


def python_blur(server, seed):
    image, options = image_and_options(seed)
    return digest_of(server.client.blur(image, **options).response.image)


def shaped_blur(server, seed):
    return digest_of(server.method("Blur")(seeded.shaped_blur(seed)).image)


def chain(server, seed):
    process = server.method("Process")
    return digest_of(*(result.image for result in process(seeded.chain(seed, process)).results))


FILES = {blur: "blur", python_blur: "blur", shaped_blur: "shaped-blur", chain: "chain"}


def digests(server, call):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda seed: call(server, seed), SEEDS))


@pytest.fixture(scope="module")
def server():
    with Server("--batch_wait_us=2000") as running:
        yield running


@pytest.mark.parametrize("call", FILES, ids=lambda call: call.__name__)
def test_seeded_requests_have_the_released_pixels(server, call):
    released = (FOLDER / f"{FILES[call]}.txt").read_text().split()
    pairs = zip(SEEDS, digests(server, call), released, strict=True)
    assert [seed for seed, now, then in pairs if now != then] == []


if __name__ == "__main__":
    with Server() as running:
        for call in blur, shaped_blur, chain:
            (FOLDER / f"{FILES[call]}.txt").write_text("\n".join(digests(running, call)) + "\n")
