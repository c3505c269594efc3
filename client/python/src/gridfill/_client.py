"""The blocking client."""

import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Self, cast

import grpc
from google.protobuf.message import Message
from google.protobuf.wrappers_pb2 import Int32Value, StringValue

from gridfill._blur import blur_chain, blur_result
from gridfill._calls import CallOptions, GridfillError, call_options
from gridfill._connection import METHODS, SERVING, Connection, Response
from gridfill._fields import Alpha, Border, Colour, Coordinates, Format, Metadata
from gridfill._files import Destination
from gridfill._inputs import ImageLike, MatrixLike, image_message
from gridfill._map import MapCall, MapOutput, Source, check_map_arguments, outputs_for
from gridfill._matmul import Index, Products
from gridfill._process import ProcessCall
from gridfill._redact import Redaction
from gridfill._regions import Boxes, Regions
from gridfill._results import BlurResult, ImageResult, MapItem, MatMulResult, ProcessResult
from gridfill._steps import Output, Steps
from gridfill._stream import Stream
from gridfill.v1 import gridfill_pb2 as pb


class Client(Connection):
    """Calls a gridfill server. It is thread-safe. A failed call raises GridfillError."""

    _grpc = grpc

    def process(
        self,
        image: ImageLike,
        *outputs: Steps | Output,
        shared: Steps | None = None,
        bgr: bool = False,
        first_frame: bool = False,
        timeout: float | None = None,
        request_id: str | None = None,
        bulk: bool = False,
        variant: str | None = None,
    ) -> ProcessResult:
        """Uploads and decodes an image once, and returns one picture for each output.

            large, square = client.process(
                "photo.jpg",
                Steps().resize(width=1600).output("large.jpg"),
                Steps().resize(200, 200, fit="cover").output(format="webp"),
            )

        image: A path, a file's bytes, a binary file object, a Pillow image, or a uint8 or uint16
            array.
        outputs: Up to 16 chains. One without `.output(...)` is saved with the defaults.
        shared: Steps that run once, before those of each output.
        bgr: Arrays, given and returned, have their channels in OpenCV's order.
        first_frame: Takes an animation or a multi-page file as a still.
        timeout: Seconds for this call, in place of the client's.
        request_id: A name for the call in the server's log.
        bulk: Lets the server's other calls go first. It is for work that nobody is waiting for.
        variant: Forces one of the GPU kernels that `info` lists.
        """
        options = call_options(locals())
        call = ProcessCall(image, outputs, shared, bgr, variant, first_frame)
        return call.finish(self._call(call.request, pb.ProcessResponse, options))

    def map(
        self,
        images: Iterable[Source],
        *outputs: MapOutput[Source],
        image_of: Callable[[Source], ImageLike] | None = None,
        shared: Steps | None = None,
        bgr: bool = False,
        first_frame: bool = False,
        max_in_flight: int = 32,
        timeout: float | None = None,
        request_id: str | None = None,
        bulk: bool = False,
        variant: str | None = None,
    ) -> Generator[MapItem[Source], None, None]:
        """Runs `process` on many images, over all servers, and yields a MapItem for each, in order.

            def thumbnail(path):
                return Steps().resize(200, 200).output(f"thumbs/{path.stem}.webp")

            for item in client.map(Path("photos").iterdir(), thumbnail):
                if item.error:
                    print(item.image, item.error)

        Nothing runs until the loop does. An image that cannot be read, processed or saved gets
        an `error`, and the rest go on. The loop raises GridfillError only if the server cannot be
        reached, refuses the token or is not gridfill.

        images: Any number, read only as there is room. Each is as in `process`, or is any item.
        outputs: Up to 16 chains, or functions that take an item and return its chain.
        image_of: Gives an item's image, such as `lambda sample: sample["jpg"]`.
        shared: Steps that run once for each image, before those of each output.
        bgr: Arrays, given and returned, have their channels in OpenCV's order.
        first_frame: Takes an animation or a multi-page file as a still.
        max_in_flight: The most images that have been read and not yet yielded. No more are read
            once they hold 256 MiB.
        timeout: Seconds to wait for each image, in place of the client's.
        request_id: A name for its streams in the server's log.
        bulk: Lets the server's other calls go first. It is for work that nobody is waiting for.
        variant: Forces one of the GPU kernels that `info` lists.
        """
        options = call_options(locals())
        check_map_arguments(images, outputs, max_in_flight)
        answer = pb.ProcessStreamResponse
        method = self._channel.stream_stream(METHODS[answer], None, answer.FromString)
        return MapCall[Source](
            prepare=lambda item: ProcessCall(
                image_of(item) if image_of else cast(ImageLike, item),
                outputs_for(item, outputs),
                shared,
                bgr,
                variant,
                first_frame,
            ),
            open_stream=lambda: Stream(method, self._attempts(options)),
            call_alone=lambda request: self._call(request, pb.ProcessResponse, options),
            timeout_s=options.get("timeout", self._timeout_s),
            max_in_flight=max_in_flight,
        ).run(images)

    def redact(
        self,
        image: ImageLike,
        regions: Regions | Boxes,
        output: Destination | None = None,
        *,
        fill: Colour | None = None,
        coordinates: Coordinates | None = None,
        keep: Iterable[Metadata] = (),
        all_frames: bool = False,
        first_frame: bool = False,
        bgr: bool = False,
        timeout: float | None = None,
        request_id: str | None = None,
        bulk: bool = False,
        variant: str | None = None,
    ) -> ImageResult:
        """Hides faces of any size, and changes the rest of the file as little as it can.

        Each region is pixelated into 4 cells along its longer side. Shapes first grow by 0.3,
        unless the regions say otherwise. For another filter, use `process`.

        image: A path, a file's bytes, a binary file object, a Pillow image, or a uint8 or uint16
            array.
        regions: A `Regions`, such as `read_boxes` gives, or a list of (left, top, width, height).
        output: A path or a binary file to write the result to. Its extension picks the format.
        fill: Paints this colour instead, such as "black". It is the only safe way to hide text.
        coordinates: "stored" if the regions refer to the image before its EXIF orientation is
            applied. The default is "upright".
        keep: The metadata to copy: "capture", "location" or "panorama". The rest is dropped.
        all_frames: The regions cover what is to be hidden in every frame of an animation. Without
            this or first_frame, an animation that has regions raises BoxFileError.
        first_frame: Takes an animation or a multi-page file as a still.
        bgr: Arrays, given and returned, have their channels in OpenCV's order.
        timeout: Seconds for this call, in place of the client's.
        request_id: A name for the call in the server's log.
        bulk: Lets the server's other calls go first. It is for work that nobody is waiting for.
        variant: Forces one of the GPU kernels that `info` lists.
        """
        options = call_options(locals())
        redaction = Redaction(
            image,
            regions,
            output,
            fill=fill,
            coordinates=coordinates,
            keep=keep,
            all_frames=all_frames,
            first_frame=first_frame,
            bgr=bgr,
            variant=variant,
        )
        try:
            response = self._call(redaction.request, pb.ProcessResponse, options)
        except GridfillError as error:
            raise redaction.with_name(error) from None
        return redaction.finish(response)

    def inspect(
        self,
        image: ImageLike,
        *,
        first_frame: bool = False,
        timeout: float | None = None,
        request_id: str | None = None,
        bulk: bool = False,
    ) -> pb.Source:
        """Says what an image is, from its headers alone.

        The answer has its format, upright width and height, orientation, frames and has_alpha.

        image: As in `process`.
        first_frame: Describes only the first frame or page.
        timeout: Seconds for this call, in place of the client's.
        request_id: A name for the call in the server's log.
        bulk: Lets the server's other calls go first. It is for work that nobody is waiting for.
        """
        options = call_options(locals())
        message = image_message(image, "image")
        request = pb.InspectRequest(image=message, first_frame=first_frame)
        return (self._call(request, pb.InspectResponse, options)).source

    def blur(
        self,
        image: ImageLike,
        *,
        sigma: float | tuple[float, float] | None = None,
        size: int | tuple[int, int] | None = None,
        box: int | tuple[int, int] | None = None,
        pixelate: int | None = None,
        fill: Colour | None = None,
        border: Border | None = None,
        alpha: Alpha | None = None,
        regions: Regions | Boxes | None = None,
        mask: ImageLike | None = None,
        coordinates: Coordinates | None = None,
        max_width: int | None = None,
        max_height: int | None = None,
        first_frame: bool = False,
        bgr: bool = False,
        format: Format | None = None,
        quality: int | None = None,
        output: Destination | None = None,
        timeout: float | None = None,
        request_id: str | None = None,
        bulk: bool = False,
        variant: str | None = None,
    ) -> BlurResult:
        """Applies one filter to an image, shrinks it, or both. For more steps, use `process`.

            client.blur("photo.jpg", sigma=5, output="out.jpg")

        image: A path, a file's bytes, a binary file object, a Pillow image, or a uint8 or uint16
            array.
        sigma: Gaussian blur with this sigma in pixels, up to 300. A pair is (across, down).
        size: The odd side of the Gaussian's window, or a pair. Give sigma, size or both.
        box: Box blur over a window of this odd side, or a pair.
        pixelate: Pixelates with square cells of this side.
        fill: Paints "black", "white", "#RRGGBB" or (red, green, blue).
        border: What a blur sees beyond the image's edge: "reflect_101" (the default), "reflect",
            "replicate", "wrap" or "constant".
        alpha: "independent" filters each channel alone. By default colours are "weighted" by alpha.
        regions: Filters only these: a `Regions`, or a list of (left, top, width, height) in pixels
            before any shrinking. With an empty list nothing is filtered.
        mask: In place of regions, an 8-bit grey or bool image of the same size. White is filtered,
            and black is kept.
        coordinates: "stored" if regions or mask refer to the image before its EXIF orientation is
            applied. The default is "upright".
        max_width: Shrinks the image to at most this width, before the filter.
        max_height: Shrinks the image to at most this height, before the filter.
        first_frame: Takes an animation or a multi-page file as a still.
        bgr: Arrays, given and returned, have their channels in OpenCV's order.
        format: "jpeg", "png", "webp", "gif", "avif", or "raw" for an array. By default a file
            gives a file, and an array or a Pillow image gives an array.
        quality: 1 to 100, for JPEG, WebP and AVIF. The defaults are 90, 80 and 60.
        output: A path or a binary file to write the result to. Its extension picks the format.
        timeout: Seconds for this call, in place of the client's.
        request_id: A name for the call in the server's log.
        bulk: Lets the server's other calls go first. It is for work that nobody is waiting for.
        variant: Forces one of the GPU kernels that `info` lists.
        """
        arguments = locals()
        chain = blur_chain(arguments)
        return blur_result(
            self.process(image, chain, bgr=bgr, first_frame=first_frame, **call_options(arguments))
        )

    def matmul(
        self,
        a: MatrixLike,
        b: MatrixLike,
        *,
        transpose_a: bool = False,
        transpose_b: bool = False,
        elementwise: bool = False,
        tf32: bool = False,
        timeout: float | None = None,
        request_id: str | None = None,
        bulk: bool = False,
        variant: str | None = None,
    ) -> MatMulResult:
        """Multiplies two matrices, or two stacks of them. The result is float32.

        a, b: Arrays or .npy files. float64 and integers are sent as float32. With more than two
            dimensions they are stacks, which broadcast as in numpy.matmul. Each product is then a
            call, and up to 32 run at once so that the server can batch them.
        transpose_a: Uses the transpose of each matrix of `a`.
        transpose_b: Uses the transpose of each matrix of `b`.
        elementwise: Multiplies matrices of one shape element by element.
        tf32: Allows tensor cores, which are quicker but round float32 inputs to 11 bits.
        timeout: Seconds for each call, in place of the client's.
        request_id: A name for the calls in the server's log.
        bulk: Lets the server's other calls go first. It is for work that nobody is waiting for.
        variant: Forces one of the GPU kernels that `info` lists.
        """
        options = call_options(locals())
        products = Products(a, b, transpose_a, transpose_b, elementwise, tf32, variant)

        def multiply(index: Index) -> None:
            products.store(index, self._call(products.request(index), pb.MatMulResponse, options))

        if products.at_once == 1:
            for index in products.indices:
                multiply(index)
        else:
            with ThreadPoolExecutor(products.at_once) as pool:
                list(pool.map(multiply, products.indices))
        return products.result()

    def info(self) -> pb.GetServerInfoResponse:
        """The server's version, device and limits."""
        return self._call(pb.GetServerInfoRequest(), pb.GetServerInfoResponse, {})

    def is_serving(self, timeout: float = 5) -> bool:
        """Whether the server says that it is healthy, within `timeout` seconds."""
        try:
            return self._call(StringValue(), Int32Value, {"timeout": timeout}).value == SERVING
        except GridfillError:
            return False

    def close(self) -> None:
        """Closes the connection. Leaving a `with` block does so too."""
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, request: Message, response: type[Response], options: CallOptions) -> Response:
        method, attempts = self._unary(response), self._attempts(options)
        payload = request.SerializeToString()
        while True:
            try:
                reply: Response = method(payload, **attempts.start())
                attempts.record_in(reply)
                return reply
            except grpc.RpcError as error:
                time.sleep(attempts.wait_s_or_raise(error))
