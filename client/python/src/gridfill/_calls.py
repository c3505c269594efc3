"""What the blocking and the asyncio client share: channel settings, headers and retries."""

import random
import re
import secrets
import time
from collections.abc import Mapping
from typing import Any, TypedDict, cast

import grpc

_LOOPBACK = re.compile(r"(dns:/*|ipv[46]:)?(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\]):")
_MOST_UNAVAILABLE_TRIES = 6
_FIRST_BACKOFF_S = 0.05
# A server that is just closing cancels the calls that cross its goodbye.
_UNAVAILABLE = grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED


def channel_options(target: str) -> list[tuple[str, int | str]]:
    """They do not watch health: behind a proxy, one stopping server would speak for all."""
    return [
        ("grpc.lb_policy_name", "round_robin"),
        ("grpc.enable_retries", 0),  # Attempts makes and counts all tries
        ("grpc.enable_http_proxy", int(not _LOOPBACK.match(target))),
        ("grpc.max_receive_message_length", -1),
        ("grpc.keepalive_time_ms", 30_000),
        # A restarted server must be found again within a call's tries, as the next may be down.
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 800),
        # So must one that has moved. By default a name is looked up every 30 s at most.
        ("grpc.dns_min_time_between_resolutions_ms", 250),
    ]


class CallOptions(TypedDict, total=False):
    timeout: float
    request_id: str
    bulk: bool
    variant: str


def call_options(arguments: Mapping[str, Any]) -> CallOptions:
    """Those of a method's arguments that every call takes, unless they are None."""
    given = {name: arguments.get(name) for name in CallOptions.__annotations__}
    return cast(CallOptions, {name: value for name, value in given.items() if value is not None})


class GridfillError(Exception):
    """A call failed. `code` is its gRPC status, and `request_id` names it in the server's log."""

    def __init__(self, code: grpc.StatusCode, message: str, request_id: str = "") -> None:
        super().__init__(code, message, request_id)
        self.code = code
        self.message = message
        self.request_id = request_id

    def __str__(self) -> str:
        suffix = f" (request {self.request_id})" if self.request_id else ""
        return f"{self.code.name}: {self.message}{suffix}"


class Attempts:
    """The tries of one call, which share its deadline and its id."""

    def __init__(
        self, timeout_s: float, request_id: str | None, token: str | None, bulk: bool, tls: bool
    ) -> None:
        self._deadline_s = time.monotonic() + timeout_s
        self.request_id = request_id or secrets.token_hex(8)
        headers = {
            "x-request-id": self.request_id,
            "authorization": token and f"Bearer {token.strip()}",
            "gridfill-priority": "bulk" if bulk else None,
        }
        self.headers = tuple((key, value) for key, value in headers.items() if value)
        self._tls = tls
        self._count = 0
        self._unavailable_tries = 0

    def start(self) -> dict[str, Any]:
        """The arguments for the next try."""
        self._count += 1
        return {"timeout": self._deadline_s - time.monotonic(), "metadata": self.headers}

    def record_in(self, reply: Any) -> None:
        if hasattr(reply, "metrics"):
            reply.metrics.attempts = self._count

    def wait_s_or_raise(self, error: Any) -> float:
        """How long to wait before the next try. Raises if the failure is final."""
        wait_s = self._wait_s(error)
        if wait_s is not None and time.monotonic() + wait_s < self._deadline_s:
            return wait_s
        message = (error.details() or "") + self._hint(error.code(), is_final=wait_s is None)
        raise GridfillError(error.code(), message, self.request_id) from None

    def _wait_s(self, error: Any) -> float | None:
        if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
            trailers = {key: value for key, value in error.trailing_metadata() or ()}
            pushback = trailers.get("grpc-retry-pushback-ms", "")
            return int(pushback) / 1000 if pushback.isdecimal() else None
        self._unavailable_tries += 1
        if error.code() not in _UNAVAILABLE or self._unavailable_tries == _MOST_UNAVAILABLE_TRIES:
            return None
        return _FIRST_BACKOFF_S * (1 << self._unavailable_tries - 1) * random.uniform(0.8, 1.2)

    def _hint(self, code: grpc.StatusCode, is_final: bool) -> str:
        """The likely cause of a failure that gRPC describes only by its symptom."""
        if code == grpc.StatusCode.RESOURCE_EXHAUSTED and is_final:
            return "; the server's --max_message_mib limits a message's size"
        if code == grpc.StatusCode.UNAVAILABLE and not self._tls:
            return "; the server may be down, or may expect TLS"
        return ""
