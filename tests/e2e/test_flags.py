"""The server's flags may come from the environment, and may have dashes."""

import os
import re
import subprocess

import pytest

from harness import SERVER, Server

FLAGS = set(
    re.findall(r"^ +--(\w+) ", subprocess.check_output([SERVER, "--help"], text=True), re.MULTILINE)
)


def test_a_flag_wins_over_its_variable():
    env = {
        "GRIDFILL_MAX_BATCH": "7",
        "GRIDFILL_MAX_MEGAPIXELS": "3",
        "GRIDFILL_MAX_MESSAGE_MIB": "5",
    }
    with Server("--max-megapixels=4", "--max-message-mib", "6", env=env) as server:
        limits = server.client.info().limits
    assert (limits.max_batch, limits.max_image_pixels) == (7, 4_000_000)
    assert limits.max_message_bytes == 6 << 20


@pytest.mark.parametrize("flag", sorted(FLAGS - {"help", "version"}))
@pytest.mark.parametrize("value", ["-1", ""])
def test_a_bad_variable_is_never_ignored(flag, value):
    env = os.environ | {f"GRIDFILL_{flag.upper()}": value}
    done = subprocess.run([SERVER], env=env, capture_output=True, text=True, timeout=20)
    assert done.returncode == 2 and flag in done.stderr.lower()
