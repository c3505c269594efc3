"""Folders that release 0.2.0 filtered in place still count as done.

journals/ has a folder for each command below, with its version 1 journal. Running this file makes
them again, with the programs in GRIDFILL_BUILD.
"""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest

from harness import Server, command
from pictures import saved, smooth

FOLDER = Path(__file__).with_name("journals")
COMMANDS = {
    "blur": "blur --sigma 2",
    "blur-regions": """blur --pixelate 4 --region 2,3,20,9 --max-width 24 --stored-coordinates
        --border wrap --independent-alpha --quality 70""",
    "blur-mask": "blur --box 5x3 --mask mask.png --stored-coordinates",
    "process": """process --gaussian 2 --region 4,4,12x12,ellipse --grow 0.2 --resize 20
        --keep capture""",
    "redact-csv": "redact --boxes boxes.csv",
    "redact-coco": "redact --boxes boxes.json --fill black --grow 0.1 --keep capture",
    "redact-yolo": "redact --boxes labels --relative-sigma 0.2 --shape ellipse --feather 0.1",
}


def run_in_place(name: str, server: Server, folder: Path) -> list[str]:
    job, *options = COMMANDS[name].split()
    flags = "--overwrite-input", "--json", "--server", server.address
    done = command(job, name, name, *options, *flags, cwd=folder)
    assert done.returncode == 0, done.stderr
    return [json.loads(line)["status"] for line in done.stdout.splitlines()]


def files_in(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def server() -> Iterator[Server]:
    with Server() as running:
        yield running


@pytest.mark.parametrize("name", COMMANDS)
def test_no_file_is_filtered_again(server: Server, tmp_path: Path, name: str) -> None:
    folder = shutil.copytree(FOLDER, tmp_path / "copy")
    before = files_in(folder)
    assert run_in_place(name, server, folder) == ["already_done"] * 2
    assert files_in(folder) == before


if __name__ == "__main__":
    pixels = smooth(np.random.default_rng(1), 24, 32)
    (FOLDER / "mask.png").write_bytes(saved(pixels[..., 0], "PNG"))
    with Server() as running:
        for name in COMMANDS:
            shutil.rmtree(FOLDER / name, ignore_errors=True)
            (FOLDER / name).mkdir()
            (FOLDER / name / "a.jpg").write_bytes(saved(pixels, "JPEG", orientation=3))
            (FOLDER / name / "b.png").write_bytes(saved(pixels // 64 * 64, "PNG"))
            run_in_place(name, running, FOLDER)
