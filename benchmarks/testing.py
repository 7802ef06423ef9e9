"""What `ps.testing.check` costs beyond the kernel: `python -m benchmarks.testing`. Needs Linux."""

import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import pyslice as ps
from pyslice._pyslice import constructors

SETTINGS: dict[str, dict[str, bool]] = {
    "default": {},
    "`grad`": {"grad": True},
    "`isolate`": {"isolate": True},
    "`thorough`": {"thorough": True},
    "`thorough`, `grad`": {"thorough": True, "grad": True},
}
SOME_OPS = [ps.onnx.Slice, ps.tf.StridedSlice, ps.numpy.Index, ps.tf.SplitV, ps.numpy.Split]


def measure(constructor: Any, settings: dict[str, bool]) -> tuple[float, float, int]:
    """Seconds outside the kernel, MiB at the peak, and cases. The process must be a new one."""
    inside = multiprocessing.RawValue("d")  # which a forked child adds to

    def timed(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*values: Any, **args: Any) -> Any:
            start = time.perf_counter()
            try:
                return function(constructor(**args), *values)
            finally:
                inside.value += time.perf_counter() - start

        return call

    kernel = timed(lambda op, x: op(x, copy=True))
    grad = timed(lambda op, dy, shape: op.grad(dy, shape)) if settings.get("grad") else None
    start = time.perf_counter()
    report = ps.testing.check(kernel, constructor, **settings | {"grad": grad})
    seconds = time.perf_counter() - start - inside.value
    whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    return seconds, sum(resource.getrusage(w).ru_maxrss for w in whose) / 1024, len(report.passed)


def main() -> None:
    every_op = [op for dialect in constructors.values() for op in dialect.values()]
    print("| Options | Ops | Most cases | Median time | Longest | Most memory |")
    print("|---|---|---|---|---|---|")
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh:
        for name, settings in SETTINGS.items():
            ops = SOME_OPS if settings else every_op
            runs = [fresh.submit(measure, op, settings).result() for op in ops]
            times, peaks, counts = map(sorted, zip(*runs, strict=True))
            print(
                f"| {name} | {len(ops)} | {counts[-1]:,} | {times[len(ops) // 2]:.1f} s "
                f"| {times[-1]:.1f} s | {peaks[-1]:.0f} MiB |",
                flush=True,
            )


if __name__ == "__main__":
    main()
