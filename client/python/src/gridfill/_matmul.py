"""The requests of one `matmul`, and the array that their responses fill."""

import functools
import math
import threading

import numpy as np
from numpy.typing import NDArray

from gridfill._inputs import MatrixLike, matrix_array, matrix_message
from gridfill._results import MatMulResult
from gridfill.v1 import gridfill_pb2 as pb

# A product's place in the stack. It is () for two plain matrices.
Index = tuple[int, ...]

_MAX_CALLS = 32
_MAX_HELD_BYTES = 256 << 20


class Products:
    """Both clients use it. Run `at_once` calls at a time, until `indices` is used up."""

    def __init__(
        self,
        a: MatrixLike,
        b: MatrixLike,
        transpose_a: bool,
        transpose_b: bool,
        elementwise: bool,
        tf32: bool,
        variant: str | None,
    ) -> None:
        a, b = matrix_array(a, "a"), matrix_array(b, "b")
        try:
            self._stack = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        except ValueError:
            raise ValueError(
                f"the stacks do not match: a has the shape {a.shape}, and b {b.shape}"
            ) from None
        self._a = np.broadcast_to(a, self._stack + a.shape[-2:])
        self._b = np.broadcast_to(b, self._stack + b.shape[-2:])
        self._settings = pb.MatMulRequest(
            transpose_a=transpose_a,
            transpose_b=transpose_b,
            mode=pb.MAT_MUL_MODE_ELEMENTWISE if elementwise else pb.MAT_MUL_MODE_PRODUCT,
            precision=pb.PRECISION_TF32 if tf32 else pb.PRECISION_FP32,
            launch=pb.LaunchOptions(variant=variant),
        )
        rows = a.shape[-1 if transpose_a else -2]
        cols = b.shape[-2 if transpose_b else -1]
        self._shape = (*self._stack, rows, cols)
        self._lock = threading.Lock()  # guards _array and _metrics
        self._metrics: dict[Index, pb.LaunchMetrics] = {}
        self.indices = iter(np.ndindex(self._stack))
        call_bytes = 4 * (math.prod(a.shape[-2:]) + math.prod(b.shape[-2:]) + rows * cols)
        fit = _MAX_HELD_BYTES // max(call_bytes, 1)
        self.at_once = max(1, min(_MAX_CALLS, math.prod(self._stack), fit))

    def request(self, index: Index) -> pb.MatMulRequest:
        a, b = matrix_message(self._a[index]), matrix_message(self._b[index])
        request = pb.MatMulRequest(a=a, b=b)
        request.MergeFrom(self._settings)
        return request

    def store(self, index: Index, response: pb.MatMulResponse) -> None:
        c = response.c
        metrics = pb.LaunchMetrics()
        metrics.CopyFrom(response.metrics)  # a part of a message would keep all of it in memory
        with self._lock:
            self._array[index] = np.frombuffer(c.data, "<f4").reshape(c.rows, c.cols)
            self._metrics[index] = metrics

    def result(self) -> MatMulResult:
        each = tuple(metrics for _, metrics in sorted(self._metrics.items()))
        return MatMulResult(self._array, each[0] if each else pb.LaunchMetrics(), each)

    # Made on the first reply, so that the server can refuse a result that is absurdly large.
    @functools.cached_property
    def _array(self) -> NDArray[np.float32]:
        return np.empty(self._shape, np.float32)
