"""The script that writes the third-party notices, on a made-up conda environment."""

import json
import subprocess

import pytest
from support import ENVS

from harness import ROOT


def write_notices(folder, licence, bundled="libsome.so.1"):
    for name in ["conda-meta", "package/info/licenses", "bundled"]:
        (folder / name).mkdir(parents=True)
    (folder / "package/info/licenses/COPYING").write_text("Some terms; and more.")
    (folder / "bundled" / bundled).touch()
    record = {
        "version": "1.2",
        "license": licence,
        "files": ["lib/libsome.so.1"],
        "extracted_package_dir": str(folder / "package"),
    }
    (folder / "conda-meta/some-1.2-h0_0.json").write_text(json.dumps(record))
    values = {"ENVIRONMENT": folder, "LIBRARIES": folder / "bundled", "OUTPUT": folder / "out"}
    options = [f"-D{name}={value}" for name, value in values.items()]
    line = [ENVS / "build/bin/cmake", *options, "-P", ROOT / "cmake/Notices.cmake"]
    return subprocess.run(line, capture_output=True, text=True)


@pytest.mark.parametrize("licence", ["MIT", "LGPL-3.0-only", "GPL-3.0-only WITH GCC-exception-3.1"])
def test_a_bundled_library_gets_its_text(tmp_path, licence):
    assert write_notices(tmp_path, licence).returncode == 0
    notices = (tmp_path / "out").read_text()
    assert f"some 1.2 ({licence})" in notices and "Some terms; and more." in notices


@pytest.mark.parametrize("licence", ["GPL-2.0-or-later", "MIT AND GPL-3.0-only", "AGPL-3.0-only"])
def test_gpl_code_fails_the_packaging(tmp_path, licence):
    result = write_notices(tmp_path, licence)
    assert result.returncode != 0 and "libsome.so.1" in result.stderr


def test_a_library_of_no_package_fails_the_packaging(tmp_path):
    result = write_notices(tmp_path, "MIT", bundled="libother.so.1")
    assert result.returncode != 0 and "libother.so.1" in result.stderr
