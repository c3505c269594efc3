"""The reports of gridfill-bench. No test depends on the speeds in them."""

import json
import re
import subprocess
from statistics import geometric_mean
from xml.etree import ElementTree

import pytest

from harness import BACKEND, BUILD
from pictures import saved, smooth

BENCH = BUILD / "bin/gridfill-bench"
pytestmark = pytest.mark.skipif(not BENCH.exists(), reason="only ./dev build installs its peers")


def bench(*arguments, cwd):
    line = [BENCH, f"--backend={BACKEND}", "--seconds=1", "--callers=2", *arguments]
    return subprocess.run(line, capture_output=True, text=True, timeout=300, cwd=cwd)


def test_the_chart_shows_the_ratios_and_their_mean(tmp_path):
    done = bench("web_mix", "baseline", "--json=ratios.json", "--chart=new/bars.svg", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    ratios = json.loads((tmp_path / "ratios.json").read_text())
    assert list(ratios) == ["everyday_baseline", "everyday_web_mix"]
    texts = [element.text for element in ElementTree.parse(tmp_path / "new/bars.svg").iter()]
    bars = [texts[texts.index(job) + 2] for job in ("Blur a 1080p JPEG", "Blur unequal web JPEGs")]
    assert [float(bar) for bar in bars] == pytest.approx(list(ratios.values()), rel=0.06, abs=0.06)
    (mean,) = [text.split()[2] for text in texts if text and text.startswith("Geometric mean")]
    assert float(mean) == pytest.approx(geometric_mean(ratios.values()), abs=0.06)


def test_an_unknown_row_writes_no_report(tmp_path):
    done = bench("nothing", "--json=ratios.json", "--chart=bars.svg", cwd=tmp_path)
    assert done.returncode == 1 and "no row has such a name" in done.stderr
    assert not list(tmp_path.iterdir())


def test_an_upload_row_takes_real_files_and_reports_both_sizes(rng, tmp_path):
    (tmp_path / "dataset").mkdir()
    (tmp_path / "dataset/a.jpg").write_bytes(saved(smooth(rng, 40, 50), "JPEG"))
    done = bench("upload_small_webp", "--uploads=.", cwd=tmp_path)
    ours, theirs = map(float, re.search(r"([\d.]+) KB \(libvips ([\d.]+)\)", done.stdout).groups())
    assert 0 < ours < 2 and 0 < theirs < 2

    (tmp_path / "dataset/notes.txt").write_text("not a picture")
    done = bench("upload_small_webp", "--uploads=.", cwd=tmp_path)
    assert done.returncode == 1 and "notes.txt" in done.stderr


def test_sizes_at_equal_quality_are_about_the_librarys(rng, tmp_path):
    (tmp_path / "a.png").write_bytes(saved(smooth(rng, 200, 300), "PNG"))
    done = bench("--sizes=.", cwd=tmp_path)
    ratios = re.search(r"effort 4: ([\d.]+) at equal PSNR, ([\d.]+)", done.stdout).groups()
    assert all(0.6 < float(ratio) < 1.1 for ratio in ratios)
