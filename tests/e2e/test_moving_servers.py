"""Clients follow a name whose servers are replaced or added, as pods are."""

import contextlib
import socket
import socketserver
import struct
import threading

import numpy as np
import pytest

import gridfill
from gateway_support import Gateway
from harness import Server, eventually
from pictures import saved

FILE = saved(np.zeros((4, 4), "u1"), "PNG")


class Answer(socketserver.BaseRequestHandler):
    def handle(self):
        query, link = self.request
        question = query[12 : query.index(0, 12) + 5]
        hosts = list(self.server.hosts) if question[-4:-2] == b"\0\1" else []
        header = query[:2] + struct.pack(">5H", 0x8580, 1, len(hosts), 0, 0)
        records = (struct.pack(">3HIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(h) for h in hosts)
        link.sendto(header + question + b"".join(records), self.client_address)


class Pods:
    """Servers on one port of several loopback addresses, and a DNS server that lists them."""

    def __init__(self, stack):
        self.stack, self.port, self.started = stack, 0, 0
        self.dns = stack.enter_context(socketserver.UDPServer(("127.0.0.1", 0), Answer))
        self.dns.hosts = {}
        threading.Thread(target=self.dns.serve_forever, args=[0.01]).start()
        stack.callback(self.dns.shutdown)

    def add(self, *flags):
        self.started += 1
        host = f"127.0.0.{10 + self.started}"
        server = self.stack.enter_context(Server(*flags, listen=f"{host}:{self.port}"))
        self.port, self.dns.hosts[host] = server.port, server
        return server

    def remove_oldest(self):
        server = self.dns.hosts.pop(next(iter(self.dns.hosts)))
        server.process.terminate()
        assert server.wait() == 0

    def caller(self, kind):
        """A function that makes one call, through a client that lives on."""
        target = f"dns://127.0.0.1:{self.dns.server_address[1]}/gridfill.test:{self.port}"
        if kind == "python":
            client = self.stack.enter_context(gridfill.Client(target))
            return lambda: client.blur(FILE, box=3).size == (4, 4)
        gateway = self.stack.enter_context(Gateway(target))
        return lambda: gateway.curl("/process", body=FILE).status == 200


@pytest.fixture
def pods():
    with contextlib.ExitStack() as stack:
        yield Pods(stack)


@pytest.mark.parametrize("kind", ["python", "c++"])
def test_a_rolling_update_fails_no_call(pods, kind):
    for _ in range(2):
        pods.add()
    call = pods.caller(kind)
    for _ in range(4):
        assert all(call() for _ in range(16))
        pods.remove_oldest()
        assert all(call() for _ in range(16))
        pods.add()


@pytest.mark.parametrize("kind", ["python", "c++"])
def test_an_added_server_is_found(pods, kind):
    pods.add("--max_connection_age_s=1")
    call = pods.caller(kind)
    assert all(call() for _ in range(16))
    added = pods.add()

    def is_used():
        assert call()
        return added.client.info().totals.requests > 0

    eventually(is_used, 20)
