"""Every target sees the whole tree's headers, so only this stops an include against the grain."""

import re

import pytest

from harness import ROOT

BASE = ["kernels", "server/base"]
OPS = [*BASE, "gridfill/v1", "server/codec", "server/tuning", "server/ops"]
GRAPH = [*OPS, "server/graph"]
PLAN = [*GRAPH, "server/formats"]
BACKEND = [*PLAN, "server/plan", "server/batching", "server/backend"]
PIPELINE = [*BACKEND, "server/pipeline"]
# What a folder may include beside itself. A name stands for no back end's folder under it.
MAY_INCLUDE = {
    "kernels": [],
    "server/base": BASE,
    "server/batching": BASE,
    "server/codec": BASE,
    "server/tuning": BASE,
    "server/telemetry": [*BASE, "server/batching"],
    "server/ops": OPS,
    "server/graph": OPS,
    "server/formats": GRAPH,
    "server/plan": PLAN,
    "server/backend": BACKEND,
    "server/backend/cpu": BACKEND,
    "server/backend/cuda": BACKEND,
    "server/backend/cuda/trials": [*BACKEND, "server/backend/cpu", "server/backend/cuda"],
    "server/pipeline": PIPELINE,
    "server/rpc": [*PIPELINE, "server/telemetry"],
    "server/app": [*PIPELINE, "server/telemetry", "server/rpc"],
}
FORMATS = sorted(path.name for path in (ROOT / "server/formats").iterdir() if path.is_dir())
# A format's host codec builds without CUDA, for the fuzzers. Only its gpu/ folder sees the graph.
for name in FORMATS:
    MAY_INCLUDE[f"server/formats/{name}"] = [*BASE, "server/codec"]
    if (ROOT / "server/formats" / name / "gpu").exists():
        MAY_INCLUDE[f"server/formats/{name}/gpu"] = [*PLAN, f"server/formats/{name}"]


def layer_of(path):
    return max((name for name in [*MAY_INCLUDE, "gridfill/v1"] if path.startswith(name)), key=len)


@pytest.mark.parametrize("layer", MAY_INCLUDE)
def test_includes_point_one_way(layer):
    files = [str(path.relative_to(ROOT)) for path in (ROOT / layer).rglob("*.[ch]*")]
    files = [file for file in files if layer_of(file) == layer]
    assert files
    for file in files:
        text = (ROOT / file).read_text()
        for header in re.findall(r'#include "((?:kernels|server|gridfill)/.*)"', text):
            assert layer_of(header) in [layer, *MAY_INCLUDE[layer]], f"{file} includes {header}"


@pytest.mark.parametrize("folder", ["graph", "plan", "pipeline", "backend"])
def test_only_a_formats_own_folder_names_it(folder):
    names = re.compile("|".join(f"{name}|{name.title()}|{name.upper()}" for name in FORMATS))
    for path in (ROOT / "server" / folder).rglob("*.[ch]*"):
        # Comments may give examples.
        assert not names.findall(re.sub("//.*", "", path.read_text())), path
