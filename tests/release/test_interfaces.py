"""What a program that follows release 0.2.0's manual, proto and help texts may use.

A name leaves these lists only with an upgrade step in CHANGELOG.md.
"""

import inspect
import io
import re
import subprocess

import grpc
import numpy as np
import pytest
from PIL import Image

import gridfill
from gridfill import AsyncClient, Client, Regions, Steps
from gridfill.v1 import gridfill_pb2 as pb
from harness import BUILD, ROOT, Server, eventually, raw_request

ADDRESS = "server timeout tls tls-ca tls-cert tls-key"
CONNECTION = f"{ADDRESS} json request-id token-file"
FILES = f"{CONNECTION} format jobs overwrite-input refilter"
FLAGS = {
    "gridfill-server": """backend batch_wait_us contended_read_timeout_s device drain_delay_s
        formats hang_timeout_s io_timeout_s listen log_level max_batch max_calls max_cost_s
        max_megapixels max_message_mib max_wait_s max_work_mib metrics_listen read_slots
        shutdown_grace_s slow_call_s threads tls_cert tls_client_ca tls_key token_file version""",
    "gridfill": "version",
    "gridfill process": f"""{FILES} alpha bilateral border box convolve coordinates crop effort
        feather fill first-frame gaussian grow keep mask median pixelate polygon preserve quality
        region resize sharpen srgb subsampling to turn variant""",
    "gridfill redact": f"""{FILES} boxes cells class coco-images feather fill grow keep min-score
        relative-sigma shape stored-coordinates""",
    "gridfill blur": f"""{FILES} border box fill independent-alpha mask max-height max-width
        pixelate quality region save-request sigma sigma-y size stored-coordinates variant""",
    "gridfill matmul": f"{CONNECTION} elementwise tf32 transpose-a transpose-b variant",
    "gridfill info": CONNECTION,
    "gridfill health": CONNECTION,
    "gridfill gateway": f"{ADDRESS} io-timeout listen max-body-mib max-connections",
    "gridfill occupancy": f"""{CONNECTION} block registers reserved-shared-bytes shared-bytes
        sm-blocks sm-registers sm-shared-bytes sm-threads""",
    "gridfill-sweep": "block device json svg version",
}
STAGES = "read_wait read plan admit_wait queue decode compute kernel encode total"
SERIES = [
    'gridfill_requests_total{code="OK",method="Blur"}',
    'gridfill_requests_total{code="OK",method="Process"}',
    'gridfill_stream_items_total{code="OK"}',
    'gridfill_images_decoded_total{decoder="host"}',
    *(f'gridfill_stage_seconds_count{{stage="{stage}"}}' for stage in STAGES.split()),
    'gridfill_waiting_requests{for="read"}',
    'gridfill_waiting_requests{for="admit"}',
    "gridfill_batch_size_count",
    "gridfill_gpu_busy_seconds_total",
    "gridfill_gpu_memory_bytes",
    "gridfill_open_calls",
    "gridfill_queued_bytes",
    "gridfill_work_budget_bytes",
]
# Each function's leading parameters in order, and after the bar those that are passed by name.
CALL = "timeout request_id bulk variant"
METHODS = {
    "__init__": "server | timeout token tls tls_ca tls_cert tls_key",
    "process": f"image outputs | shared bgr first_frame {CALL}",
    "map": f"images outputs | shared bgr first_frame max_in_flight {CALL}",
    "redact": f"image regions output | fill coordinates keep bgr {CALL}",
    "blur": f"""image | sigma size box pixelate fill border alpha regions mask coordinates
        max_width max_height bgr format quality output {CALL}""",
    "matmul": f"a b | transpose_a transpose_b elementwise tf32 {CALL}",
    "info": "|",
    "is_serving": "timeout |",
    "close": "|",
}
PLACE = "regions mask coordinates alpha"
FUNCTIONS = {
    Steps.crop: "x y width height |",
    Steps.resize: "width height | fit filter enlarge alpha",
    Steps.turn: "degrees | mirror",
    Steps.gaussian: f"sigma | size relative_sigma border {PLACE}",
    Steps.box: f"size | border {PLACE}",
    Steps.pixelate: f"cell | cells {PLACE}",
    Steps.fill: f"colour | {PLACE}",
    Steps.median: f"size | border {PLACE}",
    Steps.bilateral: f"size sigma_color sigma_space | border {PLACE}",
    Steps.sharpen: f"sigma | percent threshold border {PLACE}",
    Steps.convolve: f"weights | divisor offset border {PLACE}",
    Steps.step: f"operation | fields border {PLACE}",
    Steps.output: "path | format quality subsampling effort preserve keep srgb",
    Regions: "boxes | ellipses polygons box_format image_size grow feather",
    gridfill.read_boxes: "path images | classes min_score coco_images",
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
        server.client.process(file.getvalue(), Steps().gaussian(1))
        server.method("Blur")(raw_request(9))
        stream = server.method("BlurStream", kind="stream_stream")
        list(stream(iter([pb.BlurStreamRequest(request=raw_request(9))])))
        eventually(lambda: all(f"\n{series} " in server.metrics_page() for series in SERIES))


def assert_takes(function, parameters):
    leading, named = (names.split() for names in parameters.split("|"))
    actual = [name for name in inspect.signature(function).parameters if name != "self"]
    assert actual[: len(leading)] == leading and set(named) <= set(actual), function


@pytest.mark.parametrize("client", [Client, AsyncClient])
def test_python_methods(client):
    for name, parameters in METHODS.items():
        method = getattr(client, name)
        assert_takes(method, parameters)
        is_async = inspect.iscoroutinefunction(method) or inspect.isasyncgenfunction(method)
        assert is_async == (client is AsyncClient and name != "__init__"), name


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_python_functions(function):
    assert_takes(function, FUNCTIONS[function])


def test_python_results():
    grey = np.zeros((2, 3), "u1")
    with Server() as server:
        client = server.client
        pixels, file = client.blur(grey, sigma=1), client.blur(grey, sigma=1, format="png")
        processed = client.process(grey, Steps().output(format="png"))
        good, bad = client.map([grey, b"no image"], Steps())
        hidden = client.redact(grey, Regions([(0, 0, 2, 2)]))
        product = client.matmul(np.eye(2), np.eye(2))
        with pytest.raises(gridfill.GridfillError) as failure:
            client.blur(b"no image", sigma=1)
    assert isinstance(file, gridfill.BlurResult) and file.metrics.total_us > 0
    assert isinstance(processed, gridfill.ProcessResult) and processed.metrics.total_us > 0
    assert list(processed) == [processed[0]] and len(processed) == 1
    for image in file, processed[0]:
        assert isinstance(image, gridfill.ImageResult) and image.data.startswith(b"\x89PNG")
        assert (image.size, image.frames, image.format) == ((3, 2), 1, "png")
        assert image.response.width == 3 and callable(image.save)
    assert pixels.array.shape == hidden.array.shape == good.result[0].array.shape == (2, 3)
    assert isinstance(good, gridfill.MapItem) and good.image is grey and good.error is None
    assert bad.index == 1 and isinstance(bad.error, gridfill.GridfillError)
    assert isinstance(product, gridfill.MatMulResult) and product.array.shape == (2, 2)
    assert product.all_metrics == (product.metrics,) and product.metrics.total_us > 0
    error = failure.value
    assert error.code == grpc.StatusCode.INVALID_ARGUMENT and error.message and error.request_id
    assert isinstance(Steps().output(), gridfill.Output)
    assert issubclass(gridfill.BoxFileError, ValueError)
