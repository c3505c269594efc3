"""What the blocking and the asyncio client share: channel settings, headers and retries."""

import json
import time
from dataclasses import dataclass
from typing import Any

import grpc

# RESOURCE_EXHAUSTED is not listed: gRPC would retry it without a pushback too, and only five times.
_SERVICE_CONFIG = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "healthCheckConfig": {"serviceName": ""},
    "methodConfig": [
        {
            "name": [{"service": "gridfill.v1.ComputeService"}],
            "retryPolicy": {
                "maxAttempts": 5,
                "initialBackoff": "0.05s",
                "maxBackoff": "1s",
                "backoffMultiplier": 2,
                "retryableStatusCodes": ["UNAVAILABLE"],
            },
        }
    ],
}

CHANNEL_OPTIONS: list[tuple[str, int | str]] = [
    ("grpc.service_config", json.dumps(_SERVICE_CONFIG)),
    ("grpc.max_receive_message_length", -1),
    ("grpc.per_rpc_retry_buffer_size", 2**31 - 1),  # or no photo would be retried
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.max_reconnect_backoff_ms", 5_000),
]


class GridfillError(Exception):
    """A call failed. `code` is its gRPC status."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code.name}: {self.message}"


@dataclass(frozen=True)
class Attempts:
    """The tries of one call, which share its deadline."""

    deadline_s: float
    headers: tuple[tuple[str, str], ...]

    def arguments(self) -> dict[str, Any]:
        return {"timeout": self.deadline_s - time.monotonic(), "metadata": self.headers}

    def wait_s_or_raise(self, error: Any) -> float:
        """How long a busy server asks to be left alone. Raises for any other failure."""
        trailers = {key: value for key, value in error.trailing_metadata() or ()}
        pushback = trailers.get("grpc-retry-pushback-ms", "")
        if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED and pushback.isdecimal():
            wait_s = int(pushback) / 1000
            if time.monotonic() + wait_s < self.deadline_s:
                return wait_s
        raise GridfillError(error.code(), error.details()) from None
