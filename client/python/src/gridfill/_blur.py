"""The keyword arguments of `blur` to a request, and its response to a result."""

from typing import Any

import numpy as np

from gridfill._enums import message_fields
from gridfill._fields import colour_fields, format_name, pair
from gridfill._inputs import ImageLike, default_to_pixels, image_message
from gridfill._options import BlurOptions
from gridfill._regions import Regions
from gridfill._results import BlurResult
from gridfill.v1 import gridfill_pb2 as pb


def _filter(options: BlurOptions) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    if "sigma" in options or "size" in options:
        chosen["gaussian"] = pair("sigma", options.get("sigma")) | pair("size", options.get("size"))
    if "box" in options:
        chosen["box"] = pair("size", options["box"])
    if "pixelate" in options:
        chosen["pixelate"] = {"cell": options["pixelate"]}
    if "fill" in options:
        chosen["fill"] = colour_fields(options["fill"])
    if len(chosen) > 1:
        raise ValueError(f"give one filter, not {' and '.join(chosen)}")
    return chosen


def blur_request(image: ImageLike, options: BlurOptions) -> pb.BlurRequest:
    regions, mask = options.get("regions"), options.get("mask")
    # Release 0.1.0 of the server would ignore the shapes that it does not know.
    if isinstance(regions, Regions):
        raise TypeError("blur takes a plain list of boxes: pass Regions to process or redact")
    fields = {
        "image": image_message(image, "image", options.get("bgr", False)),
        "border": options.get("border"),
        "alpha": options.get("alpha"),
        "regions": None if regions is None else Regions(regions).message(),
        "mask": None if mask is None else image_message(mask, "mask"),
        "coordinates": options.get("coordinates"),
        "resize": {"max_width": options.get("max_width"), "max_height": options.get("max_height")},
        "output": {
            "format": format_name(options.get("format"), options.get("output")),
            "quality": options.get("quality"),
        },
        "launch": {"variant": options.get("variant")},
        **_filter(options),
    }
    request = pb.BlurRequest(**message_fields(pb.BlurRequest.DESCRIPTOR, fields))
    default_to_pixels(image, request.image, request.output)
    return request


def blur_result(response: pb.BlurResponse, image: ImageLike, options: BlurOptions) -> BlurResult:
    keeps_channel_axis = isinstance(image, np.ndarray) and image.ndim == 3
    result = BlurResult(response, keeps_channel_axis, options.get("bgr", False))
    if "output" in options:
        result.save(options["output"])
    return result
