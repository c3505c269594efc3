"""The blocking client and the asyncio one."""

import asyncio
import time
from collections.abc import Iterable
from typing import Any, Self, TypeVar, Unpack

import grpc
from google.protobuf.message import Message
from google.protobuf.wrappers_pb2 import Int32Value, StringValue
from numpy.typing import ArrayLike

from gridfill import _calls, _endpoint, _messages
from gridfill._fields import Colour, Coordinates, Metadata
from gridfill._files import StrPath
from gridfill._inputs import ImageLike
from gridfill._messages import BlurOptions, CallOptions, MatMulOptions
from gridfill._process import ProcessCall
from gridfill._redact import SIZE_PROBE, Redaction
from gridfill._regions import Boxes, Regions
from gridfill._results import BlurResult, ImageResult, MatMulResult, ProcessResult
from gridfill._steps import Output, Steps
from gridfill.v1 import gridfill_pb2 as pb

_Response = TypeVar("_Response", bound=Message)

_METHODS: dict[type[Message], str] = {
    pb.ProcessResponse: "/gridfill.v1.ComputeService/Process",
    pb.BlurResponse: "/gridfill.v1.ComputeService/Blur",
    pb.MatMulResponse: "/gridfill.v1.ComputeService/MatMul",
    pb.GetServerInfoResponse: "/gridfill.v1.ComputeService/GetServerInfo",
    Int32Value: "/grpc.health.v1.Health/Check",  # the wrappers have the health messages' wire form
}
_SERVING = 1


class _Connection:
    _grpc: Any

    def __init__(
        self,
        server: str = "127.0.0.1:50051",
        *,
        timeout: float = 120,
        token: str | None = None,
        tls: bool = False,
        tls_ca: _endpoint.PemSource | None = None,
        tls_cert: _endpoint.PemSource | None = None,
        tls_key: _endpoint.PemSource | None = None,
    ) -> None:
        """Connects on the first call.

        `server` is HOST:PORT, a comma-separated list of IPv4 ADDRESS:PORT, or any gRPC target.
        Calls go round robin to the live servers behind it. `timeout` is in seconds, for a whole
        call: one that finds the server busy is sent again until then. A CA or a certificate, as
        PEM bytes or a path, turns TLS on too.
        """
        if (tls_cert is None) != (tls_key is None):
            raise ValueError("tls_cert and tls_key go together")
        self._timeout_s = timeout
        self._token = token
        target = _endpoint.target_of(server)
        settings = _calls.channel_options(target)
        self._tls = tls or tls_ca is not None or tls_cert is not None
        if self._tls:
            credentials = _endpoint.tls_credentials(tls_ca, tls_cert, tls_key)
            self._channel = self._grpc.secure_channel(target, credentials, settings)
        else:
            self._channel = self._grpc.insecure_channel(target, settings)

    def _prepare(
        self, response: type[Message], options: CallOptions
    ) -> tuple[Any, _calls.Attempts]:
        attempts = _calls.Attempts(
            options.get("timeout", self._timeout_s),
            options.get("request_id"),
            self._token,
            options.get("bulk", False),
            self._tls,
        )
        return self._channel.unary_unary(_METHODS[response], None, response.FromString), attempts


