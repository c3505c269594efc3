"""Requests that are drawn from a seed.

RandomState is used because NumPy promises never to change its numbers. The requests avoid what
CHANGELOG.md lists as changed: growing a polygon, and COVER or EXACT on too small a picture.
"""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from gridfill.v1 import gridfill_pb2 as pb

Fields = dict[str, Any]
Rng = Any  # a RandomState, whose choice also takes dictionaries
Size = tuple[int, int]

BORDERS = ["reflect_101", "reflect", "replicate", "wrap", "constant"]
KINDS = ["raw", "raw", "PNG", "JPEG"]


def random_image(rng: Rng, kind: str) -> tuple[Any, Size, Size]:
    """Raw pixels or a file, and its stored and its upright width and height."""
    height, width = map(int, rng.randint(1, rng.choice([8, 90, 300]), 2))
    channels = rng.choice([1, 3]) if kind == "JPEG" else rng.randint(1, 5)
    dtype = np.uint16 if kind == "raw" and rng.randint(3) == 0 else np.uint8
    top = np.iinfo(dtype).max
    pixels = rng.randint(0, top + 1, (height, width, channels)).astype(dtype)
    if channels % 2 == 0:
        pixels[rng.rand(height) < rng.choice([0, 0.5, 1]), :, -1] = rng.choice([0, top])
    if kind == "raw":
        return pixels, (width, height), (width, height)
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x112] = int(rng.randint(1, 9))
    Image.fromarray(pixels[..., 0] if channels == 1 else pixels).save(file, kind, exif=exif)
    return file.getvalue(), (width, height), (height, width) if exif[0x112] > 4 else (width, height)


def image_message(image: Any) -> pb.Image:
    if isinstance(image, bytes):
        return pb.Image(encoded=image)
    height, width, channels = np.atleast_3d(image).shape
    raw = pb.RawImage(width=width, height=height, data=image.tobytes())
    raw.pixel_format, raw.sample_type = channels, image.itemsize
    return pb.Image(raw=raw)


def odd(rng: Rng, limits: tuple[int, ...] = (3, 20, 90)) -> int:
    return int(2 * rng.randint(rng.choice(limits)) + 1)


def random_mask(rng: Rng, width: int, height: int) -> Any:
    return 2 * rng.randint(0, 128, (height, width)).astype("u1")


def blur_options(rng: Rng, width: int, height: int) -> Fields:
    """Keyword arguments of the Python client's blur."""
    options: Fields = [
        {"sigma": (rng.uniform(0.1, 30), rng.uniform(0.1, 30))},
        {"size": (odd(rng), odd(rng))},
        {"box": (odd(rng), odd(rng))},
        {"pixelate": odd(rng) + 1},
        {"fill": tuple(rng.randint(0, 256, 3))},
    ][rng.randint(5)]
    options |= {"border": rng.choice(BORDERS), "alpha": rng.choice(["weighted", "independent"])}
    if rng.randint(3) == 0:
        options |= {"max_width": rng.randint(1, width + 9), "max_height": rng.randint(height + 9)}
    where = rng.randint(3)
    if where == 1:
        options |= {"mask": random_mask(rng, width, height), "coordinates": "stored"}
    elif where == 2:
        corners = rng.randint(-5, min(width, height), (rng.randint(6), 2))
        options["regions"] = [(x, y, *rng.randint(6, 70, 2)) for x, y in corners]
        options["coordinates"] = rng.choice(["upright", "stored"])
    return options


def as_blur_request(image: Any, options: Fields) -> pb.BlurRequest:
    """The Blur request that those keyword arguments stand for."""

    def named(*fields: str, option: str) -> Fields:
        return dict(zip(fields, options[option], strict=True)) if option in options else {}

    request: Fields = {
        "gaussian": named("sigma", "sigma_y", option="sigma")
        | named("size", "size_y", option="size"),
        "box": named("size", "size_y", option="box"),
        "pixelate": "pixelate" in options and {"cell": options["pixelate"]},
        "fill": named("red", "green", "blue", option="fill"),
        "resize": {name: options[name] for name in ("max_width", "max_height") if name in options},
        "border": "BORDER_" + options["border"].upper(),
        "alpha": "ALPHA_MODE_" + options["alpha"].upper(),
        "coordinates": "COORDINATES_" + options.get("coordinates", "unspecified").upper(),
        "mask": "mask" in options and image_message(options["mask"]),
        "regions": "regions" in options and {"rects": [rect(*box) for box in options["regions"]]},
    }
    return pb.BlurRequest(image=image_message(image), **{k: v for k, v in request.items() if v})


def rect(x: int, y: int, width: int, height: int, shape: int = 0) -> Fields:
    return {"x": x, "y": y, "width": width, "height": height, "shape": shape}


def random_regions(rng: Rng, width: int, height: int) -> Fields:
    def polygon() -> Fields:
        # One point is well inside the picture, so that the polygon cannot miss it.
        points = [(width / 2, height / 2), (width + 2, rng.uniform(-3, height + 3))]
        points += [rng.uniform(-3, (width + 3, height + 3)) for _ in range(rng.randint(1, 5))]
        return {"points": [{"x": x, "y": y} for x, y in points]}

    def centred_rect() -> Fields:
        across, down = rng.randint(1, 70, 2)
        x, y = rng.randint(width) - across // 2, rng.randint(height) - down // 2
        return rect(x, y, across, down, rng.randint(3))

    rects = [centred_rect() for _ in range(rng.randint(4))]
    polygons = [polygon() for _ in range(rng.choice([0, 0, 1, 2]))]
    grow = 0 if polygons else rng.choice([0, rng.uniform(0, 1)])
    feather = rng.choice([0, rng.uniform(0, 0.5)])
    return {"rects": rects, "polygons": polygons, "grow": grow, "feather": feather}


