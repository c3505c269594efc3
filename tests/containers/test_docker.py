"""Runs the manual's Docker and Compose commands, under names and ports of its own."""

import contextlib
import json
import re
import secrets
import subprocess

import pytest
from support import assert_blurred, run

from gateway_support import CURL_ENV
from harness import BACKEND, ROOT, eventually, free_address

MANUAL = (ROOT / "docs/deployment.md").read_text().replace("\\\n", "")


def documented(*words):
    """The manual's one command that has them all."""
    lines = re.findall(r"^docker .*?(?= +#|$)", MANUAL, re.MULTILINE)
    (line,) = (line for line in lines if all(word in line for word in words))
    return line


def is_healthy(container):
    return run("docker", "inspect", "-f", "{{.State.Health.Status}}", container) == "healthy\n"


def assert_gateway_blurs(address, photo):
    result = photo.with_name("over-http.png")
    line = ["curl", "-q", "--fail", "--retry", "30", "--retry-delay", "1", "--retry-all-errors"]
    line += ["--data-binary", f"@{photo}", "-o", result, f"http://{address}/process?gaussian=5"]
    subprocess.run(line, env=CURL_ENV, check=True)
    assert_blurred(photo, result)


@pytest.fixture
def name():
    return f"gridfill-test-{secrets.token_hex(4)}"


@pytest.fixture
def http_address():
    return free_address()


@pytest.fixture
def docker(image, name, http_address, tmp_path):
    """Runs a documented command."""

    def run_line(*words):
        line = re.sub(
            r"(--name |--network |create |--?server[ =]|SERVER=)gridfill",
            rf"\1{name}",
            documented(*words),
        )
        line = re.sub(r"(?<!--entrypoint) gridfill(?= |$)", f" {image}", line)
        line = line.replace("127.0.0.1:50051", free_address()).replace(
            "127.0.0.1:8080", http_address
        )
        line = line.replace("photo.jpg out.jpg", "photo.png out.png")
        return run("bash", "-c", line, cwd=tmp_path)

    run_line("network create")
    yield run_line
    subprocess.run(["docker", "rm", "--force", name, f"{name}-gateway"], capture_output=True)
    run("docker", "network", "rm", name)


def test_the_server_the_command_and_the_gateway(docker, name, http_address, photo):
    docker("docker run", "--gpus" if BACKEND == "cuda" else "--backend=cpu")
    docker("docker run", " gateway ")
    eventually(lambda: is_healthy(name) and is_healthy(f"{name}-gateway"), 180)
    assert f"on {BACKEND}" in docker("docker run", " blur ")
    assert_blurred(photo, photo.with_name("out.png"))
    assert_gateway_blurs(http_address, photo)
    run("docker", "stop", name)
    assert run("docker", "inspect", "-f", "{{.State.ExitCode}}", name) == "0\n"
    run("docker", "start", name)
    assert_gateway_blurs(http_address, photo)


def test_without_a_gpu_it_names_the_cause(image):
    line = ["docker", "run", "--rm", "--network=none", "-e", "NVIDIA_VISIBLE_DEVICES=void", image]
    done = subprocess.run(line, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1 and "--gpus" in done.stderr


def test_variables_override_the_images_defaults(image, name, tmp_path):
    (tokens := tmp_path / "tokens").write_text("one 0123456789abcdef\ntwo fedcba9876543210\n")
    tokens.chmod(0o644)
    settings = "-e", "GRIDFILL_BACKEND=cpu", "-e", "GRIDFILL_TOKEN_FILE=/tokens"
    with contextlib.ExitStack() as stack:
        run("docker", "run", "-d", "--name", name, *settings, "-v", f"{tokens}:/tokens:ro", image)
        stack.callback(run, "docker", "rm", "--force", name)
        eventually(lambda: is_healthy(name), 60)
        assert (
            json.loads(run("docker", "exec", name, "gridfill", "info", "--json"))["backend"]
            == "cpu"
        )
        line = ["docker", "exec", "-e", "GRIDFILL_TOKEN_FILE=", name, "gridfill", "info"]
        assert "Bearer" in subprocess.run(line, capture_output=True, text=True).stderr


def test_compose(image, name, http_address, photo, tmp_path):
    (own := tmp_path / "own.yaml").write_text(
        f"""services:
          server: {{image: {image}, pull_policy: never, ports: !reset []}}
          gateway: {{image: {image}, ports: !override ["{http_address}:8080"]}}"""
    )
    line = documented(
        "up --detach", "compose.cpu.yaml" if BACKEND == "cpu" else "-f deploy/compose.yaml up"
    )
    compose = [*line.removesuffix("up --detach").split(), "-f", own, "-p", name]
    with contextlib.ExitStack() as stack:
        stack.callback(run, *compose, "down", "--volumes", cwd=ROOT)
        run(*compose, "up", "--detach", "--wait", "server", "gateway", cwd=ROOT)
        assert_gateway_blurs(http_address, photo)
        run(*compose, "up", "--detach", "--force-recreate", "server", cwd=ROOT)
        assert_gateway_blurs(http_address, photo)
