"""Many images through the Python client's `map`, and stacks through its `matmul`."""

import asyncio
import itertools
import threading

import grpc
import numpy as np
import pytest
from PIL import Image

import gridfill
from gridfill import Steps, _map
from harness import FAULTY_SERVER, HOLD, OUT_OF_MEMORY, RELEASE, Server, eventually, noise

same = np.testing.assert_array_equal
Code = grpc.StatusCode
STREAMED = 'gridfill_stream_items_total{code="OK"}'


def grey(width, height=1):
    return np.full((height, width), width % 256, "u1")


def test_results_come_in_order_over_the_stream(server, rng):
    images = [noise(rng, *rng.integers(1, 200, 2)) for _ in range(100)]
    outputs = Steps(), lambda image: Steps().crop(0, 0, 1, image.shape[1])

    async def in_a_loop():
        async with gridfill.AsyncClient(server.address) as client:
            return [item async for item in client.map(images, *outputs, shared=Steps().turn(90))]

    before = server.metric(STREAMED)
    for items in (
        server.client.map(images, *outputs, shared=Steps().turn(90)),
        asyncio.run(in_a_loop()),
    ):
        for index, (image, item) in enumerate(zip(images, items, strict=True)):
            assert (item.index, item.error) == (index, None) and item.image is image
            same(item.result[0].array, np.rot90(image, -1))
            same(item.result[1].array, np.rot90(image, -1)[:, :1])
    assert server.metric(STREAMED) == before + 200
    assert not list(server.client.map([]))


def test_each_bad_image_has_its_own_error(client, picture, photos, tmp_path):
    (photos / "03.png").write_text("no picture")
    (photos / "05.png").unlink()
    (tmp_path / "07.png").mkdir()
    paths = [photos / f"{i:02}.png" for i in range(9)]
    items = list(client.map(paths, lambda path: Steps().turn(180).output(tmp_path / path.name)))
    errors = {item.index: type(item.error) for item in items if item.error}
    assert errors == {3: gridfill.GridfillError, 5: FileNotFoundError, 7: IsADirectoryError}
    with pytest.raises(gridfill.GridfillError, match="INVALID_ARGUMENT.*request"):
        items[3].result  # noqa: B018
    for index in 0, 4, 6, 8:
        same(Image.open(tmp_path / paths[index].name), picture[::-1, ::-1])


@pytest.mark.parametrize(("options", "held_bytes"), [({"max_in_flight": 3}, 1 << 20), ({}, 2500)])
def test_an_endless_source_is_read_only_as_there_is_room(monkeypatch, options, held_bytes):
    monkeypatch.setattr(_map, "_MAX_HELD_BYTES", held_bytes)
    read = []

    def endless():
        for width in itertools.chain([HOLD], itertools.repeat(900)):
            read.append(width)
            yield grey(width)

    def release_later():
        eventually(lambda: server.metric(STREAMED) >= 2)
        server.client.process(grey(RELEASE))

    with Server(program=FAULTY_SERVER) as server:
        (releaser := threading.Thread(target=release_later)).start()
        items = server.client.map(endless(), Steps().box(3), **options)
        for item in itertools.islice(items, 20):
            assert not item.error and len(read) <= item.index + 3
        items.close()
        releaser.join()
        eventually(lambda: server.metric("gridfill_open_calls") == 0)


def test_an_image_that_breaks_the_stream_or_hangs_harms_no_other():
    huge = grey(2000, 1000)
    images = [grey(1), huge, grey(2), grey(OUT_OF_MEMORY), grey(HOLD), *map(grey, range(3, 40))]
    with Server("--max_message_mib=1", program=FAULTY_SERVER) as server:
        items = list(server.client.map(images, Steps().box(3), timeout=2, max_in_flight=2))
        server.client.process(grey(RELEASE))
    assert {item.index: item.error.code for item in items if item.error} == {
        1: Code.RESOURCE_EXHAUSTED,
        3: Code.RESOURCE_EXHAUSTED,
        4: Code.DEADLINE_EXCEEDED,
    }
    for item in items[0], items[2], *items[5:]:
        same(item.result[0].array, item.image)