class Client(_Connection):
    """Thread-safe. A failed call raises GridfillError."""

    _grpc = grpc

    def process(
        self,
        image: ImageLike,
        *outputs: Steps | Output,
        shared: Steps | None = None,
        bgr: bool = False,
        first_frame: bool = False,
        **options: Unpack[CallOptions],
    ) -> ProcessResult:
        """Uploads and decodes an image once, and returns one picture for each output.

            large, square = client.process(
                "photo.jpg",
                Steps().resize(width=1600).output("large.jpg"),
                Steps().resize(200, 200, fit="cover").output(format="webp"),
            )

        image: A path, a file's bytes, or a uint8 or uint16 array.
        outputs: Up to 16 chains. One without `.output(...)` is saved with the defaults.
        shared: Steps that run once, before those of each output.
        bgr: An array's channels are in OpenCV's order.
        first_frame: Takes an animation or a multi-page file as a still.
        timeout: In seconds, in place of the client's.
        request_id: Names the call in the server's log.
        bulk: Yields to the server's other calls. It is for work that nobody is waiting for.
        variant: Pins a kernel variant that `info` lists.
        """
        options = _messages.given(options, CallOptions)
        call = ProcessCall(image, outputs, shared, bgr, options.get("variant"), first_frame)
        return call.finish(self._call(call.request, pb.ProcessResponse, options))

    def redact(
        self,
        image: ImageLike,
        regions: Regions | Boxes,
        output: StrPath | None = None,
        *,
        fill: Colour | None = None,
        coordinates: Coordinates | None = None,
        keep: Iterable[Metadata] = (),
        bgr: bool = False,
        **options: Unpack[CallOptions],
    ) -> ImageResult:
        """Hides faces of any size, and saves the rest of the image as it was saved.

        Each region is pixelated into 4 cells along its longer side. Boxes first grow by 0.3, unless
        the regions say otherwise or have polygons. For another filter, use `process`.

        image: A path, a file's bytes, or a uint8 or uint16 array.
        regions: A `Regions`, such as `read_boxes` gives, or a list of (left, top, width, height).
            If they are in fractions and have no `image_size`, one more call finds it out.
        output: Also writes the result there, atomically. Its extension picks the format.
        fill: Paints this colour instead, such as "black". It is the only safe way to hide text.
        coordinates: "stored" if the regions refer to the image before its EXIF orientation is
            applied. The default is "upright".
        keep: The metadata to copy: "capture", "location" or "panorama". The rest is dropped.

        The other arguments are those of `process`.
        """
        redaction = Redaction(regions, output, fill, coordinates, keep)
        if redaction.needs_size:
            redaction.take_size(self.process(image, *SIZE_PROBE, **options))
        return redaction.finish(self.process(image, redaction.chain(), bgr=bgr, **options))

    def blur(self, image: ImageLike, **options: Unpack[BlurOptions]) -> BlurResult:
        """Blurs an array, a file's bytes or a path. By default the result is of the same kind."""
        options = _messages.given(options, BlurOptions)
        response = self._call(_messages.blur_request(image, options), pb.BlurResponse, options)
        return _messages.blur_result(response, image, options)

    def matmul(
        self, a: ArrayLike | StrPath, b: ArrayLike | StrPath, **options: Unpack[MatMulOptions]
    ) -> MatMulResult:
        """Multiplies arrays or .npy files. float64 and integers are sent as float32."""
        options = _messages.given(options, MatMulOptions)
        request = _messages.matmul_request(a, b, options)
        return _messages.matmul_result(self._call(request, pb.MatMulResponse, options))

    def info(self) -> pb.GetServerInfoResponse:
        return self._call(pb.GetServerInfoRequest(), pb.GetServerInfoResponse, {})

    def is_serving(self, timeout: float = 5) -> bool:
        try:
            return self._call(StringValue(), Int32Value, {"timeout": timeout}).value == _SERVING
        except _calls.GridfillError:
            return False

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, request: Message, response: type[_Response], options: CallOptions) -> _Response:
        method, attempts = self._prepare(response, options)
        payload = request.SerializeToString()
        while True:
            try:
                reply: _Response = method(payload, **attempts.start())
                attempts.record_in(reply)
                return reply
            except grpc.RpcError as error:
                time.sleep(attempts.wait_s_or_raise(error))


class AsyncClient(_Connection):
    """Client's methods as coroutines. Make it inside the event loop that will use it."""

    _grpc = grpc.aio

    async def process(
        self,
        image: ImageLike,
        *outputs: Steps | Output,
        shared: Steps | None = None,
        bgr: bool = False,
        first_frame: bool = False,
        **options: Unpack[CallOptions],
    ) -> ProcessResult:
        """See `Client.process`."""
        options = _messages.given(options, CallOptions)
        variant = options.get("variant")
        call = await asyncio.to_thread(
            ProcessCall, image, outputs, shared, bgr, variant, first_frame
        )
        response = await self._call(call.request, pb.ProcessResponse, options)
        return await asyncio.to_thread(call.finish, response)

    async def redact(
        self,
        image: ImageLike,
        regions: Regions | Boxes,
        output: StrPath | None = None,
        *,
        fill: Colour | None = None,
        coordinates: Coordinates | None = None,
        keep: Iterable[Metadata] = (),
        bgr: bool = False,
        **options: Unpack[CallOptions],
    ) -> ImageResult:
        """See `Client.redact`."""
        redaction = Redaction(regions, output, fill, coordinates, keep)
        if redaction.needs_size:
            redaction.take_size(await self.process(image, *SIZE_PROBE, **options))
        result = await self.process(image, redaction.chain(), bgr=bgr, **options)
        return await asyncio.to_thread(redaction.finish, result)

    async def blur(self, image: ImageLike, **options: Unpack[BlurOptions]) -> BlurResult:
        options = _messages.given(options, BlurOptions)
        request = await asyncio.to_thread(_messages.blur_request, image, options)
        response = await self._call(request, pb.BlurResponse, options)
        return await asyncio.to_thread(_messages.blur_result, response, image, options)

    async def matmul(
        self, a: ArrayLike | StrPath, b: ArrayLike | StrPath, **options: Unpack[MatMulOptions]
    ) -> MatMulResult:
        options = _messages.given(options, MatMulOptions)
        request = await asyncio.to_thread(_messages.matmul_request, a, b, options)
        return _messages.matmul_result(await self._call(request, pb.MatMulResponse, options))

    async def info(self) -> pb.GetServerInfoResponse:
        return await self._call(pb.GetServerInfoRequest(), pb.GetServerInfoResponse, {})

    async def is_serving(self, timeout: float = 5) -> bool:
        try:
            return (
                await self._call(StringValue(), Int32Value, {"timeout": timeout})
            ).value == _SERVING
        except _calls.GridfillError:
            return False

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _call(
        self, request: Message, response: type[_Response], options: CallOptions
    ) -> _Response:
        method, attempts = self._prepare(response, options)
        payload = request.SerializeToString()
        while True:
            try:
                reply: _Response = await method(payload, **attempts.start())
                attempts.record_in(reply)
                return reply
            except grpc.RpcError as error:
                await asyncio.sleep(attempts.wait_s_or_raise(error))
