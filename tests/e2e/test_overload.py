"""Floods, stalled callers and limits."""

import io
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from PIL import Image

from gridfill import GridfillError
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
    noise,
    raw_request,
    rows_charged,
)

Code = grpc.StatusCode
QUEUED = "gridfill_queued_bytes"
OPEN_CALLS = "gridfill_open_calls"


@pytest.mark.skipif(bool(SANITIZED), reason="a sanitizer holds on to freed memory")
@pytest.mark.parametrize("connections", [8, 64])
def test_memory_is_bounded_under_a_flood_of_large_calls(connections):
    limits = "--max_work_mib=256", "--max_message_mib=32", "--max_megapixels=20"
    with Server(*limits, "--max_wait_s=200") as server:
        payload = raw_request(4096, 4096, gaussian={"sigma": 4}).SerializeToString()
        idle_mib = server.memory_mib()
        methods = [
            server.connect().unary_unary(SERVICE + "Blur", None, len) for _ in range(connections)
        ]
        calls = [methods[i % connections].future(payload, timeout=200) for i in range(200)]
        asked = time.monotonic()
        assert server.client.is_serving(timeout=10)
        print(f"health answered in {1000 * (time.monotonic() - asked):.0f} ms")
        assert {call.code() for call in calls} == {Code.OK}
        print(f"peak over idle: {server.memory_mib('VmHWM') - idle_mib:.0f} MiB")
        # W + S * M + C * L, and what the allocator keeps. All the payloads come to 3,200.
        assert server.memory_mib("VmHWM") - idle_mib < 1.5 * (256 + 8 * 32 + 200 / 16)
        eventually(lambda: server.metric(QUEUED) == 0)


def test_both_clients_and_a_stream_wait_out_a_full_budget(rng, tmp_path):
    pixels = noise(rng, 600, 600)  # larger than gRPC's default retry buffer
    Image.fromarray(pixels).save(tmp_path / "in.png")
    flags = "--max_work_mib=8", "--max_message_mib=8", "--max_megapixels=9", "--max_wait_s=0"
    with Server(*flags, program=FAULTY_SERVER) as server, ThreadPoolExecutor() as pool:
        held = server.method("Blur").future(raw_request(HOLD, rows_charged(6.9, HOLD)))
        server.wait_for_log("Holding")
        item = pb.BlurStreamRequest(id=4, request=raw_request(600, 1800))
        stream = server.method("BlurStream", kind="stream_stream")(iter([item]))
        python = pool.submit(server.client.blur, pixels, box=1, request_id="python")
        server.wait_for_log('"python" failed with RESOURCE_EXHAUSTED')
        arguments = (
            "blur",
            "in.png",
            "out.png",
            "--box=1",
            "--request-id=cpp",
            "--server",
            server.address,
        )
        cpp = pool.submit(command, *arguments, cwd=tmp_path)
        server.wait_for_log('"cpp" failed with RESOURCE_EXHAUSTED')
        server.client.blur(np.zeros((1, RELEASE), "u1"), box=3)
        assert held.code() == Code.OK and cpp.result().returncode == 0
        np.testing.assert_array_equal(python.result().array, pixels)
        assert python.result().metrics.attempts > 1 and " attempts" in cpp.result().stdout
        assert [reply.response.width for reply in stream] == [600]


def test_what_could_never_fit_is_not_called_busy():
    with Server("--max_work_mib=8", "--max_message_mib=4") as server:
        assert any("Lowered the image limit" in line for line in server.log)
        blur = server.method("Blur")
        too_much_work = server.method("Process").future(
            pb.ProcessRequest(
                image=raw_request(1000, 1000).image,
                outputs=[
                    {"steps": [{"box": {"size": 3}}], "output": {"format": "IMAGE_FORMAT_PNG"}}
                ]
                * 9,
            )
        )
        assert (
            too_much_work.code() == Code.INVALID_ARGUMENT
            and "--max_work_mib" in too_much_work.details()
        )
        too_large = blur.future(raw_request(5000, 1000))
        assert too_large.code() == Code.RESOURCE_EXHAUSTED
        assert "grpc-retry-pushback-ms" not in dict(too_large.trailing_metadata())


