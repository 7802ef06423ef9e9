"""The floor of a row: the fastest plain copy of as much traffic, into a buffer that is reused."""

import functools
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

import pyslice as ps
from benchmarks.timing import Contender, Settings, fastest
from benchmarks.workloads import filled


@functools.cache
def pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(ps.get_num_threads())


def fastest_copy(size: int) -> Contender:
    source = filled((size,), np.uint8)
    target = ps.index[...](source, copy=True)
    first, *rest = zip(
        *(np.array_split(array, ps.get_num_threads()) for array in (target, source)), strict=True
    )

    def on_all_cores() -> None:
        others = [pool().submit(np.copyto, *share) for share in rest]
        np.copyto(*first)
        for other in others:
            other.result()

    ours = partial(ps.index[...], source, out=target)
    ways = [Contender(ours, Settings(streams=streams)) for streams in (None, False, True)]
    ways += [Contender(partial(np.copyto, target, source)), Contender(on_all_cores)]
    if torch := sys.modules.get("torch"):
        ways.append(Contender(partial(torch.from_numpy(target).copy_, torch.from_numpy(source))))
    return fastest(ways)[1]
