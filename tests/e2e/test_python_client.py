import asyncio
import inspect
import io
import os

import cv2
import grpc
import numpy as np
import pytest
from PIL import Image

import gridfill
from gridfill._endpoint import target_of
from harness import BAD_ADDRESSES, free_address, noise


def test_arrays_keep_their_shape_whatever_their_memory_order(client, rng):
    image = noise(rng, 30, 40)
    for view in (
        image[::-1, ::2],
        image[..., 0],
        image[..., :1],
        np.asfortranarray(image),
        image.astype(">u2"),
    ):
        np.testing.assert_array_equal(client.blur(view, box=1).array, view)


def test_paths_in_and_out_and_opencvs_channel_order(client, rng, tmp_path):
    image = noise(rng, 30, 40)
    client.blur(image, box=1, bgr=True, output=tmp_path / "a.PNG")
    client.blur(str(tmp_path / "a.PNG"), sigma=2).save(tmp_path / "b.png")
    np.testing.assert_array_equal(
        cv2.imread(str(tmp_path / "b.png")), cv2.GaussianBlur(image, (0, 0), 2)
    )


def test_a_detectors_boxes_grow_outward_and_none_changes_nothing(client):
    white = np.full((9, 9), 255, "u1")
    hidden = client.blur(
        white, fill=(0, 0, 0), regions=np.array([[1.6, 2.2, 2.0, 0.5]], "f4")
    ).array
    assert np.argwhere(hidden == 0).tolist() == [[2, 1], [2, 2], [2, 3]]
    assert client.blur(white, fill=(0, 0, 0), regions=np.zeros((0, 4))).array.all()


@pytest.mark.parametrize(
    ("image", "options", "naming"),
    [
        (np.zeros((4, 4)), {"sigma": 1}, "float64"),
        (np.zeros((3, 9, 9), "u1"), {"sigma": 1}, "channels"),
        (b"x", {"sigma": 1, "region": [(0, 0, 1, 1)]}, "region"),
        (b"x", {"sigma": 1, "box": 3}, "one filter"),
        (b"x", {"sigma": 1, "output": "a.bmp"}, "must end in"),
        (b"x", {"sigma": 1, "region": None}, "argument 'region'"),
        (b"x", {"sigma": 1, "regions": [(0.2, 0.2, 0.5, 0.5)]}, "regions are in pixels"),
        (b"x", {"sigma": 1, "regions": [(0, 0, 1, 0.5)]}, "regions are in pixels"),
        (b"x", {"sigma": 1, "regions": (1, 1, 2, 2)}, "regions must be a list of"),
        (b"x", {"sigma": 1, "regions": [(1, 1, 2)]}, "regions must be a list of"),
        (b"x", {"fill": "red"}, "fill must be.*not 'red'"),
        (b"x", {"fill": 0}, "fill must be"),
        (Image.new("P", (4, 4)), {"sigma": 1}, "mode P: .convert"),
        (Image.new("CMYK", (4, 4)), {"sigma": 1}, "mode CMYK: .convert"),
        (Image.new("RGB", (4, 4)), {"sigma": 1, "bgr": True}, "leave out bgr"),
        (b"x", {"sigma": 1, "mask": Image.new("P", (4, 4))}, "mask is a Pillow image of mode P"),
    ],
)
def test_mistakes_are_named(client, image, options, naming):
    with pytest.raises((TypeError, ValueError), match=naming):
        client.blur(image, **options)


@pytest.mark.parametrize(
    ("fill", "colour"), [("black", [0, 0, 0]), ("white", [255] * 3), ("#09C81e", [9, 200, 30])]
)
def test_a_fill_takes_the_commands_colours(client, fill, colour):
    image = Image.new("RGB", (2, 1), (7, 8, 9))
    filled = client.blur(image, fill=fill, regions=[(0, 0, 1, 1)])
    assert filled.array.tolist() == [[colour, [7, 8, 9]]]


