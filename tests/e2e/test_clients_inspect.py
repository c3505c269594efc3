"""Each client's way to ask what an image is."""

import asyncio
import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from PIL import Image

import gridfill
from command_support import records
from gateway_support import Gateway
from harness import Server
from pictures import saved

Run = Callable[..., subprocess.CompletedProcess[str]]
TURNED = saved(np.zeros((20, 50, 4), "u1"), "PNG", 6)
FRAMES = [Image.new("L", (9, 7), 50 * i) for i in range(3)]
ANIMATION = saved(FRAMES[0], "GIF", save_all=True, append_images=FRAMES[1:])
SOURCE: dict[str, Any] = {
    "format": "IMAGE_FORMAT_PNG",
    "width": 20,
    "height": 50,
    "orientation": 6,
    "frames": 1,
    "has_alpha": True,
}


def test_the_command_goes_on_past_a_bad_file(run: Run, tmp_path: Path) -> None:
    (tmp_path / "a\n").write_bytes(TURNED)
    (tmp_path / "b").write_bytes(ANIMATION)
    (tmp_path / "bad").write_text("not a picture")
    done = run("inspect", "a\n", "bad", "none", "b")
    first, second = done.stdout.splitlines()
    assert first == "a\\x0a: PNG, 20x50, orientation 6, 1 frame, with alpha"
    assert second.startswith("b: GIF, 9x7, orientation 1, 3 frames")
    assert done.returncode == 1 and "bad: " in done.stderr and "2 of 4" in done.stderr
    turned, still = records(run("inspect", "a\n", "b", "--json", "--first-frame"))
    assert turned == {"input": "a\n", **SOURCE} and still["frames"] == 1


def test_the_gateway(server: Server) -> None:
    with Gateway(server.address) as gateway:
        assert json.loads(gateway.curl("/inspect", body=TURNED).body) == SOURCE
        for query, frames in ("", 3), ("?first-frame", 1):
            assert (
                json.loads(gateway.curl(f"/inspect{query}", body=ANIMATION).body)["frames"]
                == frames
            )
        for query, body, naming in ("?resize=9", TURNED, "first-frame"), ("", b"a", "no image"):
            reply = gateway.curl(f"/inspect{query}", body=body)
            assert naming in reply.error(400, "INVALID_ARGUMENT")


def test_python(server: Server) -> None:
    async def in_a_loop() -> object:
        async with gridfill.AsyncClient(server.address) as client:
            return await client.inspect(TURNED)

    client = server.client
    source = client.inspect(TURNED)
    assert source == type(source)(**SOURCE) == client.process(TURNED).source
    assert asyncio.run(in_a_loop()) == source
    assert [client.inspect(ANIMATION, first_frame=flag).frames for flag in (False, True)] == [3, 1]
    with pytest.raises(gridfill.GridfillError):
        client.inspect(b"not a picture")


def test_blur_takes_a_first_frame(run: Run, server: Server, tmp_path: Path) -> None:
    (tmp_path / "a.gif").write_bytes(ANIMATION)
    assert (
        records(run("blur", "a.gif", "b.gif", "--box=3", "--first-frame", "--json"))[0]["frames"]
        == 1
    )
    assert server.client.blur(ANIMATION, box=3, first_frame=True).frames == 1
