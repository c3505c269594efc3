"""What a program written against release 0.1.0 may use. These lists may grow, and never shrink."""

import inspect
import io
import re
import subprocess

import grpc
import numpy as np
import pytest
from PIL import Image

import gridfill
from gridfill.v1 import gridfill_pb2 as pb
from harness import BUILD, ROOT, Server, eventually, raw_request

CONNECTION = "json request-id server timeout tls tls-ca tls-cert tls-key token-file"
FLAGS = {
    "gridfill-server": """backend batch_wait_us contended_read_timeout_s device drain_delay_s
        hang_timeout_s io_timeout_s listen log_level max_batch max_calls max_megapixels
        max_message_mib max_work_mib metrics_listen read_slots shutdown_grace_s threads tls_cert
        tls_client_ca tls_key token_file version""",
    "gridfill blur": f"""{CONNECTION} border box fill format independent-alpha jobs mask max-height
        max-width overwrite-input pixelate quality region save-request sigma sigma-y size
        stored-coordinates variant""",
    "gridfill matmul": f"{CONNECTION} elementwise tf32 transpose-a transpose-b variant",
    "gridfill info": CONNECTION,
    "gridfill health": CONNECTION,
    "gridfill occupancy": f"""{CONNECTION} block registers reserved-shared-bytes shared-bytes
        sm-blocks sm-registers sm-shared-bytes sm-threads""",
    "gridfill-sweep": "block device json svg version",
}
SERIES = [
    'gridfill_requests_total{code="OK",method="Blur"}',
    'gridfill_stream_items_total{code="OK"}',
    'gridfill_images_decoded_total{decoder="host"}',
    *(
        f'gridfill_stage_seconds_count{{stage="{stage}"}}'
        for stage in ("queue", "decode", "kernel", "encode", "total")
    ),
    "gridfill_batch_size_count",
    "gridfill_gpu_busy_seconds_total",
    "gridfill_gpu_memory_bytes",
    "gridfill_open_calls",
    "gridfill_queued_bytes",
    "gridfill_work_budget_bytes",
]
CALL_OPTIONS = "timeout request_id variant"
OPTIONS = {
    gridfill.BlurOptions: f"""{CALL_OPTIONS} sigma size box pixelate fill border alpha regions mask
        coordinates max_width max_height bgr format quality output""",
    gridfill.MatMulOptions: f"{CALL_OPTIONS} transpose_a transpose_b elementwise tf32",
}
# Each method's leading parameters, in order.
METHODS = {
    "__init__": "server timeout token tls tls_ca tls_cert tls_key",
    "blur": "image",
    "matmul": "a b",
    "info": "",
    "is_serving": "timeout",
    "close": "",
}


def test_the_proto_breaks_nothing():
    line = ["buf", "breaking", ROOT / "proto", "--against", ROOT / "tests/release/proto"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("line", FLAGS)
def test_flags(line):
    program, *command = line.split()
    usage = subprocess.check_output([BUILD / "bin" / program, *command, "--help"], text=True)
    assert set(FLAGS[line].split()) <= set(re.findall(r"--([\w-]+)", usage))


def test_metric_names():
    file = io.BytesIO()
    Image.new("RGB", (8, 8)).save(file, "PNG")
    with Server() as server:
        server.client.blur(file.getvalue(), sigma=1)
        stream = server.method("BlurStream", kind="stream_stream")
        list(stream(iter([pb.BlurStreamRequest(request=raw_request(9))])))
        eventually(lambda: all(f"\n{series} " in server.metrics_page() for series in SERIES))


@pytest.mark.parametrize("client", [gridfill.Client, gridfill.AsyncClient])
def test_python_methods(client):
    for name, parameters in METHODS.items():
        method = getattr(client, name)
        leading = list(inspect.signature(method).parameters)[1:][: len(parameters.split())]
        assert leading == parameters.split(), name
        is_async = client is gridfill.AsyncClient and name != "__init__"
        assert inspect.iscoroutinefunction(method) == is_async, name


def test_python_options_and_results():
    for kind, names in OPTIONS.items():
        assert set(names.split()) <= kind.__annotations__.keys()
    with Server() as server:
        pixels = server.client.blur(np.zeros((2, 3), "u1"), sigma=1)
        file = server.client.blur(np.zeros((2, 3), "u1"), sigma=1, format="png")
        product = server.client.matmul(np.eye(2), np.eye(2))
        with pytest.raises(gridfill.GridfillError) as failure:
            server.client.blur(b"no image", sigma=1)
    assert isinstance(file, gridfill.BlurResult) and isinstance(product, gridfill.MatMulResult)
    assert isinstance(file.response, pb.BlurResponse) and file.metrics.total_us > 0
    assert file.data.startswith(b"\x89PNG") and callable(file.save)
    assert pixels.array.shape == (2, 3)
    assert product.array.shape == (2, 2) and product.metrics.total_us > 0
    assert failure.value.code == grpc.StatusCode.INVALID_ARGUMENT and failure.value.message
