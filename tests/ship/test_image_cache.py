"""NGINX's cache in front of the gateway, as deploy/nginx/images.conf sets it up."""

import copy
import shutil

from support import nginx

import gridfill
from gateway_support import Gateway
from harness import eventually, free_address
from pictures import format_of

ACCEPTS = {
    "AVIF": ["image/avif,image/webp,*/*", "image/webp,image/avif,image/jxl,*/*;q=0.5"],
    "WEBP": ["image/webp,*/*", "image/avif;q=0, image/webp"],
    "PNG": ["*/*", "image/png,image/*;q=0.8"],
}


def test_the_cache_keeps_formats_apart(ship_tools, server, picture, tmp_path):
    (source := tmp_path / "source").mkdir()
    shutil.copy(picture, source / "a b.png")
    (key := tmp_path / "key").write_text("key")
    url = gridfill.sign("/images/a b.png?resize=64&format=auto", "key")
    flags = f"--source={source}", f"--key-file={key}", "--trusted-proxy=127.0.0.1"
    with Gateway(server.address, *flags) as gateway:
        front = copy.copy(gateway)
        front.address = free_address()
        ports = {8000: front.address, 8080: gateway.address}
        with nginx(ship_tools, "images.conf", tmp_path, ports):
            assert (
                front.curl(
                    "/metrics", "--retry", "5", "--retry-connrefused", "--no-show-error"
                ).status
                == 404
            )
            for turn, outcome in enumerate(["MISS", "HIT"]):
                for kind, accepts in ACCEPTS.items():
                    reply = front.curl(url, f"-HAccept: {accepts[turn]}")
                    assert (format_of(reply.body), reply.headers["x-cache"]) == (kind, outcome)
                    assert reply.headers["vary"] == "Accept"
            assert front.curl(url.partition("&signature")[0]).status == 403
        eventually(lambda: len(gateway.log()) == 4)
        assert {line["caller"] for line in gateway.log()} == {"127.0.0.1"}
