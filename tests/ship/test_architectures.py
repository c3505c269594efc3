"""The image holds kernels for more cards than a developer's build does."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

from support import ENVS, run

from harness import ROOT

TOOLCHAIN = ENVS / "build/bin"


def test_kernels_compile_for_the_oldest_card(tmp_path):
    """That card lacks the most instructions, and its SMs hold the fewest threads."""
    cards = re.search(r'ARG CUDAARCHS="(.*)"', (ROOT / "deploy/Dockerfile").read_text())[1]
    oldest = min(map(int, re.findall(r"\d+", cards)))
    nvcc = [TOOLCHAIN / "nvcc", "-ccbin", TOOLCHAIN / "g++", "-std=c++20", f"-I{ROOT}", "-DNDEBUG"]
    nvcc += ["--Werror=all-warnings", "--expt-relaxed-constexpr", "--Ofast-compile=max"]

    def cubin(source):
        path = tmp_path / f"{source.parent.name}_{source.stem}.cubin"
        run(*nvcc, f"-arch=sm_{oldest}", "-cubin", source, "-o", path)
        return path.read_bytes()

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        cubins = list(pool.map(cubin, (ROOT / "kernels").rglob("*.cu")))
    assert cubins and all(code.startswith(b"\x7fELF") for code in cubins)