def test_a_restart_loses_nothing_and_a_lost_server_ends_the_loop():
    with Server() as first, gridfill.Client(first.address) as client:
        items = client.map(map(grey, itertools.count(1)), max_in_flight=4)
        assert next(items).result[0].size == (1, 1)
        first.process.terminate()
        assert first.wait() == 0
        with Server(listen=first.address):
            assert [next(items).result[0].size[0] for _ in range(20)] == list(range(2, 22))
        with pytest.raises(gridfill.GridfillError, match="UNAVAILABLE"):
            list(itertools.islice(items, 10))


def test_a_source_that_fails_still_gets_its_earlier_results(client):
    def source():
        yield from map(grey, [1, 2, 3])
        raise EOFError

    widths = []
    with pytest.raises(EOFError):
        for item in client.map(source()):
            widths.append(item.result[0].size[0])
    assert widths == [1, 2, 3]


def test_a_mistaken_map_is_named_before_it_runs(client):
    for one_image in "photos/", b"file", np.zeros((9, 9, 3), "u1"), np.zeros((9, 9), "u1"):
        with pytest.raises(TypeError, match="For one image"):
            client.map(one_image)
    with pytest.raises(ValueError, match="every image would be written to a.png"):
        client.map([], Steps().output("a.png"))
    with pytest.raises(ValueError, match="max_in_flight"):
        client.map([], max_in_flight=0)


@pytest.mark.parametrize(
    ("a_stack", "b_stack"), [((40,), (40,)), ((5,), ()), ((), (1,)), ((2, 1), (3,)), ((0,), ())]
)
def test_stacks_multiply_as_in_numpy(server, rng, a_stack, b_stack):
    a, b = rng.integers(-9, 9, (*a_stack, 3, 4)), rng.integers(-9, 9, (*b_stack, 4, 5))
    want = (a @ b).astype("f4")

    async def in_a_loop():
        async with gridfill.AsyncClient(server.address) as client:
            return await client.matmul(a.swapaxes(-1, -2), b, transpose_a=True)

    for result in server.client.matmul(a, b), asyncio.run(in_a_loop()):
        same(result.array, want, strict=True)
        assert len({metrics.request_id for metrics in result.all_metrics}) == want.size // 15
    turned = server.client.matmul(a, a.swapaxes(-1, -2), transpose_b=True, elementwise=True)
    same(turned.array, a * a)


def test_a_stacks_products_share_batches(batching_server):
    result = batching_server.client.matmul(np.ones((64, 2, 2)), np.eye(2))
    assert max(metrics.batch.size for metrics in result.all_metrics) > 1


def test_a_mistaken_stack_is_named(client):
    with pytest.raises(ValueError, match=r"stacks do not match.*\(2, 3, 3\).*\(4, 3, 3\)"):
        client.matmul(np.ones((2, 3, 3)), np.ones((4, 3, 3)))
    with pytest.raises(ValueError, match="a has rows or matrices of unequal sizes"):
        client.matmul([np.eye(2), np.eye(3)], np.eye(2))
    with pytest.raises(gridfill.GridfillError, match="INVALID_ARGUMENT"):
        client.matmul(np.ones((50, 3, 4)), np.ones((5, 3)))


def test_map_keeps_a_datasets_samples_and_uses_every_server(rng):
    samples = [{"key": f"s{i}", "png": noise(rng, 3, 4)} for i in range(100)]
    series = 'gridfill_requests_total{{code="{}",method="ProcessStream"}}'
    with Server() as first, Server() as second:
        with gridfill.Client(f"{first.address},{second.address}") as client:
            items = list(client.map(samples, Steps().turn(180), image_of=lambda s: s["png"]))
        assert [item.image["key"] for item in items] == [sample["key"] for sample in samples]
        for item in items:
            assert np.array_equal(item.result[0].array, item.image["png"][::-1, ::-1])
        for server in first, second:
            assert server.metric(series.format("OK")) >= 3
            assert server.metric(series.format("CANCELLED")) == 0
            assert server.client.info().version == gridfill.__version__
