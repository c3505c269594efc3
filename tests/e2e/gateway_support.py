"""Runs `gridfill gateway` on loopback, and calls it with curl."""

import http.client
import json
import os
import re
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, memory_mib

# Without the user's proxies, and without the library path that importing cv2 sets.
CURL_ENV = {"PATH": os.environ["PATH"]}
MIB = 1 << 20
# Enough of a PNG for the gateway to pass it on.
START = b"\x89PNG\r\n\x1a\n\0"


def head(body_bytes, *headers, target="/process"):
    lines = [f"POST {target} HTTP/1.1", "Host: x", f"Content-Length: {body_bytes}", *headers]
    return "\r\n".join([*lines, "", ""]).encode()


def response(link):
    reply = http.client.HTTPResponse(link)
    reply.begin()
    return reply.status, reply.read()


def begin_upload(link, body_bytes):
    """Returns once the gateway waits for the body."""
    link.sendall(head(body_bytes, "Expect: 100-continue"))
    assert link.makefile("rb").read(25) == b"HTTP/1.1 100 Continue\r\n\r\n"


@dataclass
class Reply:
    status: int
    headers: dict
    body: bytes
    uploaded_bytes: int

    def error(self, status, code):
        """The message of a failure, which must have the form of all failures."""
        assert (self.status, self.headers["content-type"]) == (status, "application/json"), (
            self.body
        )
        error = json.loads(self.body)
        assert (error["code"], error["request_id"]) == (code, self.headers["x-request-id"])
        return error["message"]


class Gateway:
    def __init__(self, server_address, *flags, cwd=None, env=None):
        line = [BUILD / "bin/gridfill", "gateway", "--server", server_address, *flags]
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [*line, "--listen=127.0.0.1:0"],
            stdout=self._log,
            stderr=subprocess.PIPE,
            text=True,
            cwd=cwd,
            env=env,
        )
        self.address = re.search(r"http://(\S+)", self.process.stderr.readline())[1]

    def curl(self, target, *options, body=None):
        line = ["curl", "-q", "-sS", "--globoff", "--max-time", "60"]
        line += ["-w", "%{stderr}[%{http_code}, %{size_upload}, %{header_json}]"]
        line += [] if body is None else ["--data-binary", "@-"]
        line += [*options, f"http://{self.address}{target}"]
        done = subprocess.run(line, input=body, capture_output=True, env=CURL_ENV)
        assert done.returncode == 0, done.stderr
        status, uploaded_bytes, headers = json.loads(done.stderr)
        headers = {name: values[-1] for name, values in headers.items()}
        return Reply(status, headers, done.stdout, uploaded_bytes)

    def connect(self):
        host, port = self.address.split(":")
        return socket.create_connection((host, int(port)), timeout=30)

    def log(self):
        """The access log's whole lines."""
        return [json.loads(line) for line in Path(self._log.name).read_text().split("\n")[:-1]]

    def metric(self, series):
        page = self.curl("/metrics").body.decode()
        match = re.search(rf"^gridfill_http_{re.escape(series)} (\S+)$", page, re.MULTILINE)
        return float(match[1]) if match else 0

    def memory_mib(self, field="VmRSS"):
        return memory_mib(self.process, field)

    def __enter__(self):
        return self

    def __exit__(self, error_type, *_):
        running = self.process.poll() is None
        ended_by_test = self.process.returncode == -15
        self.process.kill()
        self.process.communicate()
        self._log.close()
        assert error_type or running or ended_by_test, "the gateway died"
