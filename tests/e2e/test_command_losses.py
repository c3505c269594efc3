"""Runs that overlap, fail or hit a limit lose no work, and leave nothing unredacted behind."""

import resource
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from PIL import Image

import gridfill
from command_support import contents, mock_server
from harness import BUILD, Server, command, free_address
from pictures import saved

Run = Callable[..., subprocess.CompletedProcess[str]]
CHANGED = "changed during its call"


def write_boxes(folder: Path, *rows: str) -> str:
    (folder / "boxes.csv").write_text("\n".join(["file,x,y,width,height", *rows]))
    return "--boxes=boxes.csv"


def test_runs_in_place_at_once_keep_each_others_work(run: Run, photos: Path) -> None:
    def hide(x: int) -> int:
        flags = "--fill=white", f"--region={x},0,9,9", "--overwrite-input", "--refilter"
        return run("blur", photos, photos, *flags).returncode

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(hide, range(0, 36, 9))) == [0] * 4
    for path in photos.glob("*.png"):
        assert np.array(Image.open(path))[:9, :36].min() == 255, path


@pytest.mark.parametrize(
    ("paths", "target", "naming"),
    [
        ("in in --overwrite-input", "in/a.png", CHANGED),
        ("in/a.png in/a.png --overwrite-input", "in/a.png", CHANGED),
        ("in in/out", "in/out/a.png", "in an input folder"),
    ],
)
def test_a_picture_saved_during_a_call_survives(
    tmp_path: Path, paths: str, target: str, naming: str
) -> None:
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.png").write_text("old")

    def save_meanwhile(file: bytes, _: object) -> bytes:
        (tmp_path / target).write_text("new")
        return file + b"+"

    with mock_server(save_meanwhile) as address:
        done = command("blur", *paths.split(), "--box=3", "--server", address, cwd=tmp_path)
    assert done.returncode == 1 and naming in done.stderr
    assert contents(tmp_path) == {"in/a.png": b"old", target: b"new"}


def test_a_picture_saved_during_a_python_call_survives(tmp_path: Path) -> None:
    (path := tmp_path / "a.png").write_text("old")

    def save_meanwhile(file: bytes, _: object) -> bytes:
        path.write_text("new")
        return file + b"+"

    with mock_server(save_meanwhile) as address, gridfill.Client(address) as client:
        with pytest.raises(OSError, match=CHANGED):
            client.redact(path, [], path)
        assert contents(tmp_path) == {"a.png": b"new"}
        client.redact(path, [], path)
    assert contents(tmp_path) == {"a.png": b"new+"}


def test_a_file_named_alone_uses_the_journal_beside_it(tmp_path: Path) -> None:
    (tmp_path / "a.png").write_text("a")
    with mock_server(lambda file, _: file + b"+") as address:

        def mark(line: str) -> Any:
            flags = "--overwrite-input", "--server", address
            return command("blur", *line.split(), *flags, cwd=tmp_path)

        mark(". . --box=3")
        assert mark("a.png a.png --box=3").stdout == "Already done: a.png\n"
        assert "--refilter" in mark("a.png a.png --box=5").stderr
        (tmp_path / "b.png").write_text("b")
        mark("b.png b.png --box=3")
        assert "Already done: 2" in mark(". . --box=3").stdout
    assert contents(tmp_path) == {"a.png": b"a+", "b.png": b"b+"}


def test_a_failed_rerun_removes_only_our_stale_result(
    run: Run, photos: Path, tmp_path: Path
) -> None:
    assert run("redact", photos, "out", write_boxes(tmp_path)).returncode == 0
    (tmp_path / "out/01.png").write_text("retouched by the user")
    outside = write_boxes(tmp_path, "00.png,900,0,9,9", "01.png,900,0,9,9")
    done = run("redact", photos, "out", outside)
    assert done.returncode == 1 and done.stderr.count("was removed") == 1
    assert "its earlier result out/00.png was removed" in done.stderr
    assert sorted(contents(tmp_path / "out")) == [f"{i:02}.png" for i in range(1, 30)]


def test_a_failure_removes_nothing_that_may_be_needed(
    run: Run, photos: Path, tmp_path: Path
) -> None:
    for output in photos, "out":
        run("redact", photos, output, write_boxes(tmp_path), "--overwrite-input")
    before = contents(photos), contents(tmp_path / "out")
    outside = write_boxes(tmp_path, "00.png,900,0,9,9")
    for done in [
        run("redact", photos, photos, outside, "--overwrite-input"),
        run("redact", "photos/00.png", "photos", outside, "--overwrite-input", "--refilter"),
        run("redact", "moved/00.png", "out", outside),
        run("process", photos, "out", "--crop=0,0,900,9"),
        command("redact", photos, "out", outside, "--server", free_address(), cwd=tmp_path),
    ]:
        assert done.returncode == 1
    assert (contents(photos), contents(tmp_path / "out")) == before


def limited(kind: int, most: int) -> Callable[[], None]:
    return lambda: resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


@pytest.mark.parametrize("output", ["photos", "out"])
def test_a_limit_on_file_sizes_is_reported(
    server: Server, photos: Path, tmp_path: Path, output: str
) -> None:
    before = contents(tmp_path)
    line = "blur", photos, output, "--box=3", "--overwrite-input", "--server", server.address
    done = command(*line, cwd=tmp_path, preexec_fn=limited(resource.RLIMIT_FSIZE, 9000))
    assert done.returncode == 1 and "00.png: File too large" in done.stderr
    assert contents(tmp_path) == before


def test_a_report_that_cannot_be_written_is_a_failure(server: Server) -> None:
    with open("/dev/full", "w") as full:
        line: list[Any] = [BUILD / "bin/gridfill", "info", "--server", server.address]
        done = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "standard output" in done.stderr


def test_locks_are_not_bound_by_the_soft_limit_on_open_files(tmp_path: Path) -> None:
    for i in range(200):
        (tmp_path / f"{i:03}.png").write_text(str(i))
    company = threading.Barrier(50)

    def work(file: bytes, _: object) -> bytes:
        if int(file) >= 150:
            company.wait(30)
        return file

    with mock_server(work) as address:
        line = "blur", ".", ".", "--box=3", "--overwrite-input", "--server", address
        done = command(*line, cwd=tmp_path, preexec_fn=limited(resource.RLIMIT_NOFILE, 40))
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", ["a.mpo", "a.MPO", "a.heic", "a.tif"])
def test_a_jpeg_stays_one_under_any_name(run: Run, picture: Any, tmp_path: Path, name: str) -> None:
    (tmp_path / "in").mkdir()
    views = {"save_all": True, "append_images": [Image.fromarray(picture)]}
    (tmp_path / "in" / name).write_bytes(saved(picture, "MPO", **views))
    for job, flag in ("blur", "--box=3"), ("redact", write_boxes(tmp_path)):
        assert run(job, "in", job, flag).returncode == 0
        assert Image.open(tmp_path / job / name).format == "JPEG"
