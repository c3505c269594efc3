"""A run over many files: which it reads, what it may replace, and what it reports."""

import os
import resource
import stat
import struct
import subprocess

import cv2
import numpy as np
import pytest
from PIL import Image

from command_support import contents, records
from harness import BUILD, command, free_address


@pytest.fixture
def run_unprivileged(server, tmp_path):
    """Root ignores permissions, unless it gives up the capabilities that let it."""
    drop = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.getuid() == 0 else []

    def run(*arguments):
        line = [*drop, BUILD / "bin/gridfill", *arguments, "--server", server.address]
        return subprocess.run(line, capture_output=True, text=True, timeout=100, cwd=tmp_path)

    return run


def served(server):
    series = 'gridfill_requests_total{{code="{}",method="Process"}}'
    return sum(server.metric(series.format(code)) for code in ("OK", "INVALID_ARGUMENT"))


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_folder_goes_on_past_bad_files(run, picture, tmp_path):
    folder = tmp_path / "my photos"
    (folder / "sub").mkdir(parents=True)
    for name in (
        "crème brûlée.PNG",
        "sub/a.png",
        "b.bmp",
        "b.tif",
        *(f"{i}.png" for i in range(150)),
    ):
        Image.fromarray(picture).save(folder / name)
    for name in "bad.jpg", "notes.txt", "._a.png":
        (folder / name).write_text("not a picture")
    # The results are not taken for inputs the second time.
    for summary in "Wrote 153 of 155", "Wrote 0 of 155":
        done = run("blur", folder, folder / "out", "--box", 3)
        assert done.returncode == 1 and summary in done.stdout
        assert "bad.jpg" in done.stderr and "b.tif" in done.stderr
    for name in "crème brûlée.PNG", "sub/a.png", "b.png", "149.png":
        np.testing.assert_array_equal(Image.open(folder / "out" / name), cv2.blur(picture, (3, 3)))
    assert not list(folder.rglob("*.part"))


@pytest.mark.parametrize(
    ("arguments", "naming", "calls"),
    [
        ("out --sigma 400", "limit of 300", 6),
        ("out --box 4", "must be odd", 6),
        ("out --box 3 --region 9,9,0,5", "no area", 6),
        ("in.png/out --box 3", "cannot make the folder in.png/out", 0),
    ],
)
def test_a_mistake_common_to_all_files_is_said_once(run, server, photos, arguments, naming, calls):
    before = served(server)
    done = run("blur", photos, *arguments.split())
    assert done.returncode == 1 and naming in done.stderr and done.stderr.count("\n") == 1
    assert served(server) - before <= calls


@pytest.mark.parametrize("where", ["--region=20,20,5,5", "--mask=mask.png"])
def test_options_that_suit_only_some_files_do_not_stop_the_rest(run, photos, where):
    Image.new("RGB", (1, 1)).save(photos / "0.png")
    done = run("blur", photos, "out", "--box=3", where)
    assert done.returncode == 1 and "Wrote 30 of 31" in done.stdout and "0.png" in done.stderr


def test_a_linked_folder_is_reported_unless_it_is_an_input_too(run, photos, tmp_path):
    (album := tmp_path / "album").mkdir()
    (album / "a.png").hardlink_to(tmp_path / "in.png")
    (album / "more").symlink_to(photos)
    done = run("blur", "album", "out", "--box=3")
    assert done.returncode == 1 and "Wrote 1 of 1" in done.stdout
    assert "album/more: it is a link to a folder" in done.stderr
    done = run("blur", "album", "album/more", "both", "--box=3")
    assert done.returncode == 0 and "Wrote 31 of 31" in done.stdout


def test_a_terminal_gets_a_progress_bar(server, picture, tmp_path):
    reader, terminal = os.openpty()
    line = [BUILD / "bin/gridfill", "blur", ".", "out", "--box=3", "--server", server.address]
    subprocess.run(line, stderr=terminal, stdout=subprocess.DEVNULL, check=True, cwd=tmp_path)
    os.close(terminal)
    assert b"50%" in os.read(reader, 4096)
    os.close(reader)


