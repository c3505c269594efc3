"""Two servers are restarted in turn under load, and no call fails."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import nginx

import gridfill
from harness import Server, command, eventually, free_address, noise
from pictures import saved


@pytest.mark.parametrize("drain_delay_s", [0, 1.5])
@pytest.mark.parametrize("front", ["nginx", "list"])
def test_no_call_fails(ship_tools, tmp_path, front, drain_delay_s):
    pixels = noise(np.random.default_rng(1), 600, 700)  # past NGINX's default limit
    (tmp_path / "in.png").write_bytes(saved(pixels, "PNG"))
    addresses, done = [free_address(), free_address()], threading.Event()
    with contextlib.ExitStack() as stack:

        def start(address):
            return stack.enter_context(Server(f"--drain_delay_s={drain_delay_s}", listen=address))

        def wait_for_traffic(server):
            eventually(lambda: server.client.info().totals.requests > 5)

        servers = [start(address) for address in addresses]
        target = ",".join(addresses)
        if front == "nginx":
            target = free_address()
            ports = dict(zip((50051, 50061, 50062), (target, *addresses), strict=True))
            stack.enter_context(nginx(ship_tools, "gridfill.conf", tmp_path, ports))
        client = stack.enter_context(gridfill.Client(target))
        eventually(client.is_serving)

        def call_from_python():
            while not done.is_set():
                assert (client.blur(pixels, box=1).array == pixels).all()

        def call_from_the_command():
            while not done.is_set():
                ran = command("process", "in.png", "out.jpg", "--server", target, cwd=tmp_path)
                assert ran.returncode == 0, ran.stderr

        pool = stack.enter_context(ThreadPoolExecutor())
        callers = [pool.submit(call) for call in (*[call_from_python] * 3, call_from_the_command)]
        try:
            for server, address in zip(servers, addresses, strict=True):
                wait_for_traffic(server)
                server.process.terminate()
                assert server.wait() == 0
                wait_for_traffic(start(address))
        finally:
            done.set()
            for caller in callers:
                caller.result()
