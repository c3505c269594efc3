"""GET /images/PATH?STEPS from a folder: signatures, formats, caching and paths."""

import hmac
import json
import os
import random
import subprocess

import cv2
import numpy as np
import pytest
from PIL import Image

import gridfill
from command_support import mock_server
from gateway_support import CURL_ENV, MIB, Gateway
from harness import ROOT, Server, command
from pictures import format_of, viewed

KEY = "0123456789abcdef"


def signed(target):
    return f"{target}&signature={hmac.new(KEY.encode(), target.encode(), 'sha256').hexdigest()}"


@pytest.fixture
def source(picture, tmp_path):
    """Holds a.png. The key and the other pictures lie beside it, out of reach."""
    (tmp_path / "key").write_text(KEY + "\n")
    (folder := tmp_path / "source").mkdir()
    Image.fromarray(picture).save(folder / "a.png")
    return folder


def serve(address, source, *flags):
    return Gateway(address, f"--source={source}", f"--key-file={source.parent}/key", *flags)


@pytest.fixture
def gateway(server, source):
    with serve(server.address, source, "--max-body-mib=1") as running:
        yield running


def test_a_signed_url_gives_the_picture(gateway, picture):
    reply = gateway.curl(url := signed("/images/a.png?gaussian=2"))
    assert np.array_equal(viewed(reply.body), cv2.GaussianBlur(picture, (0, 0), 2))
    assert reply.headers["cache-control"] == "public, max-age=86400"
    assert reply.headers["x-content-type-options"] == "nosniff" and "vary" not in reply.headers
    only_head = gateway.curl(url, "--head")
    assert only_head.body.endswith(b"\r\n\r\n")
    for name in "etag", "content-length", "content-type":
        assert only_head.headers[name] == reply.headers[name]


def test_no_change_to_a_url_passes(gateway):
    url = signed("/images/a.png?gaussian=9")
    steps, signature = url.split("&")
    for changed in (
        steps,
        f"/images/a.png?{signature}",
        f"/images/a.png?&{signature}",
        f"{url}&box=3",
        f"{steps}&signature=",
        f"{steps}&{signature[:-2]}",
        f"{steps}0&{signature}",
        f"/images/missing.png?gaussian=9&{signature}",
    ):
        reply = gateway.curl(changed)
        reply.error(403, "PERMISSION_DENIED")
        assert reply.headers["cache-control"] == "no-store"


@pytest.mark.parametrize(
    ("accept", "more", "expected"),
    [
        ("image/avif,image/webp,image/apng,*/*;q=0.8", "", "AVIF"),
        ("image/webp,", "", "WEBP"),
        ("IMAGE/WEBP; q=0.5, image/avif;q=0", "", "WEBP"),
        ("image/*,*/*", "", "PNG"),
        ("", "", "PNG"),
        ("image/avif,image/webp", "&lossless", "WEBP"),
    ],
)
def test_format_auto_follows_accept(gateway, accept, more, expected):
    reply = gateway.curl(signed("/images/a.png?format=auto" + more), f"-HAccept: {accept}")
    assert format_of(reply.body) == expected
    assert reply.headers["content-type"] == f"image/{expected.lower()}"
    assert reply.headers["vary"] == "Accept"


def test_a_known_tag_costs_no_image_work_until_a_file_changes(source, picture):
    Image.fromarray(picture[:9, :9]).save(source / "logo.png")
    calls = []
    with mock_server(lambda file, _: file, calls) as address, serve(address, source) as gateway:
        url = signed("/images/a.png?overlay=logo.png&format=auto")

        def ask(*options):
            return gateway.curl(url, f'-HIf-None-Match: "other", {tag}', *options)

        tag = gateway.curl(url).headers["etag"]
        reply = ask()
        assert (reply.status, reply.body, len(calls)) == (304, b"", 1)
        assert (reply.headers["etag"], reply.headers["vary"]) == (tag, "Accept")
        assert ask("-HAccept: image/webp").status == 200
        for file in source / "a.png", source / "logo.png":
            before = file.stat()  # neither its size nor its time gives the change away
            file.write_bytes(file.read_bytes()[:-1] + b"?")
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
            assert (reply := ask()).status == 200
            tag = reply.headers["etag"]


