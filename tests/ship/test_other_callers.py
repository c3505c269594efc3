"""Callers that share no code with this project."""

import base64
import json
import shlex
import shutil

import pytest
from support import ENVS, assert_blurred, dev_function, run

from harness import ROOT, command

SCENARIOS = {path.stem for path in (ROOT / "deploy/ghz").glob("*.json")}


@pytest.fixture(scope="module")
def ghz():
    dev_function("need_ghz")
    return ENVS / "loadtest/bin/ghz"


def with_go(*line):
    return dev_function(shlex.join(["with_go", *map(str, line)]))


def test_go_keeps_its_files_in_the_checkout_and_the_machines_settings(ship_tools, monkeypatch):
    monkeypatch.setenv("GOPROXY", "off")
    monkeypatch.setenv("GOFLAGS", "-trimpath")
    settings = with_go(ship_tools, "go", "env", "GOPATH", "GOCACHE", "GOPROXY", "GOFLAGS")
    assert settings.splitlines() == [
        f"{ENVS}/go",
        f"{ENVS}/go/cache",
        "off",
        "-trimpath -modcacherw",
    ]


@pytest.mark.parametrize(("installed", "installs"), [("$GHZ_VERSION", False), ("v0.1.0", True)])
def test_ghz_is_installed_again_when_its_version_changes(ghz, installed, installs):
    version = rf'printf "\tmod\tgithub.com/bojand/ghz\t%s\th1:\n" {installed}'
    stub = f"with_go() {{ if [[ $3 == version ]]; then {version}; else echo $3; fi; }}"
    assert dev_function(f"{stub}; need_ghz") == ("install\n" if installs else "")


def test_go_example(ship_tools, server, picture, tmp_path):
    for name in ["examples/go", "proto"]:
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("gridfillv1"))
    example, result = tmp_path / "examples/go", tmp_path / "out.png"
    for line in ["buf", "generate"], ["go", "run", ".", server.address, picture, result]:
        with_go(ship_tools, "env", "-C", example, *line)
    assert_blurred(picture, result)
    assert result.stat().st_size > 4 << 20


def test_node_example(server, picture, tmp_path):
    for name in ["examples/node", "proto"]:
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("node_modules"))
    script, result = tmp_path / "examples/node/blur.mjs", tmp_path / "out.png"
    run("npm", "install", "--ignore-scripts", "--cache", ENVS / "npm", cwd=script.parent)
    run("node", script, server.address, picture, result, env={"no_grpc_proxy": "127.0.0.1"})
    assert_blurred(picture, result)
    script.write_text(script.read_text().replace("steps:", "stpes:"))
    with pytest.raises(AssertionError, match="request.outputs.0.stpes is not a field"):
        run("node", script, server.address, picture, result)


def test_grpcurl_by_reflection(server):
    pixels = {"width": 3, "height": 1, "pixel_format": "PIXEL_FORMAT_GRAY", "data": "AP8A"}
    request = json.dumps({"image": {"raw": pixels}, "box": {"size": 3}})
    method = "gridfill.v1.ComputeService/Blur"
    reply = json.loads(run("grpcurl", "-plaintext", "-d", request, server.address, method))
    assert list(base64.b64decode(reply["image"]["raw"]["data"])) == [170, 85, 170]


def test_ghz_replays_a_saved_request(ghz, server, picture, tmp_path):
    saved = tmp_path / "request.bin"
    options = ["--sigma=5", "--max-width=64", "--save-request", saved, "--server", server.address]
    assert command("blur", picture, tmp_path / "out.png", *options).returncode == 0
    line = ["--insecure", "--call", "gridfill.v1.ComputeService/Blur", "-B", saved]
    report = json.loads(run(ghz, *line, "-c", 2, "-n", 6, "-O", "json", server.address))
    assert report["statusCodeDistribution"] == {"OK": 6}


def test_every_call_of_every_scenario_succeeds(ghz, server, tmp_path):
    def served():
        series = 'gridfill_requests_total{{code="OK",method="{}"}}'
        methods = ["Blur", "MatMul", "Process"]
        return sum(server.metric(series.format(method)) for method in methods)

    before = served()
    options = ["--server", server.address, "--seconds=1", "--concurrency=8", "--out", tmp_path]
    run(ROOT / "dev", "loadtest", *options)
    summaries = json.loads((tmp_path / "summary.json").read_text())
    assert set(summaries) == SCENARIOS
    for scenario, summary in summaries.items():
        assert set(summary["statuses"]) == {"OK"}, scenario
        assert summary["ok_per_second"] > 0 and summary["mean_batch"] >= 1, scenario
    assert sum(summary["statuses"]["OK"] for summary in summaries.values()) == served() - before
