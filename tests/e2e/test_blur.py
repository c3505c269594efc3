from concurrent.futures import ThreadPoolExecutor

import cv2
import grpc
import numpy as np
import pytest

import reference
from gridfill import GridfillError
from gridfill.v1 import gridfill_pb2 as pb
from harness import BACKEND, SERVICE, noise, raw_request

same = np.testing.assert_array_equal


def random_options(rng, height, width):
    def odd(most):
        return int(2 * rng.integers(0, rng.integers(1, most)) + 1)

    options = {
        "border": rng.choice(list(reference.BORDERS)),
        "alpha": rng.choice(["weighted", "independent"]),
    }
    options["bgr"] = bool(rng.integers(2))
    options |= rng.choice(
        [
            {"size": (odd(80), odd(80))},
            {"box": (odd(80), odd(80))},
            {"pixelate": odd(60) + 1},
            {"fill": tuple(rng.integers(0, 256, 3))},
        ]
    )
    if rng.random() < 0.3:
        options |= {
            "max_width": rng.integers(1, width + 9),
            "max_height": rng.integers(1, height + 9),
        }
    if (where := rng.random()) < 0.3:
        options["mask"] = noise(rng, height, width, 1) * (rng.random((height, 1, 1)) < 0.5) & 0xFE
    elif where < 0.6:
        corners = rng.integers(-5, (width, height), (rng.integers(0, 6), 2))
        options["regions"] = [(x, y, *rng.integers(6, 70, 2)) for x, y in corners]
    return options


def test_any_combination_of_options_matches_the_reference(batching_server):
    def check(seed):
        rng = np.random.default_rng(seed)
        height, width = rng.integers(1, rng.choice([6, 110]), 2)
        image = noise(rng, height, width, rng.integers(1, 5), rng.choice([np.uint8, np.uint16]))
        if (alpha := rng.random()) < 0.6:
            image[rng.random(height) < 2 * alpha, :, -1] = (
                0 if alpha < 0.3 else np.iinfo(image.dtype).max
            )
        options = random_options(rng, height, width)
        got = batching_server.client.blur(image, **options).array
        want = reference.blur(image, **options)
        # The reference's doubles cannot hold a weighted 16-bit sum exactly.
        np.testing.assert_allclose(got, want, atol=image.itemsize - 1, err_msg=f"{seed=} {options}")

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(check, range(600)))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_gaussian_has_opencvs_bytes(client, rng, dtype):
    cases = [((s, s), (0, 0)) for s in (1e-200, 0.1, 0.5, 1, 3.8, 21.4, 102.5, 300)]
    cases += [((0, 0), (n, n)) for n in (1, 3, 5, 7, 9, 11, 33, 35, 129, 131, 2401)]
    cases += [
        ((1e-200, 1e-200), (3, 3)),
        ((0.3, 40), (0, 0)),
        ((300, 2), (9, 301)),
        ((1, 1), (1201, 5)),
    ]
    for sigma, size in cases:
        for border in reference.BORDERS:
            if border == "wrap" and max(8 * max(sigma), *size) > 400:
                continue
            image = noise(rng, *rng.integers(1, 50, 2), rng.integers(1, 5), dtype)
            got = client.blur(
                image, sigma=sigma, size=size, border=border, alpha="independent"
            ).array
            same(
                got,
                reference.opencv_gaussian(image, sigma, size, border),
                f"{sigma} {size} {border}",
            )


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_the_widest_box_does_not_overflow(client, dtype):
    white = np.full((3, 5, 4), np.iinfo(dtype).max, dtype)
    same(client.blur(white, box=2401).array, white)
    same(client.blur(white, box=2401, mask=np.ones((3, 5), bool)).array, white)


def test_large_images_run_in_bands_without_seams(client, rng):
    image = noise(rng, 3100, 4500)
    same(client.blur(image, sigma=3).array, cv2.GaussianBlur(image, (0, 0), 3))
    tall = noise(rng, 9000, 700, 3, np.uint16)
    same(client.blur(tall, sigma=(1, 17)).array, reference.opencv_gaussian(tall, (1, 17)))
    full_mask = np.ones((1500, 2000), bool)
    part = image[:1500, :2000]
    same(client.blur(part, box=(5, 31), mask=full_mask).array, client.blur(part, box=(5, 31)).array)
    same(client.blur(image, pixelate=65535).array[-1, -1], np.floor(image.mean((0, 1)) + 0.5))


def test_ten_thousand_overlapping_regions(client, rng):
    image = noise(rng, 700, 900)
    regions = [(2 * i % 900, 0, 1, 700 - i % 50) for i in range(5000)]
    regions += [(0, 3 * i % 700, 2**32 - 1, 1) for i in range(5000)]
    same(
        client.blur(image, box=(3, 3), regions=regions).array,
        reference.blur(image, box=(3, 3), regions=regions),
    )