@pytest.mark.parametrize("host", ["127.0.0.1", "[::ffff:127.0.0.1]"])
def test_an_oversized_message_is_counted_and_logged_as_such(host):
    with Server("--max_message_mib=4", listen=f"{host}:0") as server:
        with pytest.raises(GridfillError, match="--max_message_mib") as failure:
            server.client.blur(np.zeros((1000, 5000), "u1"), box=1)
        server.wait_for_log(f"{failure.value.request_id}.*RESOURCE_EXHAUSTED.*--max_message_mib")
        assert (
            server.metric('gridfill_requests_total{code="RESOURCE_EXHAUSTED",method="Process"}')
            == 1
        )
        item = pb.BlurStreamRequest(request=raw_request(5000, 1000))
        stream = server.method("BlurStream", kind="stream_stream")(iter([item]))
        assert stream.code() == Code.RESOURCE_EXHAUSTED
        server.wait_for_log("BlurStream.*RESOURCE_EXHAUSTED.*--max_message_mib")


def test_the_commands_errors_name_the_request_and_the_flag(picture, tmp_path):
    with Server("--max_megapixels=1") as server:
        words = [
            "process",
            "in.png",
            "out.png",
            "--resize",
            "2000,enlarge",
            "--request-id=mine",
            "--server",
        ]
        assert (
            "(--max_megapixels) (request mine)"
            in command(*words, server.address, cwd=tmp_path).stderr
        )


def test_stalled_uploads_time_out(stall):
    with Server("--io_timeout_s=0.3") as server:
        assert stall(server.channel).code() == Code.DEADLINE_EXCEEDED


def test_a_reply_that_is_never_read_is_charged_and_then_dropped():
    with Server("--io_timeout_s=2") as server:
        deaf = server.connect(("grpc.http2.bdp_probe", 0))
        call = server.method("Blur", deaf, "stream_stream")(iter([raw_request(4000, 2000)]))
        eventually(lambda: 8e6 < server.metric(QUEUED) < 9e6)
        server.wait_for_log("too long to receive")
        eventually(lambda: server.metric(QUEUED) == 0)
        call.cancel()


def test_a_huge_job_lets_small_ones_through_and_stops_when_cancelled():
    file = io.BytesIO()
    Image.new("RGBA", (6000, 5000), (9, 9, 9, 9)).save(file, "PNG", compress_level=1)
    with Server("--threads=1", "--max_batch=1") as server:
        blur = server.method("Blur")
        huge = blur.future(
            pb.BlurRequest(image={"encoded": file.getvalue()}, gaussian={"sigma": 300})
        )
        while server.client.info().totals.batches < 2:
            assert not huge.done()
        blur(raw_request(9))
        assert huge.cancel()
        started = time.monotonic()
        eventually(lambda: server.metric(QUEUED) == 0)
        assert time.monotonic() - started < 10  # the whole job takes a core over a minute


def test_cancellations_racing_completion_end_every_call_once(rng):
    with Server("--read_slots=2") as server, ThreadPoolExecutor(16) as pool:
        blur, request = server.method("Blur"), raw_request(200, 200)
        stream = server.method("BlurStream", kind="stream_stream")

        def race(seconds):
            if int(seconds * 1e6) % 8 == 0:
                return stream(
                    iter([pb.BlurStreamRequest(request=request)] * 9), timeout=seconds
                ).code()
            return blur.future(request, timeout=seconds).code()

        codes = set(pool.map(race, 10 ** rng.uniform(-4, -0.7, 2500)))
        assert codes >= {Code.OK, Code.DEADLINE_EXCEEDED} and codes <= {
            Code.OK,
            Code.DEADLINE_EXCEEDED,
            Code.CANCELLED,
            Code.RESOURCE_EXHAUSTED,  # refused just before its deadline
        }
        eventually(lambda: server.metric(OPEN_CALLS) == 0 and server.metric(QUEUED) == 0)
        assert blur(request, timeout=20).width == 200
