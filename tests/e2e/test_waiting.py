"""Every honest caller gets its turn. tests/unit/budget_test.cc has the rules in detail."""

import contextlib
import itertools
import queue
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

from gridfill.v1 import gridfill_pb2 as pb
from harness import (
    FAULTY_SERVER,
    HOLD,
    RELEASE,
    SANITIZED,
    SERVICE,
    Server,
    command,
    eventually,
    raw_request,
    rows_charged,
)
from pictures import saved, smooth

Code = grpc.StatusCode
SMALL_SERVER = "--max_work_mib=64", "--max_message_mib=16", "--max_megapixels=16"
WAITING = 'gridfill_waiting_requests{for="admit"}'


def item(*size):
    return pb.BlurStreamRequest(request=raw_request(*size))


@contextlib.contextmanager
def throttled_link(server, gate):
    """One connection to the server. It passes 200 KB, and the rest once `gate` is set."""

    def pump(source, sink, limit_bytes):
        with contextlib.suppress(OSError):
            while data := source.recv(16384):
                sink.sendall(data)
                if (limit_bytes := limit_bytes - len(data)) < 0:
                    gate.wait()

    with socket.create_server(("127.0.0.1", 0)) as relay:
        address = f"127.0.0.1:{relay.getsockname()[1]}"
        with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            channel.subscribe(lambda _: None, try_to_connect=True)
            with (
                relay.accept()[0] as near,
                socket.create_connection(("127.0.0.1", server.port)) as far,
            ):
                for link in (near, far, 200_000), (far, near, float("inf")):
                    threading.Thread(target=pump, args=link, daemon=True).start()
                yield channel


def test_slow_uploads_all_finish_and_hold_up_nobody():
    gate = threading.Event()
    flags = "--read_slots=2", "--contended_read_timeout_s=999"
    with Server(*flags) as server, contextlib.ExitStack() as stack:
        links = [stack.enter_context(throttled_link(server, gate)) for _ in range(10)]
        request = raw_request(1000, 1000)
        slow = [server.method("Blur", link).future(request, timeout=100) for link in links]
        eventually(lambda: server.metric("gridfill_open_calls") == len(slow))
        for size in 9, 1000:
            assert server.method("Blur")(raw_request(size, size), timeout=30).width == size
        assert not any(call.done() for call in slow)
        gate.set()
        assert [call.result().width for call in slow] == [1000] * len(slow)


@pytest.mark.parametrize("name", ["Blur", "BlurStream"])
@pytest.mark.parametrize("one_connection", [False, True])
def test_idle_callers_hold_up_nobody_and_are_not_ended(stall, name, one_connection):
    with Server("--read_slots=4", "--contended_read_timeout_s=999") as server:
        idle = [
            stall(server.channel if one_connection else server.connect(), name) for _ in range(40)
        ]
        eventually(lambda: server.metric("gridfill_open_calls") == len(idle))
        assert server.method("Blur")(raw_request(9), timeout=30).width == 9
        stream = server.method("BlurStream", kind="stream_stream")(
            iter([item(9)] * 300), timeout=30
        )
        assert len(list(stream)) == 300
        assert not any(call.done() for call in idle)


def test_streams_that_send_now_and_then_never_make_a_busy_one_wait():
    with Server("--read_slots=2") as server:
        feeds = [queue.SimpleQueue() for _ in range(12)]
        method = server.method("BlurStream", kind="stream_stream")
        streams = [method(iter(feed.get, None), timeout=60) for feed in feeds]
        waits_us = []
        for feed, stream in [*zip(feeds, streams, strict=True)] * 11:
            feed.put(item(9))
            waits_us.append(next(stream).response.metrics.read_wait_us)
        for feed in feeds:
            feed.put(None)
        assert sorted(waits_us[12:])[60] < 10_000  # a slot would take a review, of 50 ms


def test_a_large_call_gets_its_turn_among_steady_small_ones():
    done = threading.Event()
    # A GPU, or many cores, would answer these callers faster than they can fill the budget.
    flags = *SMALL_SERVER, "--threads=1"
    with Server(*flags, backend="cpu") as server, ThreadPoolExecutor(24) as pool:

        def keep_calling(blur):
            while not done.is_set():
                blur(raw_request(1500, 1500, gaussian={"sigma": 5}), timeout=60)

        callers = [
            pool.submit(keep_calling, server.method("Blur", server.connect())) for _ in range(24)
        ]
        try:
            eventually(lambda: server.metric(WAITING) > 0)
            for _ in range(3):
                reply = server.method("Blur")(raw_request(3900, 3900), timeout=60)
                assert reply.metrics.admit_wait_us > 0
        finally:
            done.set()
        for caller in callers:
            caller.result()


