"""How ./dev gets micromamba, against a mock of its releases."""

import functools
import hashlib
import http.server
import platform
import shutil
import subprocess
import threading

import pytest

from harness import ROOT

# Makes the prefix, as `micromamba create` does, and notes its arguments.
FAKE = b'#!/bin/sh\necho "$@" >>calls; mkdir -p "$6"\n'


@pytest.fixture
def need_env(tmp_path):
    """Runs need_env in an empty checkout, on a PATH with no conda of any kind."""
    tools, release = tmp_path / "tools", tmp_path / "releases/2.3.3-0"
    tools.mkdir()
    release.mkdir(parents=True)
    for name in "curl", "mkdir", "uname", "cut", "sha256sum", "rm", "chmod", "mv":
        (tools / name).symlink_to(shutil.which(name))
    (tmp_path / "environment.yml").write_text("dependencies: []")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=release.parent)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as mock:
        threading.Thread(target=mock.serve_forever).start()

        def run(served):
            name = "micromamba-linux-" + ("aarch64" if platform.machine() == "aarch64" else "64")
            (release / name).write_bytes(served)
            (release / f"{name}.sha256").write_text(hashlib.sha256(FAKE).hexdigest())
            script = f"set -euo pipefail; . '{ROOT}/scripts/environment.sh'"
            script += "; need_env build environment.yml"
            environment = {
                "PATH": str(tools),
                "GRIDFILL_MICROMAMBA_RELEASES": f"http://127.0.0.1:{mock.server_port}",
            }
            return subprocess.run(
                [shutil.which("bash"), "-c", script],
                cwd=tmp_path,
                env=environment,
                capture_output=True,
                text=True,
            )

        yield run
        mock.shutdown()


def test_micromamba_is_fetched_and_an_environment_made_only_when_its_file_changes(
    need_env, tmp_path
):
    assert need_env(FAKE).returncode == 0 and need_env(FAKE).returncode == 0
    assert (tmp_path / "calls").read_text().count("--file environment.yml") == 1
    (tmp_path / "environment.yml").write_text("dependencies: [cmake]")
    assert need_env(b"not fetched again").returncode == 0
    assert (tmp_path / "calls").read_text().count("--file environment.yml") == 2


def test_a_download_with_the_wrong_checksum_is_never_run(need_env, tmp_path):
    done = need_env(FAKE + b"# altered")
    assert done.returncode == 1 and "checksum" in done.stderr
    assert not (tmp_path / "calls").exists() and not list((tmp_path / ".env").iterdir())
