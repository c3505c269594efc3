"""The channel and the settings that both clients hold."""

import os
from typing import Any, TypeVar

from google.protobuf.message import Message
from google.protobuf.wrappers_pb2 import Int32Value

from gridfill import _calls, _endpoint
from gridfill.v1 import gridfill_pb2 as pb

Response = TypeVar("Response", bound=Message)

METHODS: dict[type[Message], str] = {
    pb.ProcessResponse: "/gridfill.v1.ComputeService/Process",
    pb.ProcessStreamResponse: "/gridfill.v1.ComputeService/ProcessStream",
    pb.InspectResponse: "/gridfill.v1.ComputeService/Inspect",
    pb.MatMulResponse: "/gridfill.v1.ComputeService/MatMul",
    pb.GetServerInfoResponse: "/gridfill.v1.ComputeService/GetServerInfo",
    Int32Value: "/grpc.health.v1.Health/Check",  # the wrappers have the health messages' wire form
}
SERVING = 1


class Connection:
    _grpc: Any

    def __init__(
        self,
        server: str | None = None,
        *,
        timeout: float = 120,
        token: str | None = None,
        tls: bool = False,
        tls_ca: _endpoint.PemSource | None = None,
        tls_cert: _endpoint.PemSource | None = None,
        tls_key: _endpoint.PemSource | None = None,
    ) -> None:
        """Connects on the first call.

        server: HOST:PORT, a comma-separated list of IPv4 ADDRESS:PORT, or any gRPC target. Calls
            go round robin to the live servers behind it. The default is GRIDFILL_SERVER, or else
            127.0.0.1:50051.
        timeout: Seconds for a whole call. One that finds the server busy is sent again until then.
        token: The bearer token, for a server with --token_file. The default is that in the file
            which GRIDFILL_TOKEN_FILE names.
        tls: Uses TLS, and trusts the system's CAs.
        tls_ca: Uses TLS, and trusts this CA. It is PEM bytes or a path, as are the next two.
        tls_cert, tls_key: The client's certificate and private key, for mutual TLS.
        """
        if server is None:
            server = os.environ.get("GRIDFILL_SERVER") or "127.0.0.1:50051"
        if token is None:
            token = _endpoint.token_of_environment()
        self._arguments = {name: value for name, value in locals().items() if name != "self"}
        if (tls_cert is None) != (tls_key is None):
            raise ValueError("tls_cert and tls_key go together")
        self._timeout_s = timeout
        self._token = token
        target = _endpoint.target_of(server)
        settings = _calls.channel_options(target)
        self._tls = tls or tls_ca is not None or tls_cert is not None
        if self._tls:
            credentials = _endpoint.tls_credentials(tls_ca, tls_cert, tls_key)
            self._channel = self._grpc.secure_channel(target, credentials, settings)
        else:
            self._channel = self._grpc.insecure_channel(target, settings)

    def _attempts(self, options: _calls.CallOptions) -> _calls.Attempts:
        return _calls.Attempts(
            options.get("timeout", self._timeout_s),
            options.get("request_id"),
            self._token,
            options.get("bulk", False),
            self._tls,
        )

    def _unary(self, response: type[Message]) -> Any:
        return self._channel.unary_unary(METHODS[response], None, response.FromString)
