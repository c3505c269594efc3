"""What `gridfill gateway` makes of a query and a body. Its limits are in test_gateway_limits.py."""

import base64
import json
import os
import re
import subprocess
import threading

import cv2
import grpc
import numpy as np
import pytest
from PIL import Image

from command_support import mock_server
from gateway_support import CURL_ENV, Gateway, response
from harness import Server, command, eventually, free_address
from pictures import saved, viewed


@pytest.fixture(scope="module")
def gateway(server):
    with Gateway(server.address) as running:
        yield running


@pytest.fixture
def png(picture, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return (tmp_path / "in.png").read_bytes()


@pytest.mark.parametrize(
    "upload",
    [
        "--data-binary @in.png",
        "--data-binary @in.png -H Content-Type:image/jpeg",
        "--data-binary @in.png -H Transfer-Encoding:chunked",
        "--data-binary @in.png -H Expect:100-continue",
        "--data-binary @in.png -H Range:bytes=0-9",
        "--data-binary @in.png --http1.0",
        "-F image=@in.png",
        "-F file=@in.png;filename=../a.txt",
        "-F photo=<in.png",
    ],
)
def test_every_way_to_upload_gives_the_image(gateway, picture, png, upload):
    reply = gateway.curl("/process?gaussian=2", *upload.split())
    assert (reply.status, reply.headers["content-type"]) == (200, "image/png")
    assert np.array_equal(viewed(reply.body), cv2.GaussianBlur(picture, (0, 0), 2))


def test_steps_keep_their_order_and_their_repeats(gateway, picture, png, rng):
    steps = {
        "turn=90": lambda a: np.rot90(a, -1),
        "turn=mirror": lambda a: a[:, ::-1],
        "median=3": lambda a: cv2.medianBlur(np.ascontiguousarray(a), 3),
        "gaussian=1.5": lambda a: cv2.GaussianBlur(np.ascontiguousarray(a), (0, 0), 1.5),
        "crop=1,2,20x20&resize=40,enlarge,bicubic": lambda a: np.array(
            Image.fromarray(a[2:22, 1:21]).resize((40, 40), Image.BICUBIC)
        ),
    }
    for _ in range(12):
        chosen, expected = rng.choice(list(steps), rng.integers(7)), picture
        for step in chosen:
            expected = steps[step](expected)
        reply = gateway.curl("/process?" + "&".join(chosen), body=png)
        assert np.array_equal(viewed(reply.body), expected), chosen
        size = reply.headers["gridfill-height"], reply.headers["gridfill-width"]
        assert tuple(map(int, size)) == expected.shape[:2]


@pytest.mark.parametrize(
    "query",
    [
        "fill=%23ff8000&region=5,6,20x10&region=40,0,3x3",
        "fill=255%2C128%2C0&region=5%2C6%2C20%2C10&region=40%2C0%2C3%2C3",
        "&FILL=255,+128,+0&&--region=5,6,20%C3%9710&polygon=40,0+43,0%2043,3+40,3&",
    ],
)
def test_queries_as_people_and_libraries_write_them(gateway, picture, png, query):
    picture[6:16, 5:25] = picture[:3, 40:43] = 255, 128, 0
    assert np.array_equal(viewed(gateway.curl("/process?" + query, body=png).body), picture)


@pytest.mark.parametrize(
    ("format", "signature"),
    [
        ("jpeg", b"\xff\xd8"),
        ("png", b"PNG"),
        ("webp", b"WEBP"),
        ("gif", b"GIF8"),
        ("avif", b"avif"),
    ],
)
def test_the_reply_has_its_type_and_timing(gateway, png, format, signature):
    reply = gateway.curl(f"/process?format={format}", body=png)
    assert signature in reply.body[:16]
    assert reply.headers["content-type"] == f"image/{format}"
    timing = re.findall(r"(\w+);dur=([\d.]+)(?:, |$)", reply.headers["server-timing"])
    stages_ms = {name: float(time_ms) for name, time_ms in timing}
    assert stages_ms.pop("total") == pytest.approx(sum(stages_ms.values()), abs=0.01)
    assert stages_ms["encode"] > 0


def test_a_mask_is_a_form_field_and_never_a_path(server, picture, png, tmp_path):
    mask = np.zeros((60, 80), "u1")
    mask[10:20] = 255
    Image.fromarray(mask).save("mask.png")
    picture[10:20] = 0
    with Gateway(server.address, cwd=tmp_path) as gateway:
        reply = gateway.curl("/process?fill=black&mask=m", "-Fm=@mask.png", "-Fimage=@in.png")
        assert np.array_equal(viewed(reply.body), picture)
        for name in "mask.png", tmp_path / "mask.png", "":
            reply = gateway.curl(f"/process?fill=black&mask={name}", body=png)
            assert "field of a form" in reply.error(400, "INVALID_ARGUMENT")


@pytest.mark.parametrize(
    ("query", "upload", "words"),
    [
        ("sigma=5", "-Fi=@in.png", "sigma: there is no such step or setting, only crop, resize"),
        ("gaussian=lots", "-Fi=@in.png", 'but got "lots"'),
        ("gaussian=301", "-Fi=@in.png", "300"),
        ("region=0,0,9x9&fill=black", "-Fi=@in.png", "right after the step"),
        ("fill=#000000&region=0,0,9x9", "-Fi=@in.png", "%23"),
        ("format=raw", "-Fi=@in.png", "raw"),
        ("to=out.png", "-Fi=@in.png", "one image"),
        ("", "-Fi=@in.png -Fresize=20", '"i", "resize"'),
        ("fill=black", "-Fi=@in.png -Fmask=@mask.png", "mask=FIELD"),
        ("", "--data-binary in.png", "@photo.jpg"),
        ("", "-Fimage=in.png", "@photo.jpg"),
        ("", "-d @in.png", "not -d"),
        ("", "-XPOST", "no image"),
        ("", "--data-binary @in.png -HContent-Type:multipart/form-data", "not valid"),
        ("", " ".join(["-Fi=1"] * 65), "64 fields"),
    ],
)
def test_mistakes_are_named(gateway, png, query, upload, words):
    reply = gateway.curl("/process?" + query, *upload.split())
    assert words in reply.error(400, "INVALID_ARGUMENT")


def test_an_overlay_is_a_form_field(gateway, picture, png):
    Image.new("RGB", (8, 6), "red").save("logo.png")
    picture[-6:, -8:] = 255, 0, 0
    reply = gateway.curl("/process?overlay=logo", "-Flogo=@logo.png", "-Fimage=@in.png")
    assert np.array_equal(viewed(reply.body), picture)


def test_an_svg_is_refused_by_name(gateway):
    svg = b'<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"/>'
    message = gateway.curl("/process", body=svg).error(400, "INVALID_ARGUMENT")
    assert "SVG" in message and "curl" not in message


def test_the_json_route_has_the_file_and_the_metrics(gateway, picture, png):
    reply = json.loads(gateway.curl("/process.json?turn=180", body=png).body)
    file = base64.b64decode(reply["results"][0]["image"]["encoded"])
    assert np.array_equal(viewed(file), picture[::-1, ::-1])
    assert reply["source"]["width"] == 80 and reply["metrics"]["total_us"] > 0


def test_cors_is_off_until_an_origin_is_allowed(gateway, server, png):
    ask = "-XOPTIONS", "-HOrigin: https://a.example", "-HAccess-Control-Request-Method: POST"
    assert "access-control-allow-origin" not in gateway.curl("/process", *ask).headers
    with Gateway(server.address, "--allow-origin=https://A.example/,https://b.example") as shared:
        reply = shared.curl("/process", *ask)
        assert (
            reply.status == 204 and "Authorization" in reply.headers["access-control-allow-headers"]
        )
        for origin, allowed in ("https://a.example", True), ("https://a.example.net", False):
            headers = shared.curl("/process?format=auto", f"-HOrigin: {origin}", body=png).headers
            assert headers.get("access-control-allow-origin") == (origin if allowed else None)
            assert headers["vary"] == "Accept, Origin"


def test_the_log_and_the_metrics_keep_callers_text_as_text(server, png):
    with Gateway(server.address) as gateway:
        gateway.curl("/process?box=3", '-HX-Request-Id: "}{<7>', body=png)
        with gateway.connect() as link:
            link.sendall(b'GET /a"\xff\\{x="y"}?signature=abc HTTP/1.1\r\n\r\n')
            assert response(link)[0] == 404
        eventually(lambda: len(gateway.log()) == 2)
        first, second = sorted(gateway.log(), key=lambda line: line["status"])
        assert (first["target"], first["status"]) == ("/process?box=3", 200)
        assert first["request_id"] == '"}{<7>'
        assert second["target"] == '/a"\ufffd\\{x="y"}?'
        assert gateway.metric('requests_total{route="/process",status="200"}') == 1
        assert gateway.metric('requests_total{route="other",status="404"}') == 1


def test_other_paths_and_methods(gateway, server, png):
    assert json.loads(gateway.curl("/health").body) == {"serving": True}
    assert json.loads(gateway.curl("/info").body)["version"] == server.client.info().version
    assert "POST /process" in gateway.curl("/other", body=png).error(404, "NOT_FOUND")
    assert "POST /process" in (reply := gateway.curl("/process")).error(405, "UNIMPLEMENTED")
    assert reply.headers["allow"] == "POST"
    reply = gateway.curl("/process", "-HContent-Encoding:gzip", body=png)
    assert "Content-Encoding" in reply.error(415, "INVALID_ARGUMENT")


def test_the_callers_text_stays_text(gateway, server, png):
    reply = gateway.curl("/process?box=4", "-HX-Request-Id: job <7>", body=png)
    assert "odd" in reply.error(400, "INVALID_ARGUMENT")
    assert reply.headers["x-request-id"] == "job <7>"
    server.wait_for_log("job <7>")
    reply = gateway.curl("/process?%22%0D%0A%1B%FF<b>=1", "-HX-Request-Id: a%0D%0AB: c", body=png)
    assert reply.headers["x-request-id"] == "a%0D%0AB: c"
    assert reply.error(400, "INVALID_ARGUMENT").startswith('"\r\n\x1b\ufffd<b>: ')
    assert reply.body.decode("ascii").strip().isprintable()
    assert "b" not in reply.headers and reply.headers["x-content-type-options"] == "nosniff"


def test_only_the_callers_own_token_counts(png, tmp_path):
    (token := tmp_path / "token").write_text("s3cret")
    env = os.environ | {"GRIDFILL_TOKEN_FILE": str(token)}
    with Server(f"--token_file={token}") as server, Gateway(server.address, env=env) as gateway:
        for header in "Authorization: Bearer s3cret", "authorization: bearer s3cret":
            assert gateway.curl("/process", "-H", header, body=png).status == 200
        for header in "Authorization:", "Authorization: Bearer wrong", "Authorization: s3cret":
            for reply in (
                gateway.curl("/process", "-H", header, body=png),
                gateway.curl("/info", "-H", header),
            ):
                reply.error(401, "UNAUTHENTICATED")
                assert reply.headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize(
    ("code", "pushback_ms", "status", "retry_after"),
    [
        ("RESOURCE_EXHAUSTED", "1200", 503, "2"),
        ("RESOURCE_EXHAUSTED", None, 413, None),
        ("INTERNAL", None, 500, None),
        ("UNIMPLEMENTED", None, 502, None),
    ],
)
def test_a_servers_failure_is_passed_on_at_once(png, code, pushback_ms, status, retry_after):
    calls = []

    def fail(_, context):
        calls.append(dict(context.invocation_metadata()))
        if pushback_ms:
            context.set_trailing_metadata([("grpc-retry-pushback-ms", pushback_ms)])
        context.abort(grpc.StatusCode[code], "no")

    with mock_server(fail) as address, Gateway(address) as gateway:
        reply = gateway.curl("/process", "-HGridfill-Priority: bulk", body=png)
    reply.error(status, code)
    assert reply.headers.get("retry-after") == retry_after
    (headers,) = calls
    assert headers["x-request-id"] == reply.headers["x-request-id"]
    assert headers["gridfill-priority"] == "bulk"


def test_a_server_that_is_down_or_silent(png):
    with Gateway(address := free_address()) as gateway:
        reply = gateway.curl("/health")
        assert address not in reply.error(503, "UNAVAILABLE")
        assert reply.headers["retry-after"] == "1" and address in gateway.process.stderr.readline()
    over = threading.Event()
    with mock_server(lambda *_: over.wait(30) and b"") as address:
        with Gateway(address, "--timeout=0.2") as gateway:
            assert "--timeout" in gateway.curl("/process", body=png).error(504, "DEADLINE_EXCEEDED")
        over.set()


def test_one_connection_carries_many_requests(gateway, picture, tmp_path):
    (tmp_path / "in.jpg").write_bytes(file := saved(picture, "JPEG", orientation=6))
    line = ["curl", "-q", "-sS", "-w%{num_connects}", "-Fi=@in.jpg", "-o#1.png"]
    url = f"http://{gateway.address}/process?format=png&turn={{0,90,180}}"
    assert subprocess.check_output([*line, url], cwd=tmp_path, env=CURL_ENV) == b"100"
    assert np.array_equal(np.array(Image.open(tmp_path / "180.png")), viewed(file)[::-1, ::-1])


def test_the_address(gateway):
    assert "[127.0.0.1:8080]" in command("gateway", "--help").stdout
    taken = command("gateway", "--listen", gateway.address)
    assert taken.returncode == 1 and "in use" in taken.stderr
    for address in "8080", ":8080", "localhost", "http://localhost:8080", "localhost:65536":
        wrong = command("gateway", "--listen", address)
        assert wrong.returncode == 2 and "HOST:PORT" in wrong.stderr
