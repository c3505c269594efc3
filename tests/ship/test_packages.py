"""What is installed must work away from the checkout."""

import os
import re
import sys

import pytest
from support import ENVS, assert_blurred, run

from harness import BUILD, ROOT, Server

TOOLCHAIN = ENVS / "build"


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    """Maps each component to the folder that its archive holds."""
    folder = tmp_path_factory.mktemp("packages")
    quickly = ["-D", "CPACK_ARCHIVE_COMPRESSION_LEVEL=1"]
    run(TOOLCHAIN / "bin/cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, *quickly)
    components = {}
    for component in ["programs", "client"]:
        (archive,) = folder.glob(f"gridfill-*-{component}.tar.gz")
        (folder / component).mkdir()
        run("tar", "-xf", archive, "-C", folder / component)
        (components[component],) = (folder / component).iterdir()
    return components


def test_installed_programs_load_nothing_from_the_checkout(unpacked, picture, tmp_path):
    programs = unpacked["programs"] / "bin"
    for program in ["gridfill", "gridfill-server", "gridfill-sweep"]:
        loaded = run("env", "-i", "/usr/bin/ldd", programs / program)
        assert "not found" not in loaded
        for path in re.findall(r"=> (\S+)", loaded):
            assert path.startswith((str(programs), "/lib", "/usr/lib")), path
    with Server(program=programs / "gridfill-server") as server:
        line = ["blur", picture, "out.png", "--sigma=5", f"--server={server.address}"]
        run("env", "-i", programs / "gridfill", *line, cwd=tmp_path)
    assert_blurred(picture, tmp_path / "out.png")


def test_the_programs_come_with_their_libraries_licences(unpacked):
    notices = (unpacked["programs"] / "share/doc/gridfill/THIRD_PARTY_NOTICES").read_text()
    packages = re.findall(r"^======== (\S+) ", notices, re.MULTILINE)
    assert {
        "cli11",
        "libboost-headers",
        "libcurl",
        "libjxl",
        "libgrpc",
        "libheif",
        "libjpeg-turbo",
        "libstdcxx",
    } <= {*packages}
    assert "Independent JPEG Group" in notices and "GCC RUNTIME LIBRARY EXCEPTION" in notices


@pytest.mark.parametrize("source", ["package", "git"])
def test_outside_cpp_project(source, request, server, picture, tmp_path):
    if source == "package":
        option = f"-Dgridfill_ROOT={request.getfixturevalue('unpacked')['client']}"
    else:
        option = f"-DGRIDFILL_GIT_URL={request.getfixturevalue('git_url')}"
    toolchain = {
        "PATH": f"{TOOLCHAIN}/bin:{os.environ['PATH']}",
        "CC": "gcc",
        "CXX": "g++",
        "CMAKE_PREFIX_PATH": str(TOOLCHAIN),
    }
    run("cmake", "-S", ROOT / "examples/cpp", "-B", tmp_path, "-GNinja", option, env=toolchain)
    run("cmake", "--build", tmp_path, env=toolchain)
    run(tmp_path / "blur", server.address, picture, tmp_path / "out.png")
    assert_blurred(picture, tmp_path / "out.png")


PYTHON_CALLER = """
import pathlib, sys, gridfill
package = pathlib.Path(gridfill.__file__).parent
assert package.is_relative_to(sys.prefix) and (package / "py.typed").exists(), package
with gridfill.Client(sys.argv[1]) as client:
    client.blur(sys.argv[2], sigma=5, output="out.png")
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_python_client_installs(source, git_url, server, picture, tmp_path):
    python = tmp_path / "venv/bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT / "client/python")
        (requirement,) = tmp_path.glob("gridfill-*.whl")
    else:
        requirement = f"git+{git_url}#subdirectory=client/python"
    run(*pip, "install", "--no-compile", requirement)
    run(python, "-I", "-c", PYTHON_CALLER, server.address, picture, cwd=tmp_path)
    assert_blurred(picture, tmp_path / "out.png")