def test_images_are_known_by_content_and_the_rest_are_counted(run, picture, tmp_path):
    (folder := tmp_path / "mixed").mkdir()
    results = {
        "JPEG": ("JPEG", "JPEG"),
        "PNG.dat": ("PNG.dat", "PNG"),
        "WEBP": ("WEBP", "WEBP"),
        "BMP.1": ("BMP.1.png", "PNG"),
        "GIF": ("GIF", "GIF"),
        "TIFF": ("TIFF.png", "PNG"),
        "AVIF": ("AVIF", "AVIF"),
    }
    for name in *results, "TIFF.NEF":
        (folder / name).write_bytes(cv2.imencode("." + name.split(".")[0], picture)[1])
    Image.fromarray(picture).save(folder / ".secret.png")
    (folder / "cars.txt").write_text("BMW, and other makes of car")
    (folder / "empty").touch()
    done = run("blur", folder, "out", "--box=3")
    assert done.returncode == 0 and "Wrote 7 of 7" in done.stdout, done.stderr
    assert "Passed over: camera raw (1), hidden (1), not an image (2)" in done.stdout
    # This Pillow cannot open an AVIF.
    written = {
        path.name: "AVIF" if path.read_bytes()[4:12] == b"ftypavif" else Image.open(path).format
        for path in (tmp_path / "out").glob("[!.]*")
    }
    assert written == dict(results.values())


def test_json_has_a_record_for_every_file(run, picture, tmp_path):
    (folder := tmp_path / "mixed").mkdir()
    Image.fromarray(picture).save(folder / "good.png")
    for name in "bad.jpg", "notes.txt":
        (folder / name).write_text("not a picture")
    box = {"x": 1, "y": 2, "width": 3, "height": 4}
    for status in "written", "already_done":
        done = run("blur", "mixed", "out", "--box=3", "--region=1,2,3,4", "--json")
        found = records(done)
        assert [(r["input"], r["output"], r["status"], r["boxes"]) for r in found] == [
            ("mixed/notes.txt", None, "skipped", []),
            ("mixed/bad.jpg", "out/bad.jpg", "failed", [box]),
            ("mixed/good.png", "out/good.png", status, [box]),
        ]
        assert found[0]["reason"] == "not an image" and "not recognised" in found[1]["reason"]


def test_json_is_complete_when_the_run_stops_early(photos, tmp_path):
    done = command(
        "blur", photos, "out", "--box=3", "--json", "--server", free_address(), cwd=tmp_path
    )
    statuses = [record["status"] for record in records(done)]
    assert done.returncode == 1 and statuses == ["failed"] * 4 + ["not_reached"] * 26


def test_json_records_a_lone_file_that_fails(run, picture):
    (record,) = records(run("blur", "in.png", "out.png", "--box=4", "--json"))
    assert record["status"] == "failed" and "odd" in record["reason"]


@pytest.mark.parametrize(
    ("arguments", "victim"),
    [
        ("nest nest/sub", "nest/sub/a.png"),
        ("nest ./nest/sub/../sub/", "nest/sub/a.png"),
        ("nest link", "nest/sub/a.png"),
        ("nest/a.png nest/sub/a.png nest/sub", "nest/sub/a.png"),
        ("nest/sub nest", "nest/sub/a.png"),
        ("nest/a.png nest/sub --mask nest/sub/a.png", "nest/sub/a.png"),
        ("nest nest", "nest/a.png"),
    ],
)
def test_no_output_replaces_an_original(run, picture, tmp_path, arguments, victim):
    (tmp_path / "nest/sub/sub").mkdir(parents=True)
    (tmp_path / "link").symlink_to("nest/sub")
    for name in "nest/a.png", "nest/sub/a.png", "nest/sub/sub/a.png":
        Image.fromarray(picture[..., 0]).save(tmp_path / name)
    before = (tmp_path / victim).read_bytes()
    done = run("blur", *arguments.split(), "--box=3")
    assert done.returncode == 1 and "would replace" in done.stderr
    assert (tmp_path / victim).read_bytes() == before


def test_results_within_the_input_folder_can_be_made_again(run, photos, picture):
    for size in 3, 5:
        assert run("blur", photos, photos / "out", "--box", size).returncode == 0
        result = Image.open(photos / "out/07.png")
        np.testing.assert_array_equal(result, cv2.blur(picture, (size, size)))


