"""Starts the programs under test, on loopback.

GRIDFILL_BUILD names the build folder, and GRIDFILL_BACKEND the back end (cpu by default).
GRIDFILL_SANITIZED_SERVER names a sanitized build of the faulty server, to stand in for both.
"""

import contextlib
import os
import queue
import re
import socket
import subprocess
import threading
import time
import urllib.request
from pathlib import Path

import grpc
import numpy as np

import gridfill
from gridfill.v1 import gridfill_pb2 as pb

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GRIDFILL_BUILD", ROOT / "build")).resolve()
BACKEND = os.environ.get("GRIDFILL_BACKEND", "cpu")
SANITIZED = os.environ.get("GRIDFILL_SANITIZED_SERVER")
SERVER = SANITIZED or BUILD / "bin/gridfill-server"
FAULTY_SERVER = SANITIZED or BUILD / "tests/bin/faulty-server"
SERVICE = "/gridfill.v1.ComputeService/"
# The widths that make the faulty server misbehave.
STICKY_ERROR, HANG, OUT_OF_MEMORY, EXCEPTION, HOLD, RELEASE = range(1001, 1007)
# What every client refuses, and the words that it says. {0} is a good address and {1} its port.
BAD_ADDRESSES = [
    ("127.0.0.1", "with a port"),
    ("{0},", "with a port"),
    ("http://{0}", "not a URL"),
    ("{0},localhost:{1}", "only IPv4"),
]


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def command(*arguments, **options):
    """Runs the gridfill command."""
    line = [BUILD / "bin/gridfill", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=100, **options)


def raw_request(width, height=1, **fields):
    """A small blur of black grey pixels."""
    raw = pb.RawImage(
        width=width, height=height, pixel_format=pb.PIXEL_FORMAT_GRAY, data=bytes(width * height)
    )
    return pb.BlurRequest(image=pb.Image(raw=raw), **(fields or {"box": {"size": 3}}))


def rows_charged(mib, row_bytes):
    """The height of a raw image whose small blur takes about that much of the work budget."""
    copies = 2 if BACKEND == "cuda" else 3  # the CPU back end also works in the host's memory
    return round(mib * 2**20 / (copies * row_bytes))


def noise(rng, height, width, channels=3, dtype=np.uint8):
    return rng.integers(0, np.iinfo(dtype).max, (height, width, channels), dtype, endpoint=True)


def eventually(condition, seconds=30):
    """For state that another process shows only when asked."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)


def memory_mib(process, field):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024


class Server:
    def __init__(self, *flags, program=SERVER, listen="127.0.0.1:0", backend=BACKEND, env=None):
        self.metrics_address = free_address()
        line = [
            program,
            f"--listen={listen}",
            f"--backend={backend}",
            f"--metrics_listen={self.metrics_address}",
            "--max_connection_age_s=0",  # `connect` would not repeat a call that crosses it
            *flags,
        ]
        self.process = subprocess.Popen(
            line, stderr=subprocess.PIPE, text=True, errors="replace", env=os.environ | (env or {})
        )
        self.log = []
        self._unseen = queue.SimpleQueue()
        self._channels = []
        self._reader = threading.Thread(target=self._read_log, daemon=True)
        self._reader.start()
        self.port = int(self.wait_for_log(r"Serving on .*:(\d+)")[1])
        self.address = f"{listen.rpartition(':')[0].replace('0.0.0.0', '127.0.0.1')}:{self.port}"
        self.client = gridfill.Client(self.address)
        self.channel = self.connect()

    def _read_log(self):
        for line in self.process.stderr:
            self.log.append(line)
            self._unseen.put(line)
        self._unseen.put(None)

    def wait_for_log(self, pattern):
        while line := self._unseen.get(timeout=60):
            if match := re.search(pattern, line):
                return match
        raise AssertionError(f"the server ended without logging {pattern}:\n{''.join(self.log)}")

    def connect(self, *options):
        """A connection of its own, with no retries."""
        fixed = [
            ("grpc.max_receive_message_length", -1),
            ("grpc.use_local_subchannel_pool", 1),
            ("grpc.enable_retries", 0),
        ]
        self._channels.append(grpc.insecure_channel(self.address, [*fixed, *options]))
        return self._channels[-1]

    def method(self, name, channel=None, kind="unary_unary"):
        request, response = getattr(pb, name + "Request"), getattr(pb, name + "Response")
        return getattr(channel or self.channel, kind)(
            SERVICE + name, request.SerializeToString, response.FromString
        )

    def metrics_page(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return opener.open(f"http://{self.metrics_address}/metrics", timeout=10).read().decode()

    def metric(self, series):
        match = re.search(rf"^{re.escape(series)} (\S+)$", self.metrics_page(), re.MULTILINE)
        return float(match[1]) if match else 0

    def memory_mib(self, field="VmRSS"):
        return memory_mib(self.process, field)

    def cpu_s(self):
        """Its own and that of its child processes, running or ended."""
        ticks = 0
        for path in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                fields = path.read_text().rpartition(")")[2].split()
                if str(self.process.pid) in (path.parent.name, fields[1]):
                    ticks += sum(map(int, fields[11:15]))
        return ticks / os.sysconf("SC_CLK_TCK")

    def wait(self):
        """The exit status, once the whole log has been read."""
        status = self.process.wait(40)
        self._reader.join()
        return status

    def __enter__(self):
        return self

    def __exit__(self, error_type, *_):
        """A running server must stop cleanly, which is also when a sanitizer reports."""
        for channel in [self.client, *self._channels]:
            channel.close()
        ended = self.process.returncode is not None
        self.process.kill() if error_type else self.process.terminate()
        status = self.wait()
        if error_type:
            print("".join(self.log[-60:]))
        else:
            assert ended or status == 0, "".join(self.log[-60:])
