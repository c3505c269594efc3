"""`gridfill redact`. test_boxes.py covers the forms of the box files."""

import io
import json

import numpy as np
import pytest
from PIL import Image, ImageOps

from command_support import contents, mock_server, records
from gridfill.v1 import gridfill_pb2 as pb
from harness import command, noise
from pictures import saved

same = np.testing.assert_array_equal
EXACT = "--fill=white", "--grow=0"
HEADER = "file,x,y,width,height,class,score\n"


def save(path, stored, orientation=1):
    """Returns the pixels as a viewer shows them."""
    exif = Image.Exif()
    exif[274] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(stored).save(path, "PNG", exif=exif)
    return viewed(path)


def viewed(path):
    return np.array(ImageOps.exif_transpose(Image.open(path)))


def write_boxes(kind, folder, images):
    """`images` maps names to a size and boxes. Returns the flags that name the files."""
    found = [(i, box) for i, (_, boxes) in enumerate(images.values()) for box in boxes]
    if kind == "csv":
        rows = ("{},{},{},{},{},,\n".format(list(images)[i], *box) for i, box in found)
        (folder / "boxes.csv").write_text(HEADER + "".join(rows))
        return ["--boxes=boxes.csv"]
    if kind == "yolo":
        for name, ((width, height), boxes) in images.items():
            (path := (folder / "labels" / name).with_suffix(".txt")).parent.mkdir(exist_ok=True)
            lines = (
                f"0 {(x + w / 2) / width} {(y + h / 2) / height} {w / width} {h / height}\n"
                for x, y, w, h in boxes
            )
            path.write_text("".join(lines))
        return ["--boxes=labels"]
    table = [
        {"id": i, "file_name": name, "width": width, "height": height}
        for i, (name, ((width, height), _)) in enumerate(images.items())
    ]
    annotations = [{"image_id": i, "bbox": box} for i, box in found]
    listed = annotations if kind == "coco" else []
    (folder / "coco.json").write_text(json.dumps({"images": table, "annotations": listed}))
    (folder / "results.json").write_text(json.dumps(annotations))
    if kind == "coco":
        return ["--boxes=coco.json"]
    return ["--boxes=results.json", "--coco-images=coco.json"]


@pytest.mark.parametrize("kind", ["csv", "yolo", "coco", "coco results"])
@pytest.mark.parametrize("stored", [False, True])
def test_each_image_gets_its_own_boxes(run, rng, tmp_path, kind, stored):
    images, expected = {}, {}
    for i in range(16):
        name, orientation = f"{'sub/' * (i % 2)}{i}.png", i % 8 + 1
        pixels = noise(rng, *rng.integers(20, 90, 2))
        upright = save(tmp_path / "in" / name, pixels, orientation)
        seen = pixels if stored else upright
        boxes = [
            [*rng.integers(0, 10, 2).tolist(), *rng.integers(2, 11, 2).tolist()]
            for _ in range(i % 3)
        ]
        for x, y, width, height in boxes:
            seen[y : y + height, x : x + width] = 255
        images[name] = seen.shape[1::-1], boxes
        expected[name] = save(tmp_path / "expected.png", seen, orientation) if stored else seen
    flags = write_boxes(kind, tmp_path, images) + ["--stored-coordinates"] * stored
    done = run("redact", "in", "out", *flags, *EXACT)
    assert done.returncode == 0 and "Wrote 16 of 16" in done.stdout, done.stderr
    assert "Images with no boxes: 6\n" in done.stdout
    for name, pixels in expected.items():
        same(viewed(tmp_path / "out" / name), pixels, name)