def test_jpg_is_jpeg_and_none_is_not_given(client):
    grey = np.array([[0, 255, 0]], "u1")
    assert Image.open(io.BytesIO(client.blur(grey, box=3, format="jpg").data)).format == "JPEG"
    unset = dict.fromkeys(inspect.signature(client.blur).parameters.keys() - {"image"})
    assert client.blur(grey, **unset | {"box": 3}).array.tolist() == [[170, 85, 170]]
    assert client.matmul([[2]], [[3]], timeout=None).array.tolist() == [[6]]


def test_matmul_names_an_archive(client, tmp_path):
    np.savez(tmp_path / "b.npz", np.ones((1, 1)))
    with pytest.raises(ValueError, match="b is an .npz archive"):
        client.matmul([[1]], tmp_path / "b.npz")


@pytest.fixture
def result(client):
    return client.blur(np.zeros((4, 4), "u1"), box=1, format="png")


def test_saving_keeps_a_symlink_and_its_targets_permissions(result, tmp_path):
    target, link = tmp_path / "target.png", tmp_path / "link.png"
    target.write_text("unredacted")
    target.chmod(0o600)
    link.symlink_to(target.name)
    result.save(link)
    assert link.is_symlink() and target.read_bytes() == result.data
    assert target.stat().st_mode & 0o777 == 0o600 and len(list(tmp_path.iterdir())) == 2


def test_saving_writes_into_a_pipe(result):
    reader, writer = os.pipe()
    with open(reader, "rb") as pipe:
        with open(writer, "wb"):
            result.save(f"/dev/fd/{writer}")
        assert pipe.read() == result.data


def test_a_failed_save_names_the_callers_path(result, tmp_path):
    with pytest.raises(FileNotFoundError) as failure:
        result.save(tmp_path / "none/a.png")
    assert failure.value.filename == str(tmp_path / "none/a.png")


def pem(label):
    return f"-----BEGIN {label}-----\nAAAA\n-----END {label}-----\n".encode()


@pytest.mark.parametrize(
    ("options", "naming"),
    [
        ({"tls_ca": ""}, "tls_ca is empty"),
        ({"tls_ca": b""}, "tls_ca is empty"),
        ({"tls_cert": "", "tls_key": ""}, "tls_cert is empty"),
        ({"tls_ca": __file__}, "tls_ca holds no"),
        ({"tls_cert": pem("CERTIFICATE"), "tls_key": pem("CERTIFICATE")}, "tls_key holds no"),
        (
            {"tls_cert": pem("CERTIFICATE"), "tls_key": pem("ENCRYPTED PRIVATE KEY")},
            "tls_key holds no",
        ),
    ],
)
def test_bad_tls_options_are_refused_at_once(server, options, naming):
    with pytest.raises(ValueError, match=naming):
        gridfill.Client(server.address, **options)


@pytest.mark.parametrize(("form", "naming"), BAD_ADDRESSES)
def test_a_bad_address_is_named(server, form, naming):
    with pytest.raises(ValueError, match=naming):
        target_of(form.format(server.address, server.port))


@pytest.mark.parametrize("form", ["dns:///{0}", "ipv4:{0},{0}", "{0},{0}"])
def test_grpcs_schemes_and_lists_work(server, form):
    with gridfill.Client(form.format(server.address)) as client:
        assert client.is_serving()


def test_asyncio_calls_run_together(server):
    async def main():
        async with gridfill.AsyncClient(server.address) as client:
            assert await client.is_serving() and (await client.info()).version
            with pytest.raises(gridfill.GridfillError, match="INVALID_ARGUMENT.*format"):
                await client.blur(b"not a picture", sigma=1)
            return await asyncio.gather(*(client.matmul([[i]], [[2, 3]]) for i in range(50)))

    assert [result.array.tolist() for result in asyncio.run(main())] == [
        [[2 * i, 3 * i]] for i in range(50)
    ]


def test_a_dead_server_is_unavailable():
    with (
        gridfill.Client(free_address()) as client,
        pytest.raises(gridfill.GridfillError) as failure,
    ):
        client.info()
    assert failure.value.code == grpc.StatusCode.UNAVAILABLE
