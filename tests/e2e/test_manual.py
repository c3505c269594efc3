"""Runs the manual's examples as they are written, and follows its links."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile

import numpy as np
import pytest
from PIL import Image

from gateway_support import Gateway
from harness import BUILD, ROOT, command
from pictures import opened

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
IMAGES = ROOT / "docs/images"
# The other pages' examples need a GPU, Docker or a compiler.
RUNNABLE = "README recipes command http python redaction steps files matmul architecture"
# These lines install or start things. The fixtures stand in for them, and tests/ship installs.
SETUP = re.compile(
    r"^(\./dev |pip install |export PATH=|openssl rand |gridfill gateway .*&$).*\n", re.MULTILINE
)


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.fixture
def folder(tmp_path):
    """Holds the inputs that the examples name."""
    shutil.copytree(IMAGES / "photos", tmp_path / "photos")
    shutil.copy(IMAGES / "photos/astronaut.jpg", tmp_path / "photo.jpg")
    for name in "scene.png", "mask.png", "logo.png":
        shutil.copy(IMAGES / name, tmp_path)
    faces = {
        "images": [{"id": 1, "file_name": "astronaut.jpg"}, {"id": 2, "file_name": "prints.jpg"}],
        "annotations": [{"image_id": 1, "bbox": [101, 46, 67, 67]}],
    }
    (tmp_path / "faces.json").write_text(json.dumps(faces))
    (tmp_path / "key").write_text("0123456789abcdef\n")
    for name in "ab":
        np.save(tmp_path / name, np.eye(3, dtype="f4") * 2)
    return tmp_path


@pytest.mark.parametrize("name", RUNNABLE.split())
def test_the_examples_run(server, folder, name):
    text = next(page for page in PAGES if page.stem == name).read_text()
    for table in blocks(text, "csv"):
        (folder / "faces.csv").write_text(table)
    inputs = set(folder.rglob("*"))
    env = {
        "PATH": f"{BUILD}/bin:{os.environ['PATH']}",
        "PYTHONPATH": ROOT / "client/python/src",
        "GRIDFILL_SERVER": server.address,
    }
    with Gateway(server.address, "--source=photos", "--key-file=key", cwd=folder) as gateway:
        local = text.replace("127.0.0.1:50051", server.address)
        local = local.replace("127.0.0.1:8080", gateway.address)
        shell = SETUP.sub("", "".join(blocks(local, "sh")))
        python = "".join(blocks(local, "python"))
        for line in ["bash", "-euc", shell], [sys.executable, "-c", python]:
            done = subprocess.run(line, cwd=folder, env=env, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
        if name == "http":
            offered = re.findall(r"(/images/\S+) (\d+)w", (folder / "index.html").read_text())
            assert offered
            for target, width in offered:
                assert opened(gateway.curl(target).body).width == int(width)
    made = set(folder.rglob("[!.]*.*")) - inputs
    assert made
    for path in made:
        if path.suffix == ".html":
            assert re.search("<svg|<img", path.read_text())
        elif path.suffix == ".tar":
            with tarfile.open(path) as shard:
                assert [Image.open(shard.extractfile(m)).size for m in shard] == [(224, 224)] * 2
        elif path.suffix == ".npy":
            assert np.array_equal(np.load(path), np.eye(3) * 4)
        else:
            assert Image.open(path).format == Image.registered_extensions()[path.suffix], path
    for picture in re.findall(r"\]\(images/(.*?)\)", text if name == "recipes" else ""):
        shown, fresh = (Image.open(place / picture) for place in (IMAGES, folder))
        # Lossy encoders differ a little between releases, and for WebP between back ends.
        tolerance = {"PNG": 0, "WEBP": 5}.get(shown.format, 1)
        assert np.abs(np.array(shown, int) - np.array(fresh, int)).mean() <= tolerance, picture


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_and_dev_commands_exist(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    (known,) = re.findall(r"^  (demo \|.*?)\)", (ROOT / "dev").read_text(), re.MULTILINE)
    assert set(re.findall(r"\./dev (\w+)", text)) <= set(known.split(" | "))
    assert page == PAGES[0] or f"({page.relative_to(ROOT)})" in PAGES[0].read_text()


@pytest.mark.parametrize("name", ["process", "redact", "blur", "matmul", "gateway", "occupancy"])
def test_help_describes_every_option(name):
    usage = command(name, "--help").stdout
    options = re.findall(r"^ {10}(--\S+.*(?:\n {30}.*)*)", usage, re.MULTILINE)
    assert len(options) > 5
    # An option without a text ends in the padding that would come before it.
    assert [option for option in options if option.endswith(" ")] == []
