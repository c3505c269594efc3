"""A server's address, token and TLS files. gRPC would report mistakes late, or without a cause."""

import ipaddress
import os
import re
from pathlib import Path

import grpc

from gridfill._files import StrPath

PemSource = bytes | StrPath

_GRPC_SCHEME = re.compile(r"(dns|ipv4|ipv6|unix|unix-abstract|vsock|xds|google-c2p):")
_HOST_AND_PORT = re.compile(r"(\[.+\]|[^:/ ]+):([0-9]+)")


def target_of(server: str) -> str:
    if _GRPC_SCHEME.match(server):
        return server
    if "://" in server:
        raise ValueError(f"server must be HOST:PORT and not a URL, but is {server!r}")
    addresses = server.split(",")
    for address in addresses:
        match = _HOST_AND_PORT.fullmatch(address)
        if not match or not 1 <= int(match[2]) <= 65535:
            raise ValueError(
                f"server must be HOST:PORT, with a port from 1 to 65535, but is {server!r}"
            )
        if len(addresses) > 1 and not _is_ipv4(match[1]):
            raise ValueError(f"a server list takes only IPv4 addresses, but is {server!r}")
    return f"ipv4:{server}" if len(addresses) > 1 else server


def token_of_environment() -> str | None:
    """The first token, as GRIDFILL_TOKEN_FILE may name a server's file of several."""
    if not (path := os.environ.get("GRIDFILL_TOKEN_FILE")):
        return None
    if not (text := Path(path).read_text("utf-8-sig").strip()):
        raise ValueError(f"GRIDFILL_TOKEN_FILE names {path}, which is empty")
    lines = (line.split() for line in text.splitlines())
    return next((words[-1] for words in lines if words and not words[0].startswith("#")), text)


def _is_ipv4(host: str) -> bool:
    try:
        ipaddress.IPv4Address(host)
    except ValueError:
        return False
    return True


def _pem(source: PemSource | None, name: str, label: str) -> bytes | None:
    if source is None:
        return None
    # An unset environment variable must not turn TLS off.
    if not source:
        raise ValueError(f"{name} is empty")
    pem = source if isinstance(source, bytes) else Path(source).read_bytes()
    block = rf"-----BEGIN (?!ENCRYPTED)([A-Z0-9 ]*{label})-----[A-Za-z0-9+/=\s]+-----END \1-----"
    if not re.search(block.encode(), pem):
        raise ValueError(f"{name} holds no unencrypted PEM {label.lower()}")
    return pem


def tls_credentials(
    ca: PemSource | None, cert: PemSource | None, key: PemSource | None
) -> grpc.ChannelCredentials:
    return grpc.ssl_channel_credentials(
        root_certificates=_pem(ca, "tls_ca", "CERTIFICATE"),
        certificate_chain=_pem(cert, "tls_cert", "CERTIFICATE"),
        private_key=_pem(key, "tls_key", "PRIVATE KEY"),
    )
