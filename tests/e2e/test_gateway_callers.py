"""HTTP callers take their own turns at the server, and their work ends when they leave."""

import contextlib
import threading

import numpy as np
import pytest

from command_support import mock_server
from gateway_support import START, Gateway, head, response
from harness import FAULTY_SERVER, HOLD, RELEASE, Server, eventually, raw_request, rows_charged
from pictures import saved


def test_callers_that_hang_up_cancel_their_work():
    arrived, cancelled = threading.Semaphore(0), threading.Semaphore(0)

    def work(file, context):
        if file == START:
            over = threading.Event()
            context.add_callback(over.set)
            arrived.release()
            if over.wait(60):
                cancelled.release()
        return file

    with mock_server(work) as address, Gateway(address, "--max-connections=64") as gateway:
        for _ in range(4):
            with contextlib.ExitStack() as links:
                for _ in range(32):
                    links.enter_context(gateway.connect()).sendall(head(len(START)) + START)
                assert all(arrived.acquire(timeout=30) for _ in range(32))
            assert all(cancelled.acquire(timeout=30) for _ in range(32))
            eventually(lambda: gateway.metric("open_connections") == 1)
        assert gateway.metric('requests_total{route="/process",status="499"}') == 128
        assert gateway.curl("/process", body=START * 2).status == 200


def test_a_thumbnail_passes_another_callers_queue():
    large = saved(np.zeros((rows_charged(24, HOLD), HOLD), "u1"), "PNG")
    with (
        Server("--max_work_mib=128", "--max_megapixels=20", program=FAULTY_SERVER) as server,
        Gateway(server.address, "--trusted-proxy=127.0.0.1") as gateway,
        contextlib.ExitStack() as stack,
    ):
        links = [stack.enter_context(gateway.connect()) for _ in range(24)]
        for link in links:
            link.sendall(head(len(large), "X-Forwarded-For: 192.0.2.1", target="/process?box=3"))
            link.sendall(large)
        eventually(lambda: server.metric('gridfill_waiting_requests{for="admit"}') >= 18)
        small = saved(np.zeros((8, 8), "u1"), "PNG")
        assert gateway.curl("/process", "-HX-Forwarded-For: 192.0.2.2", body=small).status == 200
        assert server.metric('gridfill_waiting_requests{for="admit"}') >= 18
        server.method("Blur")(raw_request(RELEASE))
        assert [response(link)[0] for link in links] == [200] * 24


@pytest.mark.parametrize(
    ("proxies", "forwarded_for", "caller"),
    [
        ([], "192.0.2.1", None),
        (["10.0.0.0/8"], "192.0.2.1", None),
        (["127.0.0.1"], "unknown", None),
        (["127.0.0.1"], "198.51.100.7, 192.0.2.1:4711", "192.0.2.1"),
        (["127.0.0.0/8", "10.0.0.0/8"], "198.51.100.7, [2001:db8::1]:80, 10.1.2.3", "2001:db8::1"),
    ],
)
def test_only_a_trusted_proxy_names_the_caller(proxies, forwarded_for, caller):
    def tell(_, context):
        return dict(context.invocation_metadata())["gridfill-caller"].encode()

    flags = [f"--trusted-proxy={proxy}" for proxy in proxies]
    with (
        mock_server(tell) as address,
        Gateway(address, *flags) as gateway,
        gateway.connect() as link,
    ):
        link.sendall(head(9, f"X-Forwarded-For: {forwarded_for}", "Gridfill-Caller: me") + START)
        own = f"127.0.0.1:{link.getsockname()[1]}"
        assert response(link) == (200, (caller or own).encode())
