"""What the tests of the gridfill command share."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import grpc

from gridfill.v1 import gridfill_pb2 as pb


def records(done):
    """What a run with --json printed."""
    return [json.loads(line) for line in done.stdout.splitlines()]


def contents(folder):
    """Every file under a folder, but for journals."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in paths
        if path.name != ".gridfill-journal"
    }


@contextlib.contextmanager
def mock_server(work, requests=None, metrics=None):
    """Yields the address of a server whose results are `work(file, context)`.

    It adds each request to the list `requests`, if there is one. With no `work`, it serves nothing.
    """

    def process(request, context):
        if requests is not None:
            requests.append(request)
        result = {"image": {"encoded": work(request.image.encoded, context)}}
        return pb.ProcessResponse(results=[result] * len(request.outputs), metrics=metrics)

    handler = grpc.unary_unary_rpc_method_handler(
        process, pb.ProcessRequest.FromString, pb.ProcessResponse.SerializeToString
    )
    handlers = {"Process": handler} if work else {}
    with ThreadPoolExecutor(64) as pool:
        mock = grpc.server(pool, options=[("grpc.max_receive_message_length", -1)])
        service = grpc.method_handlers_generic_handler("gridfill.v1.ComputeService", handlers)
        mock.add_generic_rpc_handlers([service])
        address = f"127.0.0.1:{mock.add_insecure_port('127.0.0.1:0')}"
        mock.start()
        try:
            yield address
        finally:
            mock.stop(None).wait()
