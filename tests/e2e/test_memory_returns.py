"""The server takes no more memory than it can use, and gives it back."""

import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from gridfill import Steps
from gridfill.v1 import gridfill_pb2 as pb
from harness import SERVICE, Server, eventually, raw_request
from pictures import saved, smooth


def test_a_crowd_of_photos_on_the_cpu(rng):
    photo = saved(smooth(rng, 3000, 4000), "JPEG", quality=50)
    steps = Steps().gaussian(1).output(format="jpeg", quality=10)
    with Server("--threads=2", backend="cpu") as server, ThreadPoolExecutor(40) as pool:
        idle_mib = server.memory_mib()
        results = pool.map(lambda _: server.client.process(photo, steps)[0].size, range(40))
        assert list(results) == [(4000, 3000)] * 40
        assert server.memory_mib("VmHWM") - idle_mib < 600  # all at once would take 2,800
        eventually(lambda: server.metric("process_resident_memory_bytes") / 2**20 < idle_mib + 60)


@pytest.mark.parametrize("connections", [1, 80])
def test_idle_streams_that_all_send_at_once(connections):
    small, large = (
        pb.BlurStreamRequest(request=raw_request(side, side)).SerializeToString()
        for side in (9, 3900)
    )
    flags = "--max_work_mib=128", "--max_message_mib=16", "--max_megapixels=16", "--read_slots=4"
    with Server(*flags) as server, ThreadPoolExecutor(80) as pool:
        idle_mib = server.memory_mib()
        channels = [server.connect() for _ in range(connections)]
        all_idle = threading.Barrier(80)

        def code_of_a_late_request(i):
            feed = queue.SimpleQueue()
            method = channels[i % connections].stream_stream(
                SERVICE + "BlurStream", None, pb.BlurStreamResponse.FromString
            )
            stream = method(iter(feed.get, None), timeout=100)
            feed.put(small)
            next(stream)
            all_idle.wait()
            feed.put(large)
            try:
                return next(stream).error.code
            except grpc.RpcError as error:
                return error.code().value[0]
            finally:
                feed.put(None)

        codes = set(pool.map(code_of_a_late_request, range(80)))
        assert codes - {grpc.StatusCode.UNAVAILABLE.value[0]} == {0}
        assert server.memory_mib("VmHWM") - idle_mib < 700  # the messages alone have 1,160
        assert server.method("Blur")(raw_request(3900, 3900)).width == 3900
