"""These helpers find leaks by repetition: a cache stops growing, and a leak does not."""

import contextlib
import gc
import sys
import tracemalloc

from tests.robustness.calls import WATCHED

SMALLEST_BLOCK = 8


@contextlib.contextmanager
def traced_memory():
    """Python, NumPy and the core all allocate where tracemalloc sees it."""
    gc.collect()
    gc.freeze()  # so that each later collection is short
    tracemalloc.start()
    try:
        yield
    finally:
        tracemalloc.stop()
        gc.unfreeze()


def _census():
    # The cache of attribute lookups keeps thousands of strings alive.
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
    gc.collect()
    return [tracemalloc.get_traced_memory()[0], *(sys.getrefcount(each) for each in WATCHED)]


def _findings(call, rounds):
    before = _census()
    for _ in range(rounds):
        call()
    grown, *moved = [after - start for after, start in zip(_census(), before, strict=True)]
    found = {"memory"} if grown >= 2048 + rounds * SMALLEST_BLOCK // 2 else set()
    return found | {f"WATCHED[{i}]" for i, change in enumerate(moved) if abs(change) > rounds // 2}


def leaks(call, rounds):
    """Return what keeps growing or shrinking with the number of calls. It needs traced_memory."""
    call()
    found = _findings(call, rounds)
    for _ in range(3):
        found = found and found & _findings(call, rounds)
    return found
