"""One ProcessStream call, with a future for the answer to each request."""

import contextlib
import itertools
import queue
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

import grpc

from gridfill._calls import Attempts
from gridfill.v1 import gridfill_pb2 as pb

# None if the stream ended first.
Answer = Future[pb.ProcessStreamResponse | None]


class Stream:
    """A thread takes answers as they come, as the server ends a stream that leaves them unread."""

    def __init__(self, method: Any, attempts: Attempts) -> None:
        self.request_id = attempts.request_id
        self._ids = itertools.count()
        self._unsent: queue.SimpleQueue[tuple[int, pb.ProcessRequest] | None] = queue.SimpleQueue()
        self._lock = threading.Lock()  # guards the next two
        self._waiting: dict[int, Answer] = {}
        self.ended = False
        self._call = method(self._payloads(), metadata=attempts.headers)
        threading.Thread(target=self._read, daemon=True).start()

    def send(self, request: pb.ProcessRequest) -> Answer:
        answer: Answer = Future()
        with self._lock:
            if self.ended:
                answer.set_result(None)
            else:
                self._waiting[number := next(self._ids)] = answer
                self._unsent.put((number, request))
        return answer

    def close(self) -> None:
        """Drops the work that has not been answered."""
        self._call.cancel()

    def _payloads(self) -> Iterator[bytes]:
        for number, request in iter(self._unsent.get, None):
            yield pb.ProcessStreamRequest(id=number, request=request).SerializeToString()

    def _read(self) -> None:
        try:
            with contextlib.suppress(grpc.RpcError):
                for response in self._call:
                    with self._lock:
                        self._waiting.pop(response.id).set_result(response)
        finally:
            with self._lock:
                self.ended = True
                self._unsent.put(None)
                for answer in self._waiting.values():
                    answer.set_result(None)
