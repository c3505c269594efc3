"""gridfill occupancy and gridfill-sweep."""

import json
import os
import subprocess
from xml.etree import ElementTree

import pytest

from harness import BACKEND, BUILD, command, free_address, noise

SMALL_SM = ["--sm-threads=768", "--sm-blocks=8"]
needs_gpu = pytest.mark.skipif(BACKEND != "cuda", reason="needs a GPU")


def occupancy(*arguments, server=None):
    return command("occupancy", *arguments, "--server", server or free_address())


def sweep(*arguments, **options):
    line = [BUILD / "bin/gridfill-sweep", *arguments]
    return subprocess.run(line, capture_output=True, text=True, timeout=300, **options)


def test_given_limits_need_no_server():
    done = occupancy("--block", 8, 64, 96, 256, 512, *SMALL_SM)
    assert done.returncode == 0, done.stderr
    shares = [line.split()[1::5] for line in done.stdout.splitlines() if "filled" in line]
    assert [threads for threads, _ in shares] == ["8.3%", "66.7%", "100.0%", "100.0%", "66.7%"]
    assert shares[0][1] == "33.3%"


def test_a_named_card_needs_no_server():
    for card, blocks in ("h100", 8), ("T4", 4), ("sm_86", 6):
        fill = json.loads(occupancy("--card", card, "--block=16x16", "--json").stdout)
        assert fill["blocks_per_sm"] == blocks
    assert "A100" in occupancy("--card=Voodoo", "--block=32").stderr


def test_a_flat_block_maps_to_warps_along_its_rows():
    assert "warp 1      x 12-19, y 1; x 0-19, y 2\n" in occupancy("--block=20x3", *SMALL_SM).stdout
    fill = json.loads(occupancy("--block=20x3", "--registers=200", "--json", *SMALL_SM).stdout)
    assert (fill["idle_lanes_per_block"], fill["blocks_per_sm"]) == (4, 4)
    assert fill["limited_by"] == ["registers"]
    assert fill["warps"][0][1] == {"x": 0, "y": 1, "width": 12, "height": 1}


@pytest.mark.parametrize(
    ("arguments", "naming"),
    [
        (["--block=64x32", *SMALL_SM], "2048 threads are past the limit"),
        (["--block=0", *SMALL_SM], "needs a thread"),
        (["--block=32", "--shared-bytes=999", "--sm-shared-bytes=512", *SMALL_SM], "shared memory"),
        (["--block=wide", *SMALL_SM], "--block"),
        (["--block=32", "--sm-threads=768"], "give --sm-threads and --sm-blocks"),
    ],
)
def test_occupancy_refuses_by_name(arguments, naming):
    done = occupancy(*arguments)
    assert done.returncode != 0 and naming in done.stderr and "%" not in done.stdout


def test_the_servers_card_gives_the_occupancy_of_its_own_launch(server, rng):
    if BACKEND == "cpu":
        assert "has no GPU" in occupancy("--block=32", server=server.address).stderr
        return
    (launch,) = server.client.blur(noise(rng, 99, 99), sigma=3).metrics.launches
    done = occupancy(
        f"--block={launch.block_x}x{launch.block_y}",
        f"--registers={launch.registers_per_thread}",
        f"--shared-bytes={launch.shared_bytes_per_block}",
        "--json",
        server=server.address,
    )
    assert json.loads(done.stdout)["warp_share"] == pytest.approx(launch.occupancy, abs=1e-5)


def test_the_sweep_names_what_stops_it():
    done = sweep(env={**os.environ, "CUDA_VISIBLE_DEVICES": ""})
    assert done.returncode == 1 and "no CUDA device" in done.stderr
    for arguments, naming in [(["colour"], "colour"), (["--block=0x4"], "--block")]:
        done = sweep(*arguments)
        assert done.returncode == 2 and naming in done.stderr


@needs_gpu
def test_the_sweep_answers_every_question(tmp_path):
    done = sweep("--json=found.json", "--svg=charts", "--block=33x7", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    experiments = json.loads((tmp_path / "found.json").read_text())["experiments"]
    found = {experiment["name"]: experiment["findings"] for experiment in experiments}
    assert len(found) == 7
    for name, findings in found.items():
        assert ElementTree.parse(tmp_path / f"charts/{name}.svg").getroot().tag.endswith("svg")
        for finding in findings:
            assert "time_us" not in finding if "illegal" in finding else finding["time_us"] > 0
    assert [finding["sms_used"] for finding in found["blocks"][:2]] == [1, 2]
    assert "1024" in found["threads"][-1]["illegal"]
    assert "33x7" in {finding["label"] for finding in found["shape"]}
    assert len({finding["registers_per_thread"] for finding in found["registers"]}) >= 6
