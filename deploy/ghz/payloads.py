"""The requests that each scenario sends. They are drawn from a fixed seed."""

import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from google.protobuf import proto
from google.protobuf.message import Message
from PIL import Image

from gridfill.v1 import gridfill_pb2 as pb


def photo(rng: np.random.Generator, width: int, height: int) -> Image.Image:
    """Noise at several scales, which takes about as many bytes in a JPEG as a photograph does."""
    pixels = np.full((height, width, 3), 128, np.float32)
    for scale, channels, strength in [(128, 3, 60), (16, 3, 20), (3, 1, 12)]:
        for channel in np.split(pixels, channels, axis=2):
            coarse = rng.random((height // scale + 2, width // scale + 2), np.float32) * 2 - 1
            smooth = Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC)
            channel += strength * np.asarray(smooth)[..., None]
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def blur(picture: Image.Image, form: str, sigma: float) -> pb.BlurRequest:
    if form == "raw":
        raw = pb.RawImage(
            width=picture.width,
            height=picture.height,
            pixel_format=pb.PIXEL_FORMAT_RGB,
            data=picture.tobytes(),
        )
        image = pb.Image(raw=raw)
    else:
        file = io.BytesIO()
        picture.save(file, form, quality=90)
        image = pb.Image(encoded=file.getvalue())
    return pb.BlurRequest(image=image, gaussian=pb.Gaussian(sigma=sigma))


def thumbnails(rng: np.random.Generator) -> Iterator[Message]:
    return (blur(photo(rng, 224, 224), "jpeg", 2) for _ in range(32))


def jpeg_1080p(rng: np.random.Generator) -> Iterator[Message]:
    return (blur(photo(rng, 1920, 1080), "jpeg", 5) for _ in range(4))


def web_mix(rng: np.random.Generator) -> Iterator[Message]:
    for index in range(48):
        file = io.BytesIO()
        photo(rng, *rng.integers(250, 1000, 2, endpoint=True).tolist()).save(
            file,
            "jpeg",
            quality=int(rng.integers(70, 95, endpoint=True)),
            optimize=True,
            subsampling="4:4:4" if index % 3 == 0 else "4:2:0",
        )
        yield pb.BlurRequest(image=pb.Image(encoded=file.getvalue()), gaussian=pb.Gaussian(sigma=3))


def three_sizes(rng: np.random.Generator) -> Iterator[Message]:
    outputs = [
        pb.Branch(steps=[pb.Step(resize=pb.Resize(max_width=1280))]),
        pb.Branch(
            steps=[pb.Step(resize=pb.Resize(max_width=200, max_height=200, fit=pb.FIT_COVER))]
        ),
        pb.Branch(
            steps=[pb.Step(resize=pb.Resize(max_width=20)), pb.Step(gaussian=pb.Gaussian(sigma=2))]
        ),
    ]
    for _ in range(4):
        yield pb.ProcessRequest(
            image=blur(photo(rng, 1920, 1080), "jpeg", 0).image, outputs=outputs
        )


def resized(
    pictures: Iterable[Image.Image], resize: pb.Resize, output: pb.Output
) -> Iterator[Message]:
    branch = pb.Branch(steps=[pb.Step(resize=resize)], output=output)
    for picture in pictures:
        yield pb.ProcessRequest(image=blur(picture, "jpeg", 0).image, outputs=[branch])


def webp(rng: np.random.Generator) -> Iterator[Message]:
    output = pb.Output(format=pb.IMAGE_FORMAT_WEBP, quality=80)
    return resized((photo(rng, 1920, 1080) for _ in range(4)), pb.Resize(max_width=800), output)


def avif(rng: np.random.Generator) -> Iterator[Message]:
    output = pb.Output(format=pb.IMAGE_FORMAT_AVIF, quality=50)
    return resized((photo(rng, 1920, 1080) for _ in range(4)), pb.Resize(max_width=800), output)


def dataset(rng: np.random.Generator) -> Iterator[Message]:
    square = pb.Resize(max_width=224, max_height=224, fit=pb.FIT_COVER)
    output = pb.Output(format=pb.IMAGE_FORMAT_RAW)
    return resized((photo(rng, 500, 375) for _ in range(32)), square, output)


def raw(rng: np.random.Generator) -> Iterator[Message]:
    yield blur(photo(rng, 1920, 1080), "raw", 5)


def mixed(rng: np.random.Generator) -> Iterator[Message]:
    kinds = [
        *[(224, 224, "jpeg")] * 12,
        *[(640, 480, "jpeg")] * 8,
        *[(1920, 1080, "jpeg")] * 3,
        (3840, 2160, "jpeg"),
        *[(64, 64, "raw"), (512, 512, "raw"), (64, 64, "png"), (320, 240, "png")] * 2,
    ]
    for index in rng.permutation(len(kinds)):
        width, height, form = kinds[index]
        yield blur(photo(rng, width, height), form, float(rng.choice([1, 2, 5, 10])))


def matmul(rng: np.random.Generator) -> Iterator[Message]:
    def matrix(rows: int, cols: int) -> pb.Matrix:
        values = rng.standard_normal((rows, cols)).astype("<f4")
        return pb.Matrix(rows=rows, cols=cols, data=values.tobytes())

    for m, k, n in rng.integers(16, 256, (64, 3), endpoint=True).tolist():
        yield pb.MatMulRequest(a=matrix(m, k), b=matrix(k, n))


SCENARIOS: dict[str, Callable[[np.random.Generator], Iterable[Message]]] = {
    "thumbnails": thumbnails,
    "jpeg-1080p": jpeg_1080p,
    "web-mix": web_mix,
    "three-sizes": three_sizes,
    "webp": webp,
    "avif": avif,
    "dataset": dataset,
    "raw": raw,
    "mixed": mixed,
    "matmul": matmul,
}


def write(scenario: str, path: Path) -> None:
    """Puts its length before each request, without which ghz may misread the file."""
    payload = io.BytesIO()
    for request in SCENARIOS[scenario](np.random.default_rng(1)):
        proto.serialize_length_prefixed(request, payload)
    path.write_bytes(payload.getvalue())
