from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PixelFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PIXEL_FORMAT_UNSPECIFIED: _ClassVar[PixelFormat]
    PIXEL_FORMAT_GRAY: _ClassVar[PixelFormat]
    PIXEL_FORMAT_GRAY_ALPHA: _ClassVar[PixelFormat]
    PIXEL_FORMAT_RGB: _ClassVar[PixelFormat]
    PIXEL_FORMAT_RGBA: _ClassVar[PixelFormat]
    PIXEL_FORMAT_BGR: _ClassVar[PixelFormat]
    PIXEL_FORMAT_BGRA: _ClassVar[PixelFormat]

class SampleType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SAMPLE_TYPE_UNSPECIFIED: _ClassVar[SampleType]
    SAMPLE_TYPE_U8: _ClassVar[SampleType]
    SAMPLE_TYPE_U16: _ClassVar[SampleType]

class Border(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    BORDER_UNSPECIFIED: _ClassVar[Border]
    BORDER_REFLECT_101: _ClassVar[Border]
    BORDER_REFLECT: _ClassVar[Border]
    BORDER_REPLICATE: _ClassVar[Border]
    BORDER_WRAP: _ClassVar[Border]
    BORDER_CONSTANT: _ClassVar[Border]

class AlphaMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ALPHA_MODE_UNSPECIFIED: _ClassVar[AlphaMode]
    ALPHA_MODE_WEIGHTED: _ClassVar[AlphaMode]
    ALPHA_MODE_INDEPENDENT: _ClassVar[AlphaMode]

class Shape(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SHAPE_UNSPECIFIED: _ClassVar[Shape]
    SHAPE_RECTANGLE: _ClassVar[Shape]
    SHAPE_ELLIPSE: _ClassVar[Shape]

class Coordinates(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    COORDINATES_UNSPECIFIED: _ClassVar[Coordinates]
    COORDINATES_UPRIGHT: _ClassVar[Coordinates]
    COORDINATES_STORED: _ClassVar[Coordinates]

class Fit(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FIT_UNSPECIFIED: _ClassVar[Fit]
    FIT_INSIDE: _ClassVar[Fit]
    FIT_COVER: _ClassVar[Fit]
    FIT_EXACT: _ClassVar[Fit]
    FIT_CONTAIN: _ClassVar[Fit]
    FIT_OUTSIDE: _ClassVar[Fit]

class ResizeFilter(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RESIZE_FILTER_UNSPECIFIED: _ClassVar[ResizeFilter]
    RESIZE_FILTER_AREA: _ClassVar[ResizeFilter]
    RESIZE_FILTER_BILINEAR: _ClassVar[ResizeFilter]
    RESIZE_FILTER_BICUBIC: _ClassVar[ResizeFilter]
    RESIZE_FILTER_LANCZOS: _ClassVar[ResizeFilter]

class Subsampling(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SUBSAMPLING_UNSPECIFIED: _ClassVar[Subsampling]
    SUBSAMPLING_YUV420: _ClassVar[Subsampling]
    SUBSAMPLING_YUV422: _ClassVar[Subsampling]
    SUBSAMPLING_YUV444: _ClassVar[Subsampling]

class Effort(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EFFORT_UNSPECIFIED: _ClassVar[Effort]
    EFFORT_FAST: _ClassVar[Effort]
    EFFORT_SMALL: _ClassVar[Effort]

class Metadata(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    METADATA_UNSPECIFIED: _ClassVar[Metadata]
    METADATA_CAPTURE: _ClassVar[Metadata]
    METADATA_LOCATION: _ClassVar[Metadata]
    METADATA_PANORAMA: _ClassVar[Metadata]

class ImageFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    IMAGE_FORMAT_UNSPECIFIED: _ClassVar[ImageFormat]
    IMAGE_FORMAT_RAW: _ClassVar[ImageFormat]
    IMAGE_FORMAT_JPEG: _ClassVar[ImageFormat]
    IMAGE_FORMAT_PNG: _ClassVar[ImageFormat]
    IMAGE_FORMAT_WEBP: _ClassVar[ImageFormat]
    IMAGE_FORMAT_GIF: _ClassVar[ImageFormat]
    IMAGE_FORMAT_AVIF: _ClassVar[ImageFormat]
    IMAGE_FORMAT_TIFF: _ClassVar[ImageFormat]
    IMAGE_FORMAT_BMP: _ClassVar[ImageFormat]
    IMAGE_FORMAT_HEIC: _ClassVar[ImageFormat]
    IMAGE_FORMAT_JXL: _ClassVar[ImageFormat]

class ElementType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ELEMENT_TYPE_UNSPECIFIED: _ClassVar[ElementType]
    ELEMENT_TYPE_F32: _ClassVar[ElementType]
    ELEMENT_TYPE_F16: _ClassVar[ElementType]
    ELEMENT_TYPE_BF16: _ClassVar[ElementType]

class MatMulMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MAT_MUL_MODE_UNSPECIFIED: _ClassVar[MatMulMode]
    MAT_MUL_MODE_PRODUCT: _ClassVar[MatMulMode]
    MAT_MUL_MODE_ELEMENTWISE: _ClassVar[MatMulMode]

class Precision(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PRECISION_UNSPECIFIED: _ClassVar[Precision]
    PRECISION_FP32: _ClassVar[Precision]
    PRECISION_TF32: _ClassVar[Precision]
PIXEL_FORMAT_UNSPECIFIED: PixelFormat
PIXEL_FORMAT_GRAY: PixelFormat
PIXEL_FORMAT_GRAY_ALPHA: PixelFormat
PIXEL_FORMAT_RGB: PixelFormat
PIXEL_FORMAT_RGBA: PixelFormat
PIXEL_FORMAT_BGR: PixelFormat
PIXEL_FORMAT_BGRA: PixelFormat
SAMPLE_TYPE_UNSPECIFIED: SampleType
SAMPLE_TYPE_U8: SampleType
SAMPLE_TYPE_U16: SampleType
BORDER_UNSPECIFIED: Border
BORDER_REFLECT_101: Border
BORDER_REFLECT: Border
BORDER_REPLICATE: Border
BORDER_WRAP: Border
BORDER_CONSTANT: Border
ALPHA_MODE_UNSPECIFIED: AlphaMode
ALPHA_MODE_WEIGHTED: AlphaMode
ALPHA_MODE_INDEPENDENT: AlphaMode
SHAPE_UNSPECIFIED: Shape
SHAPE_RECTANGLE: Shape
SHAPE_ELLIPSE: Shape
COORDINATES_UNSPECIFIED: Coordinates
COORDINATES_UPRIGHT: Coordinates
COORDINATES_STORED: Coordinates
FIT_UNSPECIFIED: Fit
FIT_INSIDE: Fit
FIT_COVER: Fit
FIT_EXACT: Fit
FIT_CONTAIN: Fit
FIT_OUTSIDE: Fit
RESIZE_FILTER_UNSPECIFIED: ResizeFilter
RESIZE_FILTER_AREA: ResizeFilter
RESIZE_FILTER_BILINEAR: ResizeFilter
RESIZE_FILTER_BICUBIC: ResizeFilter
RESIZE_FILTER_LANCZOS: ResizeFilter
SUBSAMPLING_UNSPECIFIED: Subsampling
SUBSAMPLING_YUV420: Subsampling
SUBSAMPLING_YUV422: Subsampling
SUBSAMPLING_YUV444: Subsampling
EFFORT_UNSPECIFIED: Effort
EFFORT_FAST: Effort
EFFORT_SMALL: Effort
METADATA_UNSPECIFIED: Metadata
METADATA_CAPTURE: Metadata
METADATA_LOCATION: Metadata
METADATA_PANORAMA: Metadata
IMAGE_FORMAT_UNSPECIFIED: ImageFormat
IMAGE_FORMAT_RAW: ImageFormat
IMAGE_FORMAT_JPEG: ImageFormat
IMAGE_FORMAT_PNG: ImageFormat
IMAGE_FORMAT_WEBP: ImageFormat
IMAGE_FORMAT_GIF: ImageFormat
IMAGE_FORMAT_AVIF: ImageFormat
IMAGE_FORMAT_TIFF: ImageFormat
IMAGE_FORMAT_BMP: ImageFormat
IMAGE_FORMAT_HEIC: ImageFormat
IMAGE_FORMAT_JXL: ImageFormat
ELEMENT_TYPE_UNSPECIFIED: ElementType
ELEMENT_TYPE_F32: ElementType
ELEMENT_TYPE_F16: ElementType
ELEMENT_TYPE_BF16: ElementType
MAT_MUL_MODE_UNSPECIFIED: MatMulMode
MAT_MUL_MODE_PRODUCT: MatMulMode
MAT_MUL_MODE_ELEMENTWISE: MatMulMode
PRECISION_UNSPECIFIED: Precision
PRECISION_FP32: Precision
PRECISION_TF32: Precision

class ProcessRequest(_message.Message):
    __slots__ = ("image", "steps", "outputs", "launch", "first_frame")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    LAUNCH_FIELD_NUMBER: _ClassVar[int]
    FIRST_FRAME_FIELD_NUMBER: _ClassVar[int]
    image: Image
    steps: _containers.RepeatedCompositeFieldContainer[Step]
    outputs: _containers.RepeatedCompositeFieldContainer[Branch]
    launch: LaunchOptions
    first_frame: bool
    def __init__(self, image: _Optional[_Union[Image, _Mapping]] = ..., steps: _Optional[_Iterable[_Union[Step, _Mapping]]] = ..., outputs: _Optional[_Iterable[_Union[Branch, _Mapping]]] = ..., launch: _Optional[_Union[LaunchOptions, _Mapping]] = ..., first_frame: _Optional[bool] = ...) -> None: ...

class Branch(_message.Message):
    __slots__ = ("steps", "output")
    STEPS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    steps: _containers.RepeatedCompositeFieldContainer[Step]
    output: Output
    def __init__(self, steps: _Optional[_Iterable[_Union[Step, _Mapping]]] = ..., output: _Optional[_Union[Output, _Mapping]] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("border", "alpha", "regions", "mask", "coordinates", "crop", "resize", "turn", "gaussian", "box", "pixelate", "fill", "median", "bilateral", "sharpen", "convolve", "overlay")
    BORDER_FIELD_NUMBER: _ClassVar[int]
    ALPHA_FIELD_NUMBER: _ClassVar[int]
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    MASK_FIELD_NUMBER: _ClassVar[int]
    COORDINATES_FIELD_NUMBER: _ClassVar[int]
    CROP_FIELD_NUMBER: _ClassVar[int]
    RESIZE_FIELD_NUMBER: _ClassVar[int]
    TURN_FIELD_NUMBER: _ClassVar[int]
    GAUSSIAN_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    PIXELATE_FIELD_NUMBER: _ClassVar[int]
    FILL_FIELD_NUMBER: _ClassVar[int]
    MEDIAN_FIELD_NUMBER: _ClassVar[int]
    BILATERAL_FIELD_NUMBER: _ClassVar[int]
    SHARPEN_FIELD_NUMBER: _ClassVar[int]
    CONVOLVE_FIELD_NUMBER: _ClassVar[int]
    OVERLAY_FIELD_NUMBER: _ClassVar[int]
    border: Border
    alpha: AlphaMode
    regions: Regions
    mask: Image
    coordinates: Coordinates
    crop: Crop
    resize: Resize
    turn: Turn
    gaussian: Gaussian
    box: Box
    pixelate: Pixelate
    fill: Fill
    median: Median
    bilateral: Bilateral
    sharpen: Sharpen
    convolve: Convolve
    overlay: Overlay
    def __init__(self, border: _Optional[_Union[Border, str]] = ..., alpha: _Optional[_Union[AlphaMode, str]] = ..., regions: _Optional[_Union[Regions, _Mapping]] = ..., mask: _Optional[_Union[Image, _Mapping]] = ..., coordinates: _Optional[_Union[Coordinates, str]] = ..., crop: _Optional[_Union[Crop, _Mapping]] = ..., resize: _Optional[_Union[Resize, _Mapping]] = ..., turn: _Optional[_Union[Turn, _Mapping]] = ..., gaussian: _Optional[_Union[Gaussian, _Mapping]] = ..., box: _Optional[_Union[Box, _Mapping]] = ..., pixelate: _Optional[_Union[Pixelate, _Mapping]] = ..., fill: _Optional[_Union[Fill, _Mapping]] = ..., median: _Optional[_Union[Median, _Mapping]] = ..., bilateral: _Optional[_Union[Bilateral, _Mapping]] = ..., sharpen: _Optional[_Union[Sharpen, _Mapping]] = ..., convolve: _Optional[_Union[Convolve, _Mapping]] = ..., overlay: _Optional[_Union[Overlay, _Mapping]] = ...) -> None: ...

class ProcessResponse(_message.Message):
    __slots__ = ("results", "orientation_applied", "metrics", "source")
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    ORIENTATION_APPLIED_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[Result]
    orientation_applied: int
    metrics: LaunchMetrics
    source: Source
    def __init__(self, results: _Optional[_Iterable[_Union[Result, _Mapping]]] = ..., orientation_applied: _Optional[int] = ..., metrics: _Optional[_Union[LaunchMetrics, _Mapping]] = ..., source: _Optional[_Union[Source, _Mapping]] = ...) -> None: ...

class Result(_message.Message):
    __slots__ = ("image", "format", "width", "height", "frames", "kept_blocks", "regions")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    KEPT_BLOCKS_FIELD_NUMBER: _ClassVar[int]
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    image: Image
    format: ImageFormat
    width: int
    height: int
    frames: int
    kept_blocks: int
    regions: int
    def __init__(self, image: _Optional[_Union[Image, _Mapping]] = ..., format: _Optional[_Union[ImageFormat, str]] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., frames: _Optional[int] = ..., kept_blocks: _Optional[int] = ..., regions: _Optional[int] = ...) -> None: ...

class InspectRequest(_message.Message):
    __slots__ = ("image", "first_frame")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    FIRST_FRAME_FIELD_NUMBER: _ClassVar[int]
    image: Image
    first_frame: bool
    def __init__(self, image: _Optional[_Union[Image, _Mapping]] = ..., first_frame: _Optional[bool] = ...) -> None: ...

class InspectResponse(_message.Message):
    __slots__ = ("source",)
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    source: Source
    def __init__(self, source: _Optional[_Union[Source, _Mapping]] = ...) -> None: ...

class Source(_message.Message):
    __slots__ = ("format", "width", "height", "orientation", "frames", "has_alpha")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    ORIENTATION_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    HAS_ALPHA_FIELD_NUMBER: _ClassVar[int]
    format: ImageFormat
    width: int
    height: int
    orientation: int
    frames: int
    has_alpha: bool
    def __init__(self, format: _Optional[_Union[ImageFormat, str]] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., orientation: _Optional[int] = ..., frames: _Optional[int] = ..., has_alpha: _Optional[bool] = ...) -> None: ...

class BlurRequest(_message.Message):
    __slots__ = ("image", "gaussian", "box", "pixelate", "fill", "border", "alpha", "regions", "mask", "coordinates", "resize", "output", "launch", "first_frame")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    GAUSSIAN_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    PIXELATE_FIELD_NUMBER: _ClassVar[int]
    FILL_FIELD_NUMBER: _ClassVar[int]
    BORDER_FIELD_NUMBER: _ClassVar[int]
    ALPHA_FIELD_NUMBER: _ClassVar[int]
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    MASK_FIELD_NUMBER: _ClassVar[int]
    COORDINATES_FIELD_NUMBER: _ClassVar[int]
    RESIZE_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    LAUNCH_FIELD_NUMBER: _ClassVar[int]
    FIRST_FRAME_FIELD_NUMBER: _ClassVar[int]
    image: Image
    gaussian: Gaussian
    box: Box
    pixelate: Pixelate
    fill: Fill
    border: Border
    alpha: AlphaMode
    regions: Regions
    mask: Image
    coordinates: Coordinates
    resize: Resize
    output: Output
    launch: LaunchOptions
    first_frame: bool
    def __init__(self, image: _Optional[_Union[Image, _Mapping]] = ..., gaussian: _Optional[_Union[Gaussian, _Mapping]] = ..., box: _Optional[_Union[Box, _Mapping]] = ..., pixelate: _Optional[_Union[Pixelate, _Mapping]] = ..., fill: _Optional[_Union[Fill, _Mapping]] = ..., border: _Optional[_Union[Border, str]] = ..., alpha: _Optional[_Union[AlphaMode, str]] = ..., regions: _Optional[_Union[Regions, _Mapping]] = ..., mask: _Optional[_Union[Image, _Mapping]] = ..., coordinates: _Optional[_Union[Coordinates, str]] = ..., resize: _Optional[_Union[Resize, _Mapping]] = ..., output: _Optional[_Union[Output, _Mapping]] = ..., launch: _Optional[_Union[LaunchOptions, _Mapping]] = ..., first_frame: _Optional[bool] = ...) -> None: ...

class BlurResponse(_message.Message):
    __slots__ = ("image", "format", "width", "height", "orientation_applied", "metrics", "frames", "kept_blocks")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    ORIENTATION_APPLIED_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    KEPT_BLOCKS_FIELD_NUMBER: _ClassVar[int]
    image: Image
    format: ImageFormat
    width: int
    height: int
    orientation_applied: int
    metrics: LaunchMetrics
    frames: int
    kept_blocks: int
    def __init__(self, image: _Optional[_Union[Image, _Mapping]] = ..., format: _Optional[_Union[ImageFormat, str]] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., orientation_applied: _Optional[int] = ..., metrics: _Optional[_Union[LaunchMetrics, _Mapping]] = ..., frames: _Optional[int] = ..., kept_blocks: _Optional[int] = ...) -> None: ...

class Image(_message.Message):
    __slots__ = ("encoded", "raw")
    ENCODED_FIELD_NUMBER: _ClassVar[int]
    RAW_FIELD_NUMBER: _ClassVar[int]
    encoded: bytes
    raw: RawImage
    def __init__(self, encoded: _Optional[bytes] = ..., raw: _Optional[_Union[RawImage, _Mapping]] = ...) -> None: ...

class RawImage(_message.Message):
    __slots__ = ("width", "height", "row_stride_bytes", "data", "pixel_format", "sample_type")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    ROW_STRIDE_BYTES_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    PIXEL_FORMAT_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_TYPE_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    row_stride_bytes: int
    data: bytes
    pixel_format: PixelFormat
    sample_type: SampleType
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., row_stride_bytes: _Optional[int] = ..., data: _Optional[bytes] = ..., pixel_format: _Optional[_Union[PixelFormat, str]] = ..., sample_type: _Optional[_Union[SampleType, str]] = ...) -> None: ...

class Crop(_message.Message):
    __slots__ = ("x", "y", "width", "height", "centered")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    CENTERED_FIELD_NUMBER: _ClassVar[int]
    x: int
    y: int
    width: int
    height: int
    centered: bool
    def __init__(self, x: _Optional[int] = ..., y: _Optional[int] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., centered: _Optional[bool] = ...) -> None: ...

class Overlay(_message.Message):
    __slots__ = ("image", "position", "margin", "relative_width", "opacity")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    MARGIN_FIELD_NUMBER: _ClassVar[int]
    RELATIVE_WIDTH_FIELD_NUMBER: _ClassVar[int]
    OPACITY_FIELD_NUMBER: _ClassVar[int]
    image: Image
    position: Point
    margin: int
    relative_width: float
    opacity: float
    def __init__(self, image: _Optional[_Union[Image, _Mapping]] = ..., position: _Optional[_Union[Point, _Mapping]] = ..., margin: _Optional[int] = ..., relative_width: _Optional[float] = ..., opacity: _Optional[float] = ...) -> None: ...

class Turn(_message.Message):
    __slots__ = ("mirror", "degrees")
    MIRROR_FIELD_NUMBER: _ClassVar[int]
    DEGREES_FIELD_NUMBER: _ClassVar[int]
    mirror: bool
    degrees: int
    def __init__(self, mirror: _Optional[bool] = ..., degrees: _Optional[int] = ...) -> None: ...

class Gaussian(_message.Message):
    __slots__ = ("sigma", "sigma_y", "size", "size_y", "relative_sigma")
    SIGMA_FIELD_NUMBER: _ClassVar[int]
    SIGMA_Y_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    SIZE_Y_FIELD_NUMBER: _ClassVar[int]
    RELATIVE_SIGMA_FIELD_NUMBER: _ClassVar[int]
    sigma: float
    sigma_y: float
    size: int
    size_y: int
    relative_sigma: float
    def __init__(self, sigma: _Optional[float] = ..., sigma_y: _Optional[float] = ..., size: _Optional[int] = ..., size_y: _Optional[int] = ..., relative_sigma: _Optional[float] = ...) -> None: ...

class Box(_message.Message):
    __slots__ = ("size", "size_y")
    SIZE_FIELD_NUMBER: _ClassVar[int]
    SIZE_Y_FIELD_NUMBER: _ClassVar[int]
    size: int
    size_y: int
    def __init__(self, size: _Optional[int] = ..., size_y: _Optional[int] = ...) -> None: ...

class Pixelate(_message.Message):
    __slots__ = ("cell", "cells")
    CELL_FIELD_NUMBER: _ClassVar[int]
    CELLS_FIELD_NUMBER: _ClassVar[int]
    cell: int
    cells: int
    def __init__(self, cell: _Optional[int] = ..., cells: _Optional[int] = ...) -> None: ...

class Fill(_message.Message):
    __slots__ = ("red", "green", "blue")
    RED_FIELD_NUMBER: _ClassVar[int]
    GREEN_FIELD_NUMBER: _ClassVar[int]
    BLUE_FIELD_NUMBER: _ClassVar[int]
    red: int
    green: int
    blue: int
    def __init__(self, red: _Optional[int] = ..., green: _Optional[int] = ..., blue: _Optional[int] = ...) -> None: ...

class Median(_message.Message):
    __slots__ = ("size",)
    SIZE_FIELD_NUMBER: _ClassVar[int]
    size: int
    def __init__(self, size: _Optional[int] = ...) -> None: ...

class Bilateral(_message.Message):
    __slots__ = ("size", "sigma_color", "sigma_space")
    SIZE_FIELD_NUMBER: _ClassVar[int]
    SIGMA_COLOR_FIELD_NUMBER: _ClassVar[int]
    SIGMA_SPACE_FIELD_NUMBER: _ClassVar[int]
    size: int
    sigma_color: float
    sigma_space: float
    def __init__(self, size: _Optional[int] = ..., sigma_color: _Optional[float] = ..., sigma_space: _Optional[float] = ...) -> None: ...

class Sharpen(_message.Message):
    __slots__ = ("sigma", "percent", "threshold")
    SIGMA_FIELD_NUMBER: _ClassVar[int]
    PERCENT_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    sigma: float
    percent: int
    threshold: int
    def __init__(self, sigma: _Optional[float] = ..., percent: _Optional[int] = ..., threshold: _Optional[int] = ...) -> None: ...

class Convolve(_message.Message):
    __slots__ = ("width", "height", "weights", "divisor", "offset")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    DIVISOR_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    weights: _containers.RepeatedScalarFieldContainer[int]
    divisor: int
    offset: int
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., weights: _Optional[_Iterable[int]] = ..., divisor: _Optional[int] = ..., offset: _Optional[int] = ...) -> None: ...

class Regions(_message.Message):
    __slots__ = ("rects", "polygons", "grow", "feather", "relative_rects", "found_on")
    RECTS_FIELD_NUMBER: _ClassVar[int]
    POLYGONS_FIELD_NUMBER: _ClassVar[int]
    GROW_FIELD_NUMBER: _ClassVar[int]
    FEATHER_FIELD_NUMBER: _ClassVar[int]
    RELATIVE_RECTS_FIELD_NUMBER: _ClassVar[int]
    FOUND_ON_FIELD_NUMBER: _ClassVar[int]
    rects: _containers.RepeatedCompositeFieldContainer[Rect]
    polygons: _containers.RepeatedCompositeFieldContainer[Polygon]
    grow: float
    feather: float
    relative_rects: _containers.RepeatedCompositeFieldContainer[RelativeRect]
    found_on: Size
    def __init__(self, rects: _Optional[_Iterable[_Union[Rect, _Mapping]]] = ..., polygons: _Optional[_Iterable[_Union[Polygon, _Mapping]]] = ..., grow: _Optional[float] = ..., feather: _Optional[float] = ..., relative_rects: _Optional[_Iterable[_Union[RelativeRect, _Mapping]]] = ..., found_on: _Optional[_Union[Size, _Mapping]] = ...) -> None: ...

class Size(_message.Message):
    __slots__ = ("width", "height")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ...) -> None: ...

class RelativeRect(_message.Message):
    __slots__ = ("x", "y", "width", "height", "shape")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    x: float
    y: float
    width: float
    height: float
    shape: Shape
    def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ..., width: _Optional[float] = ..., height: _Optional[float] = ..., shape: _Optional[_Union[Shape, str]] = ...) -> None: ...

class Rect(_message.Message):
    __slots__ = ("x", "y", "width", "height", "shape")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    x: int
    y: int
    width: int
    height: int
    shape: Shape
    def __init__(self, x: _Optional[int] = ..., y: _Optional[int] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., shape: _Optional[_Union[Shape, str]] = ...) -> None: ...

class Polygon(_message.Message):
    __slots__ = ("points", "relative")
    POINTS_FIELD_NUMBER: _ClassVar[int]
    RELATIVE_FIELD_NUMBER: _ClassVar[int]
    points: _containers.RepeatedCompositeFieldContainer[Point]
    relative: bool
    def __init__(self, points: _Optional[_Iterable[_Union[Point, _Mapping]]] = ..., relative: _Optional[bool] = ...) -> None: ...

class Point(_message.Message):
    __slots__ = ("x", "y")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    x: float
    y: float
    def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ...) -> None: ...

class Resize(_message.Message):
    __slots__ = ("max_width", "max_height", "enlarge", "fit", "filter", "focus", "background", "backdrop_sigma")
    MAX_WIDTH_FIELD_NUMBER: _ClassVar[int]
    MAX_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    ENLARGE_FIELD_NUMBER: _ClassVar[int]
    FIT_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    FOCUS_FIELD_NUMBER: _ClassVar[int]
    BACKGROUND_FIELD_NUMBER: _ClassVar[int]
    BACKDROP_SIGMA_FIELD_NUMBER: _ClassVar[int]
    max_width: int
    max_height: int
    enlarge: bool
    fit: Fit
    filter: ResizeFilter
    focus: Point
    background: Background
    backdrop_sigma: float
    def __init__(self, max_width: _Optional[int] = ..., max_height: _Optional[int] = ..., enlarge: _Optional[bool] = ..., fit: _Optional[_Union[Fit, str]] = ..., filter: _Optional[_Union[ResizeFilter, str]] = ..., focus: _Optional[_Union[Point, _Mapping]] = ..., background: _Optional[_Union[Background, _Mapping]] = ..., backdrop_sigma: _Optional[float] = ...) -> None: ...

class Background(_message.Message):
    __slots__ = ("red", "green", "blue", "transparency")
    RED_FIELD_NUMBER: _ClassVar[int]
    GREEN_FIELD_NUMBER: _ClassVar[int]
    BLUE_FIELD_NUMBER: _ClassVar[int]
    TRANSPARENCY_FIELD_NUMBER: _ClassVar[int]
    red: int
    green: int
    blue: int
    transparency: int
    def __init__(self, red: _Optional[int] = ..., green: _Optional[int] = ..., blue: _Optional[int] = ..., transparency: _Optional[int] = ...) -> None: ...

class Output(_message.Message):
    __slots__ = ("format", "quality", "subsampling", "effort", "preserve", "keep", "srgb", "pixel_format", "sample_type", "lossless")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    QUALITY_FIELD_NUMBER: _ClassVar[int]
    SUBSAMPLING_FIELD_NUMBER: _ClassVar[int]
    EFFORT_FIELD_NUMBER: _ClassVar[int]
    PRESERVE_FIELD_NUMBER: _ClassVar[int]
    KEEP_FIELD_NUMBER: _ClassVar[int]
    SRGB_FIELD_NUMBER: _ClassVar[int]
    PIXEL_FORMAT_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_TYPE_FIELD_NUMBER: _ClassVar[int]
    LOSSLESS_FIELD_NUMBER: _ClassVar[int]
    format: ImageFormat
    quality: int
    subsampling: Subsampling
    effort: Effort
    preserve: bool
    keep: _containers.RepeatedScalarFieldContainer[Metadata]
    srgb: bool
    pixel_format: PixelFormat
    sample_type: SampleType
    lossless: bool
    def __init__(self, format: _Optional[_Union[ImageFormat, str]] = ..., quality: _Optional[int] = ..., subsampling: _Optional[_Union[Subsampling, str]] = ..., effort: _Optional[_Union[Effort, str]] = ..., preserve: _Optional[bool] = ..., keep: _Optional[_Iterable[_Union[Metadata, str]]] = ..., srgb: _Optional[bool] = ..., pixel_format: _Optional[_Union[PixelFormat, str]] = ..., sample_type: _Optional[_Union[SampleType, str]] = ..., lossless: _Optional[bool] = ...) -> None: ...

class LaunchOptions(_message.Message):
    __slots__ = ("variant",)
    VARIANT_FIELD_NUMBER: _ClassVar[int]
    variant: str
    def __init__(self, variant: _Optional[str] = ...) -> None: ...

class ProcessStreamRequest(_message.Message):
    __slots__ = ("id", "request")
    ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    id: int
    request: ProcessRequest
    def __init__(self, id: _Optional[int] = ..., request: _Optional[_Union[ProcessRequest, _Mapping]] = ...) -> None: ...

class ProcessStreamResponse(_message.Message):
    __slots__ = ("id", "response", "error")
    ID_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    id: int
    response: ProcessResponse
    error: Error
    def __init__(self, id: _Optional[int] = ..., response: _Optional[_Union[ProcessResponse, _Mapping]] = ..., error: _Optional[_Union[Error, _Mapping]] = ...) -> None: ...

class BlurStreamRequest(_message.Message):
    __slots__ = ("id", "request")
    ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    id: int
    request: BlurRequest
    def __init__(self, id: _Optional[int] = ..., request: _Optional[_Union[BlurRequest, _Mapping]] = ...) -> None: ...

class BlurStreamResponse(_message.Message):
    __slots__ = ("id", "response", "error")
    ID_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    id: int
    response: BlurResponse
    error: Error
    def __init__(self, id: _Optional[int] = ..., response: _Optional[_Union[BlurResponse, _Mapping]] = ..., error: _Optional[_Union[Error, _Mapping]] = ...) -> None: ...

class Error(_message.Message):
    __slots__ = ("code", "message")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: int
    message: str
    def __init__(self, code: _Optional[int] = ..., message: _Optional[str] = ...) -> None: ...

class MatMulRequest(_message.Message):
    __slots__ = ("a", "b", "transpose_a", "transpose_b", "mode", "precision", "launch")
    A_FIELD_NUMBER: _ClassVar[int]
    B_FIELD_NUMBER: _ClassVar[int]
    TRANSPOSE_A_FIELD_NUMBER: _ClassVar[int]
    TRANSPOSE_B_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    LAUNCH_FIELD_NUMBER: _ClassVar[int]
    a: Matrix
    b: Matrix
    transpose_a: bool
    transpose_b: bool
    mode: MatMulMode
    precision: Precision
    launch: LaunchOptions
    def __init__(self, a: _Optional[_Union[Matrix, _Mapping]] = ..., b: _Optional[_Union[Matrix, _Mapping]] = ..., transpose_a: _Optional[bool] = ..., transpose_b: _Optional[bool] = ..., mode: _Optional[_Union[MatMulMode, str]] = ..., precision: _Optional[_Union[Precision, str]] = ..., launch: _Optional[_Union[LaunchOptions, _Mapping]] = ...) -> None: ...

class MatMulResponse(_message.Message):
    __slots__ = ("c", "metrics")
    C_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    c: Matrix
    metrics: LaunchMetrics
    def __init__(self, c: _Optional[_Union[Matrix, _Mapping]] = ..., metrics: _Optional[_Union[LaunchMetrics, _Mapping]] = ...) -> None: ...

class Matrix(_message.Message):
    __slots__ = ("rows", "cols", "element_type", "data")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    COLS_FIELD_NUMBER: _ClassVar[int]
    ELEMENT_TYPE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    rows: int
    cols: int
    element_type: ElementType
    data: bytes
    def __init__(self, rows: _Optional[int] = ..., cols: _Optional[int] = ..., element_type: _Optional[_Union[ElementType, str]] = ..., data: _Optional[bytes] = ...) -> None: ...

class LaunchMetrics(_message.Message):
    __slots__ = ("request_id", "backend", "decoder", "encoder", "total_us", "read_wait_us", "read_us", "plan_us", "admit_wait_us", "queue_us", "decode_us", "encode_us", "compute_us", "attempts", "batch", "launches")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    DECODER_FIELD_NUMBER: _ClassVar[int]
    ENCODER_FIELD_NUMBER: _ClassVar[int]
    TOTAL_US_FIELD_NUMBER: _ClassVar[int]
    READ_WAIT_US_FIELD_NUMBER: _ClassVar[int]
    READ_US_FIELD_NUMBER: _ClassVar[int]
    PLAN_US_FIELD_NUMBER: _ClassVar[int]
    ADMIT_WAIT_US_FIELD_NUMBER: _ClassVar[int]
    QUEUE_US_FIELD_NUMBER: _ClassVar[int]
    DECODE_US_FIELD_NUMBER: _ClassVar[int]
    ENCODE_US_FIELD_NUMBER: _ClassVar[int]
    COMPUTE_US_FIELD_NUMBER: _ClassVar[int]
    ATTEMPTS_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    LAUNCHES_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    backend: str
    decoder: str
    encoder: str
    total_us: float
    read_wait_us: float
    read_us: float
    plan_us: float
    admit_wait_us: float
    queue_us: float
    decode_us: float
    encode_us: float
    compute_us: float
    attempts: int
    batch: Batch
    launches: _containers.RepeatedCompositeFieldContainer[Launch]
    def __init__(self, request_id: _Optional[str] = ..., backend: _Optional[str] = ..., decoder: _Optional[str] = ..., encoder: _Optional[str] = ..., total_us: _Optional[float] = ..., read_wait_us: _Optional[float] = ..., read_us: _Optional[float] = ..., plan_us: _Optional[float] = ..., admit_wait_us: _Optional[float] = ..., queue_us: _Optional[float] = ..., decode_us: _Optional[float] = ..., encode_us: _Optional[float] = ..., compute_us: _Optional[float] = ..., attempts: _Optional[int] = ..., batch: _Optional[_Union[Batch, _Mapping]] = ..., launches: _Optional[_Iterable[_Union[Launch, _Mapping]]] = ...) -> None: ...

class Batch(_message.Message):
    __slots__ = ("id", "size", "upload_us", "download_us")
    ID_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    UPLOAD_US_FIELD_NUMBER: _ClassVar[int]
    DOWNLOAD_US_FIELD_NUMBER: _ClassVar[int]
    id: int
    size: int
    upload_us: float
    download_us: float
    def __init__(self, id: _Optional[int] = ..., size: _Optional[int] = ..., upload_us: _Optional[float] = ..., download_us: _Optional[float] = ...) -> None: ...

class Launch(_message.Message):
    __slots__ = ("variant", "grid_blocks", "request_blocks", "block_x", "block_y", "registers_per_thread", "shared_bytes_per_block", "occupancy", "waves", "sms_used", "kernel_us")
    VARIANT_FIELD_NUMBER: _ClassVar[int]
    GRID_BLOCKS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_BLOCKS_FIELD_NUMBER: _ClassVar[int]
    BLOCK_X_FIELD_NUMBER: _ClassVar[int]
    BLOCK_Y_FIELD_NUMBER: _ClassVar[int]
    REGISTERS_PER_THREAD_FIELD_NUMBER: _ClassVar[int]
    SHARED_BYTES_PER_BLOCK_FIELD_NUMBER: _ClassVar[int]
    OCCUPANCY_FIELD_NUMBER: _ClassVar[int]
    WAVES_FIELD_NUMBER: _ClassVar[int]
    SMS_USED_FIELD_NUMBER: _ClassVar[int]
    KERNEL_US_FIELD_NUMBER: _ClassVar[int]
    variant: str
    grid_blocks: int
    request_blocks: int
    block_x: int
    block_y: int
    registers_per_thread: int
    shared_bytes_per_block: int
    occupancy: float
    waves: float
    sms_used: int
    kernel_us: float
    def __init__(self, variant: _Optional[str] = ..., grid_blocks: _Optional[int] = ..., request_blocks: _Optional[int] = ..., block_x: _Optional[int] = ..., block_y: _Optional[int] = ..., registers_per_thread: _Optional[int] = ..., shared_bytes_per_block: _Optional[int] = ..., occupancy: _Optional[float] = ..., waves: _Optional[float] = ..., sms_used: _Optional[int] = ..., kernel_us: _Optional[float] = ...) -> None: ...

class GetServerInfoRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetServerInfoResponse(_message.Message):
    __slots__ = ("version", "backend", "device", "limits", "totals", "tuning")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    TOTALS_FIELD_NUMBER: _ClassVar[int]
    TUNING_FIELD_NUMBER: _ClassVar[int]
    version: str
    backend: str
    device: Device
    limits: Limits
    totals: Totals
    tuning: _containers.RepeatedCompositeFieldContainer[Tuning]
    def __init__(self, version: _Optional[str] = ..., backend: _Optional[str] = ..., device: _Optional[_Union[Device, _Mapping]] = ..., limits: _Optional[_Union[Limits, _Mapping]] = ..., totals: _Optional[_Union[Totals, _Mapping]] = ..., tuning: _Optional[_Iterable[_Union[Tuning, _Mapping]]] = ...) -> None: ...

class Device(_message.Message):
    __slots__ = ("name", "sm_count", "sm_limits")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SM_COUNT_FIELD_NUMBER: _ClassVar[int]
    SM_LIMITS_FIELD_NUMBER: _ClassVar[int]
    name: str
    sm_count: int
    sm_limits: SmLimits
    def __init__(self, name: _Optional[str] = ..., sm_count: _Optional[int] = ..., sm_limits: _Optional[_Union[SmLimits, _Mapping]] = ...) -> None: ...

class SmLimits(_message.Message):
    __slots__ = ("threads", "blocks", "registers", "shared_bytes", "reserved_shared_bytes_per_block", "shared_unit_bytes", "threads_per_block")
    THREADS_FIELD_NUMBER: _ClassVar[int]
    BLOCKS_FIELD_NUMBER: _ClassVar[int]
    REGISTERS_FIELD_NUMBER: _ClassVar[int]
    SHARED_BYTES_FIELD_NUMBER: _ClassVar[int]
    RESERVED_SHARED_BYTES_PER_BLOCK_FIELD_NUMBER: _ClassVar[int]
    SHARED_UNIT_BYTES_FIELD_NUMBER: _ClassVar[int]
    THREADS_PER_BLOCK_FIELD_NUMBER: _ClassVar[int]
    threads: int
    blocks: int
    registers: int
    shared_bytes: int
    reserved_shared_bytes_per_block: int
    shared_unit_bytes: int
    threads_per_block: int
    def __init__(self, threads: _Optional[int] = ..., blocks: _Optional[int] = ..., registers: _Optional[int] = ..., shared_bytes: _Optional[int] = ..., reserved_shared_bytes_per_block: _Optional[int] = ..., shared_unit_bytes: _Optional[int] = ..., threads_per_block: _Optional[int] = ...) -> None: ...

class Limits(_message.Message):
    __slots__ = ("max_message_bytes", "max_image_pixels", "max_work_bytes", "max_image_side", "max_matrix_side", "max_sigma", "max_window", "max_regions", "max_batch", "max_steps", "max_outputs", "max_cost_s")
    MAX_MESSAGE_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_IMAGE_PIXELS_FIELD_NUMBER: _ClassVar[int]
    MAX_WORK_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_IMAGE_SIDE_FIELD_NUMBER: _ClassVar[int]
    MAX_MATRIX_SIDE_FIELD_NUMBER: _ClassVar[int]
    MAX_SIGMA_FIELD_NUMBER: _ClassVar[int]
    MAX_WINDOW_FIELD_NUMBER: _ClassVar[int]
    MAX_REGIONS_FIELD_NUMBER: _ClassVar[int]
    MAX_BATCH_FIELD_NUMBER: _ClassVar[int]
    MAX_STEPS_FIELD_NUMBER: _ClassVar[int]
    MAX_OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    MAX_COST_S_FIELD_NUMBER: _ClassVar[int]
    max_message_bytes: int
    max_image_pixels: int
    max_work_bytes: int
    max_image_side: int
    max_matrix_side: int
    max_sigma: float
    max_window: int
    max_regions: int
    max_batch: int
    max_steps: int
    max_outputs: int
    max_cost_s: float
    def __init__(self, max_message_bytes: _Optional[int] = ..., max_image_pixels: _Optional[int] = ..., max_work_bytes: _Optional[int] = ..., max_image_side: _Optional[int] = ..., max_matrix_side: _Optional[int] = ..., max_sigma: _Optional[float] = ..., max_window: _Optional[int] = ..., max_regions: _Optional[int] = ..., max_batch: _Optional[int] = ..., max_steps: _Optional[int] = ..., max_outputs: _Optional[int] = ..., max_cost_s: _Optional[float] = ...) -> None: ...

class Totals(_message.Message):
    __slots__ = ("requests", "batches")
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    BATCHES_FIELD_NUMBER: _ClassVar[int]
    requests: int
    batches: int
    def __init__(self, requests: _Optional[int] = ..., batches: _Optional[int] = ...) -> None: ...

class Tuning(_message.Message):
    __slots__ = ("operation", "workload", "chosen", "candidates")
    OPERATION_FIELD_NUMBER: _ClassVar[int]
    WORKLOAD_FIELD_NUMBER: _ClassVar[int]
    CHOSEN_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    operation: str
    workload: str
    chosen: str
    candidates: _containers.RepeatedCompositeFieldContainer[Candidate]
    def __init__(self, operation: _Optional[str] = ..., workload: _Optional[str] = ..., chosen: _Optional[str] = ..., candidates: _Optional[_Iterable[_Union[Candidate, _Mapping]]] = ...) -> None: ...

class Candidate(_message.Message):
    __slots__ = ("variant", "time_us")
    VARIANT_FIELD_NUMBER: _ClassVar[int]
    TIME_US_FIELD_NUMBER: _ClassVar[int]
    variant: str
    time_us: float
    def __init__(self, variant: _Optional[str] = ..., time_us: _Optional[float] = ...) -> None: ...