@pytest.mark.parametrize("same_connection", [False, True])
def test_a_stream_that_does_not_read_its_answers_leaves_room(same_connection):
    with Server(*SMALL_SERVER) as server:
        deaf = server.connect(("grpc.http2.bdp_probe", 0))
        stream = server.method("BlurStream", deaf, "stream_stream")(
            itertools.repeat(item(1500, 1500))
        )
        eventually(lambda: server.metric("gridfill_queued_bytes") > 14 << 20)
        blur = server.method("Blur", deaf if same_connection else None)
        for _ in range(5):
            assert blur(raw_request(2000, 2000), timeout=30).width == 2000
        assert server.metric("gridfill_queued_bytes") < 32 << 20
        assert next(stream).response.width == 1500
        stream.cancel()


@pytest.fixture
def full_server():
    """One call holds most of its budget, until RELEASE."""
    flags = "--max_work_mib=8", "--max_message_mib=8", "--max_megapixels=9", "--max_wait_s=3"
    with Server(*flags, program=FAULTY_SERVER) as server:
        request = raw_request(HOLD, rows_charged(5.2, HOLD))
        held = server.method("Blur", server.connect()).future(request)
        server.wait_for_log("Holding")
        yield server
        held.cancel()


def test_a_call_waits_for_as_long_as_it_may(full_server):
    blur, request = full_server.method("Blur"), raw_request(600, rows_charged(3.1, 600))
    started = time.monotonic()
    hasty, patient, cancelled = (blur.future(request, timeout=seconds) for seconds in (1.5, 60, 60))
    eventually(lambda: full_server.metric(WAITING) == 3)
    cancelled.cancel()
    for call, least_s in (hasty, 1.3), (patient, 3):
        # On a busy machine, the refusal can come too late for the deadline.
        assert call.code() in (Code.RESOURCE_EXHAUSTED, call is hasty and Code.DEADLINE_EXCEEDED)
        assert time.monotonic() - started >= least_s
    assert "--max_wait_s" in patient.details()
    assert "grpc-retry-pushback-ms" in dict(patient.trailing_metadata())
    eventually(lambda: full_server.metric(WAITING) == 0)
    blur(raw_request(RELEASE))


def test_bulk_calls_and_folder_runs_yield(full_server, tmp_path, rng):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.png").write_bytes(saved(smooth(rng, 600, 600), "PNG"))
    arguments = "blur", "in", "out", "--box=3", "--server", full_server.address
    with ThreadPoolExecutor() as pool:
        folder = pool.submit(command, *arguments, cwd=tmp_path)
        pixels = np.zeros((rows_charged(3.1, 600), 600), "u1")
        bulk = pool.submit(full_server.client.blur, pixels, box=3, bulk=True)
        eventually(lambda: full_server.metric(WAITING) == 2)
        # It fits, but is too large to pass a waiting call that is not bulk.
        usual = raw_request(900, rows_charged(2.3, 900))
        assert full_server.method("Blur")(usual).metrics.admit_wait_us < 1e6
        full_server.method("Blur")(raw_request(RELEASE))
        assert folder.result().returncode == 0 and bulk.result().array.shape == pixels.shape


@pytest.mark.skipif(bool(SANITIZED), reason="a sanitizer holds on to freed memory")
def test_a_flood_of_streams_is_answered_whole_with_one_message_each_at_most():
    payload = pb.BlurStreamRequest(request=raw_request(2048, 2048)).SerializeToString()
    with Server(*SMALL_SERVER) as server, ThreadPoolExecutor(40) as pool:
        idle_mib = server.memory_mib()
        methods = [
            server.connect().stream_stream(SERVICE + "BlurStream", None, len) for _ in range(40)
        ]
        answers = pool.map(lambda method: list(method(iter([payload] * 6), timeout=200)), methods)
        assert all(len(sizes) == 6 and min(sizes) > 4 << 20 for sizes in answers)
        assert server.memory_mib("VmHWM") - idle_mib < 1.5 * (64 + 8 * 16 + 40 * 4)
