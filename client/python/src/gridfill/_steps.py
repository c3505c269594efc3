"""Chains of steps, and the outputs that they end in."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from gridfill._enums import message_fields
from gridfill._fields import (
    Alpha,
    Border,
    Colour,
    Coordinates,
    Format,
    Metadata,
    colour_fields,
    format_name,
    pair,
)
from gridfill._files import StrPath
from gridfill._inputs import ImageLike, image_message
from gridfill._regions import Boxes, Regions, as_regions
from gridfill.v1 import gridfill_pb2 as pb


@dataclass(frozen=True)
class Output:
    """A chain, and how its result is saved. `Steps.output` makes one."""

    message: pb.Branch
    path: StrPath | None


@dataclass(frozen=True)
class Steps:
    """A chain of steps for `Client.process`, which runs them in order on the upright image.

        thumbnail = Steps().resize(200, 200, fit="cover").output("thumbnail.webp", quality=80)

    Each method returns a longer chain and leaves this one as it is, so a chain can be reused.

    The filters (gaussian, box, pixelate and fill) share these arguments:

    regions: Filter only these: a `Regions`, or a list of (left, top, width, height) in pixels of
        the step's own input. With None the whole image is filtered, and with an empty list nothing.
    mask: In place of regions, an 8-bit grey or bool image as large as the step's input. The filter
        applies fully where it is 255, and not at all where it is 0.
    coordinates: "stored" if regions or mask refer to the image before its EXIF orientation is
        applied. The default is "upright".
    border: What a blur sees beyond the image's edge. The default is "reflect_101".
    alpha: "independent" filters each channel alone. By default colours are "weighted" by alpha.
    """

    messages: tuple[pb.Step, ...] = ()

    def crop(self, x: int, y: int, width: int, height: int) -> "Steps":
        """Keeps this rectangle, which must lie wholly inside the image."""
        return self.step("crop", x=x, y=y, width=width, height=height)

    def resize(
        self,
        width: int | None = None,
        height: int | None = None,
        *,
        fit: Literal["inside", "cover", "exact"] | None = None,
        filter: Literal["area", "bilinear", "bicubic", "lanczos"] | None = None,
        enlarge: bool = False,
        alpha: Alpha | None = None,
    ) -> "Steps":
        """Scales the image.

        width, height: The bounds in pixels. One that is left out follows by the aspect ratio.
        fit: "inside", the default, keeps the whole picture within the bounds. "cover" fills them
            and keeps the centre. "exact" stretches the picture to them.
        filter: The default is "lanczos". "area" is the quickest, but leaves moire on fine stripes.
        enlarge: Lets a side grow.
        alpha: As for the filters: see `Steps`.
        """
        return self.step(
            "resize",
            max_width=width,
            max_height=height,
            fit=fit,
            filter=filter,
            enlarge=enlarge,
            alpha=alpha,
        )

    def turn(self, degrees: int = 0, *, mirror: bool = False) -> "Steps":
        """Turns clockwise by 0, 90, 180 or 270 degrees. `mirror` swaps left and right first."""
        return self.step("turn", degrees=degrees, mirror=mirror)

    def gaussian(
        self,
        sigma: float | tuple[float, float] | None = None,
        *,
        size: int | tuple[int, int] | None = None,
        relative_sigma: float | None = None,
        regions: Regions | Boxes | None = None,
        mask: ImageLike | None = None,
        coordinates: Coordinates | None = None,
        border: Border | None = None,
        alpha: Alpha | None = None,
    ) -> "Steps":
        """Blurs as cv2.GaussianBlur does.

        sigma: In pixels, up to 300. A pair is (across, down).
        size: The window's odd side, or a pair. Give sigma, size or both.
        relative_sigma: In place of those, each region gets a sigma of its longer side times this.

        `Steps` describes the other arguments.
        """
        return self.step(
            "gaussian",
            **pair("sigma", sigma),
            **pair("size", size),
            relative_sigma=relative_sigma,
            regions=regions,
            mask=mask,
            coordinates=coordinates,
            border=border,
            alpha=alpha,
        )

    def box(
        self,
        size: int | tuple[int, int],
        *,
        regions: Regions | Boxes | None = None,
        mask: ImageLike | None = None,
        coordinates: Coordinates | None = None,
        border: Border | None = None,
        alpha: Alpha | None = None,
    ) -> "Steps":
        """Gives each pixel the mean of a window around it.

        size: The window's odd side in pixels. A pair is (across, down).

        `Steps` describes the other arguments.
        """
        return self.step(
            "box",
            **pair("size", size),
            regions=regions,
            mask=mask,
            coordinates=coordinates,
            border=border,
            alpha=alpha,
        )

    def pixelate(
        self,
        cell: int | None = None,
        *,
        cells: int | None = None,
        regions: Regions | Boxes | None = None,
        mask: ImageLike | None = None,
        coordinates: Coordinates | None = None,
        alpha: Alpha | None = None,
    ) -> "Steps":
        """Gives each square cell its mean colour.

        cell: A cell's side in pixels.
        cells: In place of that, how many cells each region gets along its longer side.

        `Steps` describes the other arguments.
        """
        return self.step(
            "pixelate",
            cell=cell,
            cells=cells,
            regions=regions,
            mask=mask,
            coordinates=coordinates,
            alpha=alpha,
        )

    def fill(
        self,
        colour: Colour = "black",
        *,
        regions: Regions | Boxes | None = None,
        mask: ImageLike | None = None,
        coordinates: Coordinates | None = None,
        alpha: Alpha | None = None,
    ) -> "Steps":
        """Paints an opaque colour. It is the only safe way to hide text.

        colour: "black", "white", "#RRGGBB" or (red, green, blue).

        `Steps` describes the other arguments.
        """
        return self.step(
            "fill",
            **colour_fields(colour),
            regions=regions,
            mask=mask,
            coordinates=coordinates,
            alpha=alpha,
        )

    def step(
        self,
        operation: str,
        /,
        *,
        regions: Regions | Boxes | None = None,
        mask: ImageLike | None = None,
        coordinates: Coordinates | None = None,
        border: Border | None = None,
        alpha: Alpha | None = None,
        **fields: Any,
    ) -> "Steps":
        """Adds any operation of the proto's Step, also one that has no method here.

            Steps().step("resize", max_width=200, filter="bicubic")

        operation: Its name in the proto.
        fields: Those of its message. An enum's value goes by its short name.

        `Steps` describes the other arguments.
        """
        known = [field.name for field in pb.Step.DESCRIPTOR.oneofs_by_name["operation"].fields]
        if operation not in known:
            raise ValueError(f"operation must be one of {', '.join(known)}, not {operation!r}")
        step = {
            operation: fields,
            "regions": None if regions is None else as_regions(regions).message(),
            "mask": None if mask is None else image_message(mask, "mask"),
            "coordinates": coordinates,
            "border": border,
            "alpha": alpha,
        }
        return Steps((*self.messages, pb.Step(**message_fields(pb.Step.DESCRIPTOR, step))))

    def output(
        self,
        path: StrPath | None = None,
        *,
        format: Format | None = None,
        quality: int | None = None,
        subsampling: Literal["yuv420", "yuv422", "yuv444"] | None = None,
        effort: Literal["fast", "small"] | None = None,
        preserve: bool = False,
        keep: Iterable[Metadata] = (),
        srgb: bool = False,
    ) -> Output:
        """Ends the chain, and says how its result is saved.

        path: Also writes the result there, atomically. Its extension picks the format.
        format: By default arrays, JPEG, PNG, WebP and animations come back as they came, a HEIC
            without alpha as JPEG, and the rest as PNG.
        quality: 1 to 100, for JPEG, WebP and AVIF. The default is 90.
        subsampling: How much colour detail a JPEG keeps. The default is "yuv420", and "yuv444"
            keeps it all.
        effort: "small" spends time on a smaller file of the same quality.
        preserve: Saves as the source was saved, in place of quality and subsampling. The parts of
            a JPEG that no region or mask touches stay as they are.
        keep: The metadata to copy: "capture" (times, camera, artist and copyright), "location" or
            "panorama". All else is dropped, but for colour and density.
        srgb: Converts the pixels to sRGB, so that the result needs no colour profile.
        """
        if format == "raw" and path is not None:
            raise ValueError(f"raw pixels cannot be written to {path}: choose a file format")
        output = {
            "format": format_name(format, path),
            "quality": quality,
            "subsampling": subsampling,
            "effort": effort,
            "preserve": preserve,
            "keep": keep,
            "srgb": srgb,
        }
        fields = message_fields(pb.Output.DESCRIPTOR, output)
        return Output(pb.Branch(steps=self.messages, output=fields), path)
