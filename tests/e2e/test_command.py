"""The gridfill command, and through it the C++ client."""

import io
import json
import os
import subprocess

import cv2
import numpy as np
import pytest
from PIL import Image

import reference
from command_support import mock_server
from gridfill.v1 import gridfill_pb2 as pb
from harness import BACKEND, BAD_ADDRESSES, BUILD, command, free_address
from test_security import certify


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--size 9x5 --border wrap", {"size": (9, 5), "border": "wrap"}),
        ("--box 5 --border REFLECT_101 --max-width 40", {"box": (5, 5), "max_width": 40}),
        (
            "--pixelate 7 --region -3,2,20,9 --region 50,50,99,99",
            {"pixelate": 7, "regions": [(-3, 2, 20, 9), (50, 50, 99, 99)]},
        ),
        ("--fill #09c81e --mask mask.png", {"fill": (9, 200, 30), "mask": None}),
        ("--max-height 11", {"max_height": 11}),
    ],
)
def test_blur_flags_reach_the_server(run, picture, tmp_path, flags, options):
    if "mask" in options:
        options = {**options, "mask": picture[..., :1]}
    done = run("blur", "in.png", "out.png", *flags.split())
    assert done.returncode == 0 and "out.png" in done.stdout and "batch" in done.stdout, done.stderr
    np.testing.assert_array_equal(
        Image.open(tmp_path / "out.png"), reference.blur(picture, **options)
    )


def test_the_extension_picks_the_format_and_json_is_json(run, picture, tmp_path):
    for name, kind in ('a "b".JPG', "JPEG"), ("é.webp", "WEBP"):
        report = json.loads(
            run(
                "blur", "in.png", name, "--sigma=5", "--quality=50", "--json", "--request-id=r"
            ).stdout
        )
        assert (report["output"], report["width"], report["metrics"]["request_id"]) == (
            name,
            80,
            "r",
        )
        assert Image.open(tmp_path / name).format == kind


def test_a_result_can_go_to_standard_output(server, picture, tmp_path):
    line = [
        BUILD / "bin/gridfill",
        "blur",
        "in.png",
        "/dev/stdout",
        "--format=png",
        "--sigma=2",
        "--server",
        server.address,
    ]
    file = subprocess.run(line, capture_output=True, check=True, cwd=tmp_path).stdout
    assert file.endswith(b"IEND\xaeB`\x82")
    np.testing.assert_array_equal(
        Image.open(io.BytesIO(file)), cv2.GaussianBlur(picture, (0, 0), 2)
    )


