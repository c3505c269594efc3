"""The keyword arguments of `blur` to a chain, and its result."""

from collections.abc import Mapping
from typing import Any

import grpc

from gridfill._calls import GridfillError
from gridfill._fields import colour_fields, pair
from gridfill._results import BlurResult, ProcessResult
from gridfill._steps import Output, Steps
from gridfill.v1 import gridfill_pb2 as pb


def blur_chain(arguments: Mapping[str, Any]) -> Output:
    """`arguments` has all those of `blur`, by name."""

    def pick(*names: str) -> dict[str, Any]:
        return {name: arguments[name] for name in names if arguments[name] is not None}

    filters = _filters(pick("sigma", "size", "box", "pixelate", "fill"))
    where = pick("regions", "mask")
    width, height = arguments["max_width"], arguments["max_height"]
    if len(filters) > 1:
        raise ValueError(f"give one filter, not {' and '.join(filters)}")
    if not filters and (where or not (width or height)):
        needs = "regions and mask need" if where else "blur needs max_width, max_height or"
        message = f"{needs} a filter: sigma, box, pixelate or fill"
        raise GridfillError(grpc.StatusCode.INVALID_ARGUMENT, message)

    steps = Steps()
    if width or height:
        steps = steps.resize(width, height, filter="area", **pick("alpha"))
    for name, fields in filters.items():
        steps = steps.step(name, **fields, **where, **pick("border", "alpha", "coordinates"))
        step = steps.messages[-1]
        if not where:
            step.ClearField("coordinates")
        # An empty `found_on` says that the regions are those of the picture before the resize.
        if (width or height) and "regions" in where:
            step.regions.found_on.SetInParent()
    return steps.output(arguments["output"], **pick("format", "quality"))


def _filters(given: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    chosen = {}
    if "sigma" in given or "size" in given:
        chosen["gaussian"] = pair("sigma", given.get("sigma")) | pair("size", given.get("size"))
    if "box" in given:
        chosen["box"] = pair("size", given["box"])
    if "pixelate" in given:
        chosen["pixelate"] = {"cell": given["pixelate"]}
    if "fill" in given:
        chosen["fill"] = colour_fields(given["fill"])
    return chosen


def blur_result(result: ProcessResult) -> BlurResult:
    (image,) = result
    names = "image", "format", "width", "height", "frames", "kept_blocks"
    response = pb.BlurResponse(
        **{name: getattr(image.response, name) for name in names},
        orientation_applied=result.response.orientation_applied,
        metrics=result.metrics,
    )
    return BlurResult(response, image.keeps_channel_axis, image.bgr)
