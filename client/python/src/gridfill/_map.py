"""The loop of `map`: a bounded window of images, each with a result or an error of its own."""

import collections
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import grpc
import numpy as np

from gridfill._calls import GridfillError
from gridfill._inputs import is_file
from gridfill._process import ProcessCall, as_output
from gridfill._results import MapItem
from gridfill._steps import Output, Steps
from gridfill._stream import Answer, Stream
from gridfill.v1 import gridfill_pb2 as pb

Source = TypeVar("Source")
MapOutput = Steps | Output | Callable[[Source], Steps | Output]

_MAX_HELD_BYTES = 256 << 20
# A stream stays with one server, and each new one goes to the next.
_IMAGES_PER_STREAM = 8
_CODES = {code.value[0]: code for code in grpc.StatusCode}
# These are no image's fault, and every later one would meet them too.
_FATAL = grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.UNAUTHENTICATED, grpc.StatusCode.UNIMPLEMENTED


def check_map_arguments(images: Any, outputs: Sequence[MapOutput[Any]], max_in_flight: int) -> None:
    # A path would be taken letter by letter, and a colour image row by row.
    is_picture = isinstance(images, np.ndarray) and (
        images.dtype.kind in "ub" and (images.ndim < 3 or images.ndim == 3 and images.shape[2] <= 4)
    )
    if is_file(images) or is_picture:
        raise TypeError(
            "images must be a list or another iterable of images, such as Path(folder).iterdir()."
            " For one image, use process"
        )
    if max_in_flight < 1:
        raise ValueError(f"max_in_flight must be at least 1, not {max_in_flight}")
    for output in outputs:
        if not callable(output) and (path := as_output(output).path) is not None:
            raise ValueError(
                f"every image would be written to {path}:"
                " pass a function that returns each image's own output"
            )


def outputs_for(image: Source, outputs: Sequence[MapOutput[Source]]) -> list[Steps | Output]:
    return [output(image) if callable(output) else output for output in outputs]


@dataclass
class _Sent:
    call: ProcessCall
    size_bytes: int
    stream: Stream
    answer: Answer


@dataclass
class MapCall(Generic[Source]):
    prepare: Callable[[Source], ProcessCall]
    open_stream: Callable[[], Stream]
    call_alone: Callable[[pb.ProcessRequest], pb.ProcessResponse]
    timeout_s: float
    max_in_flight: int
    _streams: list[Stream] = field(default_factory=list)  # the last one takes requests
    _held_bytes: int = 0
    _window: collections.deque[tuple[int, Source, _Sent | Exception]] = field(
        default_factory=collections.deque
    )

    def run(self, images: Iterable[Source]) -> Generator[MapItem[Source], None, None]:
        numbered, failure = enumerate(images), None
        try:
            while True:
                while self._window and (self._is_full() or self._first_is_ready()):
                    yield self._take_first()
                try:
                    index, image = next(numbered)
                except Exception as error:  # the images before it still get their results
                    failure = error
                    break
                self._window.append((index, image, self._send(image)))
            while self._window:
                yield self._take_first()
            if not isinstance(failure, StopIteration):
                raise failure
        finally:
            for stream in self._streams:
                stream.close()

    def _is_full(self) -> bool:
        return len(self._window) >= self.max_in_flight or self._held_bytes >= _MAX_HELD_BYTES

    def _first_is_ready(self) -> bool:
        _, _, sent = self._window[0]
        return isinstance(sent, Exception) or sent.answer.done()

    def _send(self, image: Source) -> _Sent | Exception:
        try:
            call = self.prepare(image)
            size_bytes = call.request.ByteSize()
        except Exception as error:
            return error
        stream = self._stream_with_room()
        self._held_bytes += size_bytes
        return _Sent(call, size_bytes, stream, stream.send(call.request))

    def _stream_with_room(self) -> Stream:
        if self._streams:
            last = self._streams[-1]
            if not last.ended and last.sent < _IMAGES_PER_STREAM:
                return last
            last.finish()
        self._streams = [*(s for s in self._streams if not s.ended), self.open_stream()]
        return self._streams[-1]

    def _take_first(self) -> MapItem[Source]:
        index, image, sent = self._window.popleft()
        if isinstance(sent, Exception):
            return MapItem(index, image, sent)
        self._held_bytes -= sent.size_bytes
        try:
            return MapItem(index, image, sent.call.finish(self._response(sent)))
        except (GridfillError, OSError, TypeError, ValueError) as error:
            if isinstance(error, GridfillError) and error.code in _FATAL:
                raise
            return MapItem(index, image, error)

    def _response(self, sent: _Sent) -> pb.ProcessResponse:
        request_id = sent.stream.request_id
        try:
            answer = sent.answer.result(self.timeout_s)
        except TimeoutError:
            sent.stream.close()  # nothing else makes the server drop the work
            message = f"no answer within {self.timeout_s} s"
            raise GridfillError(grpc.StatusCode.DEADLINE_EXCEEDED, message, request_id) from None
        # One oversized image ends the whole stream, and so does a restart. A call of its own
        # retries as any call does, and shows whether this image is at fault.
        if answer is None or _CODES[answer.error.code] == grpc.StatusCode.UNAVAILABLE:
            response = self.call_alone(sent.call.request)
            response.metrics.attempts += 1
            return response
        if answer.HasField("error"):
            raise GridfillError(_CODES[answer.error.code], answer.error.message, request_id)
        answer.response.metrics.attempts = 1
        return answer.response