def test_masks_and_overlays_come_from_the_source(gateway, source, picture):
    (source / "parts").mkdir()
    Image.new("RGB", (8, 6), "red").save(source / "parts/logo.png")
    mask = np.zeros((60, 80), "u1")
    mask[10:20] = 255
    Image.fromarray(mask).save(source / "parts/mask.png")
    picture[10:20], picture[-6:, -8:] = 0, (255, 0, 0)
    url = "/images/a.png?fill=black&mask=parts/mask.png&overlay=parts%2Flogo.png"
    assert np.array_equal(viewed(gateway.curl(signed(url)).body), picture)


def test_no_path_leaves_the_source(gateway, source, tmp_path):
    (source / "out.png").symlink_to(tmp_path / "in.png")
    (source / "up").symlink_to(tmp_path)
    (source / "same.png").symlink_to("a.png")
    (source / "large.png").write_bytes(bytes(MIB + 1))
    os.mkfifo(source / "pipe.png")
    paths = "../in.png %2e%2e/in.png ..%2fin.png %252e%252e/in.png ..%5cin.png out.png up/in.png"
    for path in [*paths.split(), f"{tmp_path}/in.png", "a.png%00", "pipe.png", "up", "none.png"]:
        for url in f"/images/{path}?", f"/images/a.png?overlay={path}":
            gateway.curl(signed(url), "--path-as-is").error(404, "NOT_FOUND")
    assert gateway.curl(signed("/images/same.png?")).status == 200
    assert "--max-body-mib" in gateway.curl(signed("/images/large.png?")).error(
        413, "RESOURCE_EXHAUSTED"
    )


def test_nothing_is_read_without_a_source_and_a_choice(server, source):
    with Gateway(server.address, cwd=source) as gateway:
        gateway.curl("/images/a.png").error(404, "NOT_FOUND")
    refused = command("gateway", "--source", source)
    assert refused.returncode == 2 and "--unsigned" in refused.stderr
    with Gateway(server.address, f"--source={source}", "--unsigned") as gateway:
        assert gateway.curl("/images/a.png").status == 200


def test_the_gateways_token_serves_only_image_urls(source, tmp_path):
    (token := tmp_path / "token").write_text("s3cret\n")
    with Server(f"--token_file={token}") as server:
        with serve(server.address, source, f"--images-token-file={token}") as gateway:
            assert gateway.curl(signed("/images/a.png?")).status == 200
            assert gateway.curl("/process", body=(source / "a.png").read_bytes()).status == 401
        with serve(server.address, source) as gateway:
            assert gateway.curl(signed("/images/a.png?")).status == 502


def test_every_signer_gives_urls_that_work(gateway, source, picture, tmp_path):
    rng = random.Random(3)
    names = ["".join(rng.choices("ab é猫#+'()[]=,;~", k=6)).strip() + ".png" for _ in range(20)]
    urls = [f"/images/{name}?fill=#ff8000&region=0,0,9x9" for name in names]
    from_command = command("sign", "--key-file", tmp_path / "key", *urls).stdout.splitlines()
    assert from_command == [gridfill.sign(url, KEY + "\r\n") for url in urls]
    assert from_command == [gridfill.sign(url, KEY) for url in from_command]
    names += ["100%25 ?&.png"]
    script = f"""import {{ imageUrl }} from "{(ROOT / "examples/node/sign.mjs").as_uri()}";
        for (const name of {json.dumps(names)})
          console.log(imageUrl("{KEY}\\n", name, {{ fill: "#ff8000", region: "0,0,9x9" }}));"""
    from_node = subprocess.check_output(["node", "--input-type=module", "-e", script], env=CURL_ENV)
    for name in names:
        Image.fromarray(picture).save(source / name)
    picture[:9, :9] = 255, 128, 0
    for url in from_command + from_node.decode().splitlines():
        assert np.array_equal(viewed(gateway.curl(url).body), picture), url


@pytest.mark.parametrize("text", [KEY, f"{KEY}\r\n", f"\ufeff{KEY}\n\n"])
def test_a_key_file_as_editors_save_it(tmp_path, text):
    (key := tmp_path / "key").write_text(text)
    done = command("sign", "--key-file", key, "https://example.com/images/a.png?box=3")
    assert done.stdout == f"https://example.com{signed('/images/a.png?box=3')}\n"


@pytest.mark.parametrize("content", [b"", b"\n", b"key \n", b"a\nb\n", KEY.encode("utf-16")])
def test_a_doubtful_key_file_is_refused(tmp_path, content):
    (key := tmp_path / "key").write_bytes(content)
    done = command("sign", "--key-file", key, "/images/a.png")
    assert done.returncode == 2 and "one line of UTF-8" in done.stderr
    with pytest.raises(ValueError, match="one line of UTF-8"):
        gridfill.sign("/images/a.png", content)
