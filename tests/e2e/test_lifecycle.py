"""Starting, stopping and failing."""

import queue
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

import gridfill
from gridfill.v1 import gridfill_pb2 as pb
from harness import (
    BACKEND,
    BUILD,
    EXCEPTION,
    FAULTY_SERVER,
    HANG,
    HOLD,
    OUT_OF_MEMORY,
    RELEASE,
    STICKY_ERROR,
    Server,
    command,
    eventually,
    free_address,
    raw_request,
)

Code = grpc.StatusCode
SERVING, NOT_SERVING = b"\x08\x01", b"\x08\x02"


def watch_health(server):
    watch = server.connect().unary_stream("/grpc.health.v1.Health/Watch")(b"")
    assert next(watch) == SERVING
    return watch


def failure_to_start(*flags):
    line = [BUILD / "bin/gridfill-server", *flags]
    done = subprocess.run(line, capture_output=True, text=True, timeout=60)
    assert done.returncode > 0
    return done.stderr


@pytest.mark.parametrize(
    "flag",
    [
        "--max_batch=0",
        "--backend=gpu",
        "--listen=localhost",
        "--listen=127.0.0.1:70000",
        "--tls_cert=none",
        "--nonsense",
    ],
)
def test_a_bad_flag_is_named(flag):
    assert flag.split("=")[0] in failure_to_start(flag)


def test_the_last_of_a_repeated_flag_wins():
    with Server("--backend=cpu", "--max_batch=3", "--max_batch=5", backend="cuda") as server:
        info = server.client.info()
        assert (info.backend, info.limits.max_batch) == ("cpu", 5)


def test_a_taken_port_is_named(server):
    assert f"cannot listen on {server.address}" in failure_to_start(
        "--backend=cpu", f"--listen={server.address}"
    )
    assert "cannot serve metrics" in failure_to_start(f"--metrics_listen={server.metrics_address}")


@pytest.mark.parametrize("verbosity", ["ERROR", "NONE"])
def test_grpcs_verbosity_does_not_silence_the_log(monkeypatch, verbosity):
    monkeypatch.setenv("GRPC_VERBOSITY", verbosity)
    with Server() as server:
        assert "cannot listen" in failure_to_start("--backend=cpu", f"--listen={server.address}")


def test_a_budget_past_the_machines_memory_gets_a_warning():
    with Server("--max_work_mib=16000000") as server:
        assert any("--max_work_mib=16000000 is more than the host" in line for line in server.log)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_calls_pass_a_proxy_by(server, monkeypatch, host):
    for name in "http_proxy", "https_proxy":
        monkeypatch.setenv(name, f"http://{free_address()}")
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)
    assert command("health", "--server", f"{host}:{server.port}").returncode == 0
    with gridfill.Client(f"{host}:{server.port}") as client:
        assert client.is_serving()


def test_the_cpu_is_never_chosen_silently(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "no CUDA device" in failure_to_start("--backend=cuda")
    with Server(backend="auto", program=BUILD / "bin/gridfill-server") as server:
        assert any("CPU back end" in line and "no CUDA device" in line for line in server.log)
        assert server.client.info().backend == "cpu"


def test_sigterm_turns_health_then_finishes_accepted_calls_and_streams():
    with Server("--drain_delay_s=3", "--shutdown_grace_s=200", program=FAULTY_SERVER) as server:
        watch, requests = watch_health(server), queue.SimpleQueue()
        held = server.method("Blur").future(raw_request(HOLD))
        server.wait_for_log("Holding")
        stream = server.method("BlurStream", kind="stream_stream")(iter(requests.get, None))
        requests.put(pb.BlurStreamRequest(id=7, request=raw_request(HOLD)))
        server.wait_for_log("Holding")
        server.process.terminate()
        assert next(watch) == NOT_SERVING
        assert (
            server.channel.unary_unary("/grpc.health.v1.Health/Check")(b"\n\x08liveness") == SERVING
        )
        server.method("Blur")(raw_request(RELEASE))
        assert held.code() == Code.OK and next(stream).response.width == HOLD
        assert stream.code() == Code.UNAVAILABLE and server.wait() == 0
        assert "Stopped" in server.log[-1]
        requests.put(None)


def test_a_call_that_outlasts_the_grace_period_is_told_to_retry():
    with Server("--shutdown_grace_s=0.2", program=FAULTY_SERVER) as server:
        held = server.method("Blur").future(raw_request(HOLD))
        server.wait_for_log("Holding")
        server.process.terminate()
        assert held.code() == Code.UNAVAILABLE and server.wait() == 0


@pytest.mark.parametrize(
    ("width", "cause"), [(STICKY_ERROR, "illegal memory access"), (HANG, "hung")]
)
def test_a_dead_gpu_fails_pending_calls_and_exits_for_a_restart(width, cause):
    """On the CUDA back end, the sticky error comes from a kernel that reads a null pointer."""
    with Server("--hang_timeout_s=3", program=FAULTY_SERVER) as server:
        watch, blur = watch_health(server), server.method("Blur")
        bystander = blur.future(raw_request(HOLD), metadata=[("x-request-id", "bystander")])
        server.wait_for_log("Holding")
        assert blur.future(raw_request(width)).code() == Code.UNAVAILABLE
        assert bystander.code() == Code.UNAVAILABLE and next(watch) == NOT_SERVING
        assert server.wait() == 3
        assert any(
            cause in line and "in flight" in line and '"bystander"' in line for line in server.log
        )


def test_other_faults_fail_only_their_own_request():
    with Server(program=FAULTY_SERVER) as server:
        blur = server.method("Blur")
        short = blur.future(raw_request(OUT_OF_MEMORY))
        assert short.code() == Code.RESOURCE_EXHAUSTED and "grpc-retry-pushback-ms" in dict(
            short.trailing_metadata()
        )
        assert (
            blur.future(raw_request(EXCEPTION), metadata=[("x-request-id", "mine")]).code()
            == Code.INTERNAL
        )
        server.wait_for_log('"mine" failed with INTERNAL')
        assert blur(raw_request(9)).metrics.backend == BACKEND


def test_clients_spread_calls_and_lose_none_when_a_server_is_killed(tmp_path):
    file = tmp_path / "in/0.png"
    file.parent.mkdir()
    with Server() as first, Server() as second, Server() as third, ThreadPoolExecutor(9) as pool:
        first.client.blur(np.full((500, 500), 7, "u1"), box=1, output=file)
        for i in range(1, 600):
            file.with_name(f"{i}.png").hardlink_to(file)
        addresses = ",".join(server.address for server in (first, second, third))
        with gridfill.Client(addresses) as client:
            cpp = pool.submit(
                command,
                "blur",
                "in",
                "out",
                "--sigma=5",
                "--jobs=8",
                "--server",
                addresses,
                cwd=tmp_path,
            )
            calls = [pool.submit(client.blur, file, sigma=5, format="raw") for _ in range(600)]
            eventually(
                lambda: (
                    (tmp_path / "out/0.png").exists() and second.client.info().totals.requests > 20
                )
            )
            second.process.kill()
            assert not cpp.done() and not calls[-1].done()
            second.wait()
            assert all((call.result().array == 7).all() for call in calls)
        assert cpp.result().returncode == 0, cpp.result().stderr
        assert min(server.client.info().totals.requests for server in (first, third)) > 200
