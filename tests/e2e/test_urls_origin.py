"""Image URLs whose source is a web server, which may be slow, huge, missing or redirecting."""

import contextlib
import gzip
import http.server
import threading
from urllib.parse import unquote

import pytest

from gateway_support import MIB, START, Gateway
from harness import eventually, free_address


class Origin(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.abandoned = threading.Event()


class Handler(http.server.BaseHTTPRequestHandler):
    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        kind, _, rest = unquote(self.path).removeprefix("/photos/").partition("=")
        with contextlib.suppress(ConnectionError):
            if kind == "status":
                self.reply(int(rest))
            elif kind == "to":
                self.reply(302, Location=bytes.fromhex(rest).decode())
            elif kind == "circle":
                self.reply(302, Location="circle")
            elif kind == "short":
                self.reply(200, START, Content_Length=100)
            elif kind == "huge":
                self.reply(200, START, Content_Length=1 << 40)
            elif kind == "packed":
                self.reply(200, gzip.compress(bytes(4 * MIB)), Content_Encoding="gzip")
            elif kind == "endless":
                self.reply(200)
                for _ in range(1000):
                    self.wfile.write(bytes(MIB))
            elif kind == "slow":
                self.reply(200, START)
                self.rfile.read(1)
                self.server.abandoned.set()
            else:
                self.reply(200, START + kind.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def origin():
    with Origin() as running:
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


def serve(echo, url, *flags):
    return Gateway(echo, f"--source={url}/photos", "--unsigned", "--max-body-mib=1", *flags)


@pytest.fixture
def gateway(echo, origin):
    with serve(echo, origin.url) as running:
        yield running


def redirect(gateway, location):
    return gateway.curl(f"/images/to={location.encode().hex()}")


def test_the_origin_gets_the_path_and_nothing_else(gateway, origin):
    reply = gateway.curl("/images/a/caf%C3%A9%20%3F%23.png?box=3", "-HCookie: a=b", "-ume:secret")
    assert reply.body == START + "a/café ?#.png".encode()
    ((path, headers),) = origin.requests
    assert path == "/photos/a/caf%C3%A9%20%3F%23.png"
    assert "Cookie" not in headers and "Authorization" not in headers


@pytest.mark.parametrize("path", ["status=404", "status=410", "../x", "%2e%2e%2fx", "..;/x", "/x"])
def test_missing_files(gateway, origin, path):
    gateway.curl(f"/images/{path}", "--path-as-is").error(404, "NOT_FOUND")
    assert len(origin.requests) == path.startswith("status")


@pytest.mark.parametrize("path", ["status=500", "status=403", "status=206", "short", "circle"])
def test_a_failing_origin(gateway, origin, path):
    assert origin.url not in gateway.curl(f"/images/{path}").error(502, "UNAVAILABLE")


@pytest.mark.parametrize("path", ["huge", "endless", "packed"])
def test_a_huge_file(gateway, path):
    assert "--max-body-mib" in gateway.curl(f"/images/{path}").error(502, "RESOURCE_EXHAUSTED")
    assert gateway.memory_mib("VmHWM") < 100
    eventually(lambda: gateway.metric("held_bytes") == 0)


def test_an_origin_that_is_down(echo):
    with serve(echo, f"http://{free_address()}") as gateway:
        gateway.curl("/images/a.png").error(502, "UNAVAILABLE")
        eventually(gateway.log)
        assert "connect" in gateway.log()[0]["error"]


def test_a_slow_origin_times_out(echo, origin):
    with serve(echo, origin.url, "--fetch-timeout=0.2") as gateway:
        assert "slow" in gateway.curl("/images/slow").error(502, "UNAVAILABLE")
        assert origin.abandoned.wait(30)


def test_a_slow_fetch_holds_up_nobody_and_ends_with_its_caller(echo, origin):
    with serve(echo, origin.url, "--fetch-timeout=600") as gateway:
        with gateway.connect() as link:
            link.sendall(b"GET /images/slow HTTP/1.1\r\n\r\n")
            eventually(lambda: origin.requests)
            assert gateway.curl("/images/a.png").status == 200
        assert origin.abandoned.wait(30)


def test_redirects_stay_in_the_source(gateway, origin):
    for location in "b.png", "/photos/b.png", f"{origin.url}/photos/b.png":
        assert redirect(gateway, location).body == START + b"b.png"
    other_name = origin.url.replace("127.0.0.1", "localhost")
    outside = "/secret", "../secret", "/photos-secret/x", "/photos/%2e%2e/secret", "file:///secret"
    for location in *outside, f"{other_name}/photos/secret":
        redirect(gateway, location).error(502, "UNAVAILABLE")
    assert not any("secret" in path for path, _ in origin.requests)
