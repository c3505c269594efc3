"""Chains of steps, and the outputs that they end in."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import ArrayLike

from gridfill._enums import choose, message_fields
from gridfill._fields import (
    Alpha,
    Border,
    Colour,
    Coordinates,
    Format,
    Metadata,
    PixelFormat,
    Place,
    background_fields,
    colour_fields,
    format_name,
    kernel_fields,
    pair,
    point_fields,
)
from gridfill._files import Destination
from gridfill._inputs import ImageLike, image_message
from gridfill._regions import Boxes, Regions, as_regions
from gridfill.v1 import gridfill_pb2 as pb


@dataclass(frozen=True)
class Output:
    """A chain, and how its result is saved. `Steps.output` makes one."""

    message: pb.Branch
    path: Destination | None


@dataclass(frozen=True)
class Steps:
    """A chain of steps for `Client.process`, which runs them in order on the upright image.

        thumbnail = Steps().resize(200, 200, fit="cover").output("thumbnail.webp", quality=80)

    Each method returns a longer chain and leaves this one as it is, so a chain can be reused.

    All steps but crops, resize, turn and overlay are filters, which share these arguments:

    regions: Filter only these: a `Regions`, or a list of (left, top, width, height) in pixels of
        the step's own input. With None the whole image is filtered, and with an empty list nothing.
    mask: In place of regions, an 8-bit grey or bool image as large as the step's input. The filter
        applies fully where it is 255, and not at all where it is 0.
    coordinates: "stored" if regions or mask refer to the image before its EXIF orientation is
        applied. The default is "upright".
    border: What a window sees beyond the image's edge: "reflect_101" (the default), "reflect",
        "replicate", "wrap" or "constant".
    alpha: "independent" filters each channel alone. By default colours are "weighted" by alpha.
    """

    messages: tuple[pb.Step, ...] = ()

    def crop(self, x: int, y: int, width: int, height: int) -> "Steps":
        """Keeps a rectangle, which must lie wholly inside the image.

        x, y: Its left and top, in pixels.
        width, height: Its size in pixels.
        """
        return self.step("crop", x=x, y=y, width=width, height=height)

    def center_crop(self, width: int, height: int | None = None) -> "Steps":
        """Keeps the middle of the image, as torchvision's CenterCrop does. It never pads.

        width, height: The size in pixels. Without a height, it is a square.
        """
        return self.step(
            "crop", width=width, height=width if height is None else height, centered=True
        )

    def resize(
        self,
        width: int | None = None,
        height: int | None = None,
        *,
        fit: Literal["inside", "cover", "exact", "contain", "outside"] | None = None,
        filter: Literal["area", "bilinear", "bicubic", "lanczos"] | None = None,
        enlarge: bool = False,
        focus: Place | None = None,
        background: Colour | tuple[int, int, int, int] | None = None,
        backdrop_sigma: float | None = None,
        alpha: Alpha | None = None,
    ) -> "Steps":
        """Scales the image.

        width, height: The bounds in pixels. One that is left out follows by the aspect ratio.
        fit: "inside", the default, keeps the whole picture within the bounds. "contain" also pads
            it to their size. "cover" fills them, and crops the rest. "outside" fills them without
            cropping, as torchvision's Resize does. "exact" stretches the picture to them.
        filter: The default is "lanczos". "area" is the quickest, but leaves moire on fine stripes.
        enlarge: Lets "inside", "contain" and "cover" scale the picture up.
        focus: What "cover" keeps, or where "contain" puts the picture. It is fractions (across,
            down) or sides such as "top". The default is the centre.
        background: What "contain" pads with: "white" (the default), "black", "transparent",
            "#RRGGBB", "#RRGGBBAA" or those levels as a tuple.
        backdrop_sigma: In place of that, pads with the picture itself, enlarged and blurred.
        alpha: As for the filters: see `Steps`.
        """
        if background is not None and backdrop_sigma is not None:
            raise ValueError("give background or backdrop_sigma, not both")
        return self.step(
            "resize",
            max_width=width,
            max_height=height,
            fit=fit,
            filter=filter,
            enlarge=enlarge,
            focus=point_fields(focus, "focus"),
            background=None if background is None else background_fields(background),
            backdrop_sigma=backdrop_sigma,
            alpha=alpha,
        )

    def overlay(
        self,
        image: ImageLike,
        *,
        position: Place | None = None,
        margin: int = 0,
        relative_width: float | None = None,
        opacity: float = 1,
    ) -> "Steps":
        """Lays a still picture, such as a watermark, over the image.

        image: As in `Client.process`. An array is RGB or RGBA, even with `bgr`. It is read now.
        position: Sides such as "top-left", "center", or fractions (across, down) of the spare
            room. The default is the bottom right.
        margin: Pixels to leave free on every side.
        relative_width: Resizes it to this part of the image's width, up to 1.
        opacity: Above 0, up to 1.
        """
        if opacity == 0:  # the server would take it for its default
            raise ValueError("opacity must be above 0: for no overlay, leave out the step")
        return self.step(
            "overlay",
            image=image_message(image, "overlay"),
            position=point_fields(position, "position"),
            margin=margin,
            relative_width=relative_width,
            opacity=opacity,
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

    def median(
        self,
        size: int,
        *,
        regions: Regions | Boxes | None = None,
        mask: ImageLike | None = None,
        coordinates: Coordinates | None = None,
        border: Border | None = None,
        alpha: Alpha | None = None,
    ) -> "Steps":
        """Gives each sample the median of a square around it. It removes speckles and keeps edges.

        size: The square's odd side in pixels, from 3 to 255.
        border: The default here is "replicate", as in cv2.medianBlur.

        `Steps` describes the other arguments.
        """
        return self.step(
            "median",
            size=size,
            regions=regions,
            mask=mask,
            coordinates=coordinates,
            border=border,
            alpha=alpha,
        )

    def bilateral(
        self,
        size: int,
        sigma_color: float,
        sigma_space: float,
        *,
        regions: Regions | Boxes | None = None,
        mask: ImageLike | None = None,
        coordinates: Coordinates | None = None,
        border: Border | None = None,
        alpha: Alpha | None = None,
    ) -> "Steps":
        """Smooths areas of one colour and keeps their edges, as cv2.bilateralFilter does.

        size: The window's odd diameter in pixels, from 3 to 31.
        sigma_color: Colours that differ by more levels than this hardly mix. 50 is moderate for
            an 8-bit image.
        sigma_space: Pixels further apart than this hardly mix.

        `Steps` describes the other arguments.
        """
        return self.step(
            "bilateral",
            size=size,
            sigma_color=sigma_color,
            sigma_space=sigma_space,
            regions=regions,
            mask=mask,
            coordinates=coordinates,
            border=border,
            alpha=alpha,
        )

    def sharpen(
        self,
        sigma: float,
        *,
        percent: int = 100,
        threshold: int = 0,
        regions: Regions | Boxes | None = None,
        mask: ImageLike | None = None,
        coordinates: Coordinates | None = None,
        border: Border | None = None,
        alpha: Alpha | None = None,
    ) -> "Steps":
        """An unsharp mask: adds to each sample its difference from a Gaussian blur.

        sigma: The blur's sigma in pixels, up to 300. 1 sharpens fine detail.
        percent: How much of the difference is added, from 1 to 1,000.
        threshold: A difference of no more than this many levels is left alone, which spares noise.

        `Steps` describes the other arguments.
        """
        if percent == 0:  # the server would take it for its default
            raise ValueError(
                "percent must be from 1 to 1,000: for no sharpening, leave out the step"
            )
        return self.step(
            "sharpen",
            sigma=sigma,
            percent=percent,
            threshold=threshold,
            regions=regions,
            mask=mask,
            coordinates=coordinates,
            border=border,
            alpha=alpha,
        )

    def convolve(
        self,
        weights: ArrayLike,
        *,
        divisor: int | None = None,
        offset: int = 0,
        regions: Regions | Boxes | None = None,
        mask: ImageLike | None = None,
        coordinates: Coordinates | None = None,
        border: Border | None = None,
        alpha: Alpha | None = None,
    ) -> "Steps":
        """Gives each sample sum(weight * sample) / divisor + offset, over a window around it.

            Steps().convolve([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]], offset=128)

        weights: Rows of whole numbers, which are not flipped. Both sides are odd, up to 31.
        divisor: By default the weights' sum if that is positive, and else 1.
        offset: Levels to add after dividing.

        `Steps` describes the other arguments.
        """
        return self.step(
            "convolve",
            **kernel_fields(weights),
            divisor=divisor,
            offset=offset,
            regions=regions,
            mask=mask,
            coordinates=coordinates,
            border=border,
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
        """Adds an operation by its name and fields in the proto's Step.

            Steps().step("resize", max_width=200, filter="bicubic")

        operation: Its name in the proto.
        fields: Those of its message. An enum's value goes by its short name.

        `Steps` describes the other arguments.
        """
        known = [field.name for field in pb.Step.DESCRIPTOR.oneofs_by_name["operation"].fields]
        step = {
            choose(operation, known, "operation"): fields,
            "regions": None if regions is None else as_regions(regions).message(),
            "mask": None if mask is None else image_message(mask, "mask"),
            "coordinates": coordinates,
            "border": border,
            "alpha": alpha,
        }
        return Steps((*self.messages, pb.Step(**message_fields(pb.Step.DESCRIPTOR, step))))

    def output(
        self,
        path: Destination | None = None,
        *,
        format: Format | None = None,
        quality: int | None = None,
        subsampling: Literal["yuv420", "yuv422", "yuv444"] | None = None,
        effort: Literal["fast", "small"] | None = None,
        preserve: bool = False,
        keep: Iterable[Metadata] = (),
        srgb: bool = False,
        pixel_format: PixelFormat | None = None,
        sample_type: Literal["u8", "u16"] | None = None,
        lossless: bool = False,
    ) -> Output:
        """Ends the chain, and says how its result is saved.

        path: A path or a binary file to write the result to. Its extension picks the format.
        format: "jpeg", "png", "webp", "gif", "avif", or "raw" for an array. By default arrays,
            JPEG, PNG, WebP and animations come back as they came, a HEIC or JPEG XL without alpha
            as JPEG, and other files as PNG.
        quality: 1 to 100, for JPEG, WebP and AVIF. The defaults are 90, 80 and 60.
        subsampling: How much colour detail a JPEG keeps. The default is "yuv420", and "yuv444"
            keeps it all.
        effort: "small" spends time on a smaller file of the same quality.
        preserve: Saves as the source was saved, in place of quality and subsampling. The parts of
            a JPEG that no region or mask touches stay as they are.
        keep: The metadata to copy: "capture" (times, camera, artist and copyright), "location" or
            "panorama". All else is dropped, but for colour and density.
        srgb: Converts the pixels to sRGB, so that the result needs no colour profile.
        pixel_format: Converts to "gray", "gray_alpha", "rgb" or "rgba", or for an array to "bgr" or
            "bgra". Where alpha is dropped, the picture is laid over white.
        sample_type: Converts to "u8" or "u16".
        lossless: Makes a WebP lossless.
        """
        output = {
            "format": format_name(format, path),
            "quality": quality,
            "subsampling": subsampling,
            "effort": effort,
            "preserve": preserve,
            "keep": keep,
            "srgb": srgb,
            "pixel_format": pixel_format,
            "sample_type": sample_type,
            "lossless": lossless,
        }
        fields = message_fields(pb.Output.DESCRIPTOR, output)
        return Output(pb.Branch(steps=self.messages, output=fields), path)
