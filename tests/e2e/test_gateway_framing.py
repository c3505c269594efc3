"""The gateway takes what clients really send, and nothing that a proxy might frame otherwise."""

import random
import socket

import pytest

from gateway_support import START, Gateway, head, response

CHUNKS = b"9\r\n" + START + b"\r\n0\r\n\r\n"


@pytest.fixture(scope="module")
def gateway(echo):
    with Gateway(echo) as running:
        yield running


def replies_to(gateway, sent):
    """All that comes back, until the gateway closes the connection."""
    with gateway.connect() as link:
        link.sendall(sent)
        return link.makefile("rb").read()


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ("Transfer-Encoding: %63hunked", CHUNKS),
        ("Transfer-Encoding: gzip, chunked", CHUNKS),
        ("Transfer-Encoding: chunked, identity", CHUNKS),
        ("Transfer-Encoding : chunked", CHUNKS),
        ("Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked", CHUNKS),
        ("Transfer-Encoding: chunked\r\nContent-Length: 9", CHUNKS),
        ("Content-Length: 9\r\nTransfer-Encoding: chunked", CHUNKS),
        ("Transfer-Encoding: chunked", b"0x" + CHUNKS),
        ("Transfer-Encoding: chunked", b"+" + CHUNKS),
        ("Transfer-Encoding: chunked", CHUNKS.replace(b"9\r\n", b"9\n")),
        ("Content-Length: +9", START),
        ("Content-Length: %39", START),
        ("Content-Length: 9\r\nContent-Length: 10", START),
    ],
)
def test_doubtful_framing_ends_the_connection(gateway, headers, body):
    request = f"POST /process HTTP/1.1\r\nHost: x\r\n{headers}\r\n\r\n".encode() + body
    replies = replies_to(gateway, request + b"GET /metrics HTTP/1.1\r\n\r\n")
    assert replies.startswith(b"HTTP/1.1 400 ") and replies.count(b"\r\nDate: ") == 1


@pytest.mark.parametrize("header", ["Cookie: a=" + "b" * 9000, "Accept: image/webp,", "Accept: ,;"])
def test_headers_that_browsers_send(gateway, header):
    assert gateway.curl("/process?format=auto", "-H", header, body=START).body == START


def test_too_many_headers(gateway):
    with gateway.connect() as link:
        link.sendall(head(0, *["X: y"] * 200))
        assert response(link)[0] == 431


@pytest.mark.parametrize("word", ["close", "Close", "TE, CLOSE"])
def test_connection_close_in_any_spelling(gateway, word):
    assert replies_to(gateway, head(9, f"Connection: {word}") + START).endswith(START)


@pytest.mark.parametrize("seed", range(5))
def test_pipelined_requests_are_answered_in_order_however_they_are_cut(gateway, seed):
    rng = random.Random(seed)
    bodies = [START + rng.randbytes(rng.choice([0, 7, 5000])) for _ in range(8)]
    chunked = (
        b"POST /process HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n%x;a=b\r\n%b\r\n0\r\n\r\n"
    )
    rest = b"".join(
        rng.choice([head(len(body)) + body, chunked % (len(body), body)])
        + rng.choice([b"", b"\r\n"])
        for body in bodies
    )
    with gateway.connect() as link:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while rest:
            rest = rest[link.send(rest[: rng.choice([1, 40, 9000])]) :]
        link.shutdown(socket.SHUT_WR)  # this caller has finished sending, but has not left
        replies = link.makefile("rb").read().split(b"HTTP/1.1 200 OK\r\n")
    assert [reply.partition(b"\r\n\r\n")[2] for reply in replies] == [b"", *bodies]
