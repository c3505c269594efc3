"""The asyncio client."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterable
from typing import Self

import grpc
from google.protobuf.message import Message
from google.protobuf.wrappers_pb2 import Int32Value, StringValue

from gridfill._blur import blur_chain, blur_result
from gridfill._calls import CallOptions, GridfillError, call_options
from gridfill._client import Client
from gridfill._connection import SERVING, Connection, Response
from gridfill._fields import Alpha, Border, Colour, Coordinates, Format, Metadata
from gridfill._files import Destination
from gridfill._inputs import ImageLike, MatrixLike, image_message
from gridfill._map import MapOutput, Source
from gridfill._matmul import Products
from gridfill._process import ProcessCall
from gridfill._redact import Redaction
from gridfill._regions import Boxes, Regions
from gridfill._results import BlurResult, ImageResult, MapItem, MatMulResult, ProcessResult
from gridfill._steps import Output, Steps
from gridfill.v1 import gridfill_pb2 as pb


class AsyncClient(Connection):
    """Client's methods as coroutines, and `map` for `async for`.

    Make it inside the event loop that will use it.
    """

    _grpc = grpc.aio

    async def process(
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
        """See `Client.process`."""
        options = call_options(locals())
        call = await asyncio.to_thread(
            ProcessCall, image, outputs, shared, bgr, variant, first_frame
        )
        response = await self._call(call.request, pb.ProcessResponse, options)
        return await asyncio.to_thread(call.finish, response)

    async def map(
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
    ) -> AsyncGenerator[MapItem[Source], None]:
        """See `Client.map`."""
        options = call_options(locals())
        # Reading and saving each image needs a thread anyway, so the blocking loop runs there.
        with Client(**self._arguments) as client:
            items = client.map(
                images,
                *outputs,
                image_of=image_of,
                shared=shared,
                bgr=bgr,
                first_frame=first_frame,
                max_in_flight=max_in_flight,
                **options,
            )
            while item := await asyncio.to_thread(lambda: next(items, None)):
                yield item

    async def redact(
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
        """See `Client.redact`."""
        options = call_options(locals())
        redaction = await asyncio.to_thread(
            Redaction,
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
            response = await self._call(redaction.request, pb.ProcessResponse, options)
        except GridfillError as error:
            raise redaction.with_name(error) from None
        return await asyncio.to_thread(redaction.finish, response)

    async def inspect(
        self,
        image: ImageLike,
        *,
        first_frame: bool = False,
        timeout: float | None = None,
        request_id: str | None = None,
        bulk: bool = False,
    ) -> pb.Source:
        """See `Client.inspect`."""
        options = call_options(locals())
        message = await asyncio.to_thread(image_message, image, "image")
        request = pb.InspectRequest(image=message, first_frame=first_frame)
        return (await self._call(request, pb.InspectResponse, options)).source

    async def blur(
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
        """See `Client.blur`."""
        arguments = locals()
        chain = await asyncio.to_thread(blur_chain, arguments)
        return blur_result(
            await self.process(
                image, chain, bgr=bgr, first_frame=first_frame, **call_options(arguments)
            )
        )

    async def matmul(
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
        """See `Client.matmul`."""
        options = call_options(locals())
        products = await asyncio.to_thread(
            Products, a, b, transpose_a, transpose_b, elementwise, tf32, variant
        )

        async def multiply_next() -> None:
            for index in products.indices:
                request = await asyncio.to_thread(products.request, index)
                products.store(index, await self._call(request, pb.MatMulResponse, options))

        workers = [asyncio.create_task(multiply_next()) for _ in range(products.at_once)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
        return products.result()

    async def info(self) -> pb.GetServerInfoResponse:
        """See `Client.info`."""
        return await self._call(pb.GetServerInfoRequest(), pb.GetServerInfoResponse, {})

    async def is_serving(self, timeout: float = 5) -> bool:
        """See `Client.is_serving`."""
        try:
            return (
                await self._call(StringValue(), Int32Value, {"timeout": timeout})
            ).value == SERVING
        except GridfillError:
            return False

    async def close(self) -> None:
        """See `Client.close`."""
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _call(
        self, request: Message, response: type[Response], options: CallOptions
    ) -> Response:
        method, attempts = self._unary(response), self._attempts(options)
        payload = request.SerializeToString()
        while True:
            try:
                reply: Response = await method(payload, **attempts.start())
                attempts.record_in(reply)
                return reply
            except grpc.RpcError as error:
                await asyncio.sleep(attempts.wait_s_or_raise(error))


# So that help() shows each argument's meaning here too.
for _name, _method in vars(AsyncClient).items():
    if not _name.startswith("_"):
        _method.__doc__ = getattr(Client, _name).__doc__
