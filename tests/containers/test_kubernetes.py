"""Runs the base manifests as pods on the CPU back end, in a namespace of its own.

GRIDFILL_TEST_CLUSTER names a kubectl context. Its nodes must be able to get the test's image.
"""

import json
import os
import secrets
import shutil

import pytest
from support import run

from harness import ROOT, eventually

CONTEXT = os.environ.get("GRIDFILL_TEST_CLUSTER")
pytestmark = pytest.mark.skipif(not CONTEXT, reason="GRIDFILL_TEST_CLUSTER is not set")

# One gateway lives through the whole update, and four callers keep it busy.
LOAD = r"""
gridfill gateway --server=dns:///gridfill.$NAMESPACE.svc.cluster.local:50051 > /tmp/log &
until grep -q 1F90 /proc/net/tcp; do sleep 0.1; done
call() {
  exec 3<> /dev/tcp/127.0.0.1/8080
  printf 'POST /process?gaussian=5 HTTP/1.0\r\n' >&3
  printf 'Authorization: Bearer %s\r\n' "$(< /tokens/tokens)" >&3
  printf 'Content-Length: %s\r\n\r\n' "$(stat -Lc %s /photo/photo.png)" >&3
  cat /photo/photo.png >&3
  cat <&3 > /dev/null
}
for caller in 1 2 3 4; do while true; do call; done & done
wait
"""


@pytest.fixture
def namespace():
    name = f"gridfill-test-{secrets.token_hex(4)}"
    run("kubectl", "--context", CONTEXT, "create", "namespace", name)
    yield name
    run("kubectl", "--context", CONTEXT, "delete", "namespace", name, "--wait=false")


def overlay_for(image):
    server = "/spec/template/spec/containers/0"
    changes = {
        f"{server}/image": image,
        f"{server}/imagePullPolicy": "IfNotPresent",
        f"{server}/env/0/value": "cpu",
        f"{server}/resources": {"limits": {"memory": "1Gi"}},
    }
    patch = [
        {"op": "replace" if "/env/" in path else "add", "path": path, "value": value}
        for path, value in changes.items()
    ]
    return {
        "resources": ["base"],
        "patches": [{"target": {"kind": "Deployment"}, "patch": json.dumps(patch)}],
    }


def load_pod(image, namespace):
    container = {
        "name": "load",
        "image": image,
        "imagePullPolicy": "IfNotPresent",
        "command": ["bash", "-c", LOAD],
        "env": [{"name": "NAMESPACE", "value": namespace}],
        "volumeMounts": [{"name": name, "mountPath": f"/{name}"} for name in ("tokens", "photo")],
    }
    volumes = [
        {"name": "tokens", "secret": {"secretName": "gridfill-tokens"}},
        {"name": "photo", "configMap": {"name": "photo"}},
    ]
    spec = {"containers": [container], "volumes": volumes, "automountServiceAccountToken": False}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "load"}, "spec": spec}


@pytest.mark.timeout(900)
def test_a_rolling_update_under_load_fails_no_call(image, namespace, photo, tmp_path):
    def kubectl(*line, **options):
        return run("kubectl", "--context", CONTEXT, "-n", namespace, *line, **options)

    def statuses():
        log = kubectl("exec", "load", "--", "bash", "-c", "cat /tmp/log || true")
        return [json.loads(line)["status"] for line in log.split("\n")[:-1]]

    def all_are_used():
        pods = kubectl("get", "pods", "-l", "app.kubernetes.io/name=gridfill", "-o", "name").split()
        infos = (
            json.loads(kubectl("exec", pod, "--", "gridfill", "info", "--json")) for pod in pods
        )
        return all(int(info["totals"]["requests"]) > 0 for info in infos)

    shutil.copytree(ROOT / "deploy/kubernetes/base", tmp_path / "base")
    (tmp_path / "kustomization.yaml").write_text(json.dumps(overlay_for(image)))
    kubectl(
        "create",
        "secret",
        "generic",
        "gridfill-tokens",
        f"--from-literal=tokens={secrets.token_hex()}",
    )
    kubectl("create", "configmap", "photo", f"--from-file={photo}")
    kubectl("apply", "-k", tmp_path)
    kubectl("rollout", "status", "deployment/gridfill", "--timeout=240s")
    kubectl("apply", "-f", "-", input=json.dumps(load_pod(image, namespace)))
    kubectl("wait", "pod/load", "--for=condition=Ready", "--timeout=120s")
    eventually(all_are_used, 120)

    for change in ("rollout", "restart"), ("scale", "--replicas=3"):
        kubectl(*change, "deployment/gridfill")
        kubectl("rollout", "status", "deployment/gridfill", "--timeout=240s")
        eventually(lambda: "Terminating" not in kubectl("get", "pods"), 120)
        eventually(all_are_used, 120)
    assert set(answered := statuses()) == {200} and len(answered) > 100
