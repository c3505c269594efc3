import os
import shutil

import pytest

from harness import ROOT


@pytest.fixture(scope="session")
def image():
    return os.environ.get("GRIDFILL_TEST_IMAGE", "gridfill-test")


@pytest.fixture
def photo(tmp_path):
    return shutil.copy(ROOT / "docs/images/scene.png", tmp_path / "photo.png")
