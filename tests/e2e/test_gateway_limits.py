"""`gridfill gateway` bounds body size, memory, connections and time, and stops cleanly."""

import contextlib
import json
import resource
import select
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from command_support import mock_server
from gateway_support import MIB, START, Gateway, begin_upload, head, response
from harness import eventually, noise
from pictures import saved, viewed


def test_body_size(echo, tmp_path):
    fits = START.ljust(MIB, b"\0")
    (tmp_path / "large").write_bytes(fits * 3)
    (tmp_path / "mask").write_bytes(fits[: MIB // 2])
    with Gateway(echo, "--max-body-mib=1") as gateway:
        for how in "-HExpect:", "-HExpect:100-continue", "-HTransfer-Encoding:chunked":
            reply = gateway.curl("/process", how, body=fits + b"\0")
            assert "--max-body-mib" in reply.error(413, "RESOURCE_EXHAUSTED")
            assert gateway.curl("/process", how, body=fits).body == fits
        reply = gateway.curl("/process", f"-Fi=@{tmp_path}/large")
        assert (reply.status, reply.uploaded_bytes) == (413, 0)
        with gateway.connect() as link:  # most libraries send everything before they read
            link.sendall(head(20 * MIB) + fits * 20)
            assert response(link)[0] == 413
        reply = gateway.curl("/process?" + "box=3&mask=m&" * 3, f"-Fm=@{tmp_path}/mask")
        assert "masks add up" in reply.error(400, "INVALID_ARGUMENT")
        query = "/process?fill=black" + "&region=1000,1000,100x100" * 2500
        assert gateway.curl(query, body=START).body == START
        assert "65536" in gateway.curl(query + "&" * 5000, body=START).error(
            414, "INVALID_ARGUMENT"
        )


def test_the_body_of_a_refused_request_is_not_taken_for_a_request(echo):
    inner = b"GET /nothing HTTP/1.1\r\n\r\n"
    with Gateway(echo, "--max-body-mib=1") as gateway, gateway.connect() as link:
        link.sendall(head(2 * MIB) + inner)
        assert link.makefile("rb").read().count(b"HTTP/1.1 ") == 1


def test_connections(echo):
    with Gateway(echo, "--max-connections=2") as gateway:
        with gateway.connect() as first, gateway.connect() as second:
            for link in first, second:
                begin_upload(link, len(START))
            reply = gateway.curl("/process", body=START)
            assert "--max-connections" in reply.error(503, "RESOURCE_EXHAUSTED")
            assert reply.headers["retry-after"] == "1"
            for link in first, second:
                link.sendall(START)
                assert response(link) == (200, START)
        eventually(lambda: gateway.curl("/process", body=START).body == START)


def test_silent_connections_do_not_delay_a_refusal(echo):
    with Gateway(echo, "--max-connections=1") as gateway, contextlib.ExitStack() as links:
        begin_upload(links.enter_context(gateway.connect()), 9)
        for _ in range(200):
            links.enter_context(gateway.connect())
        assert gateway.curl("/process", "--max-time", "5", body=START).status == 503


def test_ten_thousand_idle_connections(echo):
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if most_files < 12_000:
        pytest.skip(f"a process may open only {most_files} files here")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with Gateway(echo, "--io-timeout=600") as gateway, contextlib.ExitStack() as stack:
        links = [stack.enter_context(gateway.connect()) for _ in range(10_000)]
        for link in links[::2]:  # half have been used, and half never
            link.sendall(b"GET /page.css HTTP/1.1\r\n\r\n")
            assert response(link)[0] == 200
        eventually(lambda: gateway.metric("open_connections") > 10_000)
        assert gateway.memory_mib() < 200
        links[1].sendall(head(len(START)) + START)
        assert response(links[1]) == (200, START)


def test_bodies_share_one_memory_bound(echo):
    body = START.ljust(8 * MIB, b"\0")
    with (
        Gateway(echo, "--max-body-mib=8", "--max-memory-mib=20") as gateway,
        gateway.connect() as first,
        gateway.connect() as second,
    ):
        for link in first, second:
            begin_upload(link, len(body))
        assert gateway.curl("/process", body=body).body == body  # a promise takes no memory
        for link in first, second:
            link.sendall(body[:-1])
        eventually(lambda: gateway.metric("held_bytes") > 15.9 * MIB)
        for how in "-HExpect:", "-HTransfer-Encoding:chunked":
            reply = gateway.curl("/process", how, body=body)
            assert "--max-memory-mib" in reply.error(503, "RESOURCE_EXHAUSTED")
        assert gateway.curl("/process", body=START).body == START
        for link in first, second:
            link.sendall(body[-1:])
            assert response(link) == (200, body)
        eventually(lambda: gateway.metric("held_bytes") == 0)


@pytest.mark.parametrize("filler", [b"\0", b"-", b"\r\n--boundar"])
def test_a_large_form_without_its_boundary_is_refused_quickly(echo, filler):
    form = "-HContent-Type: multipart/form-data; boundary=boundary"
    with Gateway(echo) as gateway:
        reply = gateway.curl("/process", form, "-m5", body=filler * (26 * MIB // len(filler)))
        assert "boundary" in reply.error(400, "INVALID_ARGUMENT")


@pytest.mark.parametrize(
    "start", [b"POST /process HTTP/1.1\r\nX: ", head(MIB)], ids=["head", "body"]
)
def test_a_request_that_trickles_is_ended(echo, start):
    with Gateway(echo, "--io-timeout=0.3") as gateway, gateway.connect() as link:
        link.sendall(start)
        for _ in range(400):
            if select.select([link], [], [], 0.05)[0]:
                break
            link.sendall(b"a")
        else:
            pytest.fail("each byte started the timeout again")
        status, body = response(link)
        assert status == 408 and "--io-timeout" in json.loads(body)["message"]


def test_a_reply_that_is_not_read_frees_its_connection():
    with (
        mock_server(lambda file, _: bytes(32 * MIB) if file == START else file) as address,
        Gateway(address, "--max-connections=1", "--io-timeout=0.3") as gateway,
        gateway.connect() as link,
    ):
        link.sendall(head(len(START)) + START)
        assert link.recv(12) == b"HTTP/1.1 200"
        eventually(lambda: gateway.curl("/process", body=START * 2).status == 200)


def test_callers_at_once_get_their_own_images_whatever_others_do(server, rng):
    pictures = [noise(rng, 20 + i, 30) for i in range(24)]

    def call(pixels):
        file = saved(pixels, "PNG")
        for sent in file[:50], file:  # these two callers hang up
            with gateway.connect() as link:
                link.sendall(head(len(file)) + sent)
        return viewed(gateway.curl("/process?turn=180", body=file).body)

    with Gateway(server.address) as gateway, ThreadPoolExecutor(8) as pool:
        for pixels, result in zip(pictures, pool.map(call, pictures), strict=True):
            assert np.array_equal(result, pixels[::-1, ::-1])


def refuses(gateway):
    with contextlib.suppress(ConnectionError), gateway.connect():
        return False
    return True


def test_sigterm_lets_a_request_finish():
    arrived, release = threading.Event(), threading.Event()

    def hold(file, _):
        arrived.set()
        release.wait(30)
        return file

    with mock_server(hold) as address, Gateway(address) as gateway:
        with gateway.connect() as link:
            link.sendall(head(len(START)) + START)
            assert arrived.wait(30)
            gateway.process.terminate()
            eventually(lambda: refuses(gateway))
            release.set()
            assert response(link) == (200, START)
        assert gateway.process.wait(30) == -15


@pytest.mark.parametrize(("grace_s", "signals"), [(0.2, 1), (600, 2)])
def test_a_stalled_upload_does_not_outlast_the_grace_or_a_second_signal(echo, grace_s, signals):
    with Gateway(echo, f"--shutdown-grace={grace_s}") as gateway, gateway.connect() as link:
        begin_upload(link, MIB)
        for _ in range(signals):
            gateway.process.terminate()
            eventually(lambda: refuses(gateway))
        assert gateway.process.wait(10) == -15