def test_a_result_is_no_more_open_than_its_input(run, photos, tmp_path):
    (photos / "private").mkdir(0o700)
    (photos / "02.png").rename(photos / "private/02.png")
    (photos / "00.png").chmod(0o600)
    (photos / "01.png").chmod(0o440)
    photos.chmod(0o750)
    (tmp_path / "old.png").touch(0o644)
    assert run("blur", photos, "out", "--box=3", "--save-request=r.bin").returncode == 0
    assert run("blur", photos / "00.png", "old.png", "--box=3").returncode == 0
    modes = {"out": 0o750, "out/private": 0o700, "out/00.png": 0o600, "out/01.png": 0o640}
    modes |= {"out/03.png": mode(photos / "03.png"), "r.bin": 0o600, "old.png": 0o600}
    assert {name: mode(tmp_path / name) for name in modes} == modes


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file to another user")
def test_a_run_in_place_keeps_owners_and_permissions(run, photos):
    for path in photos, photos / "00.png":
        os.chown(path, 1234, 5678)
    (photos / "00.png").chmod(0o660)
    assert run("blur", photos, photos, "--box=3", "--overwrite-input").returncode == 0
    for path in photos / "00.png", photos / ".gridfill-journal":
        assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)
    assert mode(photos / "00.png") == 0o660


def test_a_run_in_place_keeps_an_access_list(run, picture, tmp_path):
    # The owner and user 1234 may read and write. The mode shows rw for the group, which may not.
    entries = (1, 6, -1), (2, 6, 1234), (4, 0, -1), (16, 6, -1), (32, 0, -1)
    access = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(tmp_path / "in.png", "system.posix_acl_access", access)
    except OSError:
        pytest.skip("this file system has no access lists")
    assert run("blur", "in.png", "in.png", "--box=3", "--overwrite-input").returncode == 0
    assert os.getxattr(tmp_path / "in.png", "system.posix_acl_access") == access


def test_what_cannot_be_read_does_not_stop_the_rest(run_unprivileged, photos):
    (photos / "0 locked").mkdir(0o000)
    (photos / "0 locked file").touch(0o000)
    done = run_unprivileged("blur", photos, "out", "--box=3")
    (photos / "0 locked").chmod(0o700)
    assert done.returncode == 1 and "Wrote 30 of 30" in done.stdout
    assert "0 locked: cannot list it: Permission denied" in done.stderr
    assert "0 locked file: cannot read it" in done.stderr


@pytest.mark.parametrize("pipe", ["photos/00.png", "out/00.png"])
@pytest.mark.parametrize("by_name", [False, True])
def test_a_pipe_among_the_files_is_refused(run, photos, tmp_path, pipe, by_name):
    (tmp_path / "out").mkdir()
    (tmp_path / pipe).unlink(missing_ok=True)
    os.mkfifo(tmp_path / pipe)
    os.mkfifo(photos / "log")
    done = run("blur", *(photos.glob("*.png") if by_name else [photos]), "out", "--box=3")
    assert done.returncode == 1 and "Wrote 29 of 30" in done.stdout
    assert "not a regular file" in done.stderr


def test_a_lone_input_may_be_a_pipe(server, picture, tmp_path):
    line = [BUILD / "bin/gridfill", "blur", "/dev/stdin", "out.png", "--box=3"]
    file = (tmp_path / "in.png").read_bytes()
    subprocess.run([*line, "--server", server.address], input=file, check=True, cwd=tmp_path)
    np.testing.assert_array_equal(Image.open(tmp_path / "out.png"), cv2.blur(picture, (3, 3)))


@pytest.mark.parametrize(
    ("arguments", "complaints"),
    [("photos out/photos", 1), ("in.png out/photos/a.png", 1), ("album out", 31)],
)
def test_an_output_that_cannot_be_written_costs_no_call(
    run_unprivileged, server, photos, tmp_path, arguments, complaints
):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/photos").mkdir(0o555)
    (tmp_path / "album").mkdir()
    if "album" in arguments:
        photos.rename(tmp_path / "album/photos")
    before = served(server)
    done = run_unprivileged("blur", *arguments.split(), "--box=3")
    assert done.returncode == 1 and "Permission denied" in done.stderr
    assert done.stderr.count("\n") == complaints and served(server) == before


def test_a_failed_write_leaves_the_original_and_no_part(server, photos):
    before = contents(photos)
    done = command(
        *("blur", photos, photos, "--box=3", "--overwrite-input", "--server", server.address),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
        restore_signals=False,  # Python ignores SIGXFSZ, so the write fails with an error instead
    )
    assert done.returncode == 1 and "File too large" in done.stderr
    assert contents(photos) == before