@pytest.mark.parametrize("last_row_padded", [True, False])
def test_row_padding_is_ignored(server, rng, last_row_padded):
    image = noise(rng, 300, 77, 4, np.uint16)
    image[..., 3] = 65535
    rows = np.pad(image.view("u1").reshape(300, -1), ((0, 0), (0, 5))).tobytes()
    raw = pb.RawImage(
        width=77,
        height=300,
        row_stride_bytes=77 * 8 + 5,
        pixel_format=pb.PIXEL_FORMAT_BGRA,
        sample_type=pb.SAMPLE_TYPE_U16,
        data=rows if last_row_padded else rows[:-5],
    )
    reply = server.method("Blur")(
        pb.BlurRequest(image={"raw": raw}, gaussian={"sigma": 2})
    ).image.raw
    assert (reply.pixel_format, reply.row_stride_bytes) == (pb.PIXEL_FORMAT_BGRA, 0)
    assert reply.data == cv2.GaussianBlur(image, (0, 0), 2).tobytes()


def test_every_listed_variant_serves_or_is_refused_by_name(client, rng):
    variants = {
        c.variant for row in client.info().tuning if row.operation == "blur" for c in row.candidates
    }
    assert bool(variants) == (BACKEND == "cuda")
    image = noise(rng, 100, 300)
    later_passes = {"digits_columns_64x256": ("digits_rows_64x256", "digits_quotients_64x4")}
    served = 0
    for variant in variants | {"none-such"}:
        try:
            result = client.blur(image, sigma=4, variant=variant)
        except GridfillError as error:
            assert error.code == grpc.StatusCode.INVALID_ARGUMENT and "variant" in error.message
        else:
            passes = {variant, *later_passes.get(variant, ())}
            assert {launch.variant for launch in result.metrics.launches} == passes
            same(result.array, cv2.GaussianBlur(image, (0, 0), 4))
            served += 1
    assert served >= len(variants) / 2


GREY = raw_request(4, 4).image
BOX = {"box": {"size": 3}}


@pytest.mark.parametrize(
    ("naming", "fields"),
    [
        ("gaussian.sigma_y", {"gaussian": {"sigma": 1, "sigma_y": float("nan")}}),
        ("gaussian.size_y", {"gaussian": {"size": 3, "size_y": 2}}),
        ("sigma", {"gaussian": {"sigma_y": 2}}),
        ("box.size_y", {"box": {"size": 3, "size_y": 2**32 - 1}}),
        ("pixelate.cell", {"pixelate": {}}),
        ("fill.green", {"fill": {"green": 256}}),
        ("filter", {"resize": {}}),
        ("need a filter", {"resize": {"max_width": 2}, "regions": {}}),
        ("alpha", {**BOX, "alpha": 9}),
        ("coordinates", {**BOX, "coordinates": -1}),
        ("output.format", {**BOX, "output": {"format": 99}}),
        ("output.quality", {**BOX, "output": {"quality": 101}}),
        ("together", {**BOX, "regions": {}, "mask": GREY}),
        ("mask: ", {**BOX, "mask": {"encoded": b"not an image"}}),
        ("mask is 3x4", {**BOX, "mask": raw_request(3, 4).image}),
        (
            "rects[1]",
            {
                **BOX,
                "regions": {
                    "rects": [{"width": 1, "height": 1}, {"x": -5, "width": 5, "height": 1}]
                },
            },
        ),
        (
            "rects[0]",
            {**BOX, "regions": {"rects": [{"x": 2**31 - 1, "width": 2**32 - 1, "height": 1}]}},
        ),
        ("limit of 10000", {**BOX, "regions": {"rects": [{"width": 1, "height": 1}] * 10001}}),
        ("limit of 10000", {**BOX, "regions": {"rects": [{}] * 200_000}}),
    ],
)
def test_a_bad_field_is_named(server, naming, fields):
    with pytest.raises(grpc.RpcError) as failure:
        server.method("Blur")(pb.BlurRequest(image=GREY, **fields))
    assert failure.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert naming in failure.value.details()


def test_bytes_that_are_no_request_are_refused(server):
    for garbage in b"\xff" * 9, b"\x0a\x05\x01", b"\x0a\xff\xff\x7f" + bytes(200_000):
        with pytest.raises(grpc.RpcError) as failure:
            server.channel.unary_unary(SERVICE + "Blur")(garbage)
        assert failure.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_metrics_describe_the_call(client, rng):
    before = client.info().totals
    metrics = client.blur(noise(rng, 1080, 1920), sigma=5, request_id="mine").metrics
    assert (metrics.request_id, metrics.backend, metrics.decoder, metrics.encoder) == (
        "mine",
        BACKEND,
        "",
        "",
    )
    assert metrics.batch.size == 1 and 0 < metrics.queue_us < metrics.total_us
    assert client.info().totals.batches > before.batches
    if BACKEND == "cpu":
        assert not metrics.launches
        return
    (launch,) = metrics.launches
    assert launch.variant.startswith("tensor") and launch.request_blocks == launch.grid_blocks
    assert launch.sms_used == client.info().device.sm_count
    assert 0 < launch.kernel_us < metrics.total_us
    assert 0 < metrics.batch.upload_us < metrics.total_us
