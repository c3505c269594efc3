"""`gridfill process`: the request that its words make, and the files that come of it."""

import re

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from command_support import contents, mock_server, records
from gridfill.v1 import gridfill_pb2 as pb
from harness import command, noise


@pytest.fixture
def sent(tmp_path):
    """Gives the request that the words make, without its image."""
    (tmp_path / "in.png").touch()
    requests = []

    def send(*words):
        done = command("process", "in.png", *words, "--server", address, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        requests[-1].ClearField("image")
        return requests[-1]

    with mock_server(lambda file, _: file, requests=requests) as address:
        yield send


def test_three_outputs_from_one_call(run, rng, tmp_path):
    photo = Image.fromarray(noise(rng, 30, 40)).resize((2000, 1500), Image.BICUBIC)
    photo.save(tmp_path / "photo.png", compress_level=1)
    line = """process photo.png
        --to large.png --resize 1600
        --to thumb.png --resize 200x200,cover
        --to placeholder.png --resize 20 --gaussian 1"""
    done = run(*line.split())
    assert "Wrote thumb.png: 200x200" in done.stdout and done.stdout.count("request ") == 1
    expected = {
        "large": photo.resize((1600, 1200), Image.LANCZOS),
        "thumb": photo.resize((267, 200), Image.LANCZOS).crop((33, 0, 233, 200)),
        "placeholder": cv2.GaussianBlur(np.array(photo.resize((20, 15), Image.LANCZOS)), (0, 0), 1),
    }
    for name, pixels in expected.items():
        np.testing.assert_array_equal(Image.open(tmp_path / f"{name}.png"), pixels)


def random_step(rng, image):
    """A step's words, and what Pillow or OpenCV makes of the image."""
    width, height = image.size
    x, y = rng.integers(0, (width, height)) // 2
    size = tuple(map(int, rng.integers(8, 40, 2)))
    filled = image.copy()
    filled.paste((1, 2, 3), (x, y, x + 3, y + 2))
    steps = [
        ("--turn 90", image.rotate(-90, expand=True)),
        ("--turn mirror", ImageOps.mirror(image)),
        (f"--crop {x},{y},{width - x}x{height - y}", image.crop((x, y, width, height))),
        ("--resize {}x{},exact,enlarge,bicubic".format(*size), image.resize(size, Image.BICUBIC)),
        (f"--fill 1,2,3 --region {x},{y},3,2", filled),
        ("--box 3x1", Image.fromarray(cv2.blur(np.array(image), (3, 1)))),
    ]
    return steps[rng.integers(len(steps))]


@pytest.mark.parametrize("seed", range(10))
def test_random_chains_run_in_the_order_typed(run, picture, tmp_path, seed):
    rng = np.random.default_rng(seed)

    def add_steps(image):
        for _ in range(rng.integers(5)):
            words, image = random_step(rng, image)
            line.extend(words.split())
        return image

    line, expected = ["process", "in.png"], {}
    shared = add_steps(Image.fromarray(picture))
    for name in "a.png", "b.png", "c.png":
        line += "--to", name
        expected[name] = add_steps(shared)
    done = run(*line)
    assert done.returncode == 0, done.stderr
    for name, image in expected.items():
        np.testing.assert_array_equal(Image.open(tmp_path / name), image, " ".join(line))


COVER = {"resize": {"max_width": 200, "max_height": 100, "fit": "FIT_COVER"}}
TRIANGLE = {"points": [{"x": 1, "y": 2.5}, {"x": -3, "y": 4}, {"x": 5, "y": 6}]}


@pytest.mark.parametrize(
    ("words", "step"),
    [
        (["--resize", "200x100,cover"], COVER),
        (["--resize", " Cover, 200 X 100 "], COVER),
        (["--resize=200×100,COVER"], COVER),
        (["--resize", "200,max_height = 100,fit=cover"], COVER),
        (
            ["--resize", "x100,area"],
            {"resize": {"max_height": 100, "filter": "RESIZE_FILTER_AREA"}},
        ),
        (["--turn", "mirror,180"], {"turn": {"mirror": True, "degrees": 180}}),
        (["--turn", "0,mirror=false"], {"turn": {}}),
        (["--gaussian", "relative-sigma=.1"], {"gaussian": {"relative_sigma": 0.1}}),
        (["--fill", "#0A0b0c"], {"fill": {"red": 10, "green": 11, "blue": 12}}),
        (["--fill", "Black"], {"fill": {}}),
        (["--fill", "blue=9"], {"fill": {"blue": 9}}),
        (
            ["--box", "3", "--border", "reflect101", "--alpha=independent", "--coordinates=stored"],
            {
                "box": {"size": 3},
                "border": "BORDER_REFLECT_101",
                "alpha": "ALPHA_MODE_INDEPENDENT",
                "coordinates": "COORDINATES_STORED",
            },
        ),
        (
            ["--pixelate=cells=8", "--grow=.5", "--region", "-1,2,3x4,ellipse", "--feather=1"],
            {
                "pixelate": {"cells": 8},
                "regions": {
                    "rects": [{"x": -1, "y": 2, "width": 3, "height": 4, "shape": "SHAPE_ELLIPSE"}],
                    "grow": 0.5,
                    "feather": 1,
                },
            },
        ),
        (
            ["--box=3", "--polygon", "1,2.5 -3,4 5,6", "--polygon", "1,2.5,-3,4,5,6"],
            {"box": {"size": 3}, "regions": {"polygons": [TRIANGLE] * 2}},
        ),
    ],
)
def test_words_make_a_step(sent, words, step):
    assert list(sent("out.png", *words).steps) == [pb.Step(**step)]


def test_output_options_before_the_first_to_are_shared(sent):
    line = """--quality 80 --keep capture --variant v
        --to a.jpg --subsampling yuv444 --effort small
        --to b --format JPG --quality 40 --keep location,panorama
        --to c.webp --preserve"""
    shared = {"format": "IMAGE_FORMAT_JPEG", "quality": 80, "keep": [pb.METADATA_CAPTURE]}
    outputs = [
        shared | {"subsampling": "SUBSAMPLING_YUV444", "effort": "EFFORT_SMALL"},
        shared | {"quality": 40, "keep": [1, 2, 3]},
        shared | {"format": "IMAGE_FORMAT_WEBP", "preserve": True},
    ]
    assert sent(*line.split()) == pb.ProcessRequest(
        outputs=[{"output": output} for output in outputs], launch={"variant": "v"}
    )


def test_every_field_of_a_step_and_an_output_is_an_option():
    options = set(re.findall(r"^ +--([\w-]+)", command("process", "--help").stdout, re.MULTILINE))
    fields = [*pb.Step.DESCRIPTOR.fields, *pb.Output.DESCRIPTOR.fields]
    assert {field.name.replace("_", "-") for field in fields} - options == {"regions"}


def test_a_mask_is_read_from_its_file(run, picture, tmp_path):
    assert run("process", "in.png", "out.png", "--fill=black", "--mask=mask.png").returncode == 0
    expected = np.floor(picture * (1 - picture[..., :1] / 255) + 0.5)
    np.testing.assert_array_equal(Image.open(tmp_path / "out.png"), expected)


@pytest.mark.parametrize(
    ("words", "status", "naming"),
    [
        ("--resize 10", 2, "An output"),
        ("o.png --resize 10,covr", 2, "inside|cover|exact"),
        ("o.png --resize 50%", 2, "a whole number from 0 up for max-width"),
        ("o.png --resize 1,2,3", 2, "too many numbers"),
        ("o.png --resize 10,,", 2, "MAX-WIDTH,MAX-HEIGHT"),
        ("o.png --resize 10,cover,exact", 2, "fit is given twice"),
        ("o.png --resize width=10", 2, "MAX-WIDTH"),
        ("o.png --resize 4294967296", 2, "whole number"),
        ("o.png --gaussian sigma=nan", 2, "a number"),
        ("o.png --fill 128", 2, "#RRGGBB"),
        ("o.png --fill #+12345", 2, "#RRGGBB"),
        ("o.png --region 1,2,3,4 --box 3", 2, "--region: it must come right after the step"),
        ("--box 3 --to o.png --region 1,2,3,4", 2, "right after the step"),
        ("o.png --box 3 --feather 0.2", 2, "--feather: its step has no region"),
        ("o.png --box 3 --polygon 1,2,3,4,5", 2, "X,Y,..."),
        ("o.png --box 3 --mask none.png", 2, "cannot read none.png"),
        ("o.png --quality 5 --quality 6", 2, "--quality: it is given twice"),
        ("o.png --keep gps", 2, "capture|location|panorama"),
        ("o.png --format raw", 2, "raw pixels"),
        ("--to a.png --to b.png --crop 0,0,99,99", 1, "outputs[1].steps[0].crop"),
        ("--to a.png --to ./a.png", 1, "two outputs"),
        ("--to a.png --to none/b.png", 1, "cannot write none/b.png"),
        ("--to a.png --to in.png", 1, "--overwrite-input"),
        ("--to mask.png --box 3 --mask mask.png", 1, "another input"),
        ("mask.png --to a.png", 1, "must be a folder"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(run, picture, tmp_path, words, status, naming):
    before = contents(tmp_path)
    done = run("process", "in.png", *words.split())
    assert done.returncode == status and naming in done.stderr, done.stderr
    assert contents(tmp_path) == before


def test_random_values_are_taken_or_refused_by_name(run, picture, rng):
    pieces = [*"x,,=-. 1370", "e9", "cover", "mirror", "size", "points", "×", "#"]
    for _ in range(60):
        option = rng.choice(["resize", "turn", "gaussian", "fill", "region", "polygon", "keep"])
        value = "".join(rng.choice(pieces, rng.integers(1, 7)))
        done = run("process", "in.png", "out.png", "--box=3", f"--{option}={value}")
        assert done.returncode == 0 or option in done.stderr, (option, value, done.stderr)


def test_a_folder_goes_to_several_folders(run, photos, picture, tmp_path):
    Image.new("RGB", (1, 1)).save(photos / "0 too small.png")
    line = "photos --crop 0,0,40,30 --to large --to small --resize 20 --format jpeg --json"
    done = run("process", *line.split())
    assert done.returncode == 1 and "Wrote 30 of 31 images to large, small" in done.stderr
    assert [(r["output"], r["status"], r.get("width")) for r in records(done)[:4]] == [
        ("large/0 too small.png", "failed", None),
        ("small/0 too small.jpg", "failed", None),
        ("large/00.png", "written", 40),
        ("small/00.jpg", "written", 20),
    ]
    np.testing.assert_array_equal(Image.open(tmp_path / "large/29.png"), picture[:30, :40])
    assert Image.open(tmp_path / "small/29.jpg").format == "JPEG"


def test_a_mistake_common_to_all_files_is_said_once(run, photos):
    done = run("process", photos, "out", "--turn=45")
    assert done.returncode == 1 and "degrees" in done.stderr and done.stderr.count("\n") == 1


def test_another_kind_of_server_is_one_clear_line(photos, tmp_path):
    with mock_server(None) as address:
        done = command("process", photos, tmp_path / "out", "--box=3", "--server", address)
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert "does not serve this call" in done.stderr
