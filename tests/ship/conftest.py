import shutil

import cv2
import numpy as np
import pytest
from support import ENVS, dev_function, run

from harness import ROOT, Server, noise


@pytest.fixture(scope="session")
def server():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def ship_tools():
    dev_function("need_env ship tests/ship/environment.yml")
    return ENVS / "ship/bin"


@pytest.fixture(scope="session")
def picture(tmp_path_factory):
    """A PNG whose blurred copy is too large for gRPC's default limit of 4 MiB."""
    path = tmp_path_factory.mktemp("picture") / "in.png"
    coarse = noise(np.random.default_rng(7), 200, 250)
    cv2.imwrite(str(path), cv2.resize(coarse, (2000, 1600), interpolation=cv2.INTER_NEAREST))
    return path


@pytest.fixture(scope="session")
def git_url(tmp_path_factory):
    """A repository of the working tree, so that changes are tested before they are committed."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ["client", "cmake", "proto"]:
        shutil.copytree(ROOT / name, folder / name)
    for name in [".gitignore", "CMakeLists.txt", "LICENSE"]:
        shutil.copy(ROOT / name, folder)
    settings = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for line in [["init"], ["add", "."], [*settings, "commit", "--message=Test"]]:
        run("git", *line, cwd=folder)
    return folder.as_uri()
