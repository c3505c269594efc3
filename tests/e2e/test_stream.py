import queue
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np

import reference
from gridfill.v1 import gridfill_pb2 as pb
from harness import FAULTY_SERVER, OUT_OF_MEMORY, SERVICE, Server, noise, raw_request


def test_a_small_budget_slows_streams_and_every_id_is_answered(rng):
    images = [noise(rng, *rng.integers(1, 300, 2), 1) for _ in range(300)]

    def requests():
        for i, image in enumerate(images):
            request = raw_request(
                image.shape[1], image.shape[0], gaussian={"sigma": 2 if i % 50 else -1}
            )
            request.image.raw.data = image.tobytes()
            yield pb.BlurStreamRequest(id=i, request=request)

    with Server("--max_work_mib=1", "--read_slots=2") as server, ThreadPoolExecutor() as pool:
        streams = [
            server.method("BlurStream", kind="stream_stream")(requests(), timeout=100)
            for _ in range(2)
        ]
        for answers in pool.map(list, streams):
            replies = {reply.id: reply for reply in answers}
            assert len(replies) == len(images)
            for i, image in enumerate(images):
                if i % 50:
                    got = np.frombuffer(replies[i].response.image.raw.data, "u1").reshape(
                        image.shape
                    )
                    np.testing.assert_array_equal(got, reference.opencv_gaussian(image, (2, 2)))
                else:
                    assert replies[i].error.code == 3 and "sigma" in replies[i].error.message


def test_answers_come_while_the_stream_stays_open(server):
    requests = queue.SimpleQueue()
    stream = server.method("BlurStream", kind="stream_stream")(iter(requests.get, None), timeout=60)
    for i in range(3):
        requests.put(pb.BlurStreamRequest(id=i, request=raw_request(9)))
        assert next(stream).id == i
    requests.put(None)
    assert not list(stream)


def test_a_message_that_cannot_be_parsed_ends_the_stream_after_the_others(server):
    good = pb.BlurStreamRequest(id=5, request=raw_request(9)).SerializeToString()
    stream = server.channel.stream_stream(SERVICE + "BlurStream")(iter([good, b"\xff"]), timeout=60)
    assert pb.BlurStreamResponse.FromString(next(stream)).id == 5
    assert stream.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_an_item_that_finds_no_memory_is_told_to_retry():
    with Server(program=FAULTY_SERVER) as server:
        item = pb.BlurStreamRequest(id=1, request=raw_request(OUT_OF_MEMORY))
        (reply,) = server.method("BlurStream", kind="stream_stream")(iter([item]), timeout=60)
        assert reply.error.code == grpc.StatusCode.UNAVAILABLE.value[0]
