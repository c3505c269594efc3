"""A file of named tokens, which changes while the server runs."""

import json
import queue
import signal
import subprocess

import grpc
import pytest

import gridfill
from gridfill.v1 import gridfill_pb2 as pb
from harness import (
    FAULTY_SERVER,
    HOLD,
    RELEASE,
    SERVER,
    Server,
    command,
    eventually,
    raw_request,
    rows_charged,
)

Code = grpc.StatusCode
OLD, NEW, OTHER = (letter * 32 for letter in "abc")


def bearing(token):
    return [("authorization", f"Bearer {token}")]


def passes(server, token):
    return server.method("Blur").future(raw_request(9), metadata=bearing(token)).code() == Code.OK


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "tokens").write_text(f"shop {OLD}\nbatch {OTHER}\n")
    return path


def test_rotation_fails_no_call_and_ends_the_old_token(file):
    with Server(f"--token_file={file}") as server:
        feed = queue.SimpleQueue()
        method = server.method("BlurStream", kind="stream_stream")
        stream = method(iter(feed.get, None), metadata=bearing(OLD))

        def code_on_the_stream():
            feed.put(pb.BlurStreamRequest(request=raw_request(9)))
            return next(stream).error.code

        file.write_text(f"shop {OLD}\nshop {NEW}\n")
        assert passes(server, NEW) and passes(server, OLD) and code_on_the_stream() == 0
        file.write_text(f"shop {NEW}\n")
        server.process.send_signal(signal.SIGHUP)
        eventually(lambda: passes(server, NEW) and not passes(server, OLD))
        assert code_on_the_stream() == Code.UNAUTHENTICATED.value[0]
        feed.put(None)


def test_a_bad_file_keeps_the_old_tokens(file):
    with Server(f"--token_file={file}") as server:
        for text, cause in ("", "empty"), (f"shop {NEW}\n{NEW}2 three words\n", "bad line 2"):
            file.write_text(text)
            server.wait_for_log(f"Keeping the old tokens.*{cause}")
            assert passes(server, OLD) and not passes(server, NEW)
    assert NEW not in "".join(server.log)


@pytest.mark.parametrize(
    ("text", "token"),
    [
        (f"\ufeff# Callers\r\n\r\n  shop:\t{OLD} \r\nbatch {OTHER}", OLD),
        (f"{OLD}\n{NEW}\n", OLD),
        ("#1=a:b\n", "#1=a:b"),
    ],
)
def test_the_server_and_both_clients_read_one_file_by_one_variable(file, monkeypatch, text, token):
    file.write_text(text)
    monkeypatch.setenv("GRIDFILL_TOKEN_FILE", str(file))
    with Server() as server:
        assert passes(server, token) and not passes(server, "wrong")
        monkeypatch.setenv("GRIDFILL_SERVER", server.address)
        assert command("info").returncode == 0
        with gridfill.Client() as client:
            assert client.info().version


@pytest.mark.parametrize("text", [f"{OLD} shop", "shop short", f'a"b {OLD}', f"a {OLD}\nb {OLD}"])
def test_a_doubtful_line_stops_the_start(file, text):
    file.write_text(text)
    line = [SERVER, "--backend=cpu", "--listen=127.0.0.1:0", f"--token_file={file}"]
    done = subprocess.run(line, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "bad line" in done.stderr and OLD not in done.stderr


def test_the_name_labels_metrics_and_logs(file):
    with Server(f"--token_file={file}", "--log_format=json") as server:
        server.method("Blur").future(pb.BlurRequest(), metadata=bearing(OTHER)).code()
        assert json.loads(server.wait_for_log(".*failed.*")[0])["token"] == "batch"
        assert passes(server, OLD)
        series = 'gridfill_requests_total{code="OK",method="Blur",token="shop"}'
        eventually(lambda: server.metric(series) == 1)


def test_more_connections_give_a_name_no_more_room(file):
    flags = f"--token_file={file}", "--max_work_mib=16", "--max_message_mib=8", "--max_megapixels=9"
    with Server(*flags, program=FAULTY_SERVER) as server:
        request = raw_request(HOLD, rows_charged(3.5, HOLD))
        held = [
            server.method("Blur", server.connect()).future(
                request, metadata=[*bearing(OTHER), ("gridfill-caller", str(i))]
            )
            for i in range(8)
        ]
        eventually(lambda: server.metric('gridfill_waiting_requests{for="admit"}') == 6)
        usual = raw_request(900, rows_charged(6, 900))
        assert server.method("Blur")(usual, metadata=bearing(OLD), timeout=30).width == 900
        server.method("Blur")(raw_request(RELEASE), metadata=bearing(OLD))
        assert all(call.result().width == HOLD for call in held)
