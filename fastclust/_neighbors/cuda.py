"""The float32 shortlist of `sweep`, on a GPU through CuPy."""

import functools
from typing import Any

import numpy as np

from .._runtime.arrays import Ints
from .._runtime.extras import require
from .._runtime.job import Job, spans
from .centres import Centres
from .lists import Lists, new_lists
from .sweep import reduce_precision

_THREADS = 1024
_BLOCK_BYTES = 2 << 30

# One block of threads takes one row of dot products. Each thread finds the least and the second
# least of its own columns. The k least of the former make the list; anything else is no less than
# the next of those, or than some thread's second.
_SELECT = r"""
extern "C" __global__ void select_least(
    const float* dots, const float* base, const float* share, const int* label, int n, int top,
    int k, float* value, int* index, float* limit)
{
    __shared__ float least[1024];
    __shared__ int bound;
    const float infinity = __int_as_float(0x7f800000);
    const int i = top + blockIdx.x, t = threadIdx.x;
    const float* row = dots + (size_t)blockIdx.x * n;
    float first = infinity, second = infinity;
    int column = 0;
    for (int j = t; j < n; j += 1024) {
        float score = fmaxf(base[i] + base[j] - 2.0f * row[j], 0.0f) / (share[i] + share[j]);
        if (label[j] == label[i]) score = infinity;
        second = fminf(second, fmaxf(first, score));
        if (score < first) { first = score; column = j; }
    }
    least[t] = first;
    if (t == 0) bound = 0x7f800000;
    __syncthreads();
    int rank = 0;
    for (int u = 0; u < 1024 && rank < k; u++)
        rank += least[u] < first || (least[u] == first && u < t);
    if (rank < k) { value[(size_t)i * k + rank] = first; index[(size_t)i * k + rank] = column; }
    atomicMin(&bound, __float_as_int(rank < k ? second : first));
    __syncthreads();
    if (t == 0) limit[i] = __int_as_float(bound);
}
"""


@functools.cache
def _select() -> Any:
    return require("cupy", "cuda").RawKernel(_SELECT, "select_least")


def sweep_on_gpu(centres: Centres, job: Job, k: int, labels: Ints | None) -> Lists:
    cupy, shortlist, n = require("cupy", "cuda"), reduce_precision(centres, labels), centres.n
    rows, base, share = map(cupy.asarray, (shortlist.rows, shortlist.base, shortlist.share))
    label = cupy.asarray(shortlist.after, np.int32)  # equal exactly where the labels are
    out = cupy.empty(n * k, np.float32), cupy.empty(n * k, np.int32), cupy.empty(n, np.float32)
    height = min(max(_BLOCK_BYTES // (4 * n), 1), n)
    dots = cupy.empty((height, n), np.float32)

    def strip(span: tuple[int, int]) -> None:
        top, bottom = span
        # Unlike matmul, this never drops to TF32, which would break the error bound.
        cupy.cublas.gemm("N", "T", rows[top:bottom], rows, out=dots[: bottom - top])
        arguments = dots, base, share, label, np.int32(n), np.int32(top), np.int32(k), *out
        _select()((bottom - top,), (_THREADS,), arguments)
        cupy.cuda.get_current_stream().synchronize()

    require("cupy.cublas", "cuda")
    job.map("neighbours", strip, spans(n, height), threads=False)
    lists = new_lists(n, k)
    lists.value[:], lists.neighbor[:], lists.limit[:n] = (part.get() for part in out)
    lists.value[:] *= shortlist.unit
    lists.limit[:n] *= shortlist.unit
    return lists