def random_place(rng: Rng, size: Size) -> Fields:
    """Regions, a mask or neither, for a picture of that size."""
    where = rng.randint(5)
    if where == 0:
        return {}
    if where == 1:
        return {"mask": image_message(random_mask(rng, *size))}
    return {"regions": random_regions(rng, *size)}


def random_resize(rng: Rng, width: int, height: int) -> Fields:
    fit, enlarge = rng.randint(4), rng.randint(3) == 0
    spare = 30 if enlarge or fit <= pb.FIT_INSIDE else 0
    return {
        "max_width": rng.randint(width + spare) + 1,
        "max_height": rng.randint(height + spare + 1),
        "fit": fit,
        "enlarge": bool(enlarge),
        "filter": rng.randint(5),
    }


def blur_filters(rng: Rng) -> list[Fields]:
    return [
        {"gaussian": {"sigma": rng.uniform(0.1, 12)}},
        {"gaussian": {"relative_sigma": rng.uniform(0.02, 0.2)}},
        {"box": {"size": odd(rng), "size_y": odd(rng)}},
        {"pixelate": {"cell": odd(rng) + 1}},
        {"pixelate": {"cells": rng.randint(1, 9)}},
        {"fill": dict(zip(("red", "green", "blue"), rng.randint(0, 256, 3), strict=True))},
    ]


def shaped_blur(seed: int) -> pb.BlurRequest:
    """A Blur request that resizes, and then filters shapes or a mask of the picture before that."""
    rng: Rng = np.random.RandomState(seed)
    image, stored, upright = random_image(rng, KINDS[seed % 4])
    coordinates = rng.randint(3)
    return pb.BlurRequest(
        image=image_message(image),
        resize=random_resize(rng, *upright),
        border=rng.randint(6),
        alpha=rng.randint(3),
        coordinates=coordinates,
        **rng.choice(blur_filters(rng)),
        **random_place(rng, stored if coordinates == pb.COORDINATES_STORED else upright),
    )


def random_step(rng: Rng, size: Size, stored: Size | None = None) -> pb.Step:
    """`stored` is the stored picture's size, if the step may use its coordinates."""
    width, height = size
    x, y = rng.randint(width), rng.randint(height)
    crop = {"width": rng.randint(width - x) + 1, "height": rng.randint(height - y) + 1}
    moves = [
        {"crop": {"x": x, "y": y, **crop}},
        {"turn": {"mirror": bool(rng.randint(2)), "degrees": 90 * rng.randint(4)}},
        {"resize": random_resize(rng, width, height), "alpha": rng.randint(3)},
        {"resize": random_resize(rng, width, height)},
    ]
    if rng.randint(5) < 2:
        return pb.Step(**rng.choice(moves))
    filters = [
        *blur_filters(rng),
        {"median": {"size": odd(rng, (3, 9)) + 2}},
        {"bilateral": {"size": odd(rng, (4,)) + 2, "sigma_color": 50, "sigma_space": 3}},
        {"sharpen": {"sigma": rng.uniform(0.3, 4), "percent": rng.randint(300), "threshold": 2}},
        {"convolve": {"width": 3, "height": 5, "weights": rng.randint(-3, 9, 15), "offset": 7}},
    ]
    is_stored = stored is not None and rng.randint(3) == 0
    return pb.Step(
        border=rng.randint(6),
        alpha=rng.randint(3),
        coordinates=pb.COORDINATES_STORED if is_stored else pb.COORDINATES_UPRIGHT,
        **rng.choice(filters),
        **random_place(rng, stored if stored and is_stored else size),
    )


def chain(
    seed: int, process: Callable[[pb.ProcessRequest], pb.ProcessResponse]
) -> pb.ProcessRequest:
    """A Process request. `process` calls a server, which tells the size after each step."""
    rng: Rng = np.random.RandomState(seed)
    image, stored, _ = random_image(rng, KINDS[seed % 4])
    request = pb.ProcessRequest(image=image_message(image))

    def add_steps(steps: Any, count: int) -> None:
        for _ in range(count):
            so_far = [*request.steps, *(() if steps is request.steps else steps)]
            (result,) = process(pb.ProcessRequest(image=request.image, steps=so_far)).results
            steps.append(
                random_step(rng, (result.width, result.height), None if so_far else stored)
            )

    add_steps(request.steps, rng.randint(3))
    outputs = [
        {},
        {"format": pb.IMAGE_FORMAT_RAW},
        {"format": pb.IMAGE_FORMAT_PNG, "effort": rng.randint(3)},
        {"preserve": True},
    ]
    if KINDS[seed % 4] == "JPEG":
        outputs.append({"quality": rng.randint(1, 101), "subsampling": rng.randint(4)})
    for _ in range(rng.randint(1, 4)):
        add_steps(request.outputs.add(output=rng.choice(outputs)).steps, rng.randint(3))
    return request
