"""Runs `gridfill gateway` on loopback, and calls it with curl."""

import json
import os
import re
import socket
import subprocess
from dataclasses import dataclass

from harness import BUILD

# Without the user's proxies, and without the library path that importing cv2 sets.
CURL_ENV = {"PATH": os.environ["PATH"]}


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
        self.process = subprocess.Popen(
            [*line, "--listen=127.0.0.1:0"], stderr=subprocess.PIPE, text=True, cwd=cwd, env=env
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

    def __enter__(self):
        return self

    def __exit__(self, error_type, *_):
        running = self.process.poll() is None
        ended_by_test = self.process.returncode == -15
        self.process.kill()
        self.process.communicate()
        assert error_type or running or ended_by_test, "the gateway died"
