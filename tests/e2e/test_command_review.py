"""The page of `gridfill redact --review`."""

import base64
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pytest

from pictures import opened, saved

Run = Callable[..., subprocess.CompletedProcess[str]]
WHITE = np.full((400, 600), 255, "u1")


@dataclass
class Figure:
    link: str
    pixels: Any = None
    outlines: list[Any] = field(default_factory=list)


class Page(HTMLParser):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.figures: list[Figure] = []
        self.tags: set[str] = set()
        self.text = ""
        self.feed(path.read_text())

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.add(tag)
        values = {name: value or "" for name, value in attrs}
        if tag == "a" and not values["href"].startswith("#"):
            self.figures.append(Figure(values["href"]))
        elif tag == "svg":
            (data,) = re.findall(r"base64,(.*)\)", values["style"])
            self.figures[-1].pixels = np.array(opened(base64.b64decode(data)).convert("L"))
        elif tag == "polygon":
            points = [point.split(",") for point in values["points"].split()]
            self.figures[-1].outlines.append(np.array(points, float))

    def handle_data(self, data: str) -> None:
        self.text += data


def prepare(folder: Path, images: dict[str, tuple[int, str]]) -> list[str]:
    """`images` maps names to an orientation and a box. Returns the arguments of a run."""
    (folder / "in").mkdir()
    rows = ["file,x,y,width,height"]
    for name, (orientation, box) in images.items():
        (folder / "in" / name).write_bytes(saved(WHITE, "PNG", orientation))
        rows += [f"{name},{box}"] if box else []
    (folder / "boxes.csv").write_text("\n".join(rows))
    return ["redact", "in", "out", "--boxes=boxes.csv", "--fill=black", "--review=page.html"]


def test_doubtful_images_come_first_and_failed_ones_are_not_shown(run: Run, tmp_path: Path) -> None:
    images = {"a": (1, "9,9,99,99"), "b": (6, "9,9,99,99"), "c": (1, ""), "d": (1, "900,9,9,9")}
    arguments = prepare(tmp_path, images)
    done = run(*arguments)
    page = Page(tmp_path / "page.html")
    assert done.returncode == 1 and "page.html" in done.stdout
    assert [figure.link for figure in page.figures] == ["out/c", "out/b", "out/a"]
    assert [figure.pixels[30, 30] < 9 for figure in page.figures] == [False, True, True]
    assert "in/d: boxes.csv: line 4 lies wholly outside" in page.text

    assert "Already done: 3" in run(*arguments).stdout
    again = Page(tmp_path / "page.html")
    assert [figure.link for figure in again.figures] == ["out/c", "out/b", "out/a"]
    np.testing.assert_array_equal(again.figures[1].outlines, page.figures[1].outlines)


def test_names_stay_text(run: Run, tmp_path: Path) -> None:
    names = ['"><img src=x onerror=alert(1)>.png', "javascript:a&amp;b #?%41é.png"]
    arguments = prepare(tmp_path, dict.fromkeys(names, (1, "")))
    (tmp_path / "in/<script>.png").write_text("not a picture")
    run(*arguments[:-1], "--review=out/page.html")
    page = Page(tmp_path / "out/page.html")
    assert not page.tags & {"img", "script"}
    assert all(name in page.text for name in [*names, "<script>.png"])
    assert [unquote(figure.link) for figure in page.figures] == names
    assert not any(set(figure.link) & set(':#?"') for figure in page.figures)


def test_the_page_is_as_private_as_the_photos(run: Run, tmp_path: Path) -> None:
    arguments = prepare(tmp_path, {"a": (1, ""), "b": (1, "")})
    (tmp_path / "in/b").chmod(0o600)
    assert run(*arguments).returncode == 0
    assert (tmp_path / "page.html").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("seed", range(12))
def test_outlines_lie_on_what_was_hidden(run: Run, tmp_path: Path, seed: int) -> None:
    rng = np.random.default_rng(seed)
    box = "{},{},{},{}".format(*rng.integers(130, 170, 2), *rng.integers(60, 120, 2))
    arguments = prepare(tmp_path, {f"{turn}.png": (turn, box) for turn in range(1, 9)})
    crops = [[], ["--crop=20,30,370,350"]]
    steps = [
        f"--turn={90 * rng.integers(4)},mirror={rng.integers(2)}",
        "--resize={}x{},{},enlarge={}".format(
            *rng.integers(300, 700, 2), ["inside", "cover", "exact"][seed % 3], rng.integers(2)
        ),
    ]
    flags = ["--grow=0", *["--stored-coordinates"] * (seed % 2), *crops[rng.integers(2)]]
    done = run(*arguments, *flags, *rng.permutation(steps))
    assert done.returncode == 0, done.stderr
    figures = Page(tmp_path / "page.html").figures
    assert len(figures) == 8
    for figure in figures:
        y, x = np.nonzero(figure.pixels < 128)
        outline = np.clip(figure.outlines[0], 0, figure.pixels.shape[::-1])
        corners = [*outline.min(0), *outline.max(0)]
        np.testing.assert_allclose(corners, [x.min(), y.min(), x.max() + 1, y.max() + 1], atol=1.5)
