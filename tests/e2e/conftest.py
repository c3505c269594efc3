import threading

import numpy as np
import pytest
from PIL import Image

from command_support import mock_server
from harness import SERVICE, Server, command, noise


@pytest.fixture(scope="session")
def server():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def batching_server():
    """Waits for company, so that concurrent calls do share batches."""
    with Server("--batch_wait_us=10000") as running:
        yield running


@pytest.fixture(scope="session")
def echo():
    """The address of a server that returns each file as it came."""
    with mock_server(lambda file, _: file) as address:
        yield address


@pytest.fixture
def client(server):
    return server.client


@pytest.fixture
def rng():
    return np.random.default_rng(11)


@pytest.fixture
def run(server, tmp_path):
    """Runs the gridfill command in the test's folder."""
    return lambda *arguments: command(*arguments, "--server", server.address, cwd=tmp_path)


@pytest.fixture
def picture(rng, tmp_path):
    """The pixels of in.png. Their first channel is mask.png."""
    pixels = noise(rng, 60, 80)
    Image.fromarray(pixels).save(tmp_path / "in.png")
    Image.fromarray(pixels[..., 0]).save(tmp_path / "mask.png")
    return pixels


@pytest.fixture
def photos(picture, tmp_path):
    """A folder with 30 copies of in.png."""
    (folder := tmp_path / "photos").mkdir()
    for i in range(30):
        (folder / f"{i:02}.png").write_bytes((tmp_path / "in.png").read_bytes())
    return folder


@pytest.fixture
def stall():
    """Opens a call that sends its headers and nothing more."""
    over = threading.Event()

    def silence():
        over.wait()
        yield from ()

    yield lambda channel, name="Blur": channel.stream_stream(SERVICE + name)(silence())
    over.set()
