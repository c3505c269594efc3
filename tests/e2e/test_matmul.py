from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

from gridfill import GridfillError


def assert_close(got, a, b, epsilon):
    a, b = a.astype("f8"), b.astype("f8")
    assert got.shape == (len(a), b.shape[1])
    assert (np.abs(got - a @ b) <= epsilon * (np.abs(a) @ np.abs(b))).all()


def test_random_products_in_shared_batches_are_accurate_and_repeatable(batching_server, client):
    def check(seed):
        rng = np.random.default_rng(seed)
        m, n, k = rng.integers(1, rng.choice([5, 150, 400], 3))
        a = rng.standard_normal((m, k)).astype(rng.choice(["f4", "f2"]))
        b = rng.standard_normal((k, n)).astype(rng.choice(["f4", "f2"]))
        flips = dict(
            zip(
                ("transpose_a", "transpose_b", "tf32"),
                map(bool, rng.integers(0, 2, 3)),
                strict=True,
            )
        )
        stored = a.T if flips["transpose_a"] else a, b.T if flips["transpose_b"] else b
        batching_server.client.matmul(*(np.full_like(x, np.nan) for x in stored), **flips)
        got = batching_server.client.matmul(*stored, **flips).array
        assert_close(
            got, a, b, 1e-3 if flips["tf32"] else 1e-5 if a.itemsize == b.itemsize == 2 else 2e-6
        )
        assert got.tobytes() == client.matmul(*stored, **flips).array.tobytes()

    with ThreadPoolExecutor(24) as pool:
        list(pool.map(check, range(200)))


@pytest.mark.parametrize(
    "shape",
    [(1, 1 << 24, 1), (1 << 24, 1, 1), (1, 1, 1 << 24), (130, 9000, 1100), (2100, 2100, 2100)],
)
def test_extreme_shapes(client, rng, shape):
    m, k, n = shape
    a, b = rng.random((m, k), "f4"), rng.random((k, n), "f4")
    assert_close(client.matmul(a, b).array, a, b, 1e-5)


def test_elementwise_is_exact_with_transposes_and_halves(client, rng):
    a, b = rng.standard_normal((70, 33)).astype("f2"), rng.standard_normal((33, 70), "f4")
    got = client.matmul(a, b, elementwise=True, transpose_b=True).array
    np.testing.assert_array_equal(got, a.astype("f4") * b.T)


def test_infinities_and_nans_stay_where_they_belong(client):
    a = np.ones((3, 5), "f4")
    a[0, 4], a[1, 0] = np.inf, np.nan
    for options in {}, {"tf32": True}:
        got = client.matmul(a, np.ones((5, 2), "f4"), **options).array
        np.testing.assert_array_equal(got, [[np.inf] * 2, [np.nan] * 2, [5, 5]])


@pytest.mark.parametrize(
    ("naming", "a", "b", "options"),
    [
        ("once transposed", (2, 3), (3, 2), {"transpose_b": True}),
        ("same rows and cols", (2, 3), (3, 2), {"elementwise": True}),
        ("a.rows", (0, 3), (3, 2), {}),
        ("message limit", (1 << 20, 1), (1, 1 << 20), {}),
        ("variant", (2, 2), (2, 2), {"variant": "shared_32x8"}),
    ],
)
def test_a_bad_product_is_named(client, naming, a, b, options):
    with pytest.raises(GridfillError, match=naming) as failure:
        client.matmul(np.zeros(a, "f4"), np.zeros(b, "f4"), **options)
    assert failure.value.code == grpc.StatusCode.INVALID_ARGUMENT
