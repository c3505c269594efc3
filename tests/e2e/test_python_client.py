import asyncio

import cv2
import grpc
import numpy as np
import pytest

import gridfill
from harness import free_address, noise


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
        (b"x", {"sigma": 1, "output": "a.gif"}, "must end in"),
    ],
)
def test_mistakes_are_named(client, image, options, naming):
    with pytest.raises((TypeError, ValueError), match=naming):
        client.blur(image, **options)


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
