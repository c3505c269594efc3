import asyncio
import subprocess

import grpc
import numpy as np
import pytest

import gridfill
from harness import SERVER, Server, command, eventually, raw_request

Code = grpc.StatusCode
PIXELS = np.full((4, 4), 77, "u1")


def certify(folder, name):
    """A self-signed certificate for loopback, which is its own CA."""
    cert, key = folder / f"{name}.crt", folder / f"{name}.key"
    line = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    names = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        [*line.split(), *names, "-out", cert, "-keyout", key], check=True, capture_output=True
    )
    return cert, key


def serves(server, **options):
    with gridfill.Client(server.address, **options) as client:
        return client.is_serving()


def test_tls_certificates_are_reloaded(tmp_path):
    old, new = certify(tmp_path, "old"), certify(tmp_path, "new")
    old_ca, new_ca = old[0].read_bytes(), new[0].read_bytes()
    with Server(f"--tls_cert={old[0]}", f"--tls_key={old[1]}") as server:
        assert command("health", "--server", server.address, "--tls-ca", old[0]).returncode == 0
        assert (
            serves(server, tls_ca=old_ca)
            and not serves(server, tls_ca=new_ca)
            and not serves(server)
        )
        for fresh, served in zip(new, old, strict=True):
            fresh.replace(served)
        eventually(lambda: serves(server, tls_ca=new_ca))


def test_a_key_of_another_certificate_stops_the_start(tmp_path):
    cert, key = certify(tmp_path, "one")[0], certify(tmp_path, "other")[1]
    line = [
        SERVER,
        "--backend=cpu",
        "--listen=127.0.0.1:0",
        f"--tls_cert={cert}",
        f"--tls_key={key}",
    ]
    done = subprocess.run(line, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "is not that of the certificate" in done.stderr


def test_plain_text_to_a_tls_server_gets_the_likely_cause(tmp_path):
    cert, key = certify(tmp_path, "server")
    with Server(f"--tls_cert={cert}", f"--tls_key={key}") as server:
        done = command("info", "--server", server.address)
        assert "may expect TLS" in done.stderr
        with pytest.raises(gridfill.GridfillError, match="may expect TLS"):
            server.client.info()


def test_mutual_tls_with_a_token_works_in_every_client(tmp_path):
    own, caller, stranger = (certify(tmp_path, name) for name in ("server", "caller", "stranger"))
    (token := tmp_path / "token").write_text("s3cret\n")
    flags = (
        f"--tls_cert={own[0]}",
        f"--tls_key={own[1]}",
        f"--tls_client_ca={caller[0]}",
        f"--token_file={token}",
    )
    options = {"tls_ca": own[0], "tls_cert": caller[0], "tls_key": caller[1], "token": "s3cret"}
    with Server(*flags) as server:
        assert not serves(server, tls_ca=own[0])
        assert not serves(server, tls_ca=own[0], tls_cert=stranger[0], tls_key=stranger[1])

        async def blur():
            async with gridfill.AsyncClient(server.address, **options) as client:
                return await client.blur(PIXELS, box=3)

        assert (asyncio.run(blur()).array == 77).all()
        line = (
            "info",
            "--server",
            server.address,
            "--tls-ca",
            own[0],
            "--tls-cert",
            caller[0],
            "--tls-key",
            caller[1],
        )
        assert command(*line, "--token-file", token).returncode == 0
        assert "Bearer" in command(*line).stderr


def test_every_method_but_health_needs_the_token_and_no_token_is_logged(tmp_path):
    (token := tmp_path / "token").write_text("s3cret")
    with Server(f"--token_file={token}") as server:
        assert server.client.is_serving()
        for name in "Blur", "MatMul", "BlurStream", "GetServerInfo":
            for header in "", "s3cret", "Bearer s3cre", "Bearer s3cret2":
                call = server.method(name, kind="stream_stream")(
                    iter([]), metadata=[("authorization", header)]
                )
                assert call.code() == Code.UNAUTHENTICATED
        assert (
            server.method("Blur")(
                raw_request(9), metadata=[("authorization", "bearer s3cret")]
            ).width
            == 9
        )
    assert "s3cre" not in "".join(server.log)


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_compressed_messages_are_refused(server, compression):
    assert (
        server.method("Blur").future(raw_request(900, 900), compression=compression).code()
        == Code.UNIMPLEMENTED
    )


def test_only_an_open_listener_is_warned_of(server):
    assert not any("beyond loopback" in line for line in server.log)
    with Server(listen="0.0.0.0:0", backend="cpu") as exposed:
        assert any("beyond loopback" in line for line in exposed.log)
