"""Times a 6 MB Blur call over a loopback relay that holds each direction back by 10 ms.

delayed_link.py HOST:PORT...
"""

import asyncio
import contextlib
import functools
import statistics
import sys
import time

import grpc

from gridfill.v1 import gridfill_pb2 as pb

ONE_WAY_S = 0.010


async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    loop = asyncio.get_running_loop()
    with contextlib.suppress(ConnectionError):
        while data := await reader.read(1 << 20):
            loop.call_later(ONE_WAY_S, writer.write, data)
    loop.call_later(ONE_WAY_S, writer.close)


async def connect(address: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    far_reader, far_writer = await asyncio.open_connection(*address.rsplit(":", 1), limit=1 << 20)
    await asyncio.gather(relay(reader, far_writer), relay(far_reader, writer))


def median_ms(address: str) -> float:
    raw = pb.RawImage(
        width=1920, height=1080, pixel_format=pb.PIXEL_FORMAT_RGB, data=bytes(1920 * 1080 * 3)
    )
    request = pb.BlurRequest(image=pb.Image(raw=raw), box=pb.Box(size=3)).SerializeToString()
    times_ms = []
    with grpc.insecure_channel(address, [("grpc.max_receive_message_length", -1)]) as channel:
        for _ in range(20):
            start = time.perf_counter()
            channel.unary_unary("/gridfill.v1.ComputeService/Blur")(request, timeout=30)
            times_ms.append(1000 * (time.perf_counter() - start))
    return statistics.median(times_ms[5:])  # the first calls grow the client's window


async def main() -> None:
    for address in sys.argv[1:]:
        link = await asyncio.start_server(
            functools.partial(connect, address), "127.0.0.1", 0, limit=1 << 20
        )
        async with link:
            direct = await asyncio.to_thread(median_ms, address)
            delayed = await asyncio.to_thread(
                median_ms, f"127.0.0.1:{link.sockets[0].getsockname()[1]}"
            )
        print(f"{address}: {direct:.0f} ms directly, {delayed:.0f} ms with a round trip of 20 ms")


if __name__ == "__main__":
    asyncio.run(main())
