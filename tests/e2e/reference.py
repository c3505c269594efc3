"""The server's steps in plain NumPy, OpenCV and Pillow. Images are (height, width, channels)."""

import math

import cv2
import numpy as np
from PIL import Image

BORDERS = {
    "reflect_101": "reflect",
    "reflect": "symmetric",
    "replicate": "edge",
    "wrap": "wrap",
    "constant": "constant",
}


def pad(image, across, down, border):
    return np.pad(image, ((down, down), (across, across), (0, 0)), BORDERS[border])


def opencv_gaussian(image, sigma=(0, 0), size=(0, 0), border="reflect_101"):
    if border == "wrap":
        reach = max(size) or int(4 * max(sigma)) + 2
        return opencv_gaussian(pad(image, reach, reach, border), sigma, size)[
            reach:-reach, reach:-reach
        ]
    kind = getattr(cv2, "BORDER_" + border.upper())
    image = np.ascontiguousarray(image)
    return cv2.GaussianBlur(image, size, sigmaX=sigma[0], sigmaY=sigma[1], borderType=kind).reshape(
        image.shape
    )


def gaussian_taps(size, dtype):
    """Read off OpenCV's answer to an impulse, which a level too small by one cannot round away."""
    impulse = np.zeros((1, 2 * size + 1), dtype)
    impulse[0, size] = np.iinfo(dtype).max
    answer = cv2.GaussianBlur(impulse, (size, 1), 0)[
        0, size - size // 2 : size + size // 2 + 1
    ].astype("f8")
    answer[size // 2] = np.iinfo(dtype).max + 1 - 2 * answer[: size // 2].sum()
    return answer


def divide(total, weight):
    return np.floor(np.divide(total, weight, out=np.zeros_like(total), where=weight != 0) + 0.5)


def weighted_mean(add_up, image, mask, by_alpha):
    """`add_up` maps planes to their weighted sums. Returns the means, and the mask's sums."""
    mask_sums = add_up(mask)
    means = divide(add_up(image * mask), mask_sums)
    if by_alpha:
        alpha = image[..., -1:] * mask
        means[..., :-1] = divide(add_up(image[..., :-1] * alpha), add_up(alpha))
    return means, mask_sums


def window(image, taps_x, taps_y, border, mask, by_alpha, top):
    height, width = image.shape[:2]
    reach = len(taps_x) // 2, len(taps_y) // 2
    padded, padded_mask = pad(image, *reach, border), pad(mask, *reach, border)
    if border == "constant":
        outside = pad(np.ones_like(mask), *reach, border)[..., 0] == 0
        padded_mask[outside] = 255
        if by_alpha:
            padded[outside, -1] = top

    def add_up(planes):
        rows = sum(tap * planes[:, i : i + width] for i, tap in enumerate(taps_x))
        return sum(tap * rows[i : i + height] for i, tap in enumerate(taps_y))

    means, mask_sums = weighted_mean(add_up, padded, padded_mask, by_alpha)
    return np.where(mask_sums == 0, image, means)


def average(image, across, down, by_alpha):
    """`across` and `down` are matrices of weights, outputs by inputs."""

    def add_up(planes):
        return np.einsum("yi,xj,ijc->yxc", down, across, planes, optimize=True)

    return weighted_mean(add_up, image, np.ones_like(image[..., :1]), by_alpha)[0]


def overlaps(length, outputs):
    return np.kron(np.eye(outputs), np.ones(length)) @ np.kron(np.eye(length), np.ones(outputs)).T


def pixelate(image, cell, by_alpha):
    down, across = (np.arange(side) // cell for side in image.shape[:2])
    return average(
        image, 1.0 * (across[:, None] == across), 1.0 * (down[:, None] == down), by_alpha
    )


def fit(width, height, max_width, max_height):
    if width <= max_width and height <= max_height:
        return width, height
    if max_width * height <= max_height * width:
        return max_width, max(1, (2 * height * max_width + width) // (2 * width))
    return max(1, (2 * width * max_height + height) // (2 * height)), max_height


def blur(source, **options):
    """Takes the Python client's options; a Gaussian is given by its size, and pairs as pairs."""
    top, channels = np.iinfo(source.dtype).max, source.shape[2]
    by_alpha = channels % 2 == 0 and options.get("alpha") != "independent"
    old_height, old_width = source.shape[:2]
    width, height = fit(
        old_width, old_height, options.get("max_width", 1 << 20), options.get("max_height", 1 << 20)
    )
    image = source.astype("f8")
    mask = options.get("mask", np.full_like(image[..., :1], 255)).astype("f8")
    if (width, height) != (old_width, old_height):
        across, down = overlaps(old_width, width), overlaps(old_height, height)
        image, mask = average(image, across, down, by_alpha), average(mask, across, down, False)

    if "box" in options or "size" in options:
        taps = (
            [np.ones(n) for n in options["box"]]
            if "box" in options
            else [gaussian_taps(n, source.dtype) for n in options["size"]]
        )
        filtered = window(image, *taps, options.get("border", "reflect_101"), mask, by_alpha, top)
    elif "pixelate" in options:
        filtered = pixelate(image, options["pixelate"], by_alpha)
    elif "fill" in options:
        colour = list(options["fill"])[:: -1 if options.get("bgr") else 1]
        luma = math.floor(np.dot(options["fill"], [299, 587, 114]) / 1000 + 0.5)
        filtered = np.array([*(colour if channels > 2 else [luma]), 255][:channels]) * (top // 255)
    else:
        return image

    if "regions" in options:
        mask = np.zeros_like(mask)
        for x, y, across, down in options["regions"]:
            rows = slice(max(y, 0) * height // old_height, -(-(y + down) * height // old_height))
            columns = slice(max(x, 0) * width // old_width, -(-(x + across) * width // old_width))
            mask[rows, columns] = 255
    return np.floor(image + (filtered - image) * mask / 255 + 0.5)


def pillow_resize(image, size, filter):
    """Each channel is resized alone."""
    kind = Image.Resampling[filter.upper()]
    planes = [Image.fromarray(image[..., i]).resize(size, kind) for i in range(image.shape[2])]
    return np.dstack(planes)


def float_resize(image, size, filter):
    """Pillow's weights with no rounding, for samples that stay clear of their range's ends."""
    return pillow_resize(image.astype("f4"), size, filter).astype("f8")


def centres(height, width):
    """The x and y of each pixel's centre."""
    y, x = np.mgrid[:height, :width] + 0.5
    return x, y


def in_polygon(points, x, y):
    """By the non-zero rule: the angles that the edges span, seen from a point, do not cancel."""
    corners = [complex(*point) - (x + 1j * y) for point in points]
    turns = sum(np.angle(b / a) for a, b in zip(corners, corners[1:] + corners[:1], strict=True))
    return abs(turns) > np.pi


def pixelate_box(image, box, cells):
    """The image with one box in cells of its own, each the mean of its pixels inside the image."""
    x, y, width, height = box
    cell, result = math.ceil(max(width, height) / cells), image.copy()
    for top in range(y, y + height, cell):
        for left in range(x, x + width, cell):
            rows = slice(max(top, 0), max(min(top + cell, y + height), 0))
            columns = slice(max(left, 0), max(min(left + cell, x + width), 0))
            if (part := result[rows, columns]).size:
                part[:] = np.floor(part.mean((0, 1)) + 0.5)
    return result
