"""A call can be followed from its caller into the JSON log and into an OpenTelemetry collector."""

import json
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as otlp

from gateway_support import Gateway
from gridfill.v1 import gridfill_pb2 as pb
from harness import Server, eventually, free_address, raw_request
from pictures import saved, smooth

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
TRACEPARENT = f"00-{TRACE}-{PARENT}-01"


@pytest.fixture
def collector():
    """Its URL, and the spans that it has got."""
    spans = []

    def export(request, _):
        for resource in request.resource_spans:
            spans.extend(span for scope in resource.scope_spans for span in scope.spans)
        return b""

    method = grpc.unary_unary_rpc_method_handler(export, otlp.ExportTraceServiceRequest.FromString)
    name = otlp.DESCRIPTOR.services_by_name["TraceService"].full_name
    with ThreadPoolExecutor() as pool:
        mock = grpc.server(pool, [grpc.method_handlers_generic_handler(name, {"Export": method})])
        port = mock.add_insecure_port("127.0.0.1:0")
        mock.start()
        yield f"http://127.0.0.1:{port}", spans
        mock.stop(None).wait()


def test_every_line_is_json_and_a_failure_has_its_ids():
    with Server("--log_format=json") as server:
        blur = server.method("Blur")
        for traceparent in TRACEPARENT, f'00-{TRACE}-"}}':
            headers = [("traceparent", traceparent), ("x-request-id", '"a\\')]
            blur.future(pb.BlurRequest(), metadata=headers).code()
            server.wait_for_log("failed")
        made_id = dict(blur.future(pb.BlurRequest()).trailing_metadata())["x-request-id"]
    lines = [json.loads(line) for line in server.log]
    assert all({"time", "severity", "message"} <= set(line) for line in lines)
    failures = [(line["request_id"], line.get("trace_id")) for line in lines if "code" in line]
    assert failures == [('"a\\', TRACE), ('"a\\', None), (made_id, None)]


def test_a_call_that_the_server_ends_has_its_id(stall):
    with Server("--io_timeout_s=0.1") as server:
        call = stall(server.channel)
        assert server.wait_for_log(r'Blur ("\w+") failed')[1] in call.details()


def test_the_gateway_passes_a_trace_on(server):
    with Gateway(server.address) as gateway:
        gateway.curl("/process", f"-Htraceparent: {TRACEPARENT}", body=b"no image\0")
        server.wait_for_log(f"; trace {TRACE}")
        eventually(gateway.log)
        assert gateway.log()[0]["traceparent"] == TRACEPARENT


def test_the_stages_become_spans_of_the_callers_trace(collector, rng):
    url, spans = collector
    request = pb.BlurRequest(image={"encoded": saved(smooth(rng, 99, 99), "PNG")}, box={"size": 3})
    with Server(f"--otlp_endpoint={url}", "--trace_ratio=0") as server:
        blur = server.method("Blur")
        blur(request)
        blur(request, metadata=[("traceparent", TRACEPARENT[:-1] + "0")])  # not sampled
        metrics = blur(request, metadata=[("traceparent", TRACEPARENT)]).metrics
        blur.future(pb.BlurRequest(), metadata=[("traceparent", TRACEPARENT)]).code()
    assert {span.trace_id.hex() for span in spans} == {TRACE}
    good, bad = (span for span in spans if span.parent_span_id.hex() == PARENT)
    assert (good.name, good.status.code) == ("gridfill.v1.ComputeService/Blur", 0)
    assert bad.status.message == "INVALID_ARGUMENT"
    stages = {span.name: span for span in spans if span.parent_span_id == good.span_id}
    assert {"decode", "compute", "encode"} <= set(stages)
    for name, span in stages.items():
        took_us = (span.end_time_unix_nano - span.start_time_unix_nano) / 1000
        assert took_us == pytest.approx(getattr(metrics, name + "_us"), abs=0.01)
        assert good.start_time_unix_nano <= span.start_time_unix_nano <= good.end_time_unix_nano


def test_a_collector_that_is_down_harms_no_call():
    with Server(f"--otlp_endpoint=http://{free_address()}", "--log_format=json") as server:
        assert server.method("Blur")(raw_request(9)).width == 9
    assert sum("Tracing" in json.loads(line)["message"] for line in server.log) == 1
