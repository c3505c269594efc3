"""One ProcessStream call, with a future for the answer to each request."""

import contextlib
import queue
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

import grpc

from gridfill._calls import Attempts
from gridfill.v1 import gridfill_pb2 as pb

_MOST_GOODBYE_S = 1

# None if the stream ended first.
Answer = Future[pb.ProcessStreamResponse | None]


class Stream:
    """A thread takes answers as they come, as the server ends a stream that leaves them unread."""

    def __init__(self, method: Any, attempts: Attempts) -> None:
        self.request_id = attempts.request_id
        self.sent = 0
        self._unsent: queue.SimpleQueue[tuple[int, pb.ProcessRequest] | None] = queue.SimpleQueue()
        self._lock = threading.Lock()  # guards the next two
        self._waiting: dict[int, Answer] = {}
        self.ended = False
        self._call = method(self._payloads(), metadata=attempts.headers)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def send(self, request: pb.ProcessRequest) -> Answer:
        answer: Answer = Future()
        with self._lock:
            if self.ended:
                answer.set_result(None)
            else:
                self._waiting[self.sent] = answer
                self._unsent.put((self.sent, request))
                self.sent += 1
        return answer

    def finish(self) -> None:
        """No more will be sent. The call ends well once all is answered."""
        self._unsent.put(None)

    def close(self) -> None:
        """Drops the work that has not been answered."""
        self.finish()
        with self._lock:
            answered = not self._waiting
        if answered:  # cancelling would make the server log and count a failure
            self._reader.join(_MOST_GOODBYE_S)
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
