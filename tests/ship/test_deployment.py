"""The files under deploy/, against the tools that read them and the server that they describe."""

import re
import shutil
import subprocess

import pytest
from google.protobuf.wrappers_pb2 import Int32Value, StringValue
from support import ENVS, run

from harness import ROOT, Server

DEPLOY = ROOT / "deploy"


@pytest.fixture(scope="module")
def promtool(tmp_path_factory):
    """conda-forge's prometheus leaves it out, so it is unpacked from apt's. That needs no root."""
    unpacked = ENVS / "promtool"
    if found := shutil.which("promtool") or shutil.which(unpacked):
        return found
    if not shutil.which("apt-get"):
        pytest.skip("promtool is not on PATH")
    folder = tmp_path_factory.mktemp("apt")
    (folder / "lists/partial").mkdir(parents=True)
    private = ["-o", f"Dir::State::Lists={folder}/lists", "-o", f"Dir::Cache={folder}"]
    subprocess.run(["apt-get", *private, "update"])  # an unrelated source may fail
    # Newer releases give it a package of its own.
    package = run("apt-cache", *private, "pkgnames", "promtool").strip() or "prometheus"
    run("apt-get", *private, "download", package, cwd=folder)
    run("dpkg-deb", "--extract", *folder.glob("*.deb"), folder)
    return shutil.move(folder / "usr/bin/promtool", unpacked)


@pytest.fixture(scope="module")
def metrics_page(server, picture):
    server.client.blur(picture, sigma=1, max_width=64)
    return server.metrics_page()


def test_a_clone_with_autocrlf_keeps_the_scripts_line_endings(tmp_path):
    shutil.copy(ROOT / ".gitattributes", tmp_path)
    shutil.copy(ROOT / "dev", tmp_path)
    for line in ["init"], ["add", "."], ["checkout-index", "--all", "--prefix=clone/"]:
        run("git", "-c", "core.autocrlf=true", *line, cwd=tmp_path)
    assert (tmp_path / "clone/dev").read_bytes() == (ROOT / "dev").read_bytes()


def test_metrics_page_passes_promtool(promtool, metrics_page):
    run(promtool, "check", "metrics", input=metrics_page)


def test_prometheus_files_pass_promtool(promtool):
    run(promtool, "check", "config", DEPLOY / "prometheus/prometheus.yml")
    run(promtool, "check", "rules", DEPLOY / "prometheus/alerts.yml")


def test_alerts_fire_on_a_sick_server_only(promtool):
    run(promtool, "test", "rules", ROOT / "tests/ship/alerts_test.yml")


def test_alerts_and_autoscaler_name_real_metrics(metrics_page):
    files = ["prometheus/alerts.yml", "kubernetes/autoscaling/autoscaler.yaml"]
    named = set(
        re.findall(r"(?:gridfill|process)_\w+", "".join((DEPLOY / f).read_text() for f in files))
    )
    named.remove("gridfill_stream_items_total")  # appears with the first stream
    assert named <= set(re.findall(r"^\w+", metrics_page, re.MULTILINE))


@pytest.mark.parametrize(
    ("folder", "more"), [("base", set()), ("autoscaling", {"HorizontalPodAutoscaler"})]
)
def test_kustomize_renders(ship_tools, folder, more):
    rendered = run(ship_tools / "kustomize", "build", DEPLOY / "kubernetes" / folder)
    kinds = set(re.findall(r"^kind: (\w+)", rendered, re.MULTILINE))
    assert kinds == {"Deployment", "NetworkPolicy", "PodDisruptionBudget", "Service"} | more
    assert ("  replicas:" in rendered) == (not more)


def test_the_network_policy_admits_pods_that_are_no_servers(ship_tools):
    rendered = run(ship_tools / "kustomize", "build", DEPLOY / "kubernetes/base")
    assert rendered.count("- podSelector: {}") == 2


def test_server_takes_the_pods_flags_and_answers_its_probes(ship_tools):
    rendered = run(ship_tools / "kustomize", "build", DEPLOY / "kubernetes/base")
    flags = re.findall(r"- (--\S+)", rendered)
    services = re.findall(r"service: (\S+)", rendered)
    assert flags and len(services) == 3
    with Server(*flags) as server:
        check = server.channel.unary_unary(
            "/grpc.health.v1.Health/Check", StringValue.SerializeToString, Int32Value.FromString
        )
        for service in services:
            assert check(StringValue(value=service), timeout=10).value == 1  # SERVING
