import io
import time

import numpy as np
import pytest
from PIL import Image

from gridfill.v1 import gridfill_pb2 as pb
from harness import BACKEND, FAULTY_SERVER, HOLD, RELEASE, Server, eventually, raw_request
from pictures import saved, smooth


def test_the_page_counts_what_happened():
    file = io.BytesIO()
    Image.new("RGB", (64, 64)).save(file, "PNG")
    with Server() as server:
        assert server.client.is_serving()
        server.client.blur(file.getvalue(), sigma=1)
        server.client.matmul(np.eye(2), np.eye(2))
        server.method("Blur").future(pb.BlurRequest()).code()
        items = [
            pb.BlurStreamRequest(request=request) for request in (raw_request(9), raw_request(0))
        ]
        assert len(list(server.method("BlurStream", kind="stream_stream")(iter(items)))) == 2
        expected = {
            'gridfill_requests_total{code="OK",method="Process"}': 1,
            'gridfill_requests_total{code="OK",method="MatMul"}': 1,
            'gridfill_requests_total{code="OK",method="BlurStream"}': 1,
            'gridfill_requests_total{code="INVALID_ARGUMENT",method="Blur"}': 1,
            'gridfill_stream_items_total{code="OK"}': 1,
            'gridfill_stream_items_total{code="INVALID_ARGUMENT"}': 1,
            'gridfill_images_decoded_total{decoder="host"}': 1,
            'gridfill_stage_seconds_count{stage="total"}': 3,
            'gridfill_stage_seconds_count{stage="decode"}': 1,
            "gridfill_batch_size_count": 3,
            "gridfill_queued_bytes": 0,
        }
        eventually(lambda: {series: server.metric(series) for series in expected} == expected)
        assert server.metrics_page().count("\ngridfill_requests_total") == 4
        for series in "gridfill_gpu_busy_seconds_total", "gridfill_gpu_memory_bytes":
            assert (server.metric(series) > 0) == (BACKEND == "cuda")


def test_the_page_says_what_runs_and_since_when():
    before = time.time()
    with Server() as server:
        info = server.client.info()
        labels = f'backend="{BACKEND}",device="{info.device.name}",version="{info.version}"'
        assert server.metric(f"gridfill_build_info{{{labels}}}") == 1
        assert before - 1 <= server.metric("process_start_time_seconds") <= time.time()
        resident = "process_resident_memory_bytes"
        eventually(
            lambda: server.metric(resident) / 2**20 == pytest.approx(server.memory_mib(), 0.1)
        )


def test_open_requests_count_those_of_a_stream():
    with Server(program=FAULTY_SERVER) as server:
        items = [pb.BlurStreamRequest(request=raw_request(HOLD))] * 20
        stream = server.method("BlurStream", kind="stream_stream")(iter(items))
        eventually(lambda: server.metric("gridfill_open_requests") == 20)
        assert server.metric("gridfill_open_calls") == 1
        server.method("Blur")(raw_request(RELEASE))
        assert len(list(stream)) == 20


def test_failures_are_logged_as_text_and_thinned_out():
    with Server() as server:
        blur = server.method("Blur")
        blur.future(pb.BlurRequest(), metadata=[("x-request-id", 'a" failed %s\\')]).code()
        server.wait_for_log(r'Blur "a\\" failed %s\\\\" failed with INVALID_ARGUMENT')
        for _ in range(500):
            blur.future(pb.BlurRequest(image={"encoded": b"private bytes"}, box={"size": 3})).code()
    assert len(server.log) < 250 and "private" not in "".join(server.log)


STAGES = "read_wait", "read", "plan", "admit_wait", "queue", "decode", "compute", "encode"


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_the_stages_add_up_and_a_slow_call_is_logged_with_them(rng, kind):
    file = saved(smooth(rng, 900, 1200), kind)
    with Server("--slow_call_s=0") as server:
        metrics = server.client.blur(file, sigma=40, request_id="slow").metrics
        times_us = {stage: getattr(metrics, stage + "_us") for stage in STAGES}
        assert sum(times_us.values()) == pytest.approx(metrics.total_us)
        assert min(times_us.values()) >= 0 and times_us["admit_wait"] == 0
        assert all(times_us[stage] > 10 for stage in ("decode", "compute", "encode"))
        stages = ", ".join(f"{stage} {times_us[stage] / 1000:.1f}" for stage in STAGES)
        server.wait_for_log(f'Process "slow" took {metrics.total_us / 1000:.1f} ms: {stages}')