@pytest.mark.parametrize(
    ("arguments", "naming"),
    [
        ("blur in.png out.png", "--sigma"),
        ("blur in.png out.png --sigma 1 --box 3", "excludes"),
        ("blur in.png out.png --sigma 301", "limit of 300"),
        ("blur in.png out.png --fill black --region 1,2,3", "X,Y,W,H"),
        ("blur in.png out.png --fill black --region 80,0,5,5", "outside"),
        ("blur none.png out.png --sigma 1", "none.png"),
        ("blur in.png out.bmp --sigma 1", ".webp"),
        ("blur in.png none/out.png --sigma 1", "cannot write"),
        ("blur in.png ./in.png --sigma 1", "--overwrite-input"),
        ("blur in.png mask.png out.png --sigma 1", "folder"),
        ("blur in.png . --format jpg --sigma 1", "another folder"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(run, picture, tmp_path, arguments, naming):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = run(*arguments.split())
    assert done.returncode != 0 and naming in done.stderr, done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_input_is_replaced_only_on_request(run, picture, tmp_path):
    assert run("blur", "in.png", "in.png", "--fill=white", "--overwrite-input").returncode == 0
    assert np.array(Image.open(tmp_path / "in.png")).min() == 255


def test_a_saved_request_has_its_length_first(run, picture, tmp_path):
    assert run("blur", "in.png", "out.png", "--sigma=4", "--save-request=r.bin").returncode == 0
    payload = (tmp_path / "r.bin").read_bytes()
    assert (payload[0] & 127) + (payload[1] << 7) == len(payload) - 2
    assert pb.BlurRequest.FromString(payload[2:]).gaussian.sigma == 4


def test_saving_requests_goes_on_past_an_unreadable_file(run, photos, tmp_path):
    assert run("blur", "in.png", "out.png", "--box=3", "--save-request=one.bin").returncode == 0
    (photos / "0.png").symlink_to("none")
    done = run("blur", photos, "out", "--box=3", "--save-request=all.bin")
    assert done.returncode == 1 and "Wrote 30 of 31" in done.stdout
    assert done.stderr.count("0.png") == 1
    assert (tmp_path / "all.bin").read_bytes() == (tmp_path / "one.bin").read_bytes() * 30


@pytest.mark.parametrize(
    "arguments",
    [
        "blur in.png {}.png --box=3",
        "blur . {} --box=3",
        "blur {}.png out.png --box=3",
        "blur in.png out.png --box={}",
        "process in.png --to {}.png",
        "process in.png out.png --resize={}",
        "process in.png out.png --box=3 --mask={}",
        "redact in.png out.png --boxes={}",
        "matmul a.npy a.npy {}.out",
        "matmul {}.npy a.npy c.npy",
    ],
)
def test_a_users_text_cannot_drive_the_terminal(run, picture, tmp_path, arguments):
    text = os.fsdecode("é\x1b[2J\x9b".encode() + b"\xe9")
    for name in "a", text:
        np.save(tmp_path / f"{name}.npy", np.ones((1, 1)))
    done = run(*arguments.format(text).split())
    output = done.stdout + done.stderr
    assert r"é\x1b[2J\xc2\x9b\xe9" in output and output.replace("\n", "").isprintable()


def test_json_holds_a_name_that_is_not_utf8(run, picture):
    name = b"caf\xe9 \xed\xa0\x80 \xc0\xaf " + "€😀.png".encode()
    done = run("blur", "in.png", os.fsdecode(name), "--box=3", "--json")
    assert json.loads(done.stdout)["output"] == name.decode(errors="replace")


@pytest.mark.parametrize(
    ("flags", "naming"),
    [
        ("--tls-ca junk", "--tls-ca: the file holds no PEM certificate"),
        ("--tls-ca a.key", "--tls-ca: the file holds no PEM certificate"),
        ("--tls-cert junk --tls-key a.key", "--tls-cert: the file holds no PEM certificate"),
        ("--tls-cert a.crt --tls-key junk", "--tls-key: the file holds no unencrypted PEM"),
        ("--tls-cert a.crt --tls-key b.key", "--tls-key: it is not the key of --tls-cert"),
    ],
)
def test_a_bad_tls_file_is_a_usage_error(run, tmp_path, flags, naming):
    for name in "ab":
        certify(tmp_path, name)
    (tmp_path / "junk").write_text("not PEM")
    done = run("info", *flags.split())
    assert done.returncode == 2 and naming in done.stderr


@pytest.mark.parametrize(("form", "naming"), BAD_ADDRESSES)
def test_a_bad_address_is_a_usage_error(server, tmp_path, form, naming):
    address = form.format(server.address, server.port)
    line = "matmul", "none.npy", "none.npy", "c.npy"  # with no input, no call can be made
    for done in (
        command(*line, "--server", address, cwd=tmp_path),
        command(*line, env=os.environ | {"GRIDFILL_SERVER": address}, cwd=tmp_path),
    ):
        assert done.returncode == 2 and naming in done.stderr and address in done.stderr


@pytest.mark.parametrize("form", ["dns:///{0}", "ipv4:{0},{0}", "{0},{0}"])
def test_grpcs_schemes_and_lists_work(server, form):
    assert command("health", "--server", form.format(server.address)).stdout == "SERVING\n"


def test_info_and_health(run):
    assert run("health").stdout == "SERVING\n"
    info = json.loads(run("info", "--json").stdout)
    text = run("info").stdout
    assert info["backend"] == BACKEND and text.count("<- chosen") == len(info["tuning"])
    assert "chains of 32 steps, 16 outputs, {max_cost_s:g} s".format(**info["limits"]) in text


@pytest.mark.parametrize("arguments", ["health", "info", "blur in.png out.png --sigma 1"])
def test_a_dead_server_is_one_clear_line(picture, tmp_path, arguments):
    address = free_address()
    done = command(*arguments.split(), "--server", address, cwd=tmp_path)
    assert done.returncode == 1
    assert done.stderr.startswith(f"gridfill: the server at {address} is unavailable: ")
    assert "Connection refused" in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    "dtype", ["<f4", ">f4", "<f2", "<f8", ">f8", "i1", "u1", ">i2", "<i4", "<i8", "<u8"]
)
def test_matmul_reads_what_numpy_saves(run, rng, tmp_path, dtype):
    a = rng.integers(0 if "u" in dtype else -100, 100, (3, 5)).astype(dtype)
    b = rng.integers(0, 100, (5, 4)).astype(dtype)
    np.save(tmp_path / "a.npy", np.asfortranarray(a))
    with open(tmp_path / "b.npy", "wb") as file:
        np.lib.format.write_array(file, b, version=(2, 0))
    done = run("matmul", "a.npy", "b.npy", "c.npy")
    assert (f"from {a.dtype.name} to float32" in done.stderr) == (dtype[-2:] not in ("f4", "f2"))
    np.testing.assert_array_equal(
        np.load(tmp_path / "c.npy"), a.astype("f4") @ b.astype("f4"), strict=True
    )


@pytest.mark.parametrize(
    ("array", "naming"),
    [
        (np.ones((2, 2), "c8"), "complex"),
        (np.ones((2, 2), bool), "bool"),
        (np.array([["a"]]), "string"),
        (np.array([[None]]), "object"),
        (np.ones((2, 2), [("shape", "f4")]), "structured"),
        (np.ones(2), "1 dimensions"),
        (np.ones((2, 2, 2)), "3 dimensions"),
        (np.ones((0, 2)), "empty"),
        (np.full((2, 2), 1e300), "too large"),
        (np.ones((2, 3)), "cols"),
    ],
)
def test_matmul_refuses_the_rest_by_name(run, tmp_path, array, naming):
    np.save(tmp_path / "a.npy", array)
    done = run("matmul", "a.npy", "a.npy", "c.npy")
    assert done.returncode == 1 and naming in done.stderr and not (tmp_path / "c.npy").exists()


def test_each_launch_is_one_row_of_a_table(picture, tmp_path):
    launches = [
        {"variant": name, "grid_blocks": 528, "block_x": 32, "block_y": 4}
        for name in ("a", "long_name")
    ]
    with mock_server(lambda file, _: file, metrics={"launches": launches}) as address:
        done = command("blur", "in.png", "out.png", "--box=3", "--server", address, cwd=tmp_path)
    title, *rows = done.stdout.splitlines()[-3:]
    assert {len(row) for row in rows} == {len(title)}
    cells = dict(zip(title.split(), rows[1].split(), strict=True))
    assert (cells["launch"], cells["blocks"], cells["threads"]) == ("long_name", "528", "32x4")
