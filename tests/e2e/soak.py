"""Sends good, bad and cancelled calls to one server, and checks its replies and its memory.

soak.py SECONDS
"""

import collections
import contextlib
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import cv2
import grpc
import numpy as np
from PIL import Image

import reference
from gridfill import GridfillError, Steps
from gridfill.v1 import gridfill_pb2 as pb
from harness import BACKEND, Server, eventually, noise, raw_request
from pictures import opened, saved, smooth, viewed


def one_call(server, rng):
    image = noise(rng, *rng.integers(16, 500, 2))
    sigma = rng.uniform(0.5, 12)
    kind = rng.choice(
        [
            "raw",
            "jpeg",
            "chain",
            "png",
            "png source",
            "webp",
            "avif",
            "animation",
            "progressive",
            "regions",
            "matmul",
            "stream",
            "cut file",
            "bad field",
            "cancelled",
        ]
    )
    if kind == "raw":
        assert (
            server.client.blur(image, sigma=sigma).array == cv2.GaussianBlur(image, (0, 0), sigma)
        ).all()
    elif kind == "jpeg":
        file = cv2.imencode(".jpg", image)[1]
        reply = np.frombuffer(server.client.blur(file.tobytes(), sigma=sigma + 1).data, "u1")
        want = cv2.GaussianBlur(cv2.imdecode(file, cv2.IMREAD_COLOR), (0, 0), sigma + 1)
        assert cv2.absdiff(cv2.imdecode(reply, cv2.IMREAD_COLOR), want).mean() < 5
    elif kind == "chain":
        file = saved(image, "JPEG", progressive=rng.random() < 0.2)
        small, kept = server.client.process(
            file,
            Steps().resize(15, 9, fit="exact").gaussian(sigma),
            Steps().fill(regions=[(0, 0, 5, 5)]).output(preserve=True),
            bulk=rng.random() < 0.5,
        )
        want = np.array(Image.fromarray(viewed(file)).resize((15, 9), Image.Resampling.LANCZOS))
        assert small.data == saved(cv2.GaussianBlur(want, (0, 0), sigma), "JPEG", quality=90)
        assert (viewed(kept.data)[17:] == viewed(file)[17:]).all()
    elif kind == "png":
        reply = server.client.blur(image, sigma=sigma, format="png").data
        assert (viewed(reply) == cv2.GaussianBlur(image, (0, 0), sigma)).all()
    elif kind == "png source":
        pixels = np.dstack([image, noise(rng, *image.shape[:2], 1)])
        pixels[..., 3] |= rng.choice(np.array([0, 255], "u1"))
        file = saved(Image.fromarray(image).quantize() if rng.random() < 0.3 else pixels, "PNG")
        steps = Steps().gaussian(sigma).output(format="raw")
        result = server.client.process(file, steps)
        pixels = np.array(opened(file).convert("RGBA" if result.source.has_alpha else "RGB"))
        assert (result[0].array == server.client.process(pixels, steps)[0].array).all()
        return f"{kind} ({result.metrics.decoder})"
    elif kind in ("webp", "avif"):
        pixels = smooth(rng, *image.shape[:2])
        steps = Steps().output(format=str(kind), quality=80)
        result = server.client.process(pixels, steps)
        shown = cv2.imdecode(np.frombuffer(result[0].data, "u1"), cv2.IMREAD_COLOR)[..., ::-1]
        assert cv2.absdiff(shown, pixels).mean() < 8
        assert result[0].data == server.client.process(pixels, steps)[0].data
        return f"{kind} ({result.metrics.encoder})"
    elif kind == "animation":
        first, *rest = (Image.fromarray(smooth(rng, 60, 80)) for _ in range(4))
        file = saved(first, "GIF", save_all=True, append_images=rest, duration=50)
        (result,) = server.client.process(file, Steps().resize(40).output(format="webp"))
        assert (opened(result.data).size, opened(result.data).n_frames) == ((40, 30), 4)
    elif kind == "progressive":
        # So many at once that the host leaves some to the GPU.
        file = saved(image, "JPEG", progressive=True)
        raw = {"format": pb.IMAGE_FORMAT_RAW}
        request = pb.BlurRequest(image={"encoded": file}, box={"size": 1}, output=raw)
        items = (pb.BlurStreamRequest(id=i, request=request) for i in range(4))
        replies = server.method("BlurStream", kind="stream_stream")(items, timeout=100)
        assert [r.response.image.raw.data for r in replies] == [viewed(file).tobytes()] * 4
    elif kind == "regions":
        options = {"box": (5, 3), "regions": [(*rng.integers(0, 16, 2), 70, 40)]}
        assert (
            server.client.blur(image, **options).array == reference.blur(image, **options)
        ).all()
    elif kind == "matmul":
        a = image[:200, :200, 0]
        assert (server.client.matmul(a, a, transpose_b=True).array == a.astype("f8") @ a.T).all()
    elif kind == "stream":
        items = (pb.BlurStreamRequest(id=i, request=raw_request(i + 1)) for i in range(9))
        replies = server.method("BlurStream", kind="stream_stream")(items, timeout=100)
        assert sorted((r.id, r.response.width) for r in replies) == [(i, i + 1) for i in range(9)]
    elif kind == "cancelled":
        with contextlib.suppress(grpc.RpcError):
            steps = [{"turn": {"degrees": 90}}, {"gaussian": {"sigma": sigma}}] * 3
            file = saved(image, rng.choice(["JPEG", "PNG"]), progressive=rng.random() < 0.5)
            output = {"format": f"IMAGE_FORMAT_{rng.choice(['JPEG', 'PNG', 'WEBP', 'AVIF'])}"}
            request = pb.ProcessRequest(
                image={"encoded": file}, steps=steps, outputs=[{"output": output}]
            )
            server.method("Process")(request, timeout=rng.uniform(0, 0.01))
    else:
        file = cv2.imencode(".jpg", image)[1].tobytes()
        try:
            cut = file[: len(file) * 3 // 4] + rng.choice([b"", b"\xff\xd9"])
            server.client.blur(
                cut if kind == "cut file" else file, sigma=sigma if kind == "cut file" else -1
            )
        except GridfillError as error:
            assert error.code == grpc.StatusCode.INVALID_ARGUMENT, error
        else:
            raise AssertionError(f"a {kind} was accepted")
    return str(kind)


def main(seconds):
    # The budget is small, so that calls also wait, and are cancelled while they do.
    limits = "--max_work_mib=48", "--max_message_mib=4", "--max_megapixels=1", "--threads=2"
    with Server(*limits) as server, ThreadPoolExecutor(16) as pool:
        deadline = time.monotonic() + seconds

        def caller(seed):
            rng, counts = np.random.default_rng(seed), collections.Counter()
            while time.monotonic() < deadline:
                counts[one_call(server, rng)] += 1
            return counts

        callers = [pool.submit(caller, seed) for seed in range(16)]
        samples_mib = []
        while time.monotonic() < deadline:
            time.sleep(seconds / 100)
            samples_mib.append(
                (server.memory_mib(), server.metric("gridfill_gpu_memory_bytes") / 2**20)
            )
        counts = sum((caller.result() for caller in callers), collections.Counter())
        print(f"{counts.total()} calls on {BACKEND}, none answered wrongly: {dict(counts)}")
        eventually(
            lambda: (
                server.metric("gridfill_queued_bytes") + server.metric("gridfill_open_calls") == 0
            )
        )
        # The first quarter is for pools and caches to fill.
        quarter = len(samples_mib) // 4
        for name, series in zip(("host", "GPU"), zip(*samples_mib, strict=True), strict=True):
            early, late = (
                statistics.median(series[quarter : 2 * quarter]),
                statistics.median(series[-quarter:]),
            )
            print(
                f"{name} memory: {early:.0f} MiB in the second quarter, {late:.0f} MiB in the last"
            )
            assert late <= early + 32, f"{name} memory grew"


if __name__ == "__main__":
    main(float(sys.argv[1]))