@pytest.mark.parametrize("side", [20, 1000])
def test_the_defaults_hide_a_face_of_any_size_as_python_does(run, client, rng, tmp_path, side):
    image = save(tmp_path / "in.png", noise(rng, side * 3 // 2, side * 3 // 2))
    box, margin = (side // 4, side // 4, side, side), side // 10
    flags = write_boxes("csv", tmp_path, {"in.png": (None, [box])})
    assert run("redact", "in.png", "out.png", *flags).returncode == 0
    got, grown = viewed(tmp_path / "out.png"), np.s_[margin:-margin, margin:-margin]
    same(got, client.redact(image, [box]).array)
    assert len(Image.fromarray(got[grown]).getcolors()) <= 16
    got[grown] = image[grown]
    same(got, image)


def test_a_concave_polygon_is_hidden_whole(run, tmp_path):
    save(tmp_path / "in.png", np.full((100, 200), 9, "u1"))
    (tmp_path / "in.txt").write_text("0 .1 .1 .9 .1 .9 .15 .15 .15 .15 .9 .1 .9")
    flags = "--boxes=in.txt", "--yolo=polygons", "--fill=black"
    done = run("redact", "in.png", "out.png", *flags, "--json")
    got = viewed(tmp_path / "out.png")
    # Its longer side is 160, so its outline moves by 24 pixels.
    assert not got[:38, 20:180].any() and not got[10:90, :53].any() and got[41:, 56:].all()
    (polygon,) = records(done)[0]["boxes"]
    assert polygon["in_fractions"] and polygon["points"][1] == {"x": 0.9, "y": 0.1}


@pytest.mark.parametrize(
    ("flags", "hidden"),
    [
        ("", [0, 1, 2, 3]),
        ("--class face", [0, 1]),
        ("--class=FACE,plate", [0, 1, 2]),
        ("--class dog --class plate", [2, 3]),
        ("--class face --min-score 0.5", [0]),
    ],
)
def test_class_and_score_choose_the_boxes(run, tmp_path, flags, hidden):
    save(tmp_path / "in.png", np.zeros((2, 8), "u1"))
    kinds = "face,0.9", "face,0.2", "plate,0.9", "dog,0.9"
    rows = (f"in.png,{2 * i},0,2,2,{kind}\n" for i, kind in enumerate(kinds))
    (tmp_path / "boxes.csv").write_text(HEADER + "".join(rows))
    done = run("redact", *flags.split(), "in.png", "out.png", "--boxes=boxes.csv", *EXACT)
    assert done.returncode == 0, done.stderr
    assert np.flatnonzero(viewed(tmp_path / "out.png")[0, ::2]).tolist() == hidden


def test_the_options_reach_the_server_with_preserve(picture, tmp_path):
    (tmp_path / "in").mkdir()
    Image.fromarray(picture).save(tmp_path / "in/misnamed.png", "JPEG")
    (tmp_path / "boxes.csv").write_text(HEADER + "misnamed.png,1.5,2.5,3,4,,")
    line = """redact in out --boxes=boxes.csv --relative-sigma=0.2 --shape=Ellipse --grow=1
        --feather=0.1 --keep=capture,location --keep=panorama"""
    requests = []
    with mock_server(lambda file, _: file, requests=requests) as address:
        assert command(*line.split(), "--server", address, cwd=tmp_path).returncode == 0
    rect = {"x": 1, "y": 2, "width": 4, "height": 5, "shape": "SHAPE_ELLIPSE"}
    regions = {"rects": [rect], "grow": 1, "feather": 0.1}
    assert requests == [
        pb.ProcessRequest(
            image={"encoded": (tmp_path / "in/misnamed.png").read_bytes()},
            steps=[{"gaussian": {"relative_sigma": 0.2}, "regions": regions}],
            outputs=[
                {"output": {"format": "IMAGE_FORMAT_JPEG", "preserve": True, "keep": [1, 2, 3]}}
            ],
        )
    ]


@pytest.mark.parametrize("kind", ["csv", "yolo", "coco"])
def test_boxes_for_a_missing_image_stop_the_run_before_it_writes(run, photos, tmp_path, kind):
    entry = (80, 60), [[1, 2, 30, 40]]
    flags = write_boxes(kind, tmp_path, {"00.png": entry, "gone.png": entry})
    done = run("redact", photos, "out", *flags)
    assert done.returncode == 1 and "gone" in done.stderr and not (tmp_path / "out").exists()


def test_an_image_that_its_boxes_do_not_fit_is_not_written(run, photos, tmp_path):
    images = {
        "00.png": ((60, 80), [[1, 2, 3, 4]]),
        "01.png": ((80, 60), [[80, 2, 3, 4]]),
        "02.png": ((80, 60), [[1.5, 2, 3, 4]]),
    }
    images |= {f"{i:02}.png": ((80, 60), []) for i in range(3, 29)}
    done = run("redact", photos, "out", *write_boxes("coco", tmp_path, images), "--json")
    turned, outside, good, empty = records(done)[:4]
    assert done.returncode == 1 and len(contents(tmp_path / "out")) == 27
    assert "do not list it" in records(done)[29]["reason"]
    assert turned["status"] == "failed" and "60x80, but this one is 80x60" in turned["reason"]
    assert outside["status"] == "failed" and "coco.json: annotations[1] lies" in outside["reason"]
    assert outside["boxes"] == [{"x": 80, "y": 2, "width": 3, "height": 4}]
    assert (good["status"], good["boxes"][0]["x"]) == ("written", 1.5)
    assert (empty["status"], empty["boxes"]) == ("written", [])


def test_a_second_run_takes_only_the_images_whose_boxes_changed(run, photos, picture, tmp_path):
    for width, summary in (3, "Wrote 30 "), (3, "Wrote 0 "), (9, "Wrote 1 "):
        flags = write_boxes("yolo", tmp_path, {"07.png": ((80, 60), [[1, 2, width, 4]])})
        assert summary in run("redact", photos, "out", *flags, *EXACT).stdout
    picture[2:6, 1:10] = 255
    same(viewed(tmp_path / "out/07.png"), picture)


@pytest.mark.parametrize(
    ("flags", "status", "naming"),
    [
        ("--fill black --cells 3", 2, "excludes"),
        ("--relative-sigma 1 --cells 3", 2, "excludes"),
        ("--fill black --fill white", 2, "twice"),
        ("--fill black --region 1,2,3,4", 2, "right after the step"),
        ("--all-frames --first-frame", 2, "excludes"),
        ("--yolo points", 2, "polygons"),
        ("--review in.png", 2, ".html"),
        ("--review none/page.html", 1, "cannot write none/page.html"),
        ("--shape star", 2, "rectangle|ellipse"),
        ("--keep gps", 2, "capture|location|panorama"),
        ("--class fcae", 1, "fcae"),
        ("--min-score 50", 1, "0 to 1"),
        ("--min-score nan", 1, "0 to 1"),
        ("--grow 30", 1, "grow"),
        ("--cells 0", 1, "cell"),
        ("--relative-sigma 0", 1, "sigma"),
    ],
)
def test_a_mistake_is_said_once_and_writes_nothing(run, photos, tmp_path, flags, status, naming):
    (tmp_path / "boxes.csv").write_text(HEADER + "00.png,1,2,3,4,face,0.9")
    done = run("redact", photos, "out", "--boxes=boxes.csv", *flags.split())
    assert done.returncode == status and done.stderr.count("\n") == status, done.stderr
    assert naming in done.stderr and not contents(tmp_path / "out")


def test_a_polygon_does_not_keep_a_box_from_growing(run, tmp_path):
    save(tmp_path / "in.png", np.full((100, 100), 9, "u1"))
    (tmp_path / "in.txt").write_text("0 .7 .7 .2 .2\n0 0 0 .1 0 0 .1")
    run("redact", "in.png", "out.png", "--boxes=in.txt", "--yolo=Polygons", "--fill=black")
    assert not viewed(tmp_path / "out.png")[57:83, 57:83].any()


@pytest.mark.parametrize(
    ("kind", "place"), [("csv", "boxes.csv: line 3"), ("yolo", "labels/in.txt: line 2")]
)
def test_an_error_names_the_box_files_line(run, picture, tmp_path, kind, place):
    flags = write_boxes(kind, tmp_path, {"in.png": ((80, 60), [[1, 2, 3, 4], [90, 2, 3, 4]])})
    done = run("redact", "in.png", "out.png", *flags)
    assert done.returncode == 1 and f"in.png: {place} lies wholly outside" in done.stderr


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP"])
def test_an_animation_needs_a_word_on_its_frames(run, tmp_path, kind):
    first, *rest = (Image.new("RGB", (20, 20), (90 + 50 * i,) * 3) for i in range(3))
    file = saved(first, kind, save_all=True, append_images=rest, lossless=True)
    (tmp_path / "in").mkdir()
    for name in "boxed", "empty":
        (tmp_path / "in" / name).write_bytes(file)
    flags = write_boxes("csv", tmp_path, {"boxed": (None, [[2, 2, 9, 9]])})
    done = run("redact", "in", "out", *flags)
    assert done.returncode == 1 and "3 frames" in done.stderr and "--all-frames" in done.stderr
    assert list(contents(tmp_path / "out")) == ["empty"]
    for flag, frames in ("--all-frames", 3), ("--first-frame", 1):
        assert run("redact", "in", "out", *flags, *EXACT, flag).returncode == 0
        result = Image.open(tmp_path / "out/boxed")
        assert result.n_frames == frames
        result.seek(frames - 1)
        assert result.convert("L").getpixel((5, 5)) == 255


def test_the_summary_counts_boxes_and_names_images(run, picture, tmp_path):
    for name, orientation in ("a.png", 1), ("b\x1b.png", 1), ("c.png", 6):
        save(tmp_path / "in" / name, picture, orientation)
    kinds = ("a", "face,0.9"), ("a", "face,0.2"), ("a", "dog,0.9"), ("c", "face,1"), ("c", "dog,0")
    (tmp_path / "b.csv").write_text(HEADER + "".join(f"{n},1,2,3,4,{k}\n" for n, k in kinds))
    for start in "Wrote 3 of 3", "Wrote 0 of 3":
        said = run("redact", "in", "out", "--boxes=b.csv", "--class=face", "--min-score=.5").stdout
        assert said.startswith(start) and said.endswith(
            "Boxes hidden: 2\nBoxes dropped by --class: 2\nBoxes dropped by --min-score: 1\n"
            "Images with no boxes: 1\n  in/b\\x1b.png\n"
            "Images stored turned, whose boxes may be in the wrong place: 1\n  in/c.png\n"
        )


def test_further_steps_and_outputs_start_from_the_redacted_picture(run, picture, tmp_path):
    flags = write_boxes("csv", tmp_path, {"in.png": (None, [[10, 20, 30, 8]])})
    outputs = """--to full.png --to small.png --resize 40 --fill white --grow 0
        --to more.png --fill 1,2,3 --region 2,2,2,2 --grow 1 --to lossy.jpg --quality 20"""
    done = run("redact", "in.png", *flags, *outputs.split())
    assert done.returncode == 0, done.stderr
    picture[20:28, 10:40] = 255
    same(viewed(tmp_path / "full.png"), picture)
    same(viewed(tmp_path / "small.png"), Image.fromarray(picture).resize((40, 30), Image.LANCZOS))
    same(viewed(tmp_path / "lossy.jpg"), viewed(io.BytesIO(saved(picture, "JPEG", quality=20))))
    picture[1:5, 1:5] = 1, 2, 3
    same(viewed(tmp_path / "more.png"), picture)


def test_converted_files_are_named_as_the_format_is_spelt(run, picture, tmp_path):
    flags = write_boxes("csv", tmp_path, {})
    for spelling in "jpg", "JPEG":
        run("redact", "in.png", "out/", *flags, "--format", spelling)
    assert sorted(contents(tmp_path / "out")) == ["in.jpeg", "in.jpg"]


@pytest.mark.parametrize("boxes", [[], [[1, 1, 4, 4]]])
def test_a_cut_out_loses_what_was_erased(run, rng, tmp_path, boxes):
    pixels = noise(rng, 40, 40, 4)
    pixels[9:, :, 3] = 0
    save(tmp_path / "in.png", pixels)
    run("redact", "in.png", "out.png", *write_boxes("csv", tmp_path, {"in.png": (None, boxes)}))
    assert not viewed(tmp_path / "out.png")[9:].any()
