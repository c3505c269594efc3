"""Runs the tools that these tests drive, and checks what they make."""

import contextlib
import os
import re
import subprocess

import cv2
import numpy as np

from harness import ROOT

ENVS = ROOT / ".env"


def run(*line, env=None, **options):
    """The standard output of a command that must succeed."""
    # A path to the checkout's Python client would hide a broken installed one.
    inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "GOROOT")}
    done = subprocess.run(
        list(map(str, line)), capture_output=True, text=True, env=inherited | (env or {}), **options
    )
    assert done.returncode == 0, f"{line}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def dev_function(line):
    """Calls one of the shell functions behind ./dev."""
    script = f". scripts/environment.sh; . scripts/ship.sh; {line}"
    return run("bash", "-euo", "pipefail", "-c", script, cwd=ROOT)


@contextlib.contextmanager
def nginx(tools, name, folder, addresses):
    """Runs a file of deploy/nginx, with `addresses` in place of its ports."""
    site = (ROOT / "deploy/nginx" / name).read_text().replace("/var/cache/nginx", str(folder))
    site = re.sub(r"127\.0\.0\.1:(\d+)", lambda match: addresses[int(match[1])], site)
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    paths = "".join(f"{kind}_temp_path {folder};" for kind in kinds)
    user = "user root;" if os.geteuid() == 0 else ""  # its default account may not exist
    (config := folder / "nginx.conf").write_text(
        f"{user} daemon off; master_process off; pid {folder}/pid; events {{}}"
        f"http {{ access_log off; {paths}\n{site} }}"
    )
    with subprocess.Popen([tools / "nginx", "-e", folder / "errors", "-c", config]) as process:
        try:
            yield
        finally:
            process.terminate()


def assert_blurred(original, result):
    """Every example asks for sigma 5."""
    expected = cv2.GaussianBlur(cv2.imread(str(original)), (0, 0), 5)
    np.testing.assert_array_equal(cv2.imread(str(result)), expected)
