"""JPEGs through the whole server, byte for byte against Pillow's libjpeg-turbo."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import grpc
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageFile

import reference
from gridfill import GridfillError, Steps
from gridfill.v1 import gridfill_pb2 as pb
from harness import BACKEND, Server, eventually, noise
from pictures import opened, saved, smooth, viewed

same = np.testing.assert_array_equal
CODEC = "cuda" if BACKEND == "cuda" else "host"
ImageFile.MAXBLOCK = 1 << 24  # or Pillow cannot optimise the tables of noise


def test_every_plain_kind_shares_batches_and_gives_libjpegs_file(batching_server):
    def check(seed):
        rng = np.random.default_rng(seed)
        pixels = smooth(rng, *rng.integers(1, rng.choice([20, 700]), 2), rng.choice([1, 3]))
        colour = pixels.ndim == 3
        file = saved(
            pixels,
            "JPEG",
            int(rng.integers(1, 9)),
            quality=95,
            subsampling=int(rng.integers(3)) if colour else 0,
            optimize=bool(rng.integers(2)),
            restart_marker_rows=int(rng.integers(2)),
        )
        quality, sampling, small = map(int, rng.integers([1, 0, 0], [101, 3, 2]))
        blur = Steps().gaussian(2)
        raw, encoded = result = batching_server.client.process(
            file,
            blur.output(format="raw"),
            blur.output(
                quality=quality,
                subsampling=("yuv444", "yuv422", "yuv420")[sampling],
                effort="small" if small else "fast",
            ),
        )
        assert result.metrics.decoder == result.metrics.encoder == CODEC
        want = cv2.GaussianBlur(viewed(file), (0, 0), 2)
        same(raw.array, want)
        options = {"quality": quality, "subsampling": sampling if colour else 0}
        assert encoded.data == saved(want, "JPEG", optimize=bool(small), **options), seed

    with ThreadPoolExecutor(24) as pool:
        list(pool.map(check, range(200)))


@pytest.mark.parametrize("shape", [(1, 1), (1, 65500), (65500, 1), (16, 20000), (4100, 4100)])
def test_extreme_shapes(client, rng, shape):
    file = saved(smooth(rng, *shape), "JPEG", quality=95)
    assert client.process(file)[0].data == saved(viewed(file), "JPEG", quality=90)


def test_noise_at_the_highest_quality(client, rng):
    pixels = noise(rng, 500, 700, 1)[..., 0]
    (result,) = client.process(pixels, Steps().output(format="jpeg", quality=100))
    assert result.data == saved(pixels, "JPEG", quality=100)


def test_a_redacted_and_resized_file_stays_on_the_gpu_and_keeps_its_profile(client, rng):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    file = saved(smooth(rng, 150, 200), "JPEG", 6, icc_profile=profile)
    result = client.blur(
        file + b"trailing secret", pixelate=9, regions=[(10, 10, 90, 90)], max_width=75
    )
    assert result.metrics.decoder == result.metrics.encoder == CODEC
    want = reference.blur(viewed(file), pixelate=9, regions=[(10, 10, 90, 90)], max_width=75)
    assert result.data == saved(want.astype("u1"), "JPEG", quality=90, icc_profile=profile)
    assert not opened(result.data).getexif()


@pytest.mark.parametrize("progressive", [False, True])
def test_a_whole_scan_needs_no_end_marker_but_a_short_one_is_refused(client, rng, progressive):
    file = saved(smooth(rng, 200, 300), "JPEG", progressive=progressive)
    same(client.process(file[:-2], Steps().output(format="raw"))[0].array, viewed(file))
    for cut in file[:-9], file[:-40] + b"\xff\xd9", file[:-40] + bytes(5000):
        with pytest.raises(GridfillError, match="JPEG"):
            client.process(cut)


def test_a_damaged_file_never_shows_another_callers_pixels(client, rng):
    victims = [saved(np.full((512, 512, 3), level, "u1"), "JPEG") for level in (30, 220)]
    whole = saved(noise(rng, 512, 512), "JPEG")
    middle = len(whole) // 2
    restarts = saved(noise(rng, 512, 512), "JPEG", restart_marker_rows=8)
    for damaged in (
        whole[:middle] + b"\xff\xd9",
        whole[:middle] + b"\xff\x00" * 500 + whole[middle:],
        restarts[: restarts.index(b"\xff\xd0") + 2] + restarts[restarts.index(b"\xff\xd1") - 500 :],
    ):
        outcomes = set()
        for victim in victims * 2:
            with ThreadPoolExecutor(16) as pool:
                list(pool.map(lambda file: client.blur(file, box=1), [victim] * 32))
            try:
                outcomes.add(client.blur(damaged, box=1, format="raw").array.tobytes())
            except GridfillError as error:
                assert error.code == grpc.StatusCode.INVALID_ARGUMENT and "JPEG" in error.message
                outcomes.add(None)
        assert len(outcomes) == 1


@pytest.mark.skipif(BACKEND != "cuda", reason="only a GPU takes files from the host")
@pytest.mark.parametrize(("priority", "decoders"), [("", {"host"}), ("bulk", {"host", "cuda"})])
def test_bulk_progressive_files_leave_most_cores_free(rng, priority, decoders):
    file = saved(smooth(rng, 4000, 4000), "JPEG", progressive=True, quality=30)
    request = pb.BlurRequest(image={"encoded": file}, resize={"max_width": 9})
    with Server("--threads=12") as server:
        replies = server.method("BlurStream", kind="stream_stream")(
            iter([pb.BlurStreamRequest(request=request)] * 5),
            metadata=[("gridfill-priority", priority)],
        )
        assert {reply.response.metrics.decoder for reply in replies} == decoders


def test_a_busy_server_decodes_progressive_files_on_the_gpu_with_the_same_bytes(rng):
    files = [
        saved(smooth(rng, 500 + 9 * i, 900 - 7 * i), "JPEG", progressive=True, subsampling=i % 3)
        for i in range(6)
    ]
    # This one has a scan that only the GPU's walk finds to be short.
    files += [files[0][:-40] + b"\xff\xd9"]
    outputs = (
        Steps().output(format="raw"),
        Steps().fill(regions=[(5, 5, 40, 40)]).output(preserve=True),
    )

    def attempt(file):
        try:
            raw, kept = results = server.client.process(file, *outputs)
        except GridfillError as error:
            return error.message.split(" (request")[0], None
        same(raw.array, viewed(file))
        return kept.data, results.metrics.decoder

    with Server("--threads=2") as server:
        alone, decoders = zip(*map(attempt, files), strict=True)
        assert set(decoders) == {"host", None}
        with ThreadPoolExecutor(28) as pool:
            busy, decoders = zip(*pool.map(attempt, files * 8), strict=True)
    assert busy == alone * 8
    assert ("cuda" in decoders) == (BACKEND == "cuda")


def test_files_that_the_gpu_leaves_to_the_host_are_counted_by_reason(rng):
    pixels = smooth(rng, 64, 64)
    cases = {
        "progressive": saved(pixels, "JPEG", progressive=True),
        "color": saved(Image.fromarray(pixels).convert("CMYK"), "JPEG"),
        "overflow": saved(noise(rng, 256, 256, 1)[..., 0], "JPEG", qtables=[[1] * 60 + [255] * 4]),
    }
    with Server() as server:
        for reason, image in cases.items():
            (result,) = server.client.process(image, Steps().output(preserve=True))
            series = f'gridfill_jpeg_fallbacks_total{{reason="{reason}"}}'
            eventually(lambda series=series: server.metric(series) == (BACKEND == "cuda"))
        same(viewed(result.data), viewed(cases["overflow"]))
